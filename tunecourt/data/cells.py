"""Cells of any dtype as text, so that every later rule is written once and no dtype can sway it."""

import datetime as dt
import re
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd
from pandas.api import types

# Exact spellings: "Na" is sodium, "Nan" a name and "None" often a real answer.
MISSING = ("", "NA", "N/A", "n/a", "NULL", "null", "NaN", "nan", "NaT", "<NA>", "#N/A", r"\N")
# A number that loses nothing as a float64. Leading zeros, "+44...", "12E3" and long integers may be codes.
PLAIN_NUMBER = r"-?(0|[1-9]\d{0,14})(\.\d+)?([eE][-+]\d{1,3})?"
LIKE_THOUSANDS = r"-?[1-9]\d{0,2}\.\d{3}"

_PLAIN = re.compile(PLAIN_NUMBER, re.ASCII)
_LOOK_ALIKES = (
    str.maketrans("\u00a0\u2009\u202f\u3000", "    ", "\x00\u200b\ufeff")
    | {code + 0xFEE0: code for code in range(0x21, 0x7F)}  # full-width ASCII
)
_ISO_MOMENT = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d:?\d\d)?")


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
        return _gather(
            self.name, pd.Series([_canonical(text) for text in self.texts.tolist()], dtype="str"), self.codes
        )


def cells_of(series: pd.Series) -> Cells:
    """Most columns repeat their values, so each distinct one is parsed once."""
    if series.dtype.kind in "OV" and not isinstance(series.dtype, pd.CategoricalDtype | pd.StringDtype):
        # Before hashing: lists cannot be hashed, and True would merge with 1.
        series = pd.Series([text_of(value) for value in series.tolist()], dtype="str", name=series.name)
    codes, distinct = pd.factorize(series.array)
    if not types.is_string_dtype(distinct.dtype) or distinct.dtype.kind == "S" or distinct.dtype == "object":
        distinct = [text_of(value) for value in np.asarray(distinct)]
    return _gather(str(series.name), _tidy(pd.Series(distinct, dtype="str")), codes)


def _tidy(texts: pd.Series) -> pd.Series:
    """Without the differences that nobody sees: padding, no-break spaces, composed or full-width characters."""
    if (odd := texts.str.contains("[^ -~]")).any():
        texts = texts.mask(odd, texts[odd].str.normalize("NFC").str.translate(_LOOK_ALIKES))
    return texts.str.strip()


def _gather(name: str, texts: pd.Series, codes: np.ndarray) -> Cells:
    positions, distinct = pd.factorize(texts.mask(texts.isin(MISSING)))
    return Cells(name, pd.Series(distinct, dtype="str"), np.append(positions, -1)[codes])


def text_of(value: Any) -> str:
    """A value in the spelling that reads back unambiguously; "" where it is missing."""
    if isinstance(value, str):
        return value
    if types.is_scalar(value) and pd.isna(value):
        return ""
    if isinstance(value, bool | np.bool_):
        return "true" if value else "false"
    if isinstance(value, float | np.floating | Decimal):
        if abs(float(value)) < 1e21 and value == int(value):
            return str(int(value))
        text = repr(float(str(value)))  # through str, so that a float32 0.1 stays 0.1
        return text + "0" if re.fullmatch(LIKE_THOUSANDS, text) else text
    if isinstance(value, dt.date | np.datetime64):
        moment = pd.Timestamp(value)
        return str(moment.tz_convert(None) if moment.tz else moment).removesuffix(" 00:00:00")
    if isinstance(value, dt.timedelta | np.timedelta64):
        return str(pd.Timedelta(value))
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    return str(value)


def _canonical(text: str) -> str:
    if _PLAIN.fullmatch(text):
        number = float(text)
        return text_of(number) if number.is_integer() else repr(number)
    if text.lower() in ("true", "false"):
        return text.lower()
    if _ISO_MOMENT.fullmatch(text):
        return text_of(pd.to_datetime(text, errors="coerce")) or text
    return text
