"""Dates as people write them. Time zones are converted to UTC and dropped."""

import numpy as np
import pandas as pd
import pyarrow as pa

from tunecourt.core.errors import InputError
from tunecourt.data.cells import Cells, naive
from tunecourt.data.patterns import contains, extracted, matches, replaced

NO_TIME = np.datetime64("NaT", "us")
MONTHS = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)
# In Spanish, Portuguese, French, Italian and German, where they differ from English.
_FOREIGN_MONTHS = (
    *("ene|enero|janeiro|janv|janvier|gen|gennaio|januar", "febrero|fev|fevereiro|févr|février|febbraio|februar"),
    *("marzo|março|mars|mär|märz|mrz", "abr|abril|avr|avril|aprile", "mayo|mai|maio|mag|maggio"),
    *("junio|junho|juin|giu|giugno|juni", "julio|julho|juil|juillet|lug|luglio|juli", "ago|agosto|août"),
    *("septiembre|set|setembro|septembre|settembre", "octubre|out|outubro|octobre|ott|ottobre|okt|oktober"),
    *("noviembre|novembro|novembre", "dic|diciembre|dez|dezembro|déc|décembre|dicembre|dezember"),
)
COMPACT_RANGE = (19000101, 21001231)
_YEARS = (np.datetime64("1600"), np.datetime64("3000"))

_CLOCK = (
    r"(?:T|,? +)(?P<hour>\d\d?)(?P<rest>:\d\d(?::\d\d(?:\.\d+)?)?)(?: ?(?P<half>[AaPp])\.? ?[Mm]\.?)?"
    r"(?: ?(?:Z|UTC|GMT|(?P<zone>[+-]\d\d(?::?\d\d)?)))?$"
)
_YEAR = r"(?:1[6-9]|2\d|99)\d\d"  # 9999-12-31 is a common "never"
_MONTH = rf"(?:{'|'.join(f'{name}|{name[:3]}' for name in MONTHS)}|sept)\.?"
_DAY = r"\d\d?(?:st|nd|rd|th)?"
_YEAR_FIRST = rf"{_YEAR}(?:[-/.]\d\d?[-/.]\d\d?|[-/]\d\d)|(?:19|20)\d{{6}}(?:T\d{{6}}Z?)?"
# With dots, a short year needs the full dd.mm.yy, or version numbers would pass.
_YEAR_LAST = r"(?:\d\d?[-/]\d\d?[-/](?:\d\d)?|\d\d?\.\d\d?\.\d\d|\d\d\.\d\d\.)\d\d"
_NAMED = rf"(?:[a-z]{{3,9}},? )?(?:{_DAY}[- /]?{_MONTH}[- /,]*|{_MONTH}[- ]{_DAY}[-, ]+)(?:\d\d)?\d\d"


def stored_dates(series: pd.Series) -> np.ndarray | None:
    """The values of a column that holds dates already, or strictly ISO ones, which need no judgement; else None."""
    if series.dtype.kind == "M":
        return naive(series)
    if isinstance(series.dtype, pd.StringDtype) and _strict(series.iloc[:20]) is not None:
        return _strict(series)
    return None


def _strict(texts: pd.Series) -> np.ndarray | None:
    """Arrow's parser is many times faster, but takes only forms such as 2024-01-31 and 2024-01-31 09:30:00."""
    try:
        moments = np.array(pa.array(texts).cast(pa.timestamp("us")))
    except pa.ArrowInvalid:
        return None
    return None if (moments < _YEARS[0]).any() or (moments >= _YEARS[1]).any() else moments


class Dates:
    """Each distinct text of a column, read once day first and once month first."""

    def __init__(self, cells: Cells) -> None:
        self.cells = cells
        texts, times = _split_off_times(cells.texts)
        places, days = pd.factorize(texts)  # far fewer than the moments
        self.by_day, self.by_month = (reading[places] + times for reading in _readings(pd.Series(days)))
        self.readable = ~(np.isnat(self.by_day) & np.isnat(self.by_month))
        self.ambiguous = (self.by_day < self.by_month) | (self.by_day > self.by_month)

    def shown_orders(self) -> set[bool]:
        """True if some value can only be day first, and False if one can only be month first."""
        others = {True: self.by_month, False: self.by_day}
        return {order for order, other in others.items() if (self.readable & np.isnat(other)).any()}

    def day_first(self, saved: bool | None, stated: bool | None = None, shown: set[bool] | None = None) -> bool | None:
        """What 01/02/2024 means: as the column has shown, else as stated, else as saved. None if that is moot."""
        if len(shown := self.shown_orders() | (shown or set())) == 1:
            return shown.pop()
        if stated is None and self.ambiguous.any() and (saved is None or shown):
            cause = "the column mixes both orders" if shown else "no other value shows which"
            raise InputError(
                f"Column {self.cells.name!r} has {self.cells.texts[self.ambiguous].iloc[0]!r}, which could be "
                f"day first or month first, and {cause}. Give --dates day-first or --dates month-first."
            )
        return stated if stated is not None and self.ambiguous.any() else saved

    def values(self, day_first: bool | None) -> np.ndarray:
        """A moment for each text, NaT where it is none. A text with one possible reading gets that one."""
        first, second = (self.by_day, self.by_month) if day_first else (self.by_month, self.by_day)
        return np.where(np.isnat(first), second, first)


