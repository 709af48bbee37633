"""The terms that a formula may be made of: columns, their logarithms, and products and ratios of two."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import Literal

import numpy as np

from tunecourt.audits.leakage.sheet import Column
from tunecourt.audits.leakage.stepwise import Candidates, standardised

Form = Literal["plain", "zero-filled", "log", "log-complement", "product", "ratio"]

FLOAT_ERROR = 3e-7
"""Relative: the features are single precision."""
_CLOSE, _MOST_DATES = 0.7, 12


def _grid(values: np.ndarray) -> float:
    """The last decimal place that the values are written to; 0 if they do not seem rounded."""
    values = np.abs(values[np.isfinite(values) & (values != 0)][:200])
    for step in 10.0 ** -np.arange(8):
        if step < 10 * FLOAT_ERROR * np.median(values if len(values) else 0):
            break
        if (np.abs(values - np.round(values / step) * step) <= FLOAT_ERROR * values).all():
            return float(step)
    return 0.0


@dataclass(frozen=True, eq=False)
class Term:
    form: Form
    columns: tuple[Column, ...]

    def values(self, rows: np.ndarray) -> np.ndarray:
        return self._of([column.values[rows] for column in self.columns])

    def rounding(self, rows: np.ndarray) -> np.ndarray:
        """How far the rounding of its columns may have moved the term."""
        given = [np.abs(column.values[rows]) for column in self.columns]
        moved = ([*given[:i], values + _grid(values) / 2, *given[i + 1 :]] for i, values in enumerate(given))
        return np.nan_to_num(sum(np.abs(self._of(each) - self._of(given)) for each in moved))

    def _of(self, given: list[np.ndarray]) -> np.ndarray:
        first, last = given[0], given[-1]
        with np.errstate(all="ignore"):
            match self.form:
                case "plain":
                    return first
                case "zero-filled":
                    return np.nan_to_num(first)
                case "log" | "log-complement":
                    result = np.log(np.abs(first if self.form == "log" else 1 - first))
                case _:
                    result = first * last if self.form == "product" else first / last
        return np.where(np.isfinite(result), result, np.nan)


def stacked(terms: Sequence[Term], rows: np.ndarray) -> np.ndarray:
    return np.array([term.values(rows) for term in terms])


@dataclass(frozen=True)
class Design:
    """Terms on a set of rows, from which to select."""

    terms: list[Term]
    rows: np.ndarray

    @cached_property
    def _offered(self) -> tuple[Candidates, list[tuple[int, ...]]]:
        """Each term, and the differences of close ones: two dates say nothing one by one of the days between them."""
        matrix = stacked(self.terms, self.rows)
        singles = [index for index, term in enumerate(self.terms) if len(term.columns) == 1]
        scaled = standardised(matrix[singles])[0].astype(np.float32)
        closeness = scaled @ scaled.T / len(self.rows)
        np.fill_diagonal(closeness, 0)
        pairs = {(min(a, b), max(a, b)) for a, b in enumerate(closeness.argmax(axis=1)) if closeness[a, b] > _CLOSE}
        dates = [index for index in singles if self.terms[index].columns[0].kind == "date"]
        differences = sorted(pairs | set(combinations(dates[-_MOST_DATES:], 2)))
        matrix = np.vstack([matrix, *(matrix[a] - matrix[b] for a, b in differences)])
        return Candidates(matrix), [*((index,) for index in range(len(self.terms))), *differences]

    def select(self, label: np.ndarray, rows: np.ndarray, most: int) -> list[Term]:
        candidates, parts = self._offered
        chosen = (index for each in candidates.select(label, rows, most) for index in parts[each])
        return [self.terms[index] for index in dict.fromkeys(chosen)]


def plain_terms(columns: Sequence[Column]) -> list[Term]:
    return [Term("plain", (column,)) for column in columns]


def zero_filled_terms(columns: Sequence[Column]) -> list[Term]:
    """For sums that skip their empty cells. No terms where they would be the plain ones."""
    if all(column.present.all() for column in columns):
        return []
    return [Term("plain" if column.kind == "date" else "zero-filled", (column,)) for column in columns]


def log_terms(columns: Sequence[Column]) -> list[Term]:
    """A product is a sum of these. A share may enter as its complement, as a discount does."""
    amounts = [column for column in columns if column.kind == "number" and column.distinct > 2]
    shares = [column for column in amounts if np.nanmin(column.values) >= 0 and np.nanmax(column.values) < 1]
    return [*(Term("log", (column,)) for column in amounts), *(Term("log-complement", (c,)) for c in shares[:20])]


def mixed_terms(columns: Sequence[Column]) -> list[Term]:
    """Columns, then the products and ratios of each two."""
    terms = plain_terms(columns)
    for first, second in combinations([column for column in columns if column.kind == "number"], 2):
        terms.append(Term("product", (first, second)))
        terms += [Term("ratio", pair) for pair in ((first, second), (second, first)) if pair[1].distinct > 2]
    return terms
