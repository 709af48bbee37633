"""What the champion has to beat. In a run, it is chosen and fitted on development rows alone."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from tunecourt.data.profile import FeatureProfile, level_means, look_up, telling_rows
from tunecourt.metrics.concordance import dense_ranks
from tunecourt.models.problem import Problem

Scorer = Callable[[np.ndarray], np.ndarray]

RANDOM = "random targeting"
_SHORTLIST, _BANDED_SHORTLIST = 6, 2
_BANDS, _ROWS_A_BAND = 24, 100
_CLEAR_LEAD = 0.02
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


@dataclass(frozen=True)
class _Single:
    """One feature as a ranking: in its own order with this `sign` or, with sign 0, by each band's or level's mean."""

    problem: Problem
    index: int
    sign: int

    @property
    def name(self) -> str:
        return f"the best single column ({self.problem.schema.features[self.index].name})"

    @property
    def values(self) -> np.ndarray:
        return self.problem.examples.features[:, self.index]

    def order(self, rows: np.ndarray) -> Scorer:
        examples, known = self.problem.examples, self.values[rows]
        present = known[~np.isnan(known)]
        if self.sign:
            median = float(np.median(present)) if present.size else 0.0
            return lambda values: self.sign * np.nan_to_num(values, nan=median).astype(float)
        levels = examples.levels[self.index]
        edges = np.arange(levels - 1.0) if levels else _band_edges(present, min(_BANDS, len(rows) // _ROWS_A_BAND))

        def codes(values: np.ndarray) -> np.ndarray:
            return np.where(np.isnan(values), np.nan, np.searchsorted(edges, values))

        means = level_means(codes(known), examples.label[rows], len(edges) + 1, self.problem.outcomes.weights[rows])
        return lambda values: look_up(means, codes(values))

    def fitted(self, rows: np.ndarray) -> Scorer:
        return _in_target_units(self.order(rows), self.values[rows], self.problem, rows)


def _band_edges(values: np.ndarray, most: int) -> np.ndarray:
    distinct = np.unique(values)
    if len(distinct) <= max(most, 1):
        return distinct[:-1]
    return np.unique(np.quantile(values, np.arange(1, most) / most, method="lower"))


def _best_single(problem: Problem, profiles: list[FeatureProfile]) -> _Single:
    target, levels = problem.outcomes.target, problem.examples.levels
    folds = [[telling_rows(rows, target) for rows in fold] for fold in problem.folds]
    sample = folds[0][0]

    def validated(single: _Single) -> float:
        scores = [
            problem.metric(problem.outcomes.take(validation), single.fitted(training)(single.values[validation]))
            for training, validation in folds
        ]
        return problem.metric.sign * float(np.mean(scores))

    def explained(single: _Single) -> float:
        return float(single.order(sample)(single.values[sample]) @ problem.examples.label[sample])

    strength = [abs(profile.agreement) * (1 - profile.missing_share) for profile in profiles]
    strongest = np.argsort(strength, kind="stable")[::-1][:_SHORTLIST]
    singles = (_Single(problem, i, 0 if levels[i] else 1 if profiles[i].agreement >= 0 else -1) for i in strongest)
    plain = [(validated(single), single) for single in singles]
    # The hour of the day rises and falls again: such a number is only as good as its bands.
    numbers = (_Single(problem, i, 0) for i, profile in enumerate(profiles) if not levels[i] and profile.distinct > 2)
    banded = [(validated(single), single) for single in sorted(numbers, key=explained)[-_BANDED_SHORTLIST:]]
    handicapped = [(score - _CLEAR_LEAD * abs(score), single) for score, single in banded]
    return max([*plain, *handicapped], key=lambda scored: scored[0])[1]


def choose_baseline(
    problem: Problem, profiles: list[FeatureProfile], rule: RuleColumns, terms: Sequence[str]
) -> Baseline:
    """The user's rule; else random targeting in an experiment; else the best single column, if there is one."""
    everyone = np.arange(len(problem.outcomes))
    if terms:
        by_rule = _in_target_units(_rule_order(problem, rule), rule.values, problem, everyone)
        return Baseline(f"the rule ({', '.join(terms)})", lambda _, columns: by_rule(columns))
    if problem.outcomes.treatment is not None or not profiles:
        constant = _in_target_units(lambda rows: np.zeros(len(rows)), everyone, problem, everyone)
        name = RANDOM if problem.metric.maximize else "one prediction for all rows"
        return Baseline(name, lambda features, _: constant(features))
    best = _best_single(problem, profiles)
    by_column = best.fitted(everyone)
    return Baseline(best.name, lambda matrix, _: by_column(matrix[:, best.index]))


def baseline_from_judged_rows(
    problem: Problem, profiles: list[FeatureProfile], rule: RuleColumns, terms: Sequence[str]
) -> tuple[str, np.ndarray]:
    """An audit has no other rows to choose a baseline on. That flatters the baseline, so a pass errs on the safe side.

    Many levels would fit any labels, so each fold of such a column is ordered by the other folds' means.
    """
    if terms or problem.outcomes.treatment is not None or not profiles:
        baseline = choose_baseline(problem, profiles, rule := _out_of_fold(problem, rule), terms)
        return baseline.name, baseline.score(problem.examples.features, rule.values)
    best = _best_single(problem, profiles)
    scores = best.fitted(np.arange(len(problem.outcomes)))(best.values)
    if problem.examples.levels[best.index] > _BANDS:
        for training, validation in problem.folds:
            scores[validation] = best.fitted(training)(best.values[validation])
    return best.name, scores


def _out_of_fold(problem: Problem, rule: RuleColumns) -> RuleColumns:
    """The rule, with each column of many levels replaced by the other folds' mean labels."""
    values, label, weights = rule.values.copy(), problem.examples.label, problem.outcomes.weights
    for index in (index for index, levels in enumerate(rule.levels) if levels > _BANDS):
        codes = rule.values[:, index]
        for training, validation in problem.folds:
            means = level_means(codes[training], label[training], rule.levels[index], weights[training])
            values[validation, index] = look_up(means, codes[validation])
    return RuleColumns(values, tuple(levels * (levels <= _BANDS) for levels in rule.levels), rule.signs)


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
        known = np.sort(pd.unique(ranks[: len(rule.values)]))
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