def _split_off_times(texts: pd.Series) -> tuple[pd.Series, np.ndarray]:
    """The texts without their times of day, and those times in UTC since midnight."""
    times = np.zeros(len(texts), "timedelta64[us]")
    if not (timed := contains(texts, _CLOCK)).any():
        return texts, times
    hour, rest, half, zone = extracted(texts[timed], _CLOCK)
    clock = "1970-01-01 " + hour.str.pad(2, fillchar="0") + rest + zone
    hours = hour.astype("int64[pyarrow]").to_numpy(dtype="int64")
    shifts = 12 * (matches(half, "[Pp]") & (hours < 12)) - 12 * (matches(half, "[Aa]") & (hours == 12))
    times[timed] = _parse(clock) - np.datetime64(0, "us") + shifts.astype("timedelta64[h]")
    return replaced(texts, _CLOCK, ""), times


def _readings(texts: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    """Days, read day first and month first."""
    by_day = np.full(len(texts), NO_TIME)
    # A year, or a month beside a short one: most columns of labels end here.
    if not contains(texts, r"\d{4}|\d\D+\d\d|^\pL{3}\S*-\d\d$").any():
        return by_day, by_day
    if not (certain := matches(texts, _YEAR_FIRST)).all():
        certain = matches(texts := _respelt(texts), f"{_YEAR_FIRST}|(?i:{_NAMED})")
    by_day[certain] = _parse(texts[certain])
    by_month = by_day.copy()
    if (year_last := matches(texts, _YEAR_LAST)).any():
        first, mark, second, year = extracted(texts[year_last], r"(?P<a>\d+)(?P<mark>\D)(?P<b>\d+)\D(?P<year>\d+)")
        year = year.where(year.str.len() == 4, ("20" + year).where(year < "69", "19" + year))
        by_day[year_last] = _parse(year + "-" + second + "-" + first)
        # Nobody writes the month first with dots.
        by_month[year_last] = _parse((year + "-" + first + "-" + second).where(mark != "."))
    return by_day, by_month


def _respelt(texts: pd.Series) -> pd.Series:
    """Rarer spellings, in forms that the parser knows."""
    texts = replaced(texts, r"^(\d{8})\.0+$", r"\1")
    texts = replaced(texts, rf"^(\d\d?)[-/]({_YEAR})$", r"\2-\1-01")
    if not contains(texts, r"[^\d\s./:T-]").any():
        return texts
    for month, names in zip(MONTHS, _FOREIGN_MONTHS, strict=True):
        foreign = rf"(?i)^(?:(\d\d?)(?:\. | de |[- /]))?(?:{names})\.?(?: de |[- /])(\d)"
        texts = replaced(texts, foreign, rf"\1 {month} \2").str.lstrip()
    texts = replaced(texts, rf"(?i)^({_YEAR})[- /]({_MONTH})[- /](\d\d?)$", r"\3 \2 \1")
    texts = replaced(texts, rf"(?i)^({_YEAR})[- /]({_MONTH})$", r"1 \2 \1")
    # Jul-15 is how a spreadsheet shows July 2015.
    texts = replaced(texts, rf"(?i)^({_MONTH})(?:[- /]?({_YEAR})|-(\d\d))$", r"1 \1 \2\3")
    texts = replaced(texts, rf"^({_YEAR})[年년] ?(\d\d?)[月월]$", r"\1-\2-01")
    texts = replaced(texts, rf"^({_YEAR})[年년] ?(\d\d?)[月월] ?(\d\d?)[日일]", r"\1-\2-\3")
    texts = replaced(texts, rf"^Q([1-4])[- ]?({_YEAR})$", r"\2Q\1")
    for quarter in range(4):
        texts = replaced(texts, rf"^({_YEAR})[- ]?[Qq]{quarter + 1}$", rf"\1-{3 * quarter + 1}-01")
    return texts


def _parse(texts: pd.Series) -> np.ndarray:
    if (strict := _strict(texts)) is not None:
        return strict
    moments = naive(texts, "ISO8601")
    # The general parser is slow and swaps an impossible month with the day, so it gets only what needs it.
    wordy = contains(texts, "[A-SU-Ya-z]") & ~contains(texts, r"^\d{4}\D(?:1[3-9]|[2-9]\d)")
    if (rest := np.isnat(moments) & wordy).any():
        moments[rest] = naive(texts[rest], "mixed")
    return moments
