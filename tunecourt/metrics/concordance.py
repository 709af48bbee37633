"""Metrics of the whole order. Each sorts once and returns a function of the row weights, which the bootstrap reuses."""

import math
from collections.abc import Callable

import numpy as np

from tunecourt.core.outcomes import Outcomes

Weighted = Callable[[np.ndarray], float]

_ROUNDING = 1e-15
"""What a few float operations leave behind, on numbers of size 1."""
_MEANT = 1e-30
"""No subtraction of ordinary numbers leaves so little: a column that holds such a value means its tiny ones."""


def dense_ranks(values: np.ndarray) -> np.ndarray:
    """0 for the lowest value, 1 for the next. Ties share a rank, and so do floats that differ only by rounding."""
    if values.dtype.kind == "f" and len(values):
        order = values.argsort()
        ordered = values[order].astype(float, copy=False)
        if math.isfinite(ordered[0]) and math.isfinite(ordered[-1]):
            ranks = np.zeros(len(values), dtype=np.intp)
            ranks[order[1:]] = _steps(ordered).cumsum()
            return ranks
    return np.unique(values, return_inverse=True)[1]


def _steps(ordered: np.ndarray) -> np.ndarray:
    """Whether each of these rising values exceeds the one before by more than rounding."""
    gaps = ordered[1:] - ordered[:-1]
    steps = gaps > _ROUNDING * max(1, -ordered[0], ordered[-1])
    if np.count_nonzero(steps) == np.count_nonzero(gaps):
        return steps
    size = np.abs(ordered)
    # A difference of two probabilities carries the rounding of numbers near 1, however small it is itself.
    least = 0 if ((size > 0) & (size < _MEANT)).any() else 1
    return gaps > _ROUNDING * np.maximum(size[1:], least)


def bands(values: np.ndarray, most: int) -> np.ndarray:
    """Ranks of at most `most` bands of about equal size, none of which splits a tie."""
    ranks = dense_ranks(values)
    if ranks.max() < most:
        return ranks
    counts = np.bincount(ranks)
    # By its middle, so that a value held by most rows cannot swallow the few beside it.
    return dense_ranks((2 * np.cumsum(counts) - counts) * most // (2 * len(values)))[ranks]


def midpoints(mass: np.ndarray) -> np.ndarray:
    """The middle of each group in turn, between 0 and 1."""
    ends = mass.cumsum()
    return (ends - mass / 2) / (ends[-1] or 1)


def percentiles(ranks: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Each row's weighted mid-rank, between 0 and 1."""
    return midpoints(np.bincount(ranks, weights))[ranks]


def ratio(above: float, below: float) -> float:
    return float(above / below) if below > 0 else float("nan")


def correlation(joint: float, of_score: float, of_target: float) -> float:
    """Undefined where the target does not vary; 0, which is chance, where only the score does not."""
    if not of_target > 0:
        return float("nan")
    return min(max(float(joint / (of_score * of_target) ** 0.5), -1.0), 1.0) if of_score > 0 else 0.0


def undefined(weights: np.ndarray) -> float:
    return float("nan")


def auc(outcomes: Outcomes, score: np.ndarray) -> Weighted:
    """The chance that a positive outranks a negative; a tie counts half. Undefined without both."""
    ranks, target = dense_ranks(score), outcomes.target

    def weighted(weights: np.ndarray) -> float:
        positive, negative = np.bincount(ranks, weights * target), np.bincount(ranks, weights * (1 - target))
        return ratio((positive * midpoints(negative)).sum(), positive.sum() if np.count_nonzero(negative) else 0)

    return weighted


def aucpr(outcomes: Outcomes, score: np.ndarray) -> Weighted:
    """Average precision, with tied rows entering together."""
    ranks = dense_ranks(-score)

    def weighted(weights: np.ndarray) -> float:
        hits = np.bincount(ranks, weights * outcomes.target)
        precision = np.cumsum(hits) / np.maximum(np.cumsum(np.bincount(ranks, weights)), 1e-300)
        return ratio((hits * precision).sum(), hits.sum())

    return weighted


def spearman(outcomes: Outcomes, score: np.ndarray) -> Weighted:
    """The correlation of mid-ranks. A constant score earns 0; a constant target is undefined."""
    by_score, by_target = dense_ranks(score), dense_ranks(outcomes.target)

    def weighted(weights: np.ndarray) -> float:
        of_score, of_target = np.bincount(by_score, weights), np.bincount(by_target, weights)
        x, y = midpoints(of_score) - 0.5, midpoints(of_target) - 0.5
        joint = (weights * x[by_score] * y[by_target]).sum()
        return correlation(joint, (of_score * x * x).sum(), (of_target * y * y).sum())

    return weighted
