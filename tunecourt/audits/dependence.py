"""Which rows move together, and what that does to a standard error."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.fft import dct
from scipy.special import stdtrit

from tunecourt.core.outcomes import Outcomes
from tunecourt.core.verdict import Estimate
from tunecourt.metrics.concordance import bands, dense_ranks, percentiles
from tunecourt.metrics.figure import Figure

LEAST_PERIODS = 20
"""With fewer timestamps, how one period differs from the next cannot be told."""
_TIME_BLOCKS = 60
_MOST_SERIAL, _SLOW_WAVES = 0.8, 8
_RUNS_IN_FIGURE, _RUNS_IN_TARGET = 1.0, 1.5
"""The correlation of neighbouring stretches that shows runs, in standard errors."""


@dataclass(frozen=True)
class Spread:
    """A standard error, and the degrees of freedom with which it is known."""

    error: float
    degrees: float

    def plus(self, other: "Spread") -> "Spread":
        """Of the sum or difference of two independent figures, by Satterthwaite."""
        if not (variance := self.error**2 + other.error**2):
            return self
        return Spread(variance**0.5, 1 / sum((s.error**2 / variance) ** 2 / s.degrees for s in (self, other)))

    def reach(self, level: float) -> float:
        return float(stdtrit(max(self.degrees, 1), 1 - level)) * self.error

    def around(self, value: float, level: float) -> Estimate:
        """Each end is wrong with chance `level`."""
        return Estimate(value=value, low=value - self.reach(level), high=value + self.reach(level))


def _combined(spreads: Sequence[Spread]) -> Spread:
    """From the spread under each of `Dependence.clusterings`.

    Clustering by entity and by time both count a row's own noise, so time adds only what it shows beyond that.
    """
    if len(spreads) == 1:
        return spreads[0]
    by_entity, by_time, by_both = spreads
    return by_entity.plus(Spread(max(by_time.error**2 - by_both.error**2, 0) ** 0.5, by_time.degrees))


def _serial(pulls: np.ndarray) -> float:
    """The correlation of each stretch of time with the next."""
    pulls = pulls - pulls.mean()
    return float(pulls[1:] @ pulls[:-1] / (pulls @ pulls)) if pulls.any() else 0.0


def _with_runs(spread: Spread, pulls: np.ndarray) -> Spread:
    """A sum varies more where good and bad stretches of time come in runs.

    Noise in each stretch hides some of the runs from their neighbours' correlation, but not from the slowest waves.
    """
    if not np.ptp(pulls):
        return spread
    serial = _serial(pulls)
    serial = min(serial + (1 + 3 * serial) / len(pulls), _MOST_SERIAL)  # a short series understates it
    slow = dct(pulls, norm="ortho")[1 : _SLOW_WAVES + 1]
    factor = float(max((1 + serial) / (1 - serial), np.mean(slow**2) / pulls.var(ddof=1), 1))
    return Spread(spread.error * factor**0.5, min(spread.degrees / factor, _SLOW_WAVES))


def effective_count(sizes: np.ndarray) -> float:
    """How many equal units these unequal ones are worth (Kish)."""
    return float(sizes.sum() ** 2 / (sizes**2).sum()) if sizes.any() else 1.0


@dataclass(frozen=True)
class Dependence:
    """Rows move with their entity where it recurs, and with their stretch of time where there are enough."""

    outcomes: Outcomes

    @cached_property
    def entities(self) -> np.ndarray | None:
        if self.outcomes.entity is None:
            return None
        codes = dense_ranks(self.outcomes.entity)
        return codes if codes.max() + 1 < len(codes) else None

    @cached_property
    def blocks(self) -> np.ndarray | None:
        time = self.outcomes.time
        return bands(time, _TIME_BLOCKS) if time is not None and len(np.unique(time)) >= LEAST_PERIODS else None

    @cached_property
    def clusterings(self) -> list[np.ndarray]:
        """A code for each row: one clustering, or by entity, by time and by both."""
        if self.entities is not None and self.blocks is not None:
            return [self.entities, self.blocks, dense_ranks(self.entities * _TIME_BLOCKS + self.blocks)]
        return [next((c for c in (self.entities, self.blocks) if c is not None), np.arange(len(self.outcomes)))]

    @property
    def units(self) -> int:
        return min(int(codes.max()) + 1 for codes in self.clusterings)

    @cached_property
    def _standing(self) -> np.ndarray:
        """Each row's weight, times how far its target ranks above the middle."""
        weights = self.outcomes.weights
        return weights * (percentiles(dense_ranks(self.outcomes.target), weights) - 0.5)

    @cached_property
    def _leverage(self) -> np.ndarray:
        """How far each row can move a ranking metric: a heavy row or a rare outcome, much."""
        return np.abs(self._standing)

    @cached_property
    def _counts(self) -> list[tuple[float, float]]:
        """By clustering: what its units are worth by weight, and the degrees of freedom that their leverage leaves."""
        weights = self.outcomes.weights
        return [
            (effective_count(np.bincount(codes, weights)), effective_count(np.bincount(codes, self._leverage) ** 2) - 1)
            for codes in self.clusterings
        ]

    @cached_property
    def _serial_of_target(self) -> float:
        """Of its ranks, so that one outlier hides nothing."""
        assert self.blocks is not None
        return _serial(np.bincount(self.blocks, self._standing))

    def _has_runs(self, pulls: np.ndarray) -> bool:
        """A figure's own pulls are often too noisy to show runs. Where the target has them, it is taken to as well."""
        error = len(pulls) ** -0.5
        return _serial(pulls) >= _RUNS_IN_FIGURE * error or self._serial_of_target >= _RUNS_IN_TARGET * error

    def spread(self, figure: Figure) -> Spread:
        """Whole units move together, so their rows' influences are summed before they are squared."""
        spreads = []
        for codes, (units, degrees) in zip(self.clusterings, self._counts, strict=True):
            pulls = np.bincount(codes, figure.influence)
            error = float((pulls**2).sum() * units / max(units - 1, 0.5)) ** 0.5
            spread = Spread(error, max(min(degrees, figure.fewest - 1), 1))
            spreads.append(_with_runs(spread, pulls) if codes is self.blocks and self._has_runs(pulls) else spread)
        return _combined(spreads)

    def estimate(self, figure: Figure, level: float) -> Estimate:
        return self.spread(figure).around(figure.value, level)

    def spreads_by_part(self, influence: np.ndarray, part: np.ndarray) -> list[Spread]:
        """For a figure in each part, whose error is the sum of `influence` over the part's rows."""
        parts, found = int(part.max()) + 1, []
        for codes in self.clusterings:
            count = int(codes.max()) + 1
            if count == len(codes):
                owner, sums = part, [influence, self.outcomes.weights, self._leverage]
            else:
                cells, cell = np.unique(part * count + codes, return_inverse=True)
                owner = cells // count
                sums = [np.bincount(cell, values) for values in (influence, self.outcomes.weights, self._leverage)]
            units, telling = (_effective_counts(sizes, owner, parts) for sizes in (sums[1], sums[2] ** 2))
            errors = np.sqrt(np.bincount(owner, sums[0] ** 2, parts) * units / np.maximum(units - 1, 0.5))
            found.append([Spread(float(e), float(max(d - 1, 1))) for e, d in zip(errors, telling, strict=True)])
        return [_combined(spreads) for spreads in zip(*found, strict=True)]


def _effective_counts(sizes: np.ndarray, owner: np.ndarray, parts: int) -> np.ndarray:
    return np.bincount(owner, sizes, parts) ** 2 / np.maximum(np.bincount(owner, sizes**2, parts), 1e-300)
