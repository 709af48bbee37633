"""Labels that mean the same: a word in any letter case, and the many ways to say yes and no."""

import re
from collections.abc import Collection
from itertools import islice

import pandas as pd

from tunecourt.data.patterns import contains, matches

_PAIRS = (
    *(("true", "false"), ("yes", "no"), ("y", "n"), ("t", "f"), ("s", "n"), ("j", "n"), ("o", "n")),
    *(("sí", "no"), ("si", "no"), ("sì", "no")),
    *(("sim", "não"), ("sim", "nao"), ("oui", "non"), ("ja", "nein"), ("ja", "nee"), ("да", "нет"), ("是", "否")),
    # As spreadsheets in other languages write TRUE and FALSE.
    *(("verdadero", "falso"), ("verdadeiro", "falso"), ("vero", "falso"), ("vrai", "faux"), ("wahr", "falsch")),
)
_TRUTH = {word: float(word == yes) for yes, no in _PAIRS for word in (yes, no)}
_LETTER_PAIRS = [set(pair) for pair in _PAIRS if all(len(word) == 1 and word.isascii() for word in pair)]
_LETTERS = set[str]().union(*_LETTER_PAIRS)
_MOST_SPELLINGS = 100
_TYPOGRAPHY = str.maketrans("\u2013\u2014\u2018\u2019\u201c\u201d", "--''\"\"")


def truth_of(texts: pd.Series) -> pd.Series:
    """1 for yes and 0 for no, which the digits mean too; NaN for anything else."""
    return texts.str.lower().map(_TRUTH | {"1": 1.0, "0": 0.0}).astype("float64")


def are_answers(texts: Collection[str]) -> bool:
    """Whether these distinct texts are all words for yes or no. Single letters must pair up: F and N may be grades."""
    words = {text.lower() for text in islice(texts, _MOST_SPELLINGS)}
    letters = words & _LETTERS
    return 0 < len(texts) <= _MOST_SPELLINGS and words <= _TRUTH.keys() and letters in (set(), *_LETTER_PAIRS)


def in_one_case(texts: pd.Series) -> pd.Series:
    """With words in lower case and plain punctuation. Short or numbered labels stay: `a` and `A` may be two codes."""
    lower = texts.str.lower()
    if (odd := contains(lower, r"[\x{2013}\x{2014}\x{2018}-\x{201d}]|\pL\.$")).any():
        lower[odd] = lower[odd].str.translate(_TYPOGRAPHY).str.removesuffix(".")
    return texts.mask(lower.isin(_TRUTH.keys() - _LETTERS) | matches(lower, r"\D{3,}"), lower)


def case_matters(texts: pd.Series) -> bool:
    """Whether these distinct labels differ by case as no typist's do: Oslo and OSLO are one, but not AaBb and aabb."""
    twins = texts[in_one_case(texts).duplicated(keep=False)].tolist()
    return not all(text in (text.lower(), text.upper(), _capital(text)) for text in twins)


def _capital(text: str) -> str:
    """Each word as it is, if it is in lower case but for its first letter: Santiago de Chile."""
    return re.sub(r"(?<=\w)\w+", lambda rest: rest[0].lower(), text)


def spelt_as(labels: pd.Series, known: Collection[str]) -> pd.Series:
    """With each label replaced by the first `known` one that means the same."""
    distinct, usual = pd.Series(labels.dropna().unique(), dtype="str"), pd.Series(list(known), dtype="str")
    both_binary = all(are_answers(set(texts) - {"0", "1"} or ["yes"]) for texts in (distinct, usual))
    if not both_binary and case_matters(distinct):
        return labels
    key = truth_of if both_binary else in_one_case
    by_meaning = dict(zip(key(usual)[::-1], usual[::-1], strict=True))  # the first of several wins
    changes = {text: by_meaning.get(meaning, text) for text, meaning in zip(distinct, key(distinct), strict=True)}
    return labels if all(old == new for old, new in changes.items()) else labels.map(changes)


def in_one_spelling(labels: pd.Series) -> pd.Series:
    """With the labels that mean the same spelt as most of them are."""
    counts = labels.value_counts()
    return spelt_as(labels, sorted(counts.index, key=lambda label: (-counts[label], label)))
