"""Metrics of the top of a ranking. Rows tied at the cut share it, so the order of a file earns nothing."""

from collections.abc import Callable

import numpy as np

from tunecourt.core.outcomes import Outcomes
from tunecourt.metrics.concordance import Weighted, dense_ranks, midpoints, ratio, undefined

_SLIVER = 1e-12
"""A share of all the weight that only rounding puts on one side of a cut. It must not stand in for a whole arm."""


def _inside(mass: np.ndarray, low: float, high: float) -> np.ndarray:
    """For groups of tied rows from the best down, the part of each that lies between two shares of the weight."""
    ends = mass.cumsum()
    if not ends[-1] > 0:
        return np.zeros(len(mass))
    ends /= ends[-1]
    starts = np.concatenate([[0.0], ends[:-1]])
    parts = ((starts >= low - _SLIVER) & (ends <= high + _SLIVER)).astype(float)
    for cut in (low, high):
        group = min(int(ends.searchsorted(cut)), len(ends) - 1)
        if starts[group] + _SLIVER < cut < ends[group] - _SLIVER:
            parts[group] = (min(high, ends[group]) - max(low, starts[group])) / (ends[group] - starts[group])
    return parts


def _selection(score: np.ndarray, share: float) -> Callable[[np.ndarray], np.ndarray]:
    """From row weights to the weight of each row that lies in the top `share`."""
    ranks = dense_ranks(-score)
    return lambda weights: weights * _inside(np.bincount(ranks, weights), 0, share)[ranks]


def selected_shares(outcomes: Outcomes, score: np.ndarray, share: float) -> np.ndarray:
    """For each row, 1 in the top, 0 outside it, and a fraction if it is tied at the cut."""
    return _selection(score, share)(outcomes.weights) / np.maximum(outcomes.weights, 1e-300)


def gain(outcomes: Outcomes, score: np.ndarray, share: float) -> Weighted:
    """The share of the target's total that the top holds."""
    ranks = dense_ranks(-score)

    def weighted(weights: np.ndarray) -> float:
        hits = np.bincount(ranks, weights * outcomes.target)
        if not (total := hits.sum()) > 0:
            return float("nan")
        return float((_inside(np.bincount(ranks, weights), 0, share) * (hits / total)).sum())

    return weighted


def lift(outcomes: Outcomes, score: np.ndarray, share: float) -> Weighted:
    """The target's mean in the top over its mean in all rows."""
    captured = gain(outcomes, score, share)
    return lambda weights: captured(weights) / share


def ndcg(outcomes: Outcomes, score: np.ndarray, share: float) -> Weighted:
    """Discounted gain of the top over that of the perfect order. The gain is the target itself, never negative.

    A row of the mean weight fills one place, so that the weights' scale changes nothing.
    """
    if outcomes.target.min() < 0:
        return undefined
    rows = len(score) if outcomes.weight is None else np.count_nonzero(outcomes.weight) or len(score)
    top = max(1, round(share * rows))
    earned = np.concatenate([[0], np.cumsum(1 / np.log2(np.arange(top) + 2))])
    by_score, by_target = dense_ranks(-score), dense_ranks(-outcomes.target)

    def discounted(ranks: np.ndarray, weights: np.ndarray) -> float:
        mass = np.bincount(ranks, weights)
        positions = np.concatenate([[0], np.cumsum(mass)]) * rows / (mass.sum() or 1)
        reached = np.interp(positions, np.arange(top + 1), earned)
        discounts = reached[1:] - reached[:-1]
        return (discounts * np.bincount(ranks, weights * outcomes.target) / np.maximum(mass, 1e-300)).sum()

    return lambda weights: ratio(discounted(by_score, weights), discounted(by_target, weights))


def _mean_or_effect(values: np.ndarray, outcomes: Outcomes, weights: np.ndarray) -> float:
    """The mean of the values or, in an experiment, treated less control; undefined when an arm is absent."""
    if outcomes.treatment is None:
        return ratio((weights * values).sum(), weights.sum())
    treated, control = weights * outcomes.treatment, weights * (1 - outcomes.treatment)
    return ratio((treated * values).sum(), treated.sum()) - ratio((control * values).sum(), control.sum())


def uplift(outcomes: Outcomes, score: np.ndarray, share: float) -> Weighted:
    """Treated mean less control mean, within the top."""
    selected = _selection(score, share)
    return lambda weights: _mean_or_effect(outcomes.target, outcomes, selected(weights))


def profit(outcomes: Outcomes, score: np.ndarray, share: float) -> Weighted:
    """Margin x target - cost of selecting the top, for each row ranked. In an experiment only the uplift earns."""
    selected = _selection(score, share)
    revenue = outcomes.target * (1 if outcomes.margin is None else outcomes.margin)

    def weighted(weights: np.ndarray) -> float:
        top = selected(weights)
        cost = 0 if outcomes.cost is None else ratio((top * outcomes.cost).sum(), top.sum())
        return share * (_mean_or_effect(revenue, outcomes, top) - cost)

    return weighted


def qini(outcomes: Outcomes, score: np.ndarray) -> Weighted:
    """The area between the Qini curve and random targeting, in target units a row.

    Each arm is rescaled to the whole table. The area is not divided by the final effect, which may be 0 or negative.
    """
    ranks, treatment = dense_ranks(-score), outcomes.treatment
    assert treatment is not None

    def weighted(weights: np.ndarray) -> float:
        area, earliness = 0.0, (0.5 - midpoints(np.bincount(ranks, weights)))[ranks]
        for sign, arm in ((1, weights * treatment), (-1, weights * (1 - treatment))):
            centred = outcomes.target - ratio((arm * outcomes.target).sum(), arm.sum())
            area += sign * ratio((arm * centred * earliness).sum(), arm.sum())
        return area

    return weighted


def deciles(outcomes: Outcomes, score: np.ndarray) -> tuple[float | None, ...]:
    """The mean target, or the uplift, in each tenth of the ranking from the top down."""
    ranks, weights = dense_ranks(-score), outcomes.weights
    mass = np.bincount(ranks, weights)
    tenths = (weights * _inside(mass, tenth / 10, (tenth + 1) / 10)[ranks] for tenth in range(10))
    means = (_mean_or_effect(outcomes.target, outcomes, tenth) for tenth in tenths)
    return tuple(mean if np.isfinite(mean) else None for mean in means)
