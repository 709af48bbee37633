"""Digests by which a table, or some of its rows, are recognised again."""

import numpy as np
import pandas as pd

from tunecourt.core.record import Fingerprint
from tunecourt.core.text import digest
from tunecourt.data.numerals import stored_numbers
from tunecourt.data.patterns import matches
from tunecourt.data.values import label_cells


def cell_hashes(series: pd.Series) -> np.ndarray:
    """A 64-bit hash of each cell. A number hashes alike whether it is stored as an integer, a float or plain text."""
    numbers = None if series.dtype.kind == "b" else stored_numbers(series)
    if numbers is not None and (series.dtype.kind == "f" or not (np.abs(numbers) >= 2**53).any()):
        return _of_numbers(numbers)
    labels = label_cells(series)
    texts, numbers = labels.texts, np.full(len(labels.texts), np.nan)
    numeric = matches(texts, r"[-+]?[\d.]+([eE][-+]?\d+)?")
    numbers[numeric] = pd.to_numeric(texts[numeric], errors="coerce").to_numpy(dtype="float64", na_value=np.nan)
    hashes, is_text = _of_numbers(numbers), ~(np.abs(numbers) < 2**53)
    hashes[is_text] = pd.util.hash_array(texts[is_text].to_numpy(dtype=object), categorize=False)
    return labels.spread(hashes, _of_numbers(np.array([np.nan])))


def _of_numbers(numbers: np.ndarray) -> np.ndarray:
    return pd.util.hash_array(np.where(np.isnan(numbers), np.nan, numbers + 0.0))  # one NaN, one zero


def fingerprint(frame: pd.DataFrame) -> Fingerprint:
    digests = {name: digest(cell_hashes(frame[name]).tobytes())[:16] for name in frame.columns}
    return Fingerprint(rows=len(frame), columns=digests)


def row_marks(frame: pd.DataFrame, rows: np.ndarray) -> dict[str, np.ndarray]:
    """By column, 16 bits for each of these rows: enough to match whole rows, too few to spell out a value."""
    return {name: cell_hashes(frame[name].iloc[rows]).astype(np.uint16) for name in frame.columns}


def row_keys(features: np.ndarray, *more: np.ndarray | None) -> np.ndarray:
    """A 64-bit hash of each row's features, and of its entries in `more`."""
    keys = np.zeros(len(features), dtype=np.uint64)
    for column in features.T:
        keys = _mixed(keys, np.where(np.isnan(column), np.float32("nan"), column + 0).view(np.uint32))
    for values in more:
        keys = keys if values is None else _mixed(keys, _bits(values))
    return keys


def _bits(values: np.ndarray) -> np.ndarray:
    plain = {"M": "datetime64[us]", "u": "uint64"}.get(values.dtype.kind, "float64")
    return values.astype(plain).view(np.uint64)


def _mixed(keys: np.ndarray, bits: np.ndarray) -> np.ndarray:
    keys = (keys ^ bits) * np.uint64(0x9E3779B97F4A7C15)
    keys = (keys ^ keys >> np.uint64(32)) * np.uint64(0x9E3779B97F4A7C15)
    return keys ^ keys >> np.uint64(29)


def repeated_share(keys: np.ndarray) -> float:
    """Of the rows, those whose key another row has too."""
    return float(pd.Index(keys).duplicated(keep=False).mean())
