"""What an engine is asked to predict, given the outcomes and the metric."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from tunecourt.core.outcomes import Outcomes
from tunecourt.metrics.concordance import dense_ranks, percentiles
from tunecourt.metrics.metric import Metric

Predicts = Literal["probability", "percentile", "mean", "quantile", "effect"]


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

    def label(self, outcomes: Outcomes) -> np.ndarray:
        target, weights = outcomes.target, outcomes.weights
        if self.predicts == "percentile":
            return percentiles(dense_ranks(target), weights)
        if self.predicts == "effect":
            # The transformed outcome: under random assignment its mean at x is the effect at x.
            # Centring the target leaves that mean alone and removes most of the variance.
            assert outcomes.treatment is not None
            treated = np.average(outcomes.treatment, weights=weights)
            centred = target - np.average(target, weights=weights)
            return centred * (outcomes.treatment - treated) / (treated * (1 - treated))
        return target


def expected_profit(prediction: np.ndarray, margin: np.ndarray | None, cost: np.ndarray | None) -> np.ndarray:
    return prediction * (1 if margin is None else margin) - (0 if cost is None else cost)
