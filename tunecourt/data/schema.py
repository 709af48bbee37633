"""Decide what each column is from the development rows, and encode any rows by that decision."""

from collections import Counter
from collections.abc import Collection, Sequence
from typing import get_args

import numpy as np
import pandas as pd

from tunecourt.core.errors import InputError
from tunecourt.core.limits import MOST_LEVELS, check_limit
from tunecourt.core.schema import Column, DatePart, DecimalMark, LeftOut, Schema
from tunecourt.data.categories import Coder, category_of, levels_of, ungrouped
from tunecourt.data.cells import Cells, cells_of, take
from tunecourt.data.conventions import Conventions
from tunecourt.data.dates import COMPACT_RANGE, NO_TIME, Dates, stored_dates
from tunecourt.data.identifiers import is_key, unique_text
from tunecourt.data.numerals import Numerals, stored_numbers
from tunecourt.data.patterns import contains, matches
from tunecourt.data.spellings import are_answers, truth_of
from tunecourt.data.table import OpenTable
from tunecourt.data.values import require_columns, unreadable

_STRAY_SHARE = 0.05
# Among numbers or dates these can only mean "no value"; among categories they are levels.
_MARKER = r"[-?.*_/ \x{2013}\x{2014}]+|#.+[!?]|none|null|nil|nan|n[./]?a\.?|0000-00-00.*"
# XGBoost refuses infinities, and doubles the largest value to place its last bin.
_LARGEST = 1e30
_COLUMNS_AT_ONCE, _GLANCE = 16, 2000


def infer_schema(
    frame: pd.DataFrame,
    columns: Sequence[str],
    *,
    rows: np.ndarray | None = None,
    categorical: Collection[str] = (),
    keep: Collection[str] = (),
) -> Schema:
    """The schema of these columns, from the values at these row positions alone: never from the dtype.

    Columns in `categorical` or `keep` are left out only if they are empty or constant.
    """
    require_columns(frame, columns)
    conventions = Conventions(frame, rows)
    found = [
        _infer(take(frame, name, rows), conventions, name in categorical, name in keep or name in categorical)
        for name in columns
    ]
    return Schema(
        columns=tuple(item for item in found if isinstance(item, Column)),
        left_out=tuple(item for item in found if isinstance(item, LeftOut)),
    )


def encode(
    frame: pd.DataFrame,
    schema: Schema,
    rows: np.ndarray | None = None,
    same_table: bool = False,
    dtype: type = np.float32,
) -> np.ndarray:
    """A C-contiguous matrix, rows x `schema.features`. Missing values and unseen categories are NaN.

    Other rows of the `same_table` may hold stray text that, by chance, the schema's rows did not.
    """
    encoder = Encoder(schema, same_table=same_table)
    matrix = encoder.encode(frame, rows, dtype)
    encoder.finish()
    return matrix


