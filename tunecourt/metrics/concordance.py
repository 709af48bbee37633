"""Ranks, and the metrics of the whole order."""

import math

import numpy as np

from tunecourt.core.outcomes import Outcomes
from tunecourt.metrics.figure import Figure, total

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


def lead(mass: np.ndarray) -> np.ndarray:
    """For each group in turn, the mass before it less the mass after it."""
    ends = mass.cumsum()
    return (ends - mass) - (ends[-1] - ends)


def correlation(joint: Figure, of_score: Figure, of_target: Figure) -> Figure:
    """Undefined where the target does not vary; 0, which is chance, where only the score does not."""
    if not of_score.value > 0:
        return of_score * 0 / of_target
    found = joint / of_score.root_of_product(of_target)
    return Figure(np.clip(found.value, -1, 1), lambda: found.influence)


def auc(outcomes: Outcomes, score: np.ndarray) -> Figure:
    """The chance that a positive outranks a negative; a tie counts half. Undefined without both."""
    ranks, weights = dense_ranks(score), outcomes.weights
    positives, negatives = weights * outcomes.target, weights * (1 - outcomes.target)
    positive, negative = np.bincount(ranks, positives), np.bincount(ranks, negatives)
    beaten = midpoints(negative)
    value = ratio((positive * beaten).sum(), positive.sum() if np.count_nonzero(negative) else 0)

    def influence() -> np.ndarray:
        as_positive, as_negative = (beaten - value) / positive.sum(), (1 - midpoints(positive) - value) / negative.sum()
        return positives * as_positive[ranks] + negatives * as_negative[ranks]

    return Figure(value, influence)


def aucpr(outcomes: Outcomes, score: np.ndarray) -> Figure:
    """Average precision, with tied rows entering together."""
    ranks, weights = dense_ranks(-score), outcomes.weights
    positives = weights * outcomes.target
    hits, reached = np.bincount(ranks, positives), np.maximum(np.bincount(ranks, weights).cumsum(), 1e-300)
    precision = hits.cumsum() / reached

    def influence() -> np.ndarray:
        # A row counts in the precision at every hit from its own place down.
        raised, diluted = ((each / reached)[::-1].cumsum()[::-1] for each in (hits, hits * precision))
        return positives * (precision + raised)[ranks] - weights * diluted[ranks]

    return Figure((hits * precision).sum(), influence) / total(positives)


def spearman(outcomes: Outcomes, score: np.ndarray) -> Figure:
    """The correlation of mid-ranks. A constant score earns 0; a constant target is undefined."""
    weights = outcomes.weights
    rankings = dense_ranks(score), dense_ranks(outcomes.target)
    centred = [lead(np.bincount(ranks, weights))[ranks] for ranks in rankings]

    def moment(first: int, second: int) -> Figure:
        terms = weights * centred[first] * centred[second]

        def moving(ranks: np.ndarray, others: np.ndarray) -> np.ndarray:
            """A row's weight also moves the ranks of the other rows."""
            return weights * lead(np.bincount(ranks, weights * others))[ranks]

        return Figure(
            terms.sum(),
            lambda: terms - moving(rankings[first], centred[second]) - moving(rankings[second], centred[first]),
        )

    return correlation(moment(0, 1), moment(0, 0), moment(1, 1))
