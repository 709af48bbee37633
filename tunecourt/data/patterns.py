"""Regular expressions over a column of text. pandas would parse the pattern again in Python on every call."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc


def contains(texts: pd.Series, pattern: str) -> np.ndarray:
    """False where the text is missing."""
    return np.array(pc.match_substring_regex(pa.array(texts, pa.large_string()), pattern).fill_null(False))


def matches(texts: pd.Series, pattern: str) -> np.ndarray:
    """Whether all of each text fits the pattern."""
    return contains(texts, f"^(?:{pattern})$")


def replaced(texts: pd.Series, pattern: str, replacement: str) -> pd.Series:
    changed = pc.replace_substring_regex(pa.array(texts, pa.large_string()), pattern, replacement)
    return pd.Series(changed, index=texts.index, dtype="str")


def extracted(texts: pd.Series, pattern: str) -> list[pd.Series]:
    """What each named group matched, in texts that all contain the pattern."""
    found = pc.extract_regex(pa.array(texts, pa.large_string()), pattern)
    return [pd.Series(group, dtype="str") for group in found.flatten()]
