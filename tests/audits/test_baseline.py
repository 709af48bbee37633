import numpy as np
import pandas as pd
import pytest

from tests.tables import audit, tune


def test_a_number_whose_effect_rises_and_falls_can_be_the_best_single_column():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"hour": rng.integers(24, size=3000), "heat": rng.normal(size=3000)})
    frame["churn"] = rng.logistic(size=3000) < 3 * np.cos(frame["hour"] * np.pi / 6) + frame["heat"]
    [baseline] = tune(frame, budget=1).record.verdict.baselines
    assert "(hour)" in baseline.name
    assert baseline.score.value > 0.8


def test_in_an_audit_a_column_of_many_levels_is_not_credited_with_its_own_labels():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"zip": rng.integers(400, size=3000).astype(str), "risk": rng.normal(size=3000)})
    frame = frame.assign(zip="Z" + frame["zip"], churn=rng.logistic(size=3000) < frame["risk"])
    [baseline] = audit(frame).record.verdict.baselines
    assert "(zip)" in baseline.name
    assert baseline.score.value == pytest.approx(0.5, abs=0.04)
