"""A data dictionary, as people keep one: a sheet, JSON, TOML, Markdown or plain text."""

import json
import re
import tomllib
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from tunecourt.core.consultation import Dictionary
from tunecourt.core.errors import InputError
from tunecourt.data.reading import read_table, read_text

_LONGEST_ENTRY, _LONGEST_NOTES = 300, 2000
_SHEETS = (".csv", ".tsv", ".xls", ".xlsx", ".xlsm", ".ods", ".parquet")
_DECORATION = re.compile(r"^(?:[\s\-*+•#|>`\"']|\d+\s*[.)\-]\s)+")
_SEPARATOR = " \t:=|`*\"',;-\N{EN DASH}\N{EM DASH}"


def read_dictionary(source: str | Mapping[str, Any] | pd.DataFrame | None, columns: Sequence[str]) -> Dictionary:
    """Only the entries of a sheet or mapping that name one of `columns` are kept, so no table of data gets through."""
    if source is None:
        return Dictionary()
    suffix, notes = Path(source).suffix.lower() if isinstance(source, str) else "", ""
    known = {name.casefold(): name for name in columns} | {name: name for name in columns}
    if isinstance(source, pd.DataFrame) or suffix in _SHEETS:
        entries = _of_sheet(read_table(source), known)
    elif isinstance(source, Mapping) or suffix in (".json", ".toml"):
        entries = _of_mapping(source if isinstance(source, Mapping) else _parsed(source, suffix), known)
    else:
        entries, notes = _of_text(read_text(Path(source)), known)
    if not entries and not notes:
        raise InputError("--describe names no column of the table. Give each column's name, and then what it means.")
    described = {name: " ".join(text.split())[:_LONGEST_ENTRY] for name, text in entries.items()}
    return Dictionary(columns=described, notes=notes[:_LONGEST_NOTES])


def _column(text: Any, known: Mapping[str, str]) -> str | None:
    return known.get(str(text).strip()) or known.get(str(text).strip().casefold())


def _is_a_header(cells: Iterable[Any], known: Mapping[str, str]) -> bool:
    """Of the table itself, whose rows must not be taken for descriptions."""
    return sum(_column(cell, known) is not None for cell in cells) >= min(3, len(set(known.values())))


def _of_sheet(sheet: pd.DataFrame, known: Mapping[str, str]) -> dict[str, str]:
    if _is_a_header(sheet.columns, known):
        raise InputError("--describe has the table's own header. Give a row for each column: its name and meaning.")
    rows = [list(sheet.columns), *sheet.to_numpy(dtype=object).tolist()]  # it may have no header
    at = max(range(sheet.shape[1]), key=lambda index: sum(_column(row[index], known) is not None for row in rows))
    said = ((_column(row[at], known), [str(cell) for cell in row[at + 1 :] if not pd.isna(cell)]) for row in rows)
    return {name: "; ".join(cells) for name, cells in said if name and cells}


def _parsed(path: str, suffix: str) -> Any:
    try:
        return (json.loads if suffix == ".json" else tomllib.loads)(read_text(Path(path)))
    except InputError:
        raise
    except ValueError as error:
        raise InputError(f"--describe: {path} is not valid {suffix[1:].upper()}: {error}.") from None


def _of_mapping(mapping: Any, known: Mapping[str, str]) -> dict[str, str]:
    """`{name: text}`, `{name: {"description": text}}` or `[{"name": name, "description": text}]`, at any depth."""
    if isinstance(mapping, list):
        named = (each for each in mapping if isinstance(each, Mapping) and "description" in each)
        mapping = {each.get("name", each.get("column")): each for each in named}
    entries: dict[str, str] = {}
    for key, value in mapping.items() if isinstance(mapping, Mapping) else ():
        text = value.get("description") if isinstance(value, Mapping) else value
        if (name := _column(key, known)) and isinstance(text, str):
            entries[name] = text
        elif name is None:
            entries |= _of_mapping(value, known)
    return entries


def _of_text(text: str, known: Mapping[str, str]) -> tuple[dict[str, str], str]:
    """A line that starts with a column's name describes it. The other lines are notes."""
    names = "|".join(map(re.escape, sorted(set(known.values()), key=len, reverse=True)))
    leading = re.compile(rf"({names})(?![\w.])(.+)", re.IGNORECASE)
    entries: dict[str, str] = {}
    notes = []
    for number, line in enumerate(filter(str.strip, text.splitlines())):
        if not number and _is_a_header(re.split(r'"?[,;\t|]"?|\s{2,}', line.strip('"')), known):
            raise InputError("--describe starts with the table's own header. Give descriptions, not the data.")
        match = leading.match(line.strip()) or leading.match(_DECORATION.sub("", line))
        if match and (name := _column(match[1], known)) and (said := match[2].strip(_SEPARATOR)):
            entries[name] = f"{entries.get(name, '')} {said}"
        else:
            notes.append(line.strip())
    return entries, "\n".join(notes)
