"""The words for yes and no, which mean the same in any letter case."""

from collections.abc import Iterable

import pandas as pd

_PAIRS = (
    *(("true", "false"), ("yes", "no"), ("y", "n"), ("t", "f"), ("sí", "no"), ("si", "no"), ("sì", "no")),
    *(("sim", "não"), ("sim", "nao"), ("oui", "non"), ("ja", "nein"), ("ja", "nee"), ("да", "нет"), ("是", "否")),
    # As spreadsheets in other languages write TRUE and FALSE.
    *(("verdadero", "falso"), ("verdadeiro", "falso"), ("vero", "falso"), ("vrai", "faux"), ("wahr", "falsch")),
)
_TRUTH = {word: float(word == yes) for yes, no in _PAIRS for word in (yes, no)}
_LETTERS = {"y", "n", "t", "f"}


def truth_of(texts: pd.Series) -> pd.Series:
    """1 for yes and 0 for no, which the digits mean too; NaN for anything else."""
    return texts.str.lower().map(_TRUTH | {"1": 1.0, "0": 0.0}).astype("float64")


def are_answers(texts: Iterable[str]) -> bool:
    """Whether these distinct texts are all words for yes or no. Single letters must pair up: F and N may be grades."""
    words = {text.lower() for text in texts}
    letters = words & _LETTERS
    return bool(words) and words <= _TRUTH.keys() and letters in (set(), {"y", "n"}, {"t", "f"})


def in_one_case(texts: pd.Series) -> pd.Series:
    """With the words for yes and no in lower case, and other labels as they are."""
    lower = texts.str.lower()
    return texts.mask(lower.isin(_TRUTH.keys() - _LETTERS), lower)
