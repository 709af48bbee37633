"""Metrics of the top of a ranking. Rows tied at the cut share it, so the order of a file earns nothing."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from tunecourt.core.outcomes import Outcomes
from tunecourt.metrics.concordance import dense_ranks, lead, midpoints
from tunecourt.metrics.figure import Figure, mean, total

_SLIVER = 1e-12
"""A share of all the weight that only rounding puts on one side of a cut. It must not stand in for a whole arm."""
_CUT_ERRORS = 2
"""How far the rows at a cut reach on each side, in standard errors of the cut's place."""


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


class _Top:
    """The best `share` of the weight. `ranks` start from the best."""

    def __init__(self, ranks: np.ndarray, weights: np.ndarray, share: float) -> None:
        self._ranks, self._weights, self._share = ranks, weights, share
        self._mass = np.bincount(ranks, weights)
        self.parts = _inside(self._mass, 0, share)[ranks]

    @cached_property
    def _at_cut(self) -> np.ndarray:
        """The weights of the rows among which the cut would fall in another sample."""
        share = self._share
        reach = max(_CUT_ERRORS * (share * (1 - share) / len(self._ranks)) ** 0.5, 1 / len(self._ranks))
        return self._weights * _inside(self._mass, share - reach, share + reach)[self._ranks]

    def total(self, values: np.ndarray | float, arm: np.ndarray | float = 1.0) -> Figure:
        inside = self._weights * self.parts * arm
        terms = inside * values

        def influence() -> np.ndarray:
            # More weight in the top pushes out as much at the cut, and more weight below lets some in.
            return terms - mean(np.multiply(values, arm), self._at_cut).value * self._weights * (
                self.parts - self._share
            )

        return Figure(terms.sum(), influence, int(np.count_nonzero(inside)))


def _top(outcomes: Outcomes, score: np.ndarray, share: float) -> _Top:
    return _Top(dense_ranks(-score), outcomes.weights, share)


def selected_shares(outcomes: Outcomes, score: np.ndarray, share: float) -> np.ndarray:
    """For each row, 1 in the top, 0 outside it, and a fraction if it is tied at the cut."""
    return _top(outcomes, score, share).parts * (outcomes.weights > 0)


def gain(outcomes: Outcomes, score: np.ndarray, share: float) -> Figure:
    """The share of the target's total that the top holds."""
    found = _top(outcomes, score, share).total(outcomes.target) / total(outcomes.weights * outcomes.target)
    return Figure.fixed(share, len(score)) if found.is_defined and not np.ptp(score) else found


def lift(outcomes: Outcomes, score: np.ndarray, share: float) -> Figure:
    """The target's mean in the top over its mean in all rows."""
    return gain(outcomes, score, share) / Figure.fixed(share, len(score))


def ndcg(outcomes: Outcomes, score: np.ndarray, share: float) -> Figure:
    """Discounted gain of the top over that of the perfect order. The gain is the target itself, never negative.

    A row of the mean weight fills one place, so that the weights' scale changes nothing.
    """
    target, weights = outcomes.target, outcomes.weights
    if target.min() < 0:
        return Figure.fixed(np.nan, len(score))
    rows = np.count_nonzero(weights)
    top = max(1, round(share * rows))
    discounts = 1 / np.log2(np.arange(top) + 2)
    # Every place in the top earns the last discount. The bonus above that fades out, and so has no edge at the cut.
    bonuses = discounts - discounts[-1]
    earned = np.concatenate([[0], bonuses.cumsum()])

    def discounted(ranks: np.ndarray) -> Figure:
        mass = np.bincount(ranks, weights)
        places = np.concatenate([[0], mass.cumsum()]) * rows / mass.sum()
        means = np.bincount(ranks, weights * target) / np.maximum(mass, 1e-300)
        bonus = np.diff(np.interp(places, np.arange(top + 1), earned)) / np.maximum(np.diff(places), 1e-300)
        terms = weights * target * bonus[ranks]

        def influence() -> np.ndarray:
            # A row pushes its ties, and all the rows below, on to smaller bonuses; and every place grows with it.
            at_edges = np.interp(places, np.arange(top) + 0.5, bonuses)
            lost = -means * np.diff(at_edges)
            pushed = means * (bonus - at_edges[1:]) + lost.sum() - lost.cumsum()
            return terms - weights * (pushed - np.average(pushed, weights=mass))[ranks]

        return Figure(terms.sum(), influence) + _Top(ranks, weights, top / rows).total(target) * discounts[-1]

    return discounted(dense_ranks(-score)) / discounted(dense_ranks(-target))


def _mean_or_effect(values: np.ndarray, outcomes: Outcomes, summed: Callable[..., Figure]) -> Figure:
    """The mean of the values or, in an experiment, treated less control; undefined when an arm is absent."""
    if outcomes.treatment is None:
        return summed(values) / summed(1.0)
    treated, control = (summed(values, arm) / summed(1.0, arm) for arm in (outcomes.treatment, 1 - outcomes.treatment))
    return treated - control


def uplift(outcomes: Outcomes, score: np.ndarray, share: float) -> Figure:
    """Treated mean less control mean, within the top."""
    return _mean_or_effect(outcomes.target, outcomes, _top(outcomes, score, share).total)


def profit(outcomes: Outcomes, score: np.ndarray, share: float) -> Figure:
    """Margin x target - cost of selecting the top, for each row ranked. In an experiment only the uplift earns."""
    top, revenue = _top(outcomes, score, share), outcomes.target * (1 if outcomes.margin is None else outcomes.margin)
    earned = _mean_or_effect(revenue, outcomes, top.total) * share
    return earned if outcomes.cost is None else earned - top.total(outcomes.cost) / total(outcomes.weights)


def qini(outcomes: Outcomes, score: np.ndarray) -> Figure:
    """The area between the Qini curve and random targeting, in target units a row.

    Each arm is rescaled to the whole table. The area is not divided by the final effect, which may be 0 or negative.
    """
    ranks, weights, treatment = dense_ranks(-score), outcomes.weights, outcomes.treatment
    assert treatment is not None
    mass = np.bincount(ranks, weights)
    earliness = (0.5 - midpoints(mass))[ranks]

    def covariance(arm: np.ndarray) -> Figure:
        centred, early = (values - mean(values, arm).value for values in (outcomes.target, earliness))
        direct = mean(centred * early, arm)

        def influence() -> np.ndarray:
            # A row's weight also moves the places of the other rows.
            moved = lead(np.bincount(ranks, arm * centred)) / (2 * arm.sum() * mass.sum())
            return direct.influence + weights * (moved - (mass / mass.sum() * moved).sum())[ranks]

        return Figure(direct.value, influence)

    return covariance(weights * treatment) - covariance(weights * (1 - treatment))


def deciles(outcomes: Outcomes, score: np.ndarray) -> tuple[float | None, ...]:
    """The mean target, or the uplift, in each tenth of the ranking from the top down."""
    ranks, weights = dense_ranks(-score), outcomes.weights
    mass = np.bincount(ranks, weights)

    def within(tenth: int) -> Figure:
        inside = weights * _inside(mass, tenth / 10, (tenth + 1) / 10)[ranks]
        return _mean_or_effect(outcomes.target, outcomes, lambda values, arm=1.0: total(inside * arm * values))

    return tuple(each.value if each.is_defined else None for each in map(within, range(10)))
