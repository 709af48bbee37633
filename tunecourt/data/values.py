"""A column that has a role (target, entity, time...) as labels, numbers or times, whatever it was stored as."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from tunecourt.core.errors import InputError, suggest
from tunecourt.data.categories import levels_of, ungrouped
from tunecourt.data.cells import MOMENT, Cells, cells_of
from tunecourt.data.conventions import decimal_hint, stated_order
from tunecourt.data.dates import MONTHS, NO_TIME, Dates, stored_dates
from tunecourt.data.numerals import Numerals, stored_numbers
from tunecourt.data.patterns import contains
from tunecourt.data.spellings import spelt_as


def require_columns(frame: pd.DataFrame, columns: Iterable[str]) -> None:
    """Raise an InputError that names every one of these columns that the table lacks."""
    if absent := [name for name in columns if name not in frame.columns]:
        raise InputError(
            f"The table has no column{'s' * (len(absent) > 1)} {', '.join(map(repr, absent))}. "
            + suggest(absent[0], map(str, frame.columns))
        )


def unreadable(cells: Cells, bad: np.ndarray, wanted: str) -> InputError:
    """The error for a column in which the texts marked `bad` are not what is `wanted`."""
    value = cells.texts[bad].iloc[0]
    return InputError(
        f"Column {cells.name!r} has {value!r}, which is not {wanted}. "
        f"Correct it. If it means no value, empty the cell, or tune or audit with --missing '{cells.name}={value}'."
    )


def to_labels(series: pd.Series) -> pd.Series:
    """Canonical trimmed text, NaN where missing: 1, 1.0 and "1" give "1"; "01" stays; booleans give "true", "false"."""
    return _as_series(label_cells(series), series)


def to_levels(series: pd.Series) -> pd.Series:
    """As `to_labels`, for a column that names groups: there NA may be a name, and "OSLO" is "Oslo"."""
    return _as_series(levels_of(series, label_cells(series)), series)


def label_cells(series: pd.Series) -> Cells:
    """The labels of `to_labels`, each once."""
    cells = cells_of(series)
    if decimal_hint(series) == "," and contains(cells.texts, r"\d,|,\d").any() and is_numeric(series):
        cells = cells_of(pd.Series(to_numbers(series)))
    return ungrouped(cells, series).labelled()


def _as_series(cells: Cells, like: pd.Series) -> pd.Series:
    return pd.Series(cells.texts.array.take(cells.codes, allow_fill=True), index=like.index, name=like.name)


def label_of(value: Any) -> str:
    """The label that `to_labels` gives this value. A missing marker such as "NA" is returned as typed."""
    labels = cells_of(pd.Series([value], dtype=object)).labelled().texts
    return str(labels.iloc[0] if len(labels) else value).strip()


def known_label(value: Any, known: Sequence[str]) -> str:
    """As `label_of`, but a yes or a no is spelt as the `known` labels spell it."""
    label = label_of(value)
    return label if label in known else str(spelt_as(pd.Series([label]), known).iloc[0])


def to_numbers(series: pd.Series) -> np.ndarray:
    """Float64, NaN where missing. Booleans are 0 and 1, durations are days. The result may be a read-only view."""
    if (stored := stored_numbers(series)) is not None:
        return stored
    numerals = Numerals(cells := cells_of(series))
    if not numerals.readable.all():
        raise unreadable(cells, ~numerals.readable, "a number")
    return cells.spread(numerals.values(numerals.decimal(decimal_hint(series))))


def is_numeric(series: pd.Series) -> bool:
    """Whether `to_numbers` would succeed."""
    if stored_numbers(series.iloc[:0]) is None and not Numerals(cells_of(series.iloc[:100])).readable.all():
        return False
    try:
        to_numbers(series)
    except InputError:
        return False
    return True


def to_times(frame: pd.DataFrame, columns: Sequence[str]) -> pd.Series:
    """Each row's time, from one column or from YEAR,MONTH[,DAY]: naive datetime64, or float64 for a plain number."""
    require_columns(frame, columns)
    if not 1 <= len(columns) <= 3:
        raise InputError(f"Time is one column, or YEAR,MONTH[,DAY] columns, but {len(columns)} were named.")
    times = _one_column(frame[columns[0]]) if len(columns) == 1 else _from_parts(frame, columns)
    return pd.Series(times, index=frame.index, name=",".join(columns))


