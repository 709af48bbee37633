"""Dates as people write them. Time zones are converted to UTC and dropped."""

import numpy as np
import pandas as pd

from tunecourt.core.errors import InputError
from tunecourt.data.cells import Cells, naive

NO_TIME = np.datetime64("NaT", "us")
MONTHS = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)
COMPACT_RANGE = (19000101, 21001231)

_CLOCK = r"((?:T|,? +)\d{1,2}:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[AaPp][Mm])?(?: ?(?:Z|UTC|GMT|[+-]\d\d(?::?\d\d)?))?)?"
_YEAR = r"(?:1[6-9]|2\d|99)\d\d"  # 9999-12-31 is a common "never"
_MONTH = rf"(?:{'|'.join(f'{name}|{name[:3]}' for name in MONTHS)}|sept)\.?"
_DAY = r"\d\d?(?:st|nd|rd|th)?"
_YEAR_FIRST = rf"{_YEAR}(?:[-/.]\d\d?[-/.]\d\d?{_CLOCK}|[-/]\d\d)|(?:19|20)\d{{6}}(?:T\d{{6}}Z?)?"
# With dots, a short year needs the full dd.mm.yy, or version numbers would pass.
_YEAR_LAST = rf"(?:\d\d?[-/]\d\d?[-/](?:\d\d)?|\d\d?\.\d\d?\.\d\d|\d\d\.\d\d\.)\d\d{_CLOCK}"
_NAMED = (
    rf"(?:[a-z]{{3,9}},? )?(?:{_DAY}[- /]?{_MONTH}[- /,]*|{_MONTH}[- ]{_DAY}[-, ]+)(?:\d\d)?\d\d{_CLOCK}"
    rf"|{_MONTH}[- ]{_YEAR}"
)


def stored_dates(series: pd.Series) -> np.ndarray | None:
    """The values of a column whose dtype already holds dates, else None."""
    return naive(series) if series.dtype.kind == "M" else None


class Dates:
    """Each distinct text of a column, read once day first and once month first."""

    def __init__(self, cells: Cells) -> None:
        self.cells = cells
        texts = cells.texts.str.replace(r"^(\d{8})\.0+$", r"\1", regex=True)
        texts = texts.str.replace(rf"^(\d\d?)[-/]({_YEAR})$", r"\2-\1-01", regex=True)
        texts = texts.str.replace(rf"^Q([1-4])[- ]?({_YEAR})$", r"\2Q\1", regex=True)
        for quarter in range(4):
            texts = texts.str.replace(rf"^({_YEAR})[- ]?[Qq]{quarter + 1}$", rf"\1-{3 * quarter + 1}-01", regex=True)
        self.by_day = np.full(len(texts), NO_TIME)
        certain = (texts.str.fullmatch(_YEAR_FIRST) | texts.str.fullmatch(_NAMED, case=False)).to_numpy()
        self.by_day[certain] = _parse(texts[certain])
        self.by_month = self.by_day.copy()
        if (year_last := texts.str.fullmatch(_YEAR_LAST).to_numpy()).any():
            parts = texts[year_last].str.extract(r"(\d+)(\D)(\d+)\D(\d+),?(.*)")
            first, mark, second, year, clock = (parts[position] for position in parts)
            year = year.where(year.str.len() == 4, (year < "69").map({True: "20", False: "19"}) + year)
            self.by_day[year_last] = _parse(year + "-" + second + "-" + first + clock)
            # Nobody writes the month first with dots.
            self.by_month[year_last] = _parse((year + "-" + first + "-" + second + clock).where(mark != "."))
        self.readable = ~(np.isnat(self.by_day) & np.isnat(self.by_month))

    def day_first(self, hint: bool | None) -> bool | None:
        """The column's own evidence decides what 01/02/2024 means, then the hint. None where nothing hangs on it."""
        only_day, only_month = self.readable & np.isnat(self.by_month), self.readable & np.isnat(self.by_day)
        if only_day.any() != only_month.any():
            return bool(only_day.any())
        doubtful = self.cells.texts[(self.by_day < self.by_month) | (self.by_day > self.by_month)]
        if len(doubtful) and (hint is None or only_day.any()):
            cause = "the column mixes both orders" if only_day.any() else "no other value shows which"
            raise InputError(
                f"Column {self.cells.name!r} has {doubtful.iloc[0]!r}, which could be day first or month first, "
                f"and {cause}. Write its dates as YYYY-MM-DD."
            )
        return hint

    def values(self, day_first: bool | None) -> np.ndarray:
        """A moment for each text, NaT where it is none. A text with one possible reading gets that one."""
        first, second = (self.by_day, self.by_month) if day_first else (self.by_month, self.by_day)
        return np.where(np.isnat(first), second, first)


def _parse(texts: pd.Series) -> np.ndarray:
    moments = naive(texts, "ISO8601")
    # The general parser is slow and swaps an impossible month with the day, so it gets only what needs it.
    wordy = texts.str.contains("[A-SU-Ya-z]") & ~texts.str.match(r"\d{4}\D(?:1[3-9]|[2-9]\d)")
    if (rest := np.isnat(moments) & wordy.to_numpy()).any():
        moments[rest] = naive(texts[rest], "mixed")
    return moments
