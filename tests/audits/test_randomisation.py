import numpy as np
import pandas as pd
import pytest

from tests.experiments import TERMS, trial
from tests.tables import audit, experiment, finding, tune
from tunecourt import InputError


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


def plain(rows=8000):
    rng = np.random.default_rng(5)
    frame = pd.DataFrame(rng.normal(size=(rows, 2)).round(3), columns=["a", "b"])
    return frame.assign(arm=rng.integers(2, size=rows), day=np.arange(rows) // 40), rng


def test_a_holdout_that_was_targeted_earns_no_effect():
    frame, rng = plain()
    frame.loc[6400:, "arm"] = 1 * (frame["a"] * frame["b"] + frame["b"] + rng.normal(size=len(frame)) > 0)[6400:]
    frame["y"] = 2 * frame["b"] + frame["arm"] * frame["a"] * (frame.index < 6400) + rng.normal(size=len(frame))
    verdict = tune(frame, target="y", treatment="arm", time="day", budget=1).record.verdict
    assert (verdict.outcome == "pass", verdict.claim, verdict.uplift) == (False, None, None)


def test_a_suspected_leak_that_decided_the_arm_is_still_tested():
    frame, rng = plain(12_000)
    frame["dormant"] = rng.integers(2, size=len(frame))
    frame = drawn(frame, np.where(frame["a"] > 0, 0.7 - 0.4 * frame["dormant"], 0.5))
    frame["y"] = 1 * (rng.random(len(frame)) < 0.4 * (1 - frame["dormant"]))
    prepared = experiment(frame, target="y", treatment="arm")
    assert "dormant" in [item.column for item in prepared.excluded]
    assert finding(prepared.findings, "experiment-balance").blocks


def test_beating_a_backward_rule_is_not_enough_and_harm_at_the_top_is_said():
    frame, rng = plain()
    frame["y"] = frame["arm"] * (frame["a"] - 5) + rng.normal(size=len(frame))
    terms = {"target": "y", "treatment": "arm", "rule": "a:low"}
    assert audit(frame, score="b", **terms).verdict != "pass"
    assert "treating no one is better" in audit(frame.eval("risk = a + b / 3"), **terms).record.verdict.reasons[-1]


@pytest.mark.parametrize("excluded", [(), ("amount",)])
def test_money_that_tells_the_arm_or_the_outcome_is_refused(excluded):
    frame, rng = plain(2000)
    frame["y"] = 1 * (rng.random(len(frame)) < 0.2)
    with pytest.raises(InputError, match="differs between the arms"):
        experiment(frame.eval("amount = 5 * arm"), target="y", treatment="arm", cost="amount", exclude=excluded)
    filled = frame.assign(amount=np.where(frame["y"], rng.gamma(1.5, 14, len(frame)), 21))
    with pytest.raises(InputError, match="gives the target away"):
        experiment(filled, target="y", margin="amount", exclude=excluded)


def test_a_column_that_decided_the_arm_is_named_though_it_is_excluded():
    frame, _ = trial()
    assert finding(experiment(frame, **TERMS, exclude="loyal").findings, "experiment-unused").status == "passed"
    frame = drawn(frame, np.where(frame["loyal"] > 0, 0.7, 0.3))
    frame["y"] = frame["arm"] * (frame["moved"] > 0)
    audited = audit(frame, **TERMS, score="moved", exclude="loyal")
    found = finding(audited.findings, "experiment-unused")
    assert (found.status, found.columns, found.blocks) == ("suspect", ("loyal",), False)
    assert "They differ in loyal" in audited.record.verdict.claims[-1].reason
