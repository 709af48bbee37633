"""From a grid of text cells, as a sheet or a delimited file holds them, to a table."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from tunecourt.core.schema import DecimalMark, Reading
from tunecourt.data.conventions import DECIMAL_SHOWN, HINT_ROWS, agreed, marks_of
from tunecourt.data.layout import Piece, Pieces, column_names, data_rows
from tunecourt.data.plain import as_stored, plain_numbers
from tunecourt.data.table import OpenTable


class Grid(OpenTable):
    """`points_may_group` where the file's dialect lets 1.500 be thousands, which then stays text until it is typed."""

    def __init__(
        self, name: object, header: Sequence[str], pieces: Pieces, reading: Reading, points_may_group: bool = True
    ) -> None:
        super().__init__(name, column_names(header), reading)
        self._header, self._names, self._pieces = header, self.columns, pieces
        self._positions = {column: position for position, column in enumerate(self.columns)}
        self._points_may_group = points_may_group or reading.decimal == "comma"

    def _read(self, columns: list[str]) -> pd.DataFrame:
        # Numbers are converted piece by piece, so a large file is never held as text.
        pieces, shown = self._start()
        gathered = {self._positions[name]: self._column(shown) for name in columns}
        _gather(pieces, gathered)
        if again := {at: _Gathered(None) for at, column in gathered.items() if column.needs_its_text}:
            gathered |= again
            _gather(data_rows(self._header, self._pieces), again)
        pa.default_memory_pool().release_unused()
        table = ((at, column.series()) for at, column in gathered.items())
        return _frame({self._names[at]: data for at, data in table if self._header[at].strip() or data.count()}, shown)

    def _batches(self, columns: list[str], numbers: set[str]) -> Iterator[pd.DataFrame]:
        pieces, shown = self._start()
        for piece in pieces:
            batch = {}
            for name in columns:
                column, cells = self._column(shown, name in numbers), piece[self._positions[name]]
                column.add(cells, codes=False)
                batch[name] = _text([cells]) if column.needs_its_text else column.series(integers=False)
            yield _frame(batch, shown, len(piece[0]))

    def _start(self) -> tuple[Iterator[Piece], DecimalMark | None]:
        """At least one piece, and the decimal mark that the first rows agree on."""
        pieces = data_rows(self._header, self._pieces)
        first = next(pieces, [pa.array([], pa.string())] * len(self.columns))
        return chain([first], pieces), agreed(marks_of(cells[:HINT_ROWS]) for cells in first)

    def _column(self, shown: DecimalMark | None, numeric: bool = True) -> "_Gathered":
        return _Gathered((shown or ".") if numeric else None, may_group=self._points_may_group or shown == ",")


@dataclass
class _Gathered:
    """One column, as its pieces arrive: numbers with this decimal `mark` for as long as they last, else text."""

    mark: DecimalMark | None
    may_group: bool = False
    numbers: bytearray = field(default_factory=bytearray)  # grows in place, unlike a list of chunks
    texts: list[pa.Array] = field(default_factory=list)
    whole: bool = True
    like_thousands: bool = False
    only_markers: bool | None = None  # "NA" with no number beside it may be Namibia
    turned_late: bool = False

    def add(self, cells: pa.Array, codes: bool = True) -> None:
        if self.mark and (plain := plain_numbers(cells, self.mark, codes)):
            self.numbers += plain.values.data
            self.whole &= plain.whole
            self.may_group = self.may_group and not plain.shows_mark
            self.like_thousands = self.may_group and (self.like_thousands or plain.like_thousands)
            if self.only_markers is not False and plain.cells.buffers()[2].size:
                self.only_markers = bool(np.isnan(plain.values).all())
        else:
            self.turned_late |= bool(self.numbers)
            self.mark, self.numbers = None, bytearray()
            self.texts += [cells] * (not self.turned_late)

    @property
    def needs_its_text(self) -> bool:
        return self.turned_late or self.like_thousands or bool(self.only_markers)

    def series(self, integers: bool = True) -> pd.Series:
        texts, numbers, self.texts, self.numbers = self.texts, self.numbers, [], bytearray()
        return as_stored(np.frombuffer(numbers), self.whole and integers) if self.mark else _text(texts)


def _gather(pieces: Iterator[Piece], columns: dict[int, _Gathered]) -> None:
    for piece in pieces:
        for position, column in columns.items():
            column.add(piece[position])


def _text(chunks: list[pa.Array]) -> pd.Series:
    trimmed = pc.utf8_trim_whitespace(pa.chunked_array(chunks, pa.string()))
    chunks.clear()
    if pc.any(blank := pc.equal(trimmed, "")).as_py():
        trimmed = pc.if_else(blank, None, trimmed)
    return pd.Series(trimmed, dtype="str")


def _frame(columns: dict[str, pd.Series], shown: DecimalMark | None, rows: int = 0) -> pd.DataFrame:
    frame = pd.DataFrame(columns, index=None if columns else pd.RangeIndex(rows), copy=False)
    if shown:
        frame.attrs[DECIMAL_SHOWN] = shown
    return frame
