"""A table before it has a contract: each column alone, and never against another."""

import numpy as np
import pandas as pd

from tunecourt.core.draft import ColumnOutline, Outline
from tunecourt.core.errors import InputError
from tunecourt.data.cells import Cells, cells_of
from tunecourt.data.dates import MONTHS
from tunecourt.data.profile import sample_rows
from tunecourt.data.schema import infer_schema
from tunecourt.data.values import to_times

FEW_LEVELS = 12
_COMMON_ROWS, _LONGEST_LEVEL, _MOST_WORDS, _MOST_CODES = 30, 30, 4, 4
_MOST_CELLS, _LEAST_ROWS, _MOST_ROWS = 1_000_000, 2000, 20_000
_MOSTLY_PRESENT, _STRAY_REPEATS, _LEAST_PERIODS = 0.05, 0.002, 5
_GENERATION = np.timedelta64(25 * 365, "D")
_MONTH_NAMES = {name[:length] for name in MONTHS for length in (3, None)}


def outline_of(frame: pd.DataFrame) -> Outline:
    affordable = int(np.clip(_MOST_CELLS // frame.shape[1], _LEAST_ROWS, _MOST_ROWS))
    sample = frame.take(sample_rows(np.arange(len(frame)), affordable))
    columns, parts = {}, {}
    for name in sample.columns:
        kind, cells = _kind(sample, name), _labels(sample[name])
        missing, distinct = round(float((cells.codes < 0).mean()), 3), len(cells.texts)
        levels = _common_levels(cells, kind)
        columns[name] = ColumnOutline(name=name, kind=kind, missing_share=missing, distinct=distinct, levels=levels)
        parts[name] = _date_part(cells)
    present = [column for column in columns.values() if column.missing_share <= _MOSTLY_PRESENT]
    dates = [[column.name] for column in present if column.kind == "date"]
    keys = [column.name for column in present if column.kind == "identifier" and _repeats(frame[column.name])]
    return Outline(rows=len(frame), columns=columns, times=_times(sample, dates + _in_parts(parts)), keys=tuple(keys))


def levels_of(series: pd.Series) -> list[str]:
    """Every value, the commonest first. For the user's eyes only."""
    cells = cells_of(series).labelled()
    return cells.texts.iloc[np.argsort(-cells.counts, kind="stable")].tolist()


def _repeats(series: pd.Series) -> bool:
    """Over the whole column, since a sample parts the few rows that share a key."""
    codes = pd.factorize(series.astype("str") if series.dtype == object else series)[0]
    return bool(np.count_nonzero(codes >= 0) - (codes.max() + 1) > _STRAY_REPEATS * len(codes))


def _labels(series: pd.Series) -> Cells:
    """Spelling out thousands of floats is slow, and only their count is wanted."""
    if series.dtype.kind == "f":
        codes, distinct = pd.factorize(series)
        if len(distinct) > 100:
            return Cells(str(series.name), pd.Series([""] * len(distinct), dtype="str"), codes)
    return cells_of(series).labelled()


def _kind(sample: pd.DataFrame, name: str) -> str:
    try:
        schema = infer_schema(sample, [name])
    except InputError:  # the contract's check names the cell, if the column is used
        return "unreadable"
    return schema.columns[0].kind if schema.columns else schema.left_out[0].reason


def _common_levels(cells: Cells, kind: str) -> tuple[str, ...]:
    """Of numbers, only a few one-digit codes: any others would give away a minimum and a maximum."""
    if kind not in ("category", "boolean", "number") or len(cells.texts) > FEW_LEVELS:
        return ()
    if kind == "number" and (len(cells.texts) > _MOST_CODES or not cells.texts.str.fullmatch(r"\d").all()):
        return ()
    common = cells.texts[cells.counts >= _COMMON_ROWS]
    return tuple(sorted(text for text in common if len(text) <= _LONGEST_LEVEL and len(text.split()) <= _MOST_WORDS))


def _date_part(cells: Cells) -> str | None:
    if not 1 <= len(cells.texts) <= 31:
        return None
    if cells.texts.str.lower().isin(_MONTH_NAMES).all():
        return "month"
    if not cells.texts.str.fullmatch(r"\d{1,4}").all():
        return None
    numbers = cells.texts.astype(int)
    if numbers.between(1950, 2100).all() and numbers.max() - numbers.min() < 2 * len(numbers):
        return "year"
    if set(numbers) == set(range(1, 13)):
        return "month"
    return "day" if numbers.between(1, 31).all() and len(numbers) >= 28 else None


def _in_parts(parts: dict[str, str | None]) -> list[list[str]]:
    """A year, with the month and the day that stand near it."""
    names, found = list(parts), []
    for at, year in enumerate(names):
        if parts[year] == "year":
            near = {parts[name]: name for name in reversed(names[max(at - 2, 0) : at + 4])}
            dated = [near["month"], *([near["day"]] if "day" in near else [])] if "month" in near else []
            found.append([year, *dated])
    return found


def _times(sample: pd.DataFrame, candidates: list[list[str]]) -> tuple[str, ...]:
    """One in whose order the file runs comes first, then the leftmost. Dates spread over a generation are births."""
    ranked = []
    for columns in candidates:
        try:
            times = to_times(sample, columns).dropna().to_numpy()
        except InputError:
            continue
        if len(np.unique(times)) < _LEAST_PERIODS:
            continue
        in_order = bool((times[1:] >= times[:-1]).all() or (times[1:] <= times[:-1]).all())
        early, late = np.sort(times)[[len(times) // 20, -1 - len(times) // 20]]
        # A year alone is as often that of a building or a car, unless the file follows it.
        if in_order or (times.dtype.kind == "M" and late - early < _GENERATION):
            ranked.append((not in_order, sample.columns.get_loc(columns[0]), ",".join(columns)))
    return tuple(name for *_, name in sorted(ranked))
