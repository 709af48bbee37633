"""Metrics of the predicted value itself. Lower is better."""

import numpy as np

from tunecourt.core.outcomes import Outcomes
from tunecourt.metrics.figure import Figure, mean

_SLACK = 1e-6  # single precision can round a mean of probabilities past 1


def logloss(outcomes: Outcomes, score: np.ndarray) -> Figure:
    """Undefined for scores that are no probabilities. A certain mistake costs as if it had a chance of 1e-15."""
    if score.min() < -_SLACK or score.max() > 1 + _SLACK:
        return Figure.fixed(np.nan, len(score))
    return mean(-np.log(np.clip(np.where(outcomes.target > 0, score, 1 - score), 1e-15, 1)), outcomes.weights)


def brier(outcomes: Outcomes, score: np.ndarray) -> Figure:
    return mean((outcomes.target - score) ** 2, outcomes.weights)


def rmse(outcomes: Outcomes, score: np.ndarray) -> Figure:
    return brier(outcomes, score).root_of_product(Figure.fixed(1, len(score)))


def mae(outcomes: Outcomes, score: np.ndarray) -> Figure:
    return mean(np.abs(outcomes.target - score), outcomes.weights)


def pinball(outcomes: Outcomes, score: np.ndarray, quantile: float) -> Figure:
    error = outcomes.target - score
    return mean(np.maximum(quantile * error, (quantile - 1) * error), outcomes.weights)
