import numpy as np
import pandas as pd
import pytest

from tests.experiments import TERMS, trial
from tests.tables import audit, experiment, finding, tune


def checked(frame, **terms):
    findings = experiment(frame, **TERMS | terms).findings
    assert [each.code for each in findings[:2]] == ["experiment-balance", "experiment-overlap"]
    return findings[:2]


def drawn(frame, chance):
    return frame.assign(arm=(np.random.default_rng(7).random(len(frame)) < chance).astype(int))


@pytest.mark.parametrize("treated", [0.5, 0.1])
def test_randomised_arms_pass(treated):
    assert [each.status for each in checked(trial(treated=treated)[0])] == ["passed", "passed"]


def test_a_column_that_decided_the_arm_blocks_though_the_leak_checks_take_it_out():
    frame, _ = trial()
    frame = drawn(frame, np.where(frame["loyal"] > 0, 0.7, 0.3))
    balance, overlap = checked(frame)
    assert (balance.status, balance.blocks, balance.columns, overlap.status) == ("failed", True, ("loyal",), "passed")


def test_a_rule_that_leaves_the_means_alike_is_found_by_the_model():
    frame, _ = trial()
    balance, _ = checked(drawn(frame, np.where(frame["noise"].abs() > 0.67, 0.7, 0.3)))
    assert balance.blocks and "taken together" in balance.message


def test_an_arm_that_grew_over_time_is_unbalanced():
    frame = trial()[0].assign(day=pd.Timestamp("2024-01-01") + pd.to_timedelta(np.arange(4000) // 20, unit="D"))
    balance, _ = checked(drawn(frame, np.linspace(0.2, 0.8, 4000)), time="day")
    assert balance.blocks and "the time" in balance.message


def test_rows_that_could_never_be_treated_fail_overlap():
    frame, _ = trial()
    _, overlap = checked(drawn(frame, 0.5 * (frame["noise"] < 0.84)))
    assert overlap.blocks and "about 2" in overlap.message


def test_whole_entities_may_be_randomised_if_they_are_named():
    rng, school = np.random.default_rng(0), np.arange(4000) % 60
    frame, _ = trial()
    frame[["loyal", "moved", "noise"]] += rng.normal(size=(60, 3))[school]
    frame = frame.assign(arm=school % 2)
    assert not any(each.blocks for each in checked(frame.assign(school=school), entity="school"))
    assert checked(frame.assign(school=school % 12), entity="school")[1].blocks  # five schools an arm show nothing


def test_another_outcome_that_is_out_as_a_leak_may_differ_between_the_arms():
    frame, _ = trial()
    assert checked(frame.assign(paid=frame["y"] * (10 + frame["noise"].abs())))[0].status == "passed"


def test_no_effect_is_claimed_or_counted_between_arms_that_were_not_randomised():
    frame, truth = trial()
    frame = drawn(frame, np.where(frame["noise"] > 0, 0.7, 0.3))
    frame["y"] = (np.random.default_rng(1).random(4000) < 0.3 + frame["arm"] * truth).astype(int)
    for done in (tune(frame, **TERMS, budget=1, cost=0.1), audit(frame.assign(risk=truth), **TERMS)):
        verdict = done.record.verdict
        assert verdict.baselines[0].gain.low > 0 and verdict.outcome == "inconclusive"
        assert finding(done.findings, "experiment-balance").message in verdict.reasons
        assert (verdict.claim, verdict.benefit, verdict.uplift, verdict.profit) == (None,) * 4
