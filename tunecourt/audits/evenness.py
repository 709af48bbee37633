"""How well rows are ordered within each part of a table, and which parts are ordered worse than the rest."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from tunecourt.audits.dependence import Dependence, Spread
from tunecourt.core.outcomes import Outcomes
from tunecourt.metrics.concordance import bands

LEAST_ROWS, _LEAST_MINORITY, _LEAST_UNITS = 30, 5, 5
_TARGET_BANDS, _SCORE_BANDS = 10, 4096


@dataclass(frozen=True)
class Order:
    """One part's concordance, and that within the other parts that could be tested."""

    value: float
    spread: Spread
    elsewhere: float | None
    gap_spread: Spread

    def is_weak(self, level: float, share: float) -> bool:
        """Shown to be below the others, and left with less than `share` of their lead over chance."""
        if self.elsewhere is None or self.value - 0.5 >= share * (self.elsewhere - 0.5):
            return False
        return self.elsewhere - self.value > self.gap_spread.reach(level)


@dataclass(frozen=True)
class Evenness:
    """Concordance counts only pairs whose outcomes differ, so a part's mix of labels does not move it.

    For two outcomes it is the AUC. A part is set against the order *within* the others, never against the whole
    table, which is also credited with telling the parts apart.
    """

    dependence: Dependence
    scores: np.ndarray

    @property
    def outcomes(self) -> Outcomes:
        return self.dependence.outcomes

    @cached_property
    def _bands(self) -> tuple[np.ndarray, np.ndarray]:
        return bands(self.outcomes.target, _TARGET_BANDS), bands(self.scores, _SCORE_BANDS)

    def testable(self, part: np.ndarray) -> np.ndarray:
        """For each part, whether it has the rows, rarer outcomes and independent units for an interval."""
        target, parts = self._bands[0], int(part.max()) + 1
        counts = np.bincount(part * _TARGET_BANDS + target, minlength=parts * _TARGET_BANDS).reshape(parts, -1)
        rows = counts.sum(axis=1)
        enough = (rows >= LEAST_ROWS) & (rows - counts.max(axis=1) >= _LEAST_MINORITY)
        if (entities := self.dependence.entities) is not None:
            enough &= np.bincount(pd.unique(part * len(part) + entities) // len(part)) >= _LEAST_UNITS
        return enough

    def orders(self, part: np.ndarray) -> dict[int, Order]:
        """By part code, for the parts that can be tested."""
        if not (tested := np.flatnonzero(self.testable(part))).size:
            return {}
        weights, (net, comparable) = self.outcomes.weights, self._pairs(part)
        pairs = np.maximum(np.bincount(part, weights * comparable), 1e-300)
        lead = np.bincount(part, weights * net) / pairs
        # A row's pull on its part's concordance: DeLong's error, for any number of outcomes.
        influence = weights * (net - lead[part] * comparable) / pairs[part]
        every = self.dependence.spreads_by_part(influence, part)
        values, spreads = (1 + lead[tested]) / 2, [every[code] for code in tested]
        say = pairs[tested] / np.bincount(part, weights)[tested]
        variances = (say * [spread.error for spread in spreads]) ** 2
        degrees = np.array([spread.degrees for spread in spreads])
        if len(tested) == 1:
            return {int(tested[0]): Order(float(values[0]), spreads[0], None, spreads[0])}
        others, others_variance = _others(say), _others(variances)
        elsewhere = _others(say * values) / others
        others_degrees = others_variance**2 / np.maximum(_others(variances**2 / degrees), 1e-300)
        return {
            int(code): Order(
                float(values[i]),
                spreads[i],
                float(elsewhere[i]),
                spreads[i].plus(Spread(others_variance[i] ** 0.5 / others[i], max(others_degrees[i], 1))),
            )
            for i, code in enumerate(tested)
        }

    def _pairs(self, part: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For each row, the weight of its part's rows in order with it less out of order, and of those comparable."""
        target, score = self._bands
        levels = int(target.max()) + 1
        cells, cell = np.unique(part * _SCORE_BANDS + score, return_inverse=True)
        owner = cells // _SCORE_BANDS
        mass = np.bincount(cell * levels + target, self.outcomes.weights, len(cells) * levels).reshape(-1, levels)
        running = np.vstack([np.zeros(levels), np.cumsum(mass, axis=0)])
        start, end = (running[np.searchsorted(owner, np.arange(owner[-1] + 1), side)] for side in ("left", "right"))
        below_less_above = running[:-1] + running[1:] - (start + end)[owner]
        net = below_less_above @ np.sign(np.arange(levels) - np.arange(levels)[:, None])
        totals = end - start
        return net[cell, target], totals.sum(axis=1)[part] - totals[part, target]


def _others(values: np.ndarray) -> np.ndarray:
    return np.maximum(values.sum() - values, 0)
