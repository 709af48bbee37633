"""From a grid of text cells, as a sheet or a delimited file holds them, to a table."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice, pairwise

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from tunecourt.core.errors import InputError
from tunecourt.data.cells import LIKE_THOUSANDS, MISSING, PLAIN_NUMBER, cells_of
from tunecourt.data.numerals import Numerals, stored_numbers

HEAD_ROWS = 200  # how many rows the layout is judged by
_SHORT = pa.scalar(len("-123.456"), pa.int32())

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
        set_apart = "".join(row).startswith("#") or not any(map(reach, head[position + 1 : position + 2]))
        title = reach(row) < width and (filled <= (width - margin) / 2 or set_apart)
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

    Numbers are converted batch by batch, so a large file is never held as text; the rows are read again if a column
    turns to text late. Where commas may be decimal marks, "1.500" may be thousands, so its column stays text too.
    """
    names = column_names(header)
    columns = [_Gathered() for _ in names]
    for batch in _tidied(batches(), header):
        for column, cells in zip(columns, batch, strict=True):
            column.add(cells)
    if decimal_comma or any(column.has_comma for column in columns):
        for column in columns:
            column.incomplete |= column.like_thousands
    if again := {position: _Gathered(numeric=False) for position, column in enumerate(columns) if column.incomplete}:
        columns = [again.get(position, column) for position, column in enumerate(columns)]
        for batch in _tidied(batches(), header):
            for position, column in again.items():
                column.add(batch[position])
    table = zip(header, names, (column.series() for column in columns), strict=True)
    frame = pd.DataFrame({name: data for label, name, data in table if label.strip() or data.count()}, copy=False)
    return frame.iloc[:-1] if _ends_in_totals(frame) else frame


@dataclass
class _Gathered:
    """One column, as its batches arrive."""

    numeric: bool = True
    numbers: bytearray = field(default_factory=bytearray)  # grows in place, unlike a list of chunks
    texts: list[pa.Array] = field(default_factory=list)
    whole: bool = True
    like_thousands: bool = False
    has_comma: bool = False
    incomplete: bool = False  # needs the text of rows that were kept as numbers

    def add(self, cells: pa.Array) -> None:
        if self.numeric and (values := _plain_numbers(cells)) is not None:
            self.numbers += values.tobytes()
            self.whole = self.whole and not _any_match(cells, "[.eE]")
            if not (self.whole or self.like_thousands):
                short = cells.filter(pc.less_equal(pc.binary_length(cells), _SHORT))
                self.like_thousands = _any_match(short, f"^{LIKE_THOUSANDS}$")
            return
        self.incomplete |= bool(self.numbers)
        self.numeric, self.numbers = False, bytearray()
        self.has_comma = self.has_comma or _any_match(cells, r"^\PL*\d,\d\PL*$")
        self.texts.append(cells)

    def series(self) -> pd.Series:
        if not self.numeric:
            texts, self.texts = pa.chunked_array(self.texts), []
            return pd.Series(texts, dtype="str").replace("", np.nan)
        column, self.numbers = pd.Series(np.frombuffer(self.numbers), copy=False), bytearray()
        return column.astype("Int64" if column.hasnans else "int64") if self.whole else column


def _ends_in_totals(frame: pd.DataFrame) -> bool:
    """Whether the last row is the sum of the others, in at least half of its first few numbers."""
    if len(frame) < 6:
        return False
    last = Numerals(cells := cells_of(frame.iloc[-1].astype(object)))
    sums = []
    for name in frame.columns[cells.spread(last.readable, False)][:6]:
        if (values := stored_numbers(frame[name])) is None:
            numerals = Numerals(cells := cells_of(frame[name]))
            values = cells.spread(numerals.values("," if numerals.shown_marks() == {","} else "."))
        terms = values[:-1][np.isfinite(values[:-1]) & (values[:-1] != 0)]
        sums.append(
            terms.size >= 5 and values[-1] != 0 and values[-1] not in terms and np.isclose(terms.sum(), values[-1])
        )
    return any(sums) and 2 * sum(sums) >= len(sums)


def _tidied(batches: Batches, header: Sequence[str]) -> Batches:
    """Trimmed cells, without blank rows or the repeated headers of files that were joined end to end."""
    for batch in batches:
        columns = [pc.utf8_trim_whitespace(cells) for cells in batch]
        # With one column, a blank cell is a missing value, and a value may equal the name.
        for unwanted in ([""] * len(header), header) if len(header) > 1 else ():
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
    return bool(len(cells) and pc.match_substring_regex(cells, pattern).true_count)
