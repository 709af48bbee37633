"""What settles a value with two readings, such as 1,234 or 01/02/2024, where the rows at hand cannot."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
import pandas as pd
import pyarrow as pa

from tunecourt.core.schema import Column, DecimalMark, Reading
from tunecourt.data.cells import cells_of, take
from tunecourt.data.dates import Dates
from tunecourt.data.numerals import LONGEST_NUMBER, Numerals, stored_numbers
from tunecourt.data.plain import bytes_of, plain_numbers

# Keys of DataFrame.attrs, which follow a table into its columns: what its file showed, and what the user said.
DECIMAL_SHOWN, _DECIMAL_STATED, _DAY_FIRST_STATED = "tunecourt.shown", "tunecourt.decimal", "tunecourt.day_first"
HINT_ROWS = 1000

T = TypeVar("T")


def stated(reading: Reading) -> dict[str, Any]:
    """The attrs of a table that was read with these options."""
    decimal = {_DECIMAL_STATED: "," if reading.decimal == "comma" else "."} if reading.decimal else {}
    return decimal | ({_DAY_FIRST_STATED: reading.dates == "day-first"} if reading.dates else {})


def decimal_hint(series: pd.Series) -> DecimalMark | None:
    return series.attrs.get(_DECIMAL_STATED) or series.attrs.get(DECIMAL_SHOWN)


def stated_order(data: pd.Series | pd.DataFrame) -> bool | None:
    return data.attrs.get(_DAY_FIRST_STATED)


def agreed(findings: Iterable[set[T]]) -> T | None:
    """The one thing that was found, if there was just one."""
    found = set[T]().union(*findings)
    return found.pop() if len(found) == 1 else None


def marks_of(strings: pa.Array) -> set[DecimalMark]:
    """The decimal marks that a file's column shows, if it holds numbers."""
    if not np.isin(bytes_of(strings)[1], list(b".,")).any():
        return set()
    if plain := plain_numbers(strings):
        return {"."} if plain.shows_mark else set()
    if plain := plain_numbers(strings, ","):
        return {","} if plain.shows_mark else set()
    return _marks_of_text(pd.Series(strings, dtype="str").str[:LONGEST_NUMBER])


def _marks_of_text(series: pd.Series) -> set[DecimalMark]:
    numerals = Numerals(cells_of(series))
    return numerals.shown_marks() if numerals.readable.sum() > 0.8 * len(numerals.readable) else set()


class Conventions:
    """For some `rows` of a table, or for all its batches in turn, of which `frame` is the first.

    A column's own values count first, then the user's word, then the `saved` columns of a schema, unless the table
    shows that it is written otherwise than their training rows were. `ahead` is read only as far as a doubt requires.
    """

    def __init__(
        self,
        frame: pd.DataFrame,
        rows: np.ndarray | None = None,
        saved: Sequence[Column] = (),
        ahead: Iterable[pd.DataFrame] = (),
    ) -> None:
        self._frame, self._rows = frame, np.arange(len(frame))[:HINT_ROWS] if rows is None else rows[:HINT_ROWS]
        self._saved = {column.name: column for column in saved}
        self._ahead: Iterator[pd.DataFrame] = iter(ahead)
        self._shown: defaultdict[str, set[Any]] = defaultdict(set)
        self.stored_mark: DecimalMark = frame.attrs.get(DECIMAL_SHOWN, ".")
        """The mark in the file of the fractions that are stored as numbers."""

    def decimal(self, numerals: Numerals) -> DecimalMark:
        name, in_doubt = numerals.cells.name, bool(numerals.ambiguous.any())
        if mark := agreed([self._evidence(name, numerals.shown_marks(), in_doubt)]):
            return mark
        hint = self._frame.attrs.get(_DECIMAL_STATED) if in_doubt else None
        if in_doubt and not hint:
            saved = self._saved.get(name)
            hint = self._new_mark or (saved and saved.decimal) or self._table_mark
            if not hint and saved and saved.whole:
                hint = "." if (numerals.ambiguous & numerals.has_comma).any() else ","
        return numerals.decimal(hint)

    def day_first(self, dates: Dates) -> bool | None:
        name = dates.cells.name
        shown = self._evidence(name, dates.shown_orders(), bool(dates.ambiguous.any()))
        saved = self._saved[name].day_first if name in self._saved else None
        if not shown and saved is not None and dates.ambiguous.any() and self._orders_changed:
            saved = None
        return dates.day_first(saved, stated_order(self._frame), shown)

    def _evidence(self, name: str, found: set[T], in_doubt: bool) -> set[T]:
        shown = self._shown[name]
        shown |= found
        while in_doubt and not shown and (batch := next(self._ahead, None)) is not None:
            for other in batch.columns:
                self._shown[other] |= self._shown[other] or self._shows(batch[other])
        return shown

    def _shows(self, series: pd.Series) -> set[Any]:
        saved = self._saved.get(str(series.name))
        if saved and saved.kind == "date":
            return set() if series.dtype.kind == "M" else Dates(cells_of(series)).shown_orders()
        if (stored := stored_numbers(series)) is None:
            return _marks_of_text(series)
        return {self.stored_mark} if (stored != np.round(stored))[np.isfinite(stored)].any() else set()

    def _head_shows(self, name: str) -> set[Any]:
        return self._shows(take(self._frame, name, self._rows))

    @cached_property
    def _table_mark(self) -> DecimalMark | None:
        dates = {name for name, column in self._saved.items() if column.kind == "date"}
        found = agreed(self._head_shows(name) for name in self._frame.columns if name not in dates)
        # A batch holds only some of its file's columns.
        return found or (self._frame.attrs.get(DECIMAL_SHOWN) if self._saved else None)

    @cached_property
    def _new_mark(self) -> DecimalMark | None:
        numbers = (column for column in self._saved.values() if column.kind == "number" and not column.whole)
        return agreed(self._head_shows(column.name) - {column.decimal or "."} for column in numbers)

    @cached_property
    def _orders_changed(self) -> bool:
        dated = (column for column in self._saved.values() if column.day_first is not None)
        return any(self._head_shows(column.name) == {not column.day_first} for column in dated)
