"""Paired intervals, by a bootstrap that reweights whole clusters of rows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from tunecourt.core.outcomes import Outcomes
from tunecourt.core.verdict import Estimate
from tunecourt.metrics.concordance import Weighted, dense_ranks

DRAWS = 400
_LEAST_TIME_CLUSTERS, _MOST_TIME_CLUSTERS = 20, 200


def time_blocks(time: np.ndarray, most: int) -> np.ndarray:
    """Consecutive blocks of about equal size, none of which splits a timestamp."""
    stamps = dense_ranks(time)
    if stamps.max() < most:
        return stamps
    counts = np.bincount(stamps)
    return dense_ranks(((np.cumsum(counts) - counts) * most // len(time))[stamps])


def clusters(outcomes: Outcomes) -> np.ndarray:
    """Rows that move together: those of an entity that recurs, else those of a stretch of time, else none."""
    if outcomes.entity is not None and (entities := dense_ranks(outcomes.entity)).max() + 1 < len(outcomes):
        return entities
    if outcomes.time is not None and len(np.unique(outcomes.time)) >= _LEAST_TIME_CLUSTERS:
        return time_blocks(outcomes.time, _MOST_TIME_CLUSTERS)
    return np.arange(len(outcomes))


@dataclass(frozen=True)
class Resampled:
    """A statistic and its bootstrap draws. Those of one `resample` are paired, and may be added and subtracted."""

    value: float
    draws: np.ndarray
    clusters: int

    def gain_over(self, other: "Resampled", sign: int) -> "Resampled":
        return Resampled(sign * (self.value - other.value), sign * (self.draws - other.draws), self.clusters)

    @property
    def error(self) -> float:
        """The standard error. Exponential weights understate it by the factor put back here."""
        return float(self.draws.std(ddof=1) * np.sqrt((self.clusters + 1) / max(self.clusters - 1, 1)))

    @property
    def degrees(self) -> int:
        return max(1, min(self.clusters, len(self.draws)) - 1)

    def estimate(self, level: float) -> Estimate:
        """Each end is wrong with chance `level`. Student's t reaches levels too small for a percentile of the draws."""
        reach = float(stdtrit(self.degrees, 1 - level)) * self.error
        return Estimate(value=self.value, low=self.value - reach, high=self.value + reach)


def resample(statistics: Sequence[Weighted], weights: np.ndarray, cluster: np.ndarray, draws: int) -> list[Resampled]:
    """Clusters get exponential weights, so that no draw loses a rare class or an arm."""
    cluster, rng = dense_ranks(cluster), np.random.default_rng(0)
    count = int(cluster.max()) + 1
    drawn = np.empty((draws, len(statistics)))
    for row in drawn:
        reweighted = weights * rng.standard_exponential(count)[cluster]
        row[:] = [statistic(reweighted) for statistic in statistics]
    return [
        Resampled(statistic(weights), _filled(column), count)
        for statistic, column in zip(statistics, drawn.T, strict=True)
    ]


def _filled(draws: np.ndarray) -> np.ndarray:
    """A draw in which the top holds one arm only is undefined; it counts as the most extreme of the others."""
    defined = draws[np.isfinite(draws)]
    if not defined.size:
        return draws
    return np.where(np.isfinite(draws), draws, defined[np.abs(defined - defined.mean()).argmax()])
