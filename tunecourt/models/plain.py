"""Untuned side models: a rival, a variance reducer, a margin. They are native XGBoost, whatever the engine."""

from dataclasses import replace

import numpy as np

from tunecourt.core.outcomes import Outcomes
from tunecourt.core.space import Params
from tunecourt.data.profile import sample_rows
from tunecourt.data.split import stratified_folds, stratified_share
from tunecourt.models.examples import Examples
from tunecourt.models.learner import Learner, transformed
from tunecourt.models.threads import side_by_side
from tunecourt.models.xgboost_engine import Model, Trainer
from tunecourt.models.xgboost_space import PROBE

_SETTINGS: Params = PROBE | {"max_depth": 3, "min_child_weight": 10, "reg_lambda": 10}
_MOST_ROWS, _CROSS_FITS = 100_000, 3
_AMPLE_ROWS, _COSTLY_CELLS = 5_000, 1_000_000


def plain_model(examples: Examples, learner: Learner, rows: np.ndarray, ships: bool = False) -> Model:
    """Shallow trees, as many as a quarter of the rows, or of their entities, say are of use.

    It is then trained again with that quarter, unless the rows are ample, the fit is costly and it never `ships`.
    """
    examples, rows = replace(examples, monotone=()), sample_rows(rows, _MOST_ROWS)
    entity, cells = None if examples.entity is None else examples.entity[rows], len(rows) * len(examples.levels)
    training, validation = stratified_share(examples.label[rows], entity, 0.25, seed=0)

    def fit(_: None, threads: int) -> Model:
        trees = 1
        if len(validation):
            model = Trainer(examples, learner, rows[training], rows[validation]).validate(_SETTINGS, 0, threads)[0]
            if len(rows) >= _AMPLE_ROWS and cells >= _COSTLY_CELLS and not ships:
                return model
            trees = model.trees
        return Trainer(examples, learner, rows, np.arange(0)).fit(_SETTINGS, trees, 0, threads)

    return side_by_side(fit, [None], cells)[0] if cells >= _COSTLY_CELLS else fit(None, 1)


def outcome_model(examples: Examples) -> Model:
    """Who has the outcome, in either arm: what targeting by propensity would rank by."""
    assert examples.arms
    outcome = examples.arms.outcome
    return plain_model(replace(examples, label=outcome), Learner.of_outcome(outcome), np.arange(len(outcome)))


def doubly_robust_label(examples: Examples, outcomes: Outcomes) -> np.ndarray:
    """Each row's augmented inverse-propensity score, whose mean at x is the effect at x even if its model is wrong.

    With one known chance p of treatment, it is the transformed outcome about (1-p) x the treated mean + p x the control
    mean. One regression gives that, with each arm weighted to the other's size. No row is in its own model.
    """
    assert outcomes.treatment is not None
    treated, target = np.average(outcomes.treatment, weights=outcomes.weights), outcomes.target
    odds = (1 - treated) / treated
    weighted = replace(examples, label=target, weight=outcomes.weights * np.where(outcomes.treatment, odds, 1 / odds))
    expected = np.full(len(target), np.average(target, weights=weighted.weight))
    for training, validation in stratified_folds(target, outcomes.entity, _CROSS_FITS, seed=0):
        if len(training) and len(validation):
            expected[validation] = plain_model(weighted, Learner("mean"), training).predict(
                examples.features[validation]
            )
    return transformed(outcomes, expected)


def margin_model(examples: Examples, outcomes: Outcomes, rows: np.ndarray) -> Model:
    """The margin of a sale, from the buyers among these rows. Each unit sold counts once."""
    assert outcomes.margin is not None
    buyers, weight = rows[outcomes.target[rows] > 0], outcomes.weights * outcomes.target
    priced = replace(examples, label=outcomes.margin, weight=weight / weight[buyers].mean())
    return plain_model(priced, Learner("mean"), buyers, ships=True)
