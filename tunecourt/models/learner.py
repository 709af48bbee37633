"""What an engine is asked to predict, given the outcomes and the metric."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from tunecourt.core.outcomes import Outcomes
from tunecourt.metrics.concordance import dense_ranks, percentiles
from tunecourt.metrics.metric import Metric

Predicts = Literal["probability", "percentile", "mean", "quantile", "effect"]
PRICEABLE = ("probability", "mean", "effect")
"""The predictions that a margin turns into expected money."""


@dataclass(frozen=True)
class Learner:
    """A loss and its label. `quantile` applies to quantile predictions only."""

    predicts: Predicts
    quantile: float = 0.5

    @classmethod
    def suited_to(cls, metric: Metric, outcomes: Outcomes, two_valued: bool) -> "Learner":
        if outcomes.treatment is not None:
            return cls("effect")
        if two_valued:
            return cls("probability")
        if metric.family in ("mae", "pinball"):
            return cls("quantile", metric.argument or 0.5)
        # Rank correlations ignore distances, so a long tail must not absorb the fit.
        return cls("percentile" if metric.family in ("kendall", "spearman") else "mean")

    @classmethod
    def of_outcome(cls, outcome: np.ndarray) -> "Learner":
        """For the mean of an outcome."""
        return cls("probability" if np.isin(outcome, (0, 1)).all() else "mean")

    def label(self, outcomes: Outcomes) -> np.ndarray:
        target, weights = outcomes.target, outcomes.weights
        if self.predicts == "percentile":
            return percentiles(dense_ranks(target), weights)
        if self.predicts == "effect":
            return transformed(outcomes, np.average(target, weights=weights))
        return target


def transformed(outcomes: Outcomes, expected: np.ndarray | float) -> np.ndarray:
    """The transformed outcome: under random assignment its mean at x is the effect at x.

    Taking off what was `expected` whatever the arm leaves that mean alone, and removes much of the variance.
    """
    assert outcomes.treatment is not None
    treated = np.average(outcomes.treatment, weights=outcomes.weights)
    return (outcomes.target - expected) * (outcomes.treatment - treated) / (treated * (1 - treated))


def expected_profit(prediction: np.ndarray, margin: np.ndarray | None, cost: np.ndarray | None) -> np.ndarray:
    return prediction * (1 if margin is None else margin) - (0 if cost is None else cost)
