"""A log's times as whole ticks, so that no boundary of a window is left to rounding."""

import re
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Self

import numpy as np
import pandas as pd

from tunecourt.core.contract import duration
from tunecourt.core.errors import InputError
from tunecourt.data.cells import MOMENT, text_of
from tunecourt.data.values import to_times

MONTHLY = "month"
_TICKS_A_DAY, _TICKS_A_NUMBER = 86_400_000_000, 1_000_000
_MOST_TICKS = 2**62 // 16
"""Leaves room in 64 bits for the longest window."""


@dataclass(frozen=True)
class Clock:
    """For dates a tick is a microsecond. For plain numbers it is a millionth, and 1 plays the part of a day."""

    dated: bool
    whole_days: bool
    """No row has a time of day, so a date stands for all of that day."""

    @classmethod
    def reading(cls, times: np.ndarray) -> tuple[Self, np.ndarray]:
        """The clock of these times, none of them missing, and their ticks."""
        dated = times.dtype.kind == "M"
        ticks = _ticks(times, "--time")
        return cls(dated, not (ticks % (_TICKS_A_DAY if dated else _TICKS_A_NUMBER)).any()), ticks

    @property
    def day(self) -> int:
        return _TICKS_A_DAY if self.dated else _TICKS_A_NUMBER

    def midnight(self, ticks: Any) -> Any:
        return ticks - ticks % self.day

    def span(self, flag: str, text: str) -> int:
        """`m` is refused, as in the contract: it could be months or minutes."""
        if not re.fullmatch(r"\d{0,15}\.?\d{1,15}" + (r"\s*[shdw]" if self.dated else ""), text):
            form = "with a unit (s, h, d or w), such as 30d" if self.dated else "as a plain number in the same units"
            raise InputError(f"The log's times are {self._kind}, so give {flag} {form} (got {text!r}).")
        try:
            ticks = round(duration(text).total_seconds() * 1e6 if self.dated else Fraction(text) * _TICKS_A_NUMBER)
        except OverflowError:
            ticks = _MOST_TICKS
        if not 0 < ticks < _MOST_TICKS:
            raise InputError(f"{flag} {text} is too {'long' if ticks else 'short'}. Give a span within the log's own.")
        return self._whole(ticks, flag, text)

    def moment(self, flag: str, value: object) -> int:
        text = text_of(value)
        try:
            times = to_times(pd.DataFrame({flag: [text]}), [flag]).to_numpy() if self.dated else np.array([float(text)])
        except ValueError:
            times = np.array([np.nan])
        if pd.isna(times[0]) or (times.dtype.kind == "M") != self.dated:
            form = "YYYY-MM-DD" if self.dated else "a number"
            raise InputError(f"The log's times are {self._kind}, so write {flag} as {form} (got {text!r}).")
        return self._whole(int(_ticks(times, flag)[0]), flag, text)

    def month_starts(self, first: int, last: int) -> np.ndarray:
        """Those between two moments, both included."""
        month = np.timedelta64(1, "M")
        early, late = self.times(np.array([first, last])).astype("datetime64[M]")
        starts = _ticks(np.arange(early, late + month, month), "--every")
        return starts[starts >= first]

    def times(self, ticks: np.ndarray) -> np.ndarray:
        if self.dated:
            return ticks.view(MOMENT)
        return ticks // self.day if self.whole_days else ticks / self.day

    def text(self, tick: int) -> str:
        return text_of(self.times(np.array([tick], dtype=np.int64))[0])

    def name(self, span: int) -> str:
        """A span as part of a column's name, such as `90d`."""
        if self.dated and span % self.day:
            return f"{span * 24 / self.day:.12g}h"
        return f"{span / self.day:.12g}{'d' * self.dated}"

    @property
    def _kind(self) -> str:
        return "dates" if self.dated else "numbers"

    def _whole(self, ticks: int, flag: str, text: str) -> int:
        """A boundary inside a day would put all of that day's rows before it, even those that came later."""
        if self.whole_days and ticks % self.day:
            unit = "days" if self.dated else "numbers"
            raise InputError(f"The log's times are whole {unit}, and {flag} {text} would cut one. Give whole {unit}.")
        return ticks


def _ticks(times: np.ndarray, flag: str) -> np.ndarray:
    if times.dtype.kind == "M":
        return times.astype(MOMENT, copy=False).view(np.int64)
    if (beyond := times[np.abs(times) >= _MOST_TICKS / _TICKS_A_NUMBER]).size:
        raise InputError(f"{flag} has {beyond[0]:g}, which is too large a number for a time. Convert it to a date.")
    whole = np.floor(times)
    return whole.astype(np.int64) * _TICKS_A_NUMBER + np.rint((times - whole) * _TICKS_A_NUMBER).astype(np.int64)
