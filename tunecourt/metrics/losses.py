"""Metrics of the predicted value itself. Lower is better."""

import numpy as np

from tunecourt.core.outcomes import Outcomes
from tunecourt.metrics.concordance import Weighted, ratio, undefined

_SLACK = 1e-6  # single precision can round a mean of probabilities past 1


def _mean(losses: np.ndarray) -> Weighted:
    return lambda weights: ratio((weights * losses).sum(), weights.sum())


def logloss(outcomes: Outcomes, score: np.ndarray) -> Weighted:
    """Undefined for scores that are no probabilities. A certain mistake costs as if it had a chance of 1e-15."""
    if score.min() < -_SLACK or score.max() > 1 + _SLACK:
        return undefined
    return _mean(-np.log(np.clip(np.where(outcomes.target > 0, score, 1 - score), 1e-15, 1)))


def brier(outcomes: Outcomes, score: np.ndarray) -> Weighted:
    return _mean((outcomes.target - score) ** 2)


def rmse(outcomes: Outcomes, score: np.ndarray) -> Weighted:
    squared = brier(outcomes, score)
    return lambda weights: squared(weights) ** 0.5


def mae(outcomes: Outcomes, score: np.ndarray) -> Weighted:
    return _mean(np.abs(outcomes.target - score))


def pinball(outcomes: Outcomes, score: np.ndarray, quantile: float) -> Weighted:
    error = outcomes.target - score
    return _mean(np.maximum(quantile * error, (quantile - 1) * error))
