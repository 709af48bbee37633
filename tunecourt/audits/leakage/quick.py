"""A small model of fixed size, for asking what a column or a split is worth. It is no trial and can win nothing."""

from collections.abc import Collection

import numpy as np

from tunecourt.core.space import Params
from tunecourt.data.profile import sample_rows, telling_rows
from tunecourt.models.examples import Examples
from tunecourt.models.learner import Learner
from tunecourt.models.problem import Problem
from tunecourt.models.xgboost_engine import Trainer

_SETTINGS: Params = {"learning_rate": 0.3, "max_bin": 64, "max_cat_threshold": 8}
_TREES, _MOST_ROWS, _LEAST_ROWS, _MOST_CELLS = 25, 4000, 1000, 250_000


def affordable_rows(problem: Problem) -> int:
    return int(np.clip(_MOST_CELLS // problem.examples.features.shape[1], _LEAST_ROWS, _MOST_ROWS))


def examples_of(problem: Problem, rows: np.ndarray, without: Collection[str]) -> Examples:
    """These rows alone, so that no whole matrix is copied."""
    given = problem.examples
    weight = None if given.weight is None else given.weight[rows]
    taken = Examples(given.features[rows], given.levels, given.label[rows], weight)
    return taken.select(problem.features_outside(without))


def predict(examples: Examples, learner: Learner, training: np.ndarray, depth: int = 4) -> np.ndarray:
    """For the rows outside the mask `training`."""
    trainer = Trainer(examples, learner, np.flatnonzero(training), np.arange(0))
    model = trainer.fit(_SETTINGS | {"max_depth": depth}, _TREES, seed=0, threads=1)
    model.booster.set_param({"nthread": 1})
    return model.predict(examples.features[~training])


def score_without(problem: Problem, columns: Collection[str]) -> str:
    """The metric as a finding words it: on the first fold, or on every fourth row where there is none."""
    if not problem.features_outside(columns):
        return "nothing"
    target, most = problem.outcomes.target, affordable_rows(problem)
    everyone = np.arange(len(target))
    fold = problem.folds[0] if problem.folds else (everyone[everyone % 4 > 0], everyone[::4])
    training, validation = (_thinned(rows, target, most) for rows in fold)
    rows = np.concatenate([training, validation])
    prediction = predict(examples_of(problem, rows, columns), problem.learner, np.arange(len(rows)) < len(training))
    return f"{value:.3f}" if np.isfinite(value := problem.score(validation, prediction)) else "nothing"


def _thinned(rows: np.ndarray, target: np.ndarray, most: int) -> np.ndarray:
    """About `most` rows, topped up where that would leave hardly any of a rare outcome."""
    sample = sample_rows(rows, most)
    usual = np.median(target[sample])
    if np.count_nonzero(target[sample] != usual) >= 20:
        return sample
    telling = telling_rows(rows, target)
    return np.union1d(sample, telling[target[telling] != usual])
