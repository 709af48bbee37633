"""Cells of any dtype as text, so that every later rule is written once and no dtype can sway it."""

import datetime as dt
import re
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pandas.api import types

from tunecourt.core.limits import LONGEST_CELL, check_limit
from tunecourt.data.patterns import contains, matches, replaced

# Exact spellings: "Na" is sodium, "Nan" a name and "None" often a real answer.
NA = "NA"  # among names it is one: Namibia, or North America
MISSING = ("", NA, "N/A", "n/a", "NULL", "null", "NaN", "nan", "NaT", "<NA>", "#N/A", r"\N")
# A number that loses nothing as a float64. Leading zeros, "+44...", "12E3" and long integers may be codes.
PLAIN_NUMBER = r"-?(0|[1-9]\d{0,14})(\.\d+)?([eE][-+]\d{1,3})?"
MOMENT = "datetime64[us]"
LIKE_THOUSANDS = r"-?[1-9]\d{0,2}\.\d{3}"

_LOOK_ALIKES = (
    str.maketrans("\u00a0\u2009\u202f\u3000", "    ", "\x00\u200b\ufeff")
    | {code + 0xFEE0: code for code in range(0x21, 0x7F)}  # full-width ASCII
)
_ISO_MOMENT = r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d:?\d\d)?"


@dataclass(frozen=True)
class Cells:
    """A column as its distinct trimmed texts, and each row's position among them (-1 where missing)."""

    name: str
    texts: pd.Series
    codes: np.ndarray

    @property
    def counts(self) -> np.ndarray:
        return np.bincount(self.codes[self.codes >= 0], minlength=len(self.texts))

    def spread(self, values: np.ndarray, missing: Any = np.nan) -> np.ndarray:
        """One value for each row, from one for each text."""
        return np.append(values, missing)[self.codes]

    def labelled(self) -> "Cells":
        """The same column in canonical spellings, which merges "1.0" with "1"."""
        texts = self.texts.copy()
        if (truths := matches(texts, "(?i)true|false")).any():
            texts[truths] = texts[truths].str.lower()
        # Whole numbers are canonical already, and so are most times.
        if (numbers := matches(texts, PLAIN_NUMBER) & contains(texts, "[.eE]|^-0$")).any():
            texts[numbers] = [_number_label(float(text)) for text in texts[numbers].tolist()]
        if (moments := matches(texts, _ISO_MOMENT)).any():
            moments &= ~matches(texts, r".{10} \d\d:\d\d:\d\d") | contains(texts, "00:00:00$")
            texts.update(_spell(naive(texts[moments], "ISO8601")).set_axis(texts.index[moments]))
        return self.respelt(texts) if truths.any() or numbers.any() or moments.any() else self

    def respelt(self, texts: pd.Series) -> "Cells":
        """With a new text, or NaN, for each old one. Those that become equal are merged."""
        positions, distinct = pd.factorize(texts)
        return Cells(self.name, pd.Series(distinct, dtype="str"), np.append(positions, -1)[self.codes])


def take(frame: pd.DataFrame, name: str, rows: np.ndarray | None) -> pd.Series:
    series = frame[name]
    if rows is not None:
        series = pd.Series(series.array.take(rows), name=name, dtype=series.dtype, copy=False)
        series.attrs = frame.attrs
    return series


def cells_of(series: pd.Series, keep_na: bool = False) -> Cells:
    """Most columns repeat their values, so each distinct one is parsed once."""
    if series.dtype.kind in "OV" and not isinstance(series.dtype, pd.CategoricalDtype | pd.StringDtype):
        # Before hashing: lists cannot be hashed, and True would merge with 1.
        series = pd.Series([text_of(value) for value in series.tolist()], dtype="str", name=series.name)
    codes, distinct = pd.factorize(series.array)
    as_stored = isinstance(distinct.dtype, pd.StringDtype) or distinct.dtype.kind in "iu"  # so no two are spelt alike
    if distinct.dtype.kind == "M":
        distinct = _spell(naive(pd.Series(distinct)))
    elif distinct.dtype.kind in "iu" and not isinstance(distinct.dtype, pd.SparseDtype):
        distinct = pa.array(np.asarray(distinct)).cast(pa.string())
    elif not types.is_string_dtype(distinct.dtype) or distinct.dtype.kind == "S" or distinct.dtype == "object":
        distinct = [text_of(value) for value in np.asarray(distinct)]
    name, texts = str(series.name), pd.Series(distinct, dtype="str")
    longest = int(texts.str.len().max()) if texts.count() else 0
    check_limit(f"A cell of column {name!r}", longest, "characters", LONGEST_CELL, "Shorten it, or drop the column.")
    cells, markers = Cells(name, texts, codes), [marker for marker in MISSING if marker != NA or not keep_na]
    if not matches(texts, f"(?s).*[^ -~].*| .*|.* |{'|'.join(map(re.escape, markers))}").any() and as_stored:
        return cells
    texts = _tidy(texts)
    return cells.respelt(texts.mask(texts.isin(markers)))


def _tidy(texts: pd.Series) -> pd.Series:
    """Without the differences that nobody sees: padding, no-break spaces, composed or full-width characters."""
    if (odd := contains(texts, "[^ -~]")).any():
        texts = texts.mask(odd, texts[odd].str.normalize("NFC").str.translate(_LOOK_ALIKES))
    return texts.str.strip()


def text_of(value: Any) -> str:
    """A value in the spelling that reads back unambiguously; "" where it is missing."""
    if isinstance(value, str):
        return value
    if type(value) is float and abs(value) < 1e21:  # a sheet has millions
        return str(int(value)) if value.is_integer() else _fraction(repr(value))
    if types.is_scalar(value) and pd.isna(value):
        return ""
    if isinstance(value, bool | np.bool_):
        return "true" if value else "false"
    if isinstance(value, float | np.floating | Decimal):
        if abs(float(value)) < 1e21 and value == int(value):
            return str(int(value))
        return _fraction(repr(float(str(value))))  # through str, so that a float32 0.1 stays 0.1
    if isinstance(value, dt.date | np.datetime64):
        moment = pd.Timestamp(value)
        return str(moment.tz_convert(None) if moment.tz else moment).removesuffix(" 00:00:00")
    if isinstance(value, dt.timedelta | np.timedelta64):
        return str(pd.Timedelta(value))
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    return str(value)


def _fraction(text: str) -> str:
    return text + "0" if text[-4:-3] == "." and re.fullmatch(LIKE_THOUSANDS, text) else text


def _number_label(number: float) -> str:
    return text_of(number) if number.is_integer() else repr(number)


def _spell(moments: np.ndarray) -> pd.Series:
    texts = pd.Series(pa.array(moments).cast(pa.string()), dtype="str")
    return replaced(texts, r"( 00:00:00)?\.0+$", "")


def naive(series: pd.Series, spelling: str | None = None) -> np.ndarray:
    """Dates, or texts in this pandas format, as datetime64 in UTC without a zone; NaT where they are not dates."""
    if isinstance(series.dtype, pd.ArrowDtype) and series.dtype.kind == "M":
        return np.array(pa.array(series).cast(pa.timestamp("us"), safe=False))
    moments = pd.to_datetime(series, format=spelling, utc=True, errors="coerce")
    return moments.dt.tz_convert(None).astype(MOMENT).to_numpy(copy=True)
