"""What the champion has to beat. A baseline is chosen and fitted on development rows alone."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from tunecourt.data.profile import FeatureProfile, level_means, look_up, telling_rows
from tunecourt.metrics.concordance import dense_ranks
from tunecourt.models.problem import Problem

Scorer = Callable[[np.ndarray], np.ndarray]

_SHORTLIST = 6
_CALIBRATION_BINS = 20


@dataclass(frozen=True)
class RuleColumns:
    """The user's rule over some rows: a matrix column for each of its terms."""

    values: np.ndarray
    levels: tuple[int, ...] = ()
    signs: tuple[int, ...] = ()


@dataclass(frozen=True)
class Baseline:
    name: str
    score: Callable[[np.ndarray, np.ndarray], np.ndarray]
    """From the features and the rule's columns of some rows."""


def choose_baseline(
    problem: Problem, profiles: list[FeatureProfile], rule: RuleColumns, terms: Sequence[str]
) -> Baseline:
    """The user's rule; else random targeting in an experiment; else the best single column."""
    everyone = np.arange(len(problem.outcomes))
    if terms:
        by_rule = _in_target_units(_rule_order(problem, rule), rule.values, problem, everyone)
        return Baseline(f"the rule ({', '.join(terms)})", lambda _, columns: by_rule(columns))
    if problem.outcomes.treatment is not None:
        return Baseline("random targeting", lambda features, _: np.zeros(len(features)))
    features = problem.examples.features
    strength = [abs(profile.agreement) * (1 - profile.missing_share) for profile in profiles]

    def single(index: int, rows: np.ndarray) -> Scorer:
        order = _column_order(problem, index, 1 if profiles[index].agreement >= 0 else -1, rows)
        return _in_target_units(order, features[rows, index], problem, rows)

    folds = [[telling_rows(rows, problem.outcomes.target) for rows in fold] for fold in problem.folds]

    def validated(index: int) -> float:
        scores = [
            problem.metric(problem.outcomes.take(validation), single(index, training)(features[validation, index]))
            for training, validation in folds
        ]
        return problem.metric.sign * float(np.mean(scores))

    best = max(np.argsort(strength, kind="stable")[::-1][:_SHORTLIST], key=validated)
    by_column = single(best, everyone)
    name = f"the best single column ({problem.schema.features[best].name})"
    return Baseline(name, lambda matrix, _: by_column(matrix[:, best]))


def _column_order(problem: Problem, index: int, sign: int, rows: np.ndarray) -> Scorer:
    """Numbers in their own order, a missing one at the median; categories by their mean label."""
    examples = problem.examples
    known = examples.features[rows, index]
    if levels := examples.levels[index]:
        means = level_means(known, examples.label[rows], levels, problem.outcomes.weights[rows])
        return lambda values: look_up(means, values)
    median = 0.0 if np.isnan(known).all() else float(np.nanmedian(known))
    return lambda values: sign * np.nan_to_num(values, nan=median).astype(float)


def _rule_order(problem: Problem, rule: RuleColumns) -> Scorer:
    """Sorted by each column in turn, missing values last. Text has no order, so its mean label gives it one."""
    means = {
        index: level_means(rule.values[:, index], problem.examples.label, levels, problem.outcomes.weights)
        for index, levels in enumerate(rule.levels)
        if levels
    }

    def order(values: np.ndarray) -> np.ndarray:
        # Ranked together with the development rows, so that one row's score means the same in any company.
        both = np.vstack([rule.values, values])
        ranks = np.zeros(len(both), dtype=np.int64)
        for index, (column, sign) in enumerate(zip(both.T, rule.signs, strict=True)):
            keys = look_up(means[index], column) if index in means else np.nan_to_num(sign * column, nan=-np.inf)
            ranks = dense_ranks(ranks * len(both) + dense_ranks(keys))
        known = np.unique(ranks[: len(rule.values)])
        return np.interp(ranks[len(rule.values) :], [-1, *known, len(both)], np.arange(len(known) + 2))

    return order


def _in_target_units(order: Scorer, known: np.ndarray, problem: Problem, rows: np.ndarray) -> Scorer:
    """A loss needs predictions, not an order: each band of the order predicts its own mean, or quantile."""
    if problem.metric.maximize:
        return order
    scores, target, weights = order(known), problem.outcomes.target[rows], problem.outcomes.weights[rows]
    bins = min(_CALIBRATION_BINS, max(2, len(rows) // 50))
    distinct = np.unique(scores)
    edges = (
        distinct if len(distinct) <= bins else np.unique(np.quantile(scores, np.arange(bins) / bins, method="lower"))
    )

    def band(values: np.ndarray) -> np.ndarray:
        return np.searchsorted(edges[1:], values, side="right")

    def prediction(inside: np.ndarray) -> float:
        if problem.learner.predicts == "quantile":
            return np.quantile(target[inside], problem.learner.quantile, weights=weights[inside], method="inverted_cdf")
        # One row's worth of the overall mean keeps a band with no positives from predicting certainty.
        return ((weights * target)[inside].sum() + np.average(target, weights=weights)) / (weights[inside].sum() + 1)

    bands = band(scores)
    predictions = np.array([prediction(bands == index) for index in range(len(edges))])
    return lambda values: predictions[band(order(values))]
