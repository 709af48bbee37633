"""A fitted EBM as bins and scores. Reading and applying one needs NumPy alone."""

import json
import math
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from functools import cache, cached_property
from typing import Any

import numpy as np

from tunecourt.models.examples import LevelMeans, with_level_means

_GRID = 1 << 14


@dataclass(frozen=True)
class Bins:
    """Of one matrix column. Bin 0 holds missing values; a number equal to a cut falls in the bin above it.

    A category has `levels` and no cuts: code c falls in bin c + 1.
    """

    column: int
    cuts: tuple[float, ...] = ()
    levels: int = 0

    @property
    def count(self) -> int:
        return 1 + (self.levels or len(self.cuts) + 1)

    def of(self, features: np.ndarray) -> np.ndarray:
        values = features[:, self.column].astype(np.float64)
        if self.levels:
            return np.where((values >= 0) & (values < self.levels), values + 1, 0).astype(np.intp)
        bins = self._by_cell.take(self._cells(values)).astype(np.intp)
        divided = np.flatnonzero(bins < 0)
        bins[divided] = self._cuts.searchsorted(values[divided], side="right") + 1
        return bins

    @cached_property
    def _cuts(self) -> np.ndarray:
        return np.array(self.cuts, dtype=np.float64)

    def _cells(self, values: np.ndarray) -> np.ndarray:
        """Of an even grid over the cuts, from 1 up, and 0 for a missing value. They never fall as values rise."""
        low, high = (self.cuts[0], self.cuts[-1]) if self.cuts else (0, 0)
        cells = (values - low) * (_GRID / max(high - low, 1e-30)) + 2
        return np.fmax(cells.clip(1, _GRID + 3), 0).astype(np.intp)

    @cached_property
    def _by_cell(self) -> np.ndarray:
        """Each cell's bin, or -1 if a cut divides it. A look-up is several times as fast as a binary search."""
        cuts = np.bincount(self._cells(self._cuts), minlength=_GRID + 4)
        return np.where(cuts, -1, np.append(0, cuts.cumsum()[1:] + 1)).astype(np.int16)


@dataclass(frozen=True)
class Term:
    """A score for each bin of a column, or each cell of a pair. Over the training rows its mean is zero."""

    axes: tuple[Bins, ...]
    scores: np.ndarray
    variance: float
    """Of its scores over the training rows."""
    errors: np.ndarray | None = None
    """Each score's standard error, from the bags. Kept for single columns, and given several bags."""

    def cells(self, features: np.ndarray) -> tuple[np.ndarray, ...]:
        return tuple(axis.of(features) for axis in self.axes)

    def to_json(self) -> dict[str, Any]:
        errors = None if self.errors is None else self.errors.tolist()
        return {**vars(self), "axes": list(map(asdict, self.axes)), "scores": self.scores.tolist(), "errors": errors}

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> "Term":
        axes = tuple(Bins(axis["column"], tuple(axis["cuts"]), axis["levels"]) for axis in saved["axes"])
        scores = np.array(saved["scores"], dtype=np.float64).reshape([axis.count for axis in axes])
        return cls(axes, scores, saved["variance"], None if saved["errors"] is None else np.array(saved["errors"]))


@dataclass(frozen=True)
class Model:
    """The intercept plus each term's score; with `logistic`, that sum is the log-odds of the prediction."""

    intercept: float
    terms: tuple[Term, ...]
    logistic: bool
    trees: int
    """The most rounds that any bag was boosted for."""
    level_means: LevelMeans

    def predict(self, features: np.ndarray) -> np.ndarray:
        total = self.total(features)
        return np.exp(-np.logaddexp(0, -total)) if self.logistic else total

    def total(self, features: np.ndarray) -> np.ndarray:
        total = np.full(len(features), self.intercept)
        for _, scores in self._scored(features):
            total += scores
        return total

    def contributions(self, features: np.ndarray) -> np.ndarray:
        """Exact: with the intercept they add up to the total. A pair's score is split evenly between its columns."""
        parts = np.zeros(features.shape, order="F")
        for term, scores in self._scored(features):
            for axis in term.axes:
                parts[:, axis.column] += scores / len(term.axes)
        return parts

    def _scored(self, features: np.ndarray) -> Iterator[tuple[Term, np.ndarray]]:
        encoded = with_level_means(features, self.level_means)
        of_pair = cache(lambda axis: axis.of(encoded))  # the few columns that pair up recur in many terms
        for term in self.terms:
            if len(term.axes) == 1:
                yield term, term.scores.take(term.axes[0].of(encoded))
            else:
                first, second = term.axes
                yield term, term.scores.take(of_pair(first) * second.count + of_pair(second))

    def first(self, trees: int) -> "Model":
        """The rounds are summed and cannot be taken back, so it sheds its weakest term. The last counts as one tree."""
        if trees >= self.trees:
            return self
        if len(self.terms) < 2:
            return replace(self, trees=1)
        weakest = min(self.terms, key=lambda term: term.variance)
        return replace(self, terms=tuple(term for term in self.terms if term is not weakest))

    def importance(self) -> dict[int, float]:
        """The variance of each column's term, and half that of its pairs."""
        shares: dict[int, float] = {}
        for term in self.terms:
            for axis in term.axes:
                shares[axis.column] = shares.get(axis.column, 0.0) + term.variance / len(term.axes)
        return shares

    def footprint(self) -> tuple[int, float]:
        """Its distinct scores, and the comparisons of a binary search for each bin."""
        leaves = sum(len(np.unique(term.scores)) for term in self.terms)
        return max(leaves, 1), sum(math.log2(axis.count) for term in self.terms for axis in term.axes)

    def to_bytes(self) -> bytes:
        saved = {**vars(self), "terms": [term.to_json() for term in self.terms]}
        return json.dumps(saved, separators=(",", ":"), allow_nan=False).encode()

    @classmethod
    def from_bytes(cls, saved: bytes) -> "Model":
        parts = json.loads(saved)
        means = {int(column): by_level for column, by_level in parts["level_means"].items()}
        terms = tuple(map(Term.from_json, parts["terms"]))
        return cls(parts["intercept"], terms, parts["logistic"], parts["trees"], means)