def _one_column(series: pd.Series) -> np.ndarray:
    if (stored := stored_dates(series)) is not None:
        return stored
    dates = Dates(cells := cells_of(series))
    # Mostly dates, with one such as 19970231 among them, is a fault to name and not a column of plain numbers.
    if dates.readable.sum() <= 0.9 * len(cells.texts) and is_numeric(series):
        return to_numbers(series)
    if not dates.readable.all():
        raise unreadable(cells, ~dates.readable, "a date such as 2024-01-31")
    return cells.spread(dates.values(dates.day_first(None, stated_order(series))), NO_TIME)


def _from_parts(frame: pd.DataFrame, columns: Sequence[str]) -> np.ndarray:
    names = {name[:length]: str(number) for number, name in enumerate(MONTHS, 1) for length in (3, 4, None)}
    month = to_labels(frame[columns[1]])
    parts = pd.DataFrame(
        {
            "year": to_numbers(frame[columns[0]]),
            "month": to_numbers(month.str.lower().str.rstrip(".").map(names).fillna(month)),
            "day": to_numbers(frame[columns[2]]) if len(columns) == 3 else 1.0,
        }
    )
    # Checked here because pandas adds the parts up as digits, so that day 101 would carry into the month.
    sound = parts.ge([1000, 1, 1]).all(axis=1) & parts.le([9999, 12, 31]).all(axis=1) & (parts % 1 == 0).all(axis=1)
    times = pd.to_datetime(parts.where(sound), errors="coerce")
    if (bad := np.flatnonzero(times.isna() & parts.notna().all(axis=1))).size:
        found = ", ".join(f"{name}={label_of(frame[name].iloc[bad[0]])}" for name in columns)
        raise InputError(f"{found} is not a date. Name the columns in the order YEAR,MONTH,DAY, or correct that row.")
    return times.to_numpy(dtype=MOMENT)


def blank_out(frame: pd.DataFrame, missing: Mapping[str, Sequence[str]]) -> pd.DataFrame:
    """These codes made missing in the columns that it has, matched by label or number ("-99" matches "-99,0")."""
    result = frame.copy(deep=False)
    for name in frame.columns.intersection(list(missing)) if missing else ():
        series, codes = frame[name], missing[name]
        found = _holds(series, cells_of(pd.Series(codes, dtype=object), keep_na=True).labelled())
        if series.dtype.kind in "iub":  # nullable, so that long integers do not pass through floats
            series = series.convert_dtypes()
        result[name] = series.mask(found)
    return result


def _holds(series: pd.Series, wanted: Cells) -> np.ndarray:
    numbers = Numerals(wanted).values(".")
    exact = np.abs(numbers) < 1e15
    if series.dtype in ("float64", "int64") and not (np.abs(numbers) >= 1e15).any():
        return np.isin(series.to_numpy(), numbers[exact])
    cells = cells_of(series, keep_na=True)
    labels, numerals, mark = ungrouped(cells, series).labelled(), Numerals(cells), decimal_hint(series) or "."
    with suppress(InputError):  # a column that is in doubt is refused when it is read
        mark = numerals.decimal(decimal_hint(series))
    by_label = labels.spread(labels.texts.isin(wanted.texts).to_numpy(), False)
    as_written = cells.texts.isin(wanted.texts).to_numpy() | np.isin(numerals.values(mark), numbers[exact])
    return by_label | cells.spread(as_written, False)
