"""Trials that run side by side share a fold's trainer."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from tests.experiments import TERMS, trial
from tests.tables import experiment
from tunecourt.models.uplift import KIND

CONFIGURATIONS = {
    "xgboost": [{"learning_rate": 0.3, "max_depth": depth, "max_bin": 16 * depth} for depth in (2, 3, 4)],
    "ebm": [{"learning_rate": 0.3, "smoothing_rounds": 2, "interactions": n, "max_bins": 8 << n} for n in range(3)],
}


@pytest.mark.parametrize("engine", CONFIGURATIONS)
def test_threads_get_the_predictions_that_one_thread_gets(engine):
    problem = experiment(trial(900)[0], **TERMS, engine=engine).problem
    trials = [params | {KIND.name: kind} for kind in KIND.values for params in CONFIGURATIONS[engine]]
    shared, alone = (problem.trainer(*problem.folds[0]) for _ in range(2))
    with ThreadPoolExecutor(len(trials)) as pool:
        together = list(pool.map(lambda params: shared.validate(params, 0, 1)[1], trials))
    np.testing.assert_array_equal(together, [alone.validate(params, 0, 1)[1] for params in trials])
    assert len(np.unique(together, axis=0)) > len(KIND.values)
