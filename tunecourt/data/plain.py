"""Text as numbers, where that loses nothing. This is the inner loop of reading, so it works on Arrow's bytes."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from tunecourt.core.schema import DecimalMark
from tunecourt.data.cells import LIKE_THOUSANDS, MISSING, PLAIN_NUMBER

_MINUS, _POINT, _COMMA, _ZERO, _SPACE = b"-.,0 "
_LONGEST_INTEGER, _GLANCE = 1e15, 200


@dataclass(frozen=True)
class Plain:
    """The values of some cells, and those cells with a decimal point and no padding."""

    values: np.ndarray
    whole: bool
    cells: pa.Array

    @property
    def shows_mark(self) -> bool:
        """Whether some value, unlike 1.500, has a mark that cannot be grouping thousands."""
        samples = () if self.whole else (self.cells[:_GLANCE], self.cells)
        return any(_count(cells, r"\.") > _count(cells, f"^{LIKE_THOUSANDS}$") for cells in samples)

    @property
    def like_thousands(self) -> bool:
        return not self.whole and _count(self.cells, f"^{LIKE_THOUSANDS}$") > 0


def plain_numbers(cells: pa.Array, mark: DecimalMark = ".", codes: bool = True) -> Plain | None:
    """None unless each of these strings is missing or a plain number. Without `codes`, 007 is a number too."""
    offsets, data = bytes_of(cells)
    if data.size and data.min() <= _SPACE:
        offsets, data = bytes_of(cells := pc.utf8_trim_whitespace(cells))
    if mark == ",":
        if (data == _POINT).any():
            return None
        data = data + (data == _COMMA) * np.uint8(_POINT - _COMMA)
    # Only cells with a byte outside "-./0123456789", or an odd start or end, need the slow pattern.
    present, odd = offsets[1:] > offsets[:-1], np.zeros(len(cells), dtype=bool)
    letters = np.flatnonzero(data - np.uint8(_MINUS) > 12)
    odd[np.searchsorted(offsets, letters, "right") - 1] = True
    if codes and data.size:
        odd |= present & _may_be_codes(offsets, data)
    cells, whole = _strings(offsets, data), not (data == _POINT).any()
    if odd.any():
        suspects = cells.filter(odd)
        missing = pc.is_in(suspects, pa.array(MISSING)).to_numpy(zero_copy_only=False)
        if _count(suspects, f"^{PLAIN_NUMBER}$") + missing.sum() < len(suspects):
            return None
        present[odd], whole = ~missing, whole and bool(missing.all())
    try:
        values = _strings(offsets, data, present).cast(pa.float64()).to_numpy(zero_copy_only=False)
    except pa.ArrowInvalid:
        return None
    if (long := np.abs(values) >= _LONGEST_INTEGER).any() and codes and _count(cells.filter(long), r"^-?\d{16}"):
        return None
    return Plain(values, whole, cells)


def strings_of(texts: pd.Series) -> pa.Array:
    """A column of text as one Arrow array, with "" where it is missing."""
    return pa.chunked_array(pa.array(texts)).combine_chunks().cast(pa.string()).fill_null("")


def as_stored(values: np.ndarray, whole: bool) -> pd.Series:
    numbers = pd.Series(values, copy=False)
    return numbers.astype("Int64" if numbers.hasnans else "int64") if whole else numbers


def narrowed(texts: pd.Series) -> pd.Series:
    """A column of text as numbers, if it has some and that loses nothing; any other column as it is."""
    if (
        not isinstance(texts.dtype, pd.StringDtype)
        or not len(texts)
        or not plain_numbers(strings_of(texts.iloc[:_GLANCE]))
    ):
        return texts
    plain = plain_numbers(strings_of(texts))
    if plain is None or np.isnan(plain.values).all():
        return texts
    return as_stored(plain.values, plain.whole).set_axis(texts.index).rename(texts.name)


def bytes_of(cells: pa.Array) -> tuple[np.ndarray, np.ndarray]:
    """Where each string starts and ends, and their bytes."""
    _, bounds, content = cells.buffers()
    offsets = np.frombuffer(bounds, np.int32)[cells.offset : cells.offset + len(cells) + 1]
    data = np.frombuffer(content or b"", np.uint8)[offsets[0] : offsets[-1]]
    return offsets - offsets[0] if offsets[0] else offsets, data


def _strings(offsets: np.ndarray, data: np.ndarray, present: np.ndarray | None = None) -> pa.Array:
    valid = None if present is None or present.all() else pa.py_buffer(np.packbits(present, bitorder="little"))
    return pa.Array.from_buffers(pa.string(), len(offsets) - 1, [valid, pa.py_buffer(offsets), pa.py_buffer(data)])


def _may_be_codes(offsets: np.ndarray, data: np.ndarray) -> np.ndarray:
    """Cells such as 007, .5 and 5., which a cast would accept and respell."""
    starts, ends = offsets[:-1].astype(np.intp), offsets[1:].astype(np.intp) - 1
    starts += data.take(starts, mode="clip") == _MINUS
    first, second, last = (data.take(at, mode="clip") for at in (starts, starts + 1, ends))
    return (first < _ZERO) | (last < _ZERO) | ((first == _ZERO) & (starts < ends) & (second != _POINT))


def _count(cells: pa.Array, pattern: str) -> int:
    return int(pc.match_substring_regex(cells, pattern).true_count) if len(cells) else 0