class Encoder:
    """Encodes a `table` batch by batch, as `encode` would whole. It reads ahead where a value has two readings."""

    def __init__(self, schema: Schema, table: OpenTable | None = None, same_table: bool = False) -> None:
        self._schema, self._table, self._same_table = schema, table, same_table
        self._width, self._rows = len(schema.features), 0
        self._conventions: Conventions | None = None
        self._unseen, self._strays = Counter[str](), Counter[str]()
        self._coders: dict[str, Coder] = {}
        self._objections: dict[str, InputError] = {}

    def encode(self, frame: pd.DataFrame, rows: np.ndarray | None = None, dtype: type = np.float32) -> np.ndarray:
        columns = self._schema.columns
        require_columns(frame, [column.name for column in columns])
        if self._conventions is None:
            typed = [column.name for column in columns if column.kind in ("number", "date")]
            ahead = self._table.batches(typed, self._schema.numbers) if self._table else ()
            self._conventions = Conventions(frame, rows, columns, ahead)
        matrix: np.ndarray = np.empty((len(frame) if rows is None else len(rows), self._width), dtype=dtype)
        self._rows += len(matrix)
        features = (values for column in columns for values in self._features(take(frame, column.name, rows), column))
        # Through a buffer, as writing down one column of the matrix would touch all of its memory.
        buffer: np.ndarray = np.empty((min(_COLUMNS_AT_ONCE, self._width), len(matrix)), dtype=dtype)
        for position, values in enumerate(features):
            at = position % _COLUMNS_AT_ONCE
            np.clip(values, -_LARGEST, _LARGEST, out=buffer[at])
            if at + 1 == _COLUMNS_AT_ONCE or position + 1 == self._width:
                matrix[:, position - at : position + 1] = buffer[: at + 1].T
        return matrix

    def finish(self) -> dict[str, int]:
        """By column, the rows that had an unseen category. Raises if a column had too much stray text."""
        for name, count in self._strays.items():
            # Twice the share that inference allows, so that chance alone does not refuse a sample of the same table.
            if count > max(1.0, 2 * _STRAY_SHARE * self._rows):
                raise self._objections[name]
        return dict(+self._unseen)

    def _features(self, series: pd.Series, column: Column) -> list[np.ndarray]:
        assert self._conventions
        if column.kind == "number":
            if (stored := stored_numbers(series)) is not None:
                return [stored]
            numerals = Numerals(cells := cells_of(series))
            self._count_strays(cells, numerals.readable, column)
            return [cells.spread(numerals.values(self._conventions.decimal(numerals)))]
        if column.kind == "date":
            if (moments := stored_dates(series)) is None:
                dates = Dates(cells := cells_of(series))
                self._count_strays(cells, dates.readable, column)
                moments = cells.spread(dates.values(self._conventions.day_first(dates)), NO_TIME)
            return [_date_part(moments, part) for part in column.parts]
        if column.name not in self._coders:
            self._coders[column.name] = Coder(column)
        codes, unseen = self._coders[column.name].codes(series)
        self._unseen[column.name] += unseen
        return [codes]

    def _count_strays(self, cells: Cells, readable: np.ndarray, column: Column) -> None:
        if readable.all():
            return
        if (odd := _unexplained(cells, readable) & ~cells.texts.isin(column.strays).to_numpy()).any():
            objection = unreadable(cells, odd, f"a {column.kind} as in the training rows")
            if not (column.strays or self._same_table):
                raise objection
            self._objections.setdefault(column.name, objection)
            self._strays[column.name] += int(cells.counts[odd].sum())


def _infer(series: pd.Series, conventions: Conventions, categorical: bool, keep: bool) -> Column | LeftOut:
    name = str(series.name)
    stored = None if categorical or series.dtype.kind == "b" else stored_numbers(series)
    if stored is not None and not _are_codes(stored):
        return _number(name, stored, "," if conventions.stored_mark == "," else None, (), keep, stored=True)
    if not categorical and (moments := stored_dates(series)) is not None:
        return _date(name, moments, None, (), keep)
    cells = cells_of(series)
    if not categorical and len(cells.texts) and (column := _infer_typed(cells, conventions, keep)):
        return column
    labels = ungrouped(cells, series).labelled()
    if not keep and (reason := unique_text(labels)):
        return LeftOut(column=name, reason=reason)
    labels = levels_of(series, labels, as_spelt=categorical)
    if not keep and len(labels.texts) > MOST_LEVELS:
        return LeftOut(column=name, reason=f"over the limit of {MOST_LEVELS:,} levels")
    check_limit(f"Column {name!r}", len(labels.texts), "levels", MOST_LEVELS, "Merge some, or leave it out.")
    return _checked(category_of(labels), labels.spread(np.arange(len(labels.texts))), keep)


def _infer_typed(cells: Cells, conventions: Conventions, keep: bool) -> Column | LeftOut | None:
    """A boolean, date or number column, or None if the cells are labels."""
    if not contains(cells.texts, r"\d").any():
        if not are_answers(cells.texts):
            return None
        return _checked(Column(name=cells.name, kind="boolean"), cells.spread(truth_of(cells.texts).to_numpy()), keep)
    if len(cells.texts) > _GLANCE:  # keys and prose show at a glance, and are slow to rule out in full
        some = Cells(cells.name, cells.texts[:_GLANCE], np.arange(_GLANCE))
        if not (Numerals(some).readable.any() or Dates(some).readable.any()):
            return None
    numerals = Numerals(cells)
    if (strays := _strays(cells, numerals.readable)) is not None:
        mark = conventions.decimal(numerals)
        numbers = cells.spread(numerals.values(mark))
        if matches(cells.texts, r"0\d+|\+\d{8,}").any():  # postcodes and telephone numbers
            return None
        if not _are_codes(numbers):
            return _number(cells.name, numbers, mark if mark == "," or numerals.has_comma.any() else None, strays, keep)
    dates = Dates(cells)
    if (date_strays := _strays(cells, dates.readable)) is not None and strays in (None, date_strays):
        day_first = conventions.day_first(dates)
        return _date(cells.name, cells.spread(dates.values(day_first), NO_TIME), day_first, date_strays, keep)
    if strays is not None and np.nanmax(np.abs(numbers)) < 1e15:  # in the range of 19970101, but not dates
        return _number(cells.name, numbers, None, strays, keep)
    return None


