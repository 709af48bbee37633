import numpy as np
import pandas as pd
import pytest

from tests.tables import experiment
from tunecourt.models.objective import CrossValidation

QUICK = {"max_depth": 2, "learning_rate": 0.5, "subsample": 0.7, "colsample_bynode": 0.7}


def test_folds_come_two_at_a_time_and_score_alike_on_any_count_of_cores(customers, monkeypatch):
    problem = experiment(customers, folds=5).problem
    steps = list(CrossValidation(problem)(QUICK))
    assert [(step.fits, len(step.scores), step.final) for step in steps] == [(2, 2, False), (2, 4, False), (1, 5, True)]
    assert steps[-1].value == pytest.approx(np.mean(steps[-1].scores))
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    assert list(CrossValidation(problem)(QUICK)) == steps


@pytest.mark.parametrize(("shift", "shares"), [(0, [1 / 16, 1 / 4, 1]), (7, [1])])
def test_a_large_table_climbs_through_samples_unless_they_would_hold_too_few_positives(shift, shares):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(260_000, 2)), columns=["a", "b"])
    problem = experiment(frame.assign(churn=rng.logistic(size=len(frame)) < frame["a"] - shift)).problem
    steps = list(CrossValidation(problem)(QUICK))
    assert [step.share for step in steps] == shares
    assert all(len(step.scores) == 1 and step.value > 0.65 for step in steps)
