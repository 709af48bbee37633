"""Paired intervals, by a bootstrap that reweights whole clusters of rows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.fft import dct

from tunecourt.audits.dependence import Dependence, Spread, combined, effective_count
from tunecourt.core.outcomes import Outcomes
from tunecourt.core.verdict import Estimate
from tunecourt.metrics.concordance import Weighted

_MOST_DRAWS, _LEAST_DRAWS = 400, 50
_CELLS_TO_DRAW = 30_000_000
_SERIAL_EVIDENCE, _MOST_SERIAL, _SLOW_WAVES = 1.0, 0.8, 8


def draws_for(cells: int, most: int = _MOST_DRAWS) -> int:
    """Fewer draws of a large table widen its intervals a little, through Student's t, and leave them true."""
    return min(max(_CELLS_TO_DRAW // max(cells, 1), _LEAST_DRAWS), most)


@dataclass(frozen=True)
class _Round:
    """The draws under one clustering."""

    units: float
    degrees: float
    to_blocks: np.ndarray | None
    """For stretches of time: the matrix that turns draws into each stretch's pull on the statistic."""

    def spread(self, draws: np.ndarray) -> Spread:
        # Exponential weights understate the variance by the factor put back here.
        variance, degrees = draws.var(ddof=1) * (self.units + 1) / max(self.units - 1, 0.5), self.degrees
        if self.to_blocks is not None and (factor := _serial_factor(self.to_blocks @ draws)) > 1:
            variance, degrees = variance * factor, min(degrees / factor, _SLOW_WAVES)
        return Spread(float(variance**0.5), 1 / (1 / degrees + 1 / (len(draws) - 1)))


def _serial_factor(pulls: np.ndarray) -> float:
    """How much more a sum varies because good and bad stretches come in runs; 1 unless runs are shown.

    Noise in each stretch hides some of the runs from their neighbours' correlation, but not from the slowest waves.
    """
    pulls, count = pulls - pulls.mean(), len(pulls)
    if not pulls.any() or (serial := pulls[1:] @ pulls[:-1] / (pulls @ pulls)) < _SERIAL_EVIDENCE / count**0.5:
        return 1.0
    serial = min(serial + (1 + 3 * serial) / count, _MOST_SERIAL)  # a short series understates it
    slow = dct(pulls, norm="ortho")[1 : _SLOW_WAVES + 1]
    return float(max((1 + serial) / (1 - serial), np.mean(slow**2) / pulls.var(ddof=1)))


@dataclass(frozen=True)
class Resampled:
    """A statistic and its draws, a row for each clustering. Those of one `resample` are paired."""

    value: float
    draws: np.ndarray
    rounds: tuple[_Round, ...]

    def gain_over(self, other: "Resampled", sign: int) -> "Resampled":
        return Resampled(sign * (self.value - other.value), sign * (self.draws - other.draws), self.rounds)

    @property
    def is_defined(self) -> bool:
        return bool(np.isfinite(self.value) and np.isfinite(self.draws).all())

    @property
    def spread(self) -> Spread:
        return combined([each.spread(draws) for each, draws in zip(self.rounds, self.draws, strict=True)])

    def estimate(self, level: float) -> Estimate:
        """Each end is wrong with chance `level`. Student's t reaches levels too small for a percentile of the draws."""
        return self.spread.around(self.value, level)


def resample(statistics: Sequence[Weighted], outcomes: Outcomes, draws: int = _MOST_DRAWS) -> list[Resampled]:
    """Clusters get exponential weights, so that no draw loses a rare class or an arm."""
    dependence, weights, rng = Dependence(outcomes), outcomes.weights, np.random.default_rng(0)
    if dependence.blocks is not None:
        draws = max(draws, 2 * int(dependence.blocks.max()))  # enough to tell each stretch's pull
    drawn, rounds = np.empty((len(statistics), len(dependence.clusterings), draws)), []
    for index, codes in enumerate(dependence.clusterings):
        count, of_time = int(codes.max()) + 1, []
        for draw in range(draws):
            factors = rng.standard_exponential(count)
            reweighted = weights * factors[codes]
            drawn[:, index, draw] = [statistic(reweighted) for statistic in statistics]
            if codes is dependence.blocks:
                of_time.append(factors)
        telling = effective_count(np.bincount(codes, dependence.leverage) ** 2)
        to_blocks = np.linalg.pinv(of_time - np.mean(of_time, axis=0)) if of_time else None
        rounds.append(_Round(effective_count(np.bincount(codes, weights)), max(telling - 1, 1), to_blocks))
    return [
        Resampled(statistic(weights), np.array([_filled(row) for row in rows]), tuple(rounds))
        for statistic, rows in zip(statistics, drawn, strict=True)
    ]


def _filled(draws: np.ndarray) -> np.ndarray:
    """A draw in which the top holds one arm only is undefined; it counts as the most extreme of the others."""
    defined = draws[np.isfinite(draws)]
    if not defined.size:
        return draws
    return np.where(np.isfinite(draws), draws, defined[np.abs(defined - defined.mean()).argmax()])