def _date(
    name: str, moments: np.ndarray, day_first: bool | None, strays: tuple[str, ...], keep: bool
) -> Column | LeftOut:
    parts = {part: _date_part(moments, part) for part in get_args(DatePart)}
    varying = tuple(part for part, values in parts.items() if np.fmin.reduce(values) < np.fmax.reduce(values))
    column = Column(name=name, kind="date", day_first=day_first, parts=varying or ("days",), strays=strays)
    return _checked(column, parts[column.parts[0]], keep)


def _number(
    name: str, values: np.ndarray, mark: DecimalMark | None, strays: tuple[str, ...], keep: bool, stored: bool = False
) -> Column | LeftOut:
    integers = _are_integers(values)
    whole = integers and bool((np.abs(values) >= 1000).any())
    column = Column(name=name, kind="number", decimal=None if stored and integers else mark, strays=strays, whole=whole)
    return _checked(column, values, keep)


def _are_integers(numbers: np.ndarray) -> bool:
    return not any((np.round(some) < some).any() or (np.round(some) > some).any() for some in (numbers[:100], numbers))


def _are_codes(numbers: np.ndarray) -> bool:
    """Whether these may be dates written as 19970101, or keys too long for a float to tell apart."""
    if not _are_integers(numbers) or not (present := numbers[~np.isnan(numbers)]).size:
        return False
    compact = COMPACT_RANGE[0] <= present.min() and present.max() <= COMPACT_RANGE[1]
    return bool(compact or (np.abs(present).max() >= 1e15 and 1e15 <= np.median(np.abs(present)) < 1e25))


def _checked(column: Column, values: np.ndarray, keep: bool) -> Column | LeftOut:
    present = values[~np.isnan(values)]
    if not present.size:
        return LeftOut(column=column.name, reason="empty")
    if present.size == values.size and present.min() == present.max():
        return LeftOut(column=column.name, reason="constant")
    # A key that many rows lack says something by being there, which the leakage checks must see.
    if column.kind == "number" and not keep and present.size >= 0.9 * values.size and is_key(present):
        return LeftOut(column=column.name, reason="identifier")
    return column


def _unexplained(cells: Cells, readable: np.ndarray) -> np.ndarray:
    odd = ~readable
    odd[odd] = ~matches(cells.texts[odd], f"(?i){_MARKER}")
    return odd


def _strays(cells: Cells, readable: np.ndarray) -> tuple[str, ...] | None:
    """The texts to read as missing so that the rest can be numbers or dates, or None if they matter too much."""
    if not readable.any():
        return None
    odd, counts = _unexplained(cells, readable), cells.counts
    if not odd.any():
        return ()
    share = counts[odd].sum() / counts[odd | readable].sum()
    few_words = odd.sum() <= 3 and not contains(cells.texts[odd], r"\d").any()
    # With few distinct values (0, 1, 2, "3+") a category loses nothing, so nothing is blanked.
    if readable.sum() > 10 and share <= (0.5 if few_words and readable.sum() > 30 else _STRAY_SHARE):
        return tuple(sorted(cells.texts[odd])[:20])
    return None


def _date_part(moments: np.ndarray, part: DatePart) -> np.ndarray:
    if part == "days":
        return np.floor((moments - np.datetime64(0, "us")) / np.timedelta64(1, "D"))
    return getattr(pd.DatetimeIndex(moments), "day_of_week" if part == "weekday" else part).to_numpy(dtype="float64")
