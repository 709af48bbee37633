import numpy as np
import pytest
from sklearn.metrics import brier_score_loss

from tests.tables import amounts, audit, finding, scored


def earned(done):
    return {use.kind for use in done.record.verdict.claims if use.earned}


def test_true_probabilities_pass_and_earn_a_propensity():
    frame = scored()
    done = audit(frame)
    calibration = done.record.verdict.calibration
    assert calibration.brier == pytest.approx(brier_score_loss(frame["churn"] == "yes", frame["risk"]))
    assert sum(band.rows for band in calibration.curve) == len(frame)
    assert (finding(done.findings, "calibration-curve").status, earned(done)) == ("passed", {"order", "propensity"})
    assert earned(audit(frame, margin=10, cost=1)) == {"order", "propensity", "value"}


@pytest.mark.parametrize(("risk", "status"), [("risk ** 0.5", "suspect"), ("risk * 800", "not-run")])
def test_the_same_order_in_other_values_earns_only_the_order(risk, status):
    done = audit(scored().eval(f"risk = {risk}"))
    assert (finding(done.findings, "calibration-curve").status, earned(done)) == (status, {"order"})
    assert done.verdict == "pass"


@pytest.mark.parametrize(("factor", "status"), [(1, "passed"), (2, "suspect")])
def test_rare_outcomes_are_held_to_their_own_scale(factor, status):
    frame = scored(20_000).eval("risk = risk ** 3 / 15")
    frame["churn"] = np.random.default_rng(1).random(len(frame)) < frame["risk"]
    done = audit(frame[["churn"]].assign(risk=frame["risk"] * factor))
    assert finding(done.findings, "calibration-curve").status == status


@pytest.mark.parametrize(("factor", "claims"), [(1, {"order", "value"}), (0.7, {"order"})])
def test_predicted_amounts_earn_a_value_only_if_they_match(factor, claims):
    frame = amounts(4000).eval(f"risk = {factor} * exp(0.6 * tenure - 0.6 * spend + 0.08)")
    assert earned(audit(frame, target="amount", metric="rmse")) == claims


def test_only_an_experiment_with_a_real_difference_in_effect_earns_an_effect():
    rng, frame = np.random.default_rng(5), scored(6000)
    frame["arm"] = rng.integers(2, size=len(frame))
    varied = frame.assign(churn=rng.random(len(frame)) < 0.1 + 0.6 * frame["arm"] * frame["risk"])
    constant = frame.assign(churn=rng.random(len(frame)) < 0.1 + 0.3 * frame["arm"])
    assert earned(done := audit(varied, treatment="arm")) == {"order", "effect"}
    assert done.record.verdict.benefit.incremental
    assert earned(audit(constant, treatment="arm")) == set()
