"""Numbers as people write them: 1,234.5 and 1.234,5, currency signs, percentages and durations."""

import numpy as np
import pandas as pd
import pyarrow as pa

from tunecourt.core.errors import InputError
from tunecourt.core.schema import DecimalMark
from tunecourt.data.cells import Cells
from tunecourt.data.patterns import contains, matches, replaced

LONGEST_NUMBER = 100
_CURRENCY = r"(?:US|R|A|C)?[$€£¥₹]|^(?:USD|EUR|GBP) | (?:USD|EUR|GBP)$"
_GAP = "[ '\u2019]"
_DURATION = r"-?\d+ days?(,? \+?\d+:\d\d:\d\d(\.\d+)?)?"
_WORDS = {"true": 1.0, "false": 0.0, "inf": np.inf, "-inf": -np.inf, "infinity": np.inf, "-infinity": -np.inf}


def stored_numbers(series: pd.Series) -> np.ndarray | None:
    """The values of a column whose dtype already holds numbers, else None."""
    if isinstance(series.dtype, pd.ArrowDtype) and pa.types.is_decimal(series.dtype.pyarrow_dtype):
        numbers = np.array(pa.array(series).cast(pa.string()).cast(pa.float64()))  # a direct cast rounds twice
        return None if (np.abs(numbers) >= 1e15).any() else numbers
    return series.to_numpy(dtype="float64", na_value=np.nan) if series.dtype.kind in "iufb" else None


class Numerals:
    """Each distinct text of a column, read once with a decimal point and once with a decimal comma."""

    def __init__(self, cells: Cells) -> None:
        self.cells = cells
        texts = cells.texts
        words = ~contains(texts, r"\d")
        self.point, self.comma = np.full(len(texts), np.nan), np.full(len(texts), np.nan)
        self.point[words] = self.comma[words] = [_WORDS.get(text.lower(), np.nan) for text in texts[words].tolist()]
        # The slower clean-up is kept for the texts that need it.
        for read in (_read_bare, _read_decorated):
            if (rest := ~words & ~self.readable).any():
                self.point[rest], self.comma[rest] = read(texts[rest])
        self.has_comma = contains(texts, ",") & self.readable
        self.ambiguous = (self.point > self.comma) | (self.point < self.comma)

    @property
    def readable(self) -> np.ndarray:
        return ~(np.isnan(self.point) & np.isnan(self.comma))

    def shown_marks(self) -> set[DecimalMark]:
        """The decimal marks that some value leaves no doubt about."""
        readings: dict[DecimalMark, np.ndarray] = {",": self.point, ".": self.comma}
        return {mark for mark, other in readings.items() if (self.readable & np.isnan(other)).any()}

    def decimal(self, hint: DecimalMark | None) -> DecimalMark:
        """The column's own evidence decides what 1,234 means, then the hint. Without either, 1.234 is a fraction."""
        if len(marks := self.shown_marks()) == 1:
            return marks.pop()
        if hint:
            return hint
        doubtful = self.cells.texts[self.ambiguous]
        commas = doubtful[self.has_comma[self.ambiguous]]
        # Decimals are padded in every cell or in none, so "850" beside "1,500" shows grouping.
        if (
            not marks
            and doubtful.str.endswith("0").any()
            and (self.point == self.comma).any()
            and len(commas) in (0, len(doubtful))
        ):
            return "." if len(commas) else ","
        if len(commas):
            raise InputError(
                f"Column {self.cells.name!r} has {commas.iloc[0]!r}, and no other value shows whether the comma "
                "marks thousands or decimals. Give --decimal point for thousands, or --decimal comma."
            )
        return "."

    def values(self, decimal: DecimalMark) -> np.ndarray:
        """A number for each text, NaN where it is none. A text with one possible reading gets that one."""
        first, second = (self.point, self.comma) if decimal == "." else (self.comma, self.point)
        return np.where(np.isnan(first), second, first)


def _read(texts: pd.Series, decimal: DecimalMark) -> np.ndarray:
    group = "," if decimal == "." else "."
    # Groups of two are the Indian style, 12,34,567.
    grouped = rf"[1-9]\d{{0,2}}((\{group}\d{{3}})+|({_GAP}\d{{3}})+)" + (r"|[1-9]\d?(,\d\d)+,\d{3}" * (group == ","))
    valid = matches(texts, rf"[-+]?((\d+|{grouped})(\{decimal}\d*)?|\{decimal}\d+)([eE][-+]?\d+)?")
    numbers = np.full(len(texts), np.nan)
    if valid.any():
        bare = replaced(texts[valid], rf"\{group}|{_GAP}|^\+", "").str.replace(",", ".")
        numbers[valid] = bare.astype("float64[pyarrow]").to_numpy(dtype="float64")
    return numbers


def _read_bare(texts: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    return _read(texts, "."), _read(texts, ",")


def _read_decorated(texts: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    """Both readings of texts such as "$ 5", "(5)", "5-" and "5%". A duration counts days."""
    bare = replaced(texts, f" *(?:{_CURRENCY}) *", "").str.replace("\u2212", "-")
    bare = replaced(bare, r"^\((.+)\)$|^(.+)-$", r"-\1\2")
    # An exponent, since 12.3 / 100 is not the float that 0.123 is.
    bare = replaced(bare, " *%$", "e-2")
    point, comma = _read_bare(bare)
    if (found := matches(texts, _DURATION)).any():
        point[found] = comma[found] = pd.to_timedelta(texts[found], errors="coerce") / pd.Timedelta(days=1)
    return point, comma
