"""From a grid of text cells, as a sheet or a delimited file holds them, to a table."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice, pairwise

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from tunecourt.core.errors import InputError
from tunecourt.data.cells import MISSING, PLAIN_NUMBER

HEAD_ROWS = 200  # how many rows the layout is judged by

Batches = Iterator[Sequence[pa.Array]]


def reach(row: Sequence[str]) -> int:
    """A row's length without its trailing blank cells."""
    return next((position for position in range(len(row), 0, -1) if row[position - 1].strip()), 0)


def header_position(head: Sequence[Sequence[str]]) -> int:
    """Where the header is among the first rows: after those that are blank, comments, or short like a title."""
    reaches = sorted(length for row in head if (length := reach(row)))
    if not reaches:
        raise InputError("it is empty. Give a table with a header row and rows of data.")
    width = reaches[int(0.9 * len(reaches))]
    margin = min(next(place for place, cell in enumerate(row) if cell.strip()) for row in head if reach(row))
    for position, row in enumerate(head):
        filled = sum(bool(cell.strip()) for cell in row)
        title = reach(row) < width and (filled <= (width - margin) / 2 or row[0].startswith("#"))
        if filled and not title:
            _refuse_numbers(row)
            return position
    raise InputError("no row looks like a header. Put a name above each column.")


def _refuse_numbers(header: Sequence[str]) -> None:
    cells = [cell.strip() for cell in header if cell.strip()]
    # Positions or years, rising one by one, do serve as names.
    counting = all(map(str.isdecimal, cells)) and all(int(b) - int(a) == 1 for a, b in pairwise(cells))
    if not counting and all(re.fullmatch(r"-?\d+([.,]\d+)?", cell) for cell in cells):
        raise InputError(f"its first row ({', '.join(cells[:3])}...) holds numbers. Add a header row of column names.")


def column_names(labels: Iterable[str]) -> list[str]:
    """Trimmed names, with "column N" for a blank one. Repeats are refused, as a flag could not tell them apart."""
    names = [label.strip() or f"column {position}" for position, label in enumerate(labels, 1)]
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(f"more than one column is named {', '.join(map(repr, repeated))}. Give each its own name.")
    return names


def in_batches(rows: Iterable[Sequence[str]]) -> Batches:
    """Rows of equal length as batches of columns."""
    remaining = iter(rows)
    while batch := list(islice(remaining, 5000)):
        yield [pa.array(cells, pa.string()) for cells in zip(*batch, strict=True)]


def to_frame(header: Sequence[str], batches: Callable[[], Batches], *, decimal_comma: bool = False) -> pd.DataFrame:
    """The table, with a column as numbers only where that loses nothing, and as trimmed text otherwise.

    Numbers are converted batch by batch, so a large file is never held as text. The rows are read again if a column
    turns to text late. Where commas may be decimal marks, "1.500" may be thousands, so fractions stay text too.
    """
    names = column_names(header)
    numbers = {position: bytearray() for position in range(len(names))}  # grows in place, unlike a list of chunks
    texts: dict[int, list[pa.Array]] = {}
    fractions: set[int] = set()
    late: set[int] = set()
    for index, batch in enumerate(_tidied(batches(), header)):
        for position, cells in enumerate(batch):
            if position in numbers:
                if (values := _plain_numbers(cells)) is not None:
                    numbers[position] += values.tobytes()
                    if position not in fractions and _any_match(cells, "[.eE]"):
                        fractions.add(position)
                    continue
                del numbers[position]
                if index:
                    late.add(position)
            if position not in late:
                texts.setdefault(position, []).append(cells)
            decimal_comma = decimal_comma or _any_match(cells, r"^[^\pL]*\d,\d[^\pL]*$")
    if late := late | (fractions & set(numbers) if decimal_comma else set()):
        numbers = {position: values for position, values in numbers.items() if position not in late}
        for batch in _tidied(batches(), header):
            for position in late:
                texts.setdefault(position, []).append(batch[position])
    columns = {}
    for position, name in enumerate(names):
        if position in numbers:
            column = _number_column(np.frombuffer(numbers[position]), whole=position not in fractions)
        else:
            column = pd.Series(pa.chunked_array(texts.pop(position)), dtype="str").replace("", np.nan)
        if header[position].strip() or column.notna().any():
            columns[name] = column
    return pd.DataFrame(columns, copy=False)


def _tidied(batches: Batches, header: Sequence[str]) -> Batches:
    """Trimmed cells, without blank rows or the repeated headers of files that were joined end to end."""
    for batch in batches:
        columns = [pc.utf8_trim_whitespace(cells) for cells in batch]
        for unwanted in ([""] * len(header), header):
            same = pa.repeat(True, len(columns[0]))
            for cells, text in zip(columns, unwanted, strict=True):
                same = pc.and_(same, pc.equal(cells, text.strip()))
                if not same.true_count:
                    break
            # A row may honestly equal a header of positions, such as 0,1.
            if same.true_count and not "".join(unwanted).isdecimal():
                columns = [cells.filter(pc.invert(same)) for cells in columns]
        yield columns


def _plain_numbers(cells: pa.Array) -> np.ndarray | None:
    plain = pc.match_substring_regex(cells, f"^{PLAIN_NUMBER}$")
    if plain.false_count:
        if pc.is_in(cells.filter(pc.invert(plain)), pa.array(MISSING)).false_count:
            return None
        cells = pc.if_else(plain, cells, None)
    return cells.cast(pa.float64()).to_numpy(zero_copy_only=False)


def _any_match(cells: pa.Array, pattern: str) -> bool:
    return bool(pc.match_substring_regex(cells, pattern).true_count)


def _number_column(values: np.ndarray, whole: bool) -> pd.Series:
    column = pd.Series(values, copy=False)
    if not whole:
        return column
    return column.astype("Int64" if column.hasnans else "int64")
