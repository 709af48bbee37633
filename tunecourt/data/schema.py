"""Decide what each column is from the development rows, and encode any rows by that decision."""

from collections.abc import Callable, Collection, Sequence
from functools import cache

import numpy as np
import pandas as pd

from tunecourt.core.schema import Column, DatePart, DecimalMark, LeftOut, Schema
from tunecourt.data.cells import Cells, cells_of
from tunecourt.data.dates import COMPACT_RANGE, NO_TIME, Dates, stored_dates
from tunecourt.data.identifiers import is_key, unique_text
from tunecourt.data.numerals import Numerals, stored_numbers, table_decimal
from tunecourt.data.values import require_columns, unreadable

_STRAY_SHARE = 0.05
# Among numbers or dates these can only mean "no value"; among categories they are levels.
_MARKER = r"[-?.*_/ \x{2013}\x{2014}]+|#.+[!?]|none|null|nil|nan|n[./]?a\.?|0000-00-00.*"
_TRUTH = {"true": 1.0, "yes": 1.0, "false": 0.0, "no": 0.0}
# XGBoost refuses infinities, and doubles the largest value to place its last bin.
_LARGEST = 1e30

_Hint = Callable[[], DecimalMark | None]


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
    hint = _decimal_hint(frame, rows)
    found = [
        _infer(_take(frame, name, rows), hint, name in categorical, name in keep or name in categorical)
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
    require_columns(frame, [column.name for column in schema.columns])
    hint = _decimal_hint(frame, rows)
    matrix: np.ndarray = np.empty((len(frame) if rows is None else len(rows), len(schema.features)), dtype=dtype)
    features = (
        values
        for column in schema.columns
        for values in _encode(_take(frame, column.name, rows), column, hint, same_table)
    )
    for position, values in enumerate(features):
        matrix[:, position] = np.clip(values, -_LARGEST, _LARGEST)
    return matrix


def _take(frame: pd.DataFrame, name: str, rows: np.ndarray | None) -> pd.Series:
    return frame[name] if rows is None else pd.Series(frame[name].array.take(rows), name=name, dtype=frame[name].dtype)


def _decimal_hint(frame: pd.DataFrame, rows: np.ndarray | None) -> _Hint:
    """The decimal mark of these rows, worked out only if a column cannot settle its own."""
    head = None if rows is None else rows[:1000]
    return cache(lambda: table_decimal(_take(frame, name, head) for name in frame.columns))


def _infer(series: pd.Series, hint: _Hint, categorical: bool, keep: bool) -> Column | LeftOut:
    name = str(series.name)
    stored = None if categorical or series.dtype.kind == "b" else stored_numbers(series)
    if stored is not None and not _are_codes(stored):
        return _checked(Column(name=name, kind="number"), stored, keep)
    cells = cells_of(series)
    if not categorical and len(cells.texts) and (column := _infer_typed(cells, hint, keep)):
        return column
    labels = cells.labelled()
    if not keep and (reason := unique_text(labels)):
        return LeftOut(column=name, reason=reason)
    order = sorted(zip((-labels.counts).tolist(), labels.texts.tolist(), strict=True))
    column = Column(name=name, kind="category", categories=tuple(text for _, text in order))
    return _checked(column, labels.spread(np.arange(len(order))), keep)


def _infer_typed(cells: Cells, hint: _Hint, keep: bool) -> Column | LeftOut | None:
    """A boolean, date or number column, or None if the cells are labels."""
    words = cells.texts.str.lower()
    if words.isin(_TRUTH).all():
        return _checked(Column(name=cells.name, kind="boolean"), cells.spread(words.map(_TRUTH).to_numpy()), keep)
    if not words.str.contains(r"\d").any():
        return None
    numerals = Numerals(cells)
    if (strays := _strays(cells, numerals.readable)) is not None:
        mark = numerals.decimal(hint() if numerals.ambiguous.any() else None)
        numbers = cells.spread(numerals.values(mark))
        if cells.texts.str.fullmatch(r"0\d+|\+\d{8,}").any():  # postcodes and telephone numbers
            return None
        if not _are_codes(numbers):
            decimal = mark if mark == "," or numerals.has_comma.any() else None
            return _checked(Column(name=cells.name, kind="number", decimal=decimal, strays=strays), numbers, keep)
    dates = Dates(cells)
    if (date_strays := _strays(cells, dates.readable)) is not None and strays in (None, date_strays):
        day_first = dates.day_first(None)
        moments = cells.spread(dates.values(day_first), NO_TIME)
        parts = _date_parts(moments)
        varying = tuple(part for part, values in parts.items() if np.nanmin(values) < np.nanmax(values)) or ("days",)
        column = Column(name=cells.name, kind="date", day_first=day_first, parts=varying, strays=date_strays)
        return _checked(column, parts[varying[0]], keep)
    if strays is not None and np.nanmax(np.abs(numbers)) < 1e15:  # in the range of 19970101, but not dates
        return _checked(Column(name=cells.name, kind="number", strays=strays), numbers, keep)
    return None


def _are_codes(numbers: np.ndarray) -> bool:
    """Whether these may be dates written as 19970101, or keys too long for a float to tell apart."""
    present = numbers[~np.isnan(numbers)]
    if not present.size or (present != np.round(present)).any():
        return False
    compact = COMPACT_RANGE[0] <= present.min() and present.max() <= COMPACT_RANGE[1]
    return bool(compact or 1e15 <= np.median(np.abs(present)) < 1e25)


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
    odd[odd] = ~cells.texts[odd].str.lower().str.fullmatch(_MARKER).to_numpy()
    return odd


def _strays(cells: Cells, readable: np.ndarray) -> tuple[str, ...] | None:
    """The texts to read as missing so that the rest can be numbers or dates, or None if they matter too much."""
    if not readable.any():
        return None
    odd, counts = _unexplained(cells, readable), cells.counts
    if not odd.any():
        return ()
    share = counts[odd].sum() / counts[odd | readable].sum()
    few_words = odd.sum() <= 3 and not cells.texts[odd].str.contains(r"\d").any()
    # With few distinct values (0, 1, 2, "3+") a category loses nothing, so nothing is blanked.
    if readable.sum() > 10 and share <= (0.5 if few_words and readable.sum() > 30 else _STRAY_SHARE):
        return tuple(sorted(cells.texts[odd])[:20])
    return None


def _encode(series: pd.Series, column: Column, hint: _Hint, lenient: bool) -> list[np.ndarray]:
    if column.kind == "category":
        labels = cells_of(series).labelled()
        return [labels.spread(_category_codes(labels, column))]
    if column.kind == "boolean":
        labels = cells_of(series).labelled()
        return [labels.spread(labels.texts.str.lower().map(_TRUTH | {"1": 1.0, "0": 0.0}).to_numpy(dtype="float64"))]
    if column.kind == "date":
        if (moments := stored_dates(series)) is None:
            dates = Dates(cells := cells_of(series))
            _refuse_text(cells, dates.readable, column, lenient)
            moments = cells.spread(dates.values(dates.day_first(column.day_first)), NO_TIME)
        parts = _date_parts(moments)
        return [parts[part] for part in column.parts]
    if (stored := stored_numbers(series)) is not None:
        return [stored]
    numerals = Numerals(cells := cells_of(series))
    _refuse_text(cells, numerals.readable, column, lenient)
    mark = numerals.decimal(column.decimal or (hint() if numerals.ambiguous.any() else None))
    return [cells.spread(numerals.values(mark))]


def _refuse_text(cells: Cells, readable: np.ndarray, column: Column, lenient: bool) -> None:
    odd = _unexplained(cells, readable) & ~cells.texts.isin(column.strays).to_numpy()
    # Twice the share that inference allows, so that chance alone does not refuse a sample of the same table.
    allowed = max(1.0, 2 * _STRAY_SHARE * len(cells.codes)) if column.strays or lenient else 0
    if cells.counts[odd].sum() > allowed:
        raise unreadable(cells, odd, f"a {column.kind} as in the training rows")


def _category_codes(labels: Cells, column: Column) -> np.ndarray:
    known = pd.Series(column.categories, dtype="str")
    codes = pd.Index(known).get_indexer(labels.texts)
    if (unseen := codes < 0).any():
        # A spreadsheet turns "01" into 1, so a number finds the one category that has its value.
        numbers = pd.Series(Numerals(Cells(column.name, known, np.arange(len(known)))).values("."))
        numbers = numbers[numbers.abs() < 1e15].drop_duplicates(keep=False)
        matches = pd.Index(numbers).get_indexer(Numerals(labels).values(".")[unseen])
        codes[unseen] = np.append(numbers.index, -1)[matches]
    return np.where(codes < 0, np.nan, codes)


def _date_parts(moments: np.ndarray) -> dict[DatePart, np.ndarray]:
    index = pd.DatetimeIndex(moments)
    days = np.floor((moments - np.datetime64(0, "us")) / np.timedelta64(1, "D"))
    month, weekday, hour = (part.to_numpy(dtype="float64") for part in (index.month, index.day_of_week, index.hour))
    return {"days": days, "month": month, "weekday": weekday, "hour": hour}
