import numpy as np
import pandas as pd
import pytest

from tests import tables
from tests.tables import finding, tune


@pytest.mark.parametrize(
    ("terms", "verdict", "reason"),
    [
        ({"min_score": 0.7}, "pass", "is shown to be above zero"),
        ({"min_gain": 0.5}, "fail", "fall short of the required 0.5"),
        ({"min_score": 0.99}, "fail", "the required 0.99"),
        ({"metric": "logloss", "min_score": 0.05}, "fail", "the required 0.05"),
        ({"metric": "logloss", "min_score": 0.9}, "pass", "is shown to be above zero"),
        ({"groups": "region", "group_floor": 0.995}, "fail", "worse than the floor"),
    ],
)
def test_thresholds(customers, terms, verdict, reason):
    run = tune(customers, budget=1, **terms)
    assert run.verdict == verdict
    assert reason in run.record.verdict.reasons[0]


def test_a_gain_within_the_noise_says_what_would_settle_it(customers):
    gain = tune(customers, budget=1).record.verdict.baselines[0].gain
    verdict = tune(customers, budget=1, min_gain=gain.value - 0.015).record.verdict
    assert (verdict.outcome, verdict.look, verdict.level) == ("inconclusive", 2, 0.05 / 6)
    assert "holdout rows would show it" in verdict.reasons[0]
    assert verdict.baselines[0].gain.low < gain.low


def test_noise_does_not_pass(customers):
    assert tune(customers.assign(churn=np.random.default_rng(0).permutation(customers["churn"]))).verdict != "pass"


def test_the_rule_sorts_by_its_columns_in_turn_and_low_reverses(customers):
    customers["long"] = customers["tenure"] > 0

    def baseline(*rule):
        return tune(customers, budget=1, rule=rule).record.verdict.baselines[0].score.value

    assert baseline("spend") == pytest.approx(1 - baseline("spend:low"))
    assert baseline("long", "spend:low") > baseline("long") + 0.03 > baseline("long", "spend") + 0.06


def test_a_group_where_the_model_loses_fails_the_run_and_small_ones_only_show():
    frame = tables.customers(6000)
    late_west = (frame["region"] == "west") & (frame.index >= 4500)
    frame.loc[late_west, "churn"] = np.where(frame["tenure"] + frame["spend"] > 0, "yes", "no")[late_west]
    frame.loc[5990:, "region"] = None
    run = tune(frame, time="date", groups="region", rule="tenure", budget=1)
    statuses = {group.label: group.status for group in run.record.verdict.groups}
    assert statuses == {"west": "below", "east": "ok", "north": "ok", "south": "ok", "(missing)": "small"}
    assert run.verdict == "fail"
    assert sum(period.rows for period in run.record.verdict.periods) == run.record.verdict.rows


def test_recurring_entities_are_reported_as_seen_and_new(customers):
    customers["id"] = np.where(customers.index % 2, customers["id"], customers.index % 100)
    run = tune(customers, time="date", entity="id", budget=1)
    assert [part.label for part in run.record.verdict.entities] == ["new", "seen before"]
    assert [finding(run.findings, code).status for code in ("time-order", "holdout-overlap")] == ["passed", "passed"]


@pytest.mark.parametrize(
    ("holdout", "terms", "code"),
    [
        (slice(0, 400), {}, "holdout-overlap"),
        (slice(1100, 1500), {"entity": "id"}, "holdout-overlap"),
        (slice(1150, 1500), {"time": "date"}, "time-order"),
        (slice(1200, 1215), {}, "holdout-size"),
    ],
)
def test_a_holdout_that_cannot_judge_rules_out_a_pass(customers, holdout, terms, code):
    run = tune(customers[:1200], holdout=customers[holdout], budget=1, **terms)
    assert finding(run.findings, code).blocks
    assert run.verdict == "inconclusive"


def test_a_table_of_copied_rows_does_not_pass(customers):
    assert tune(pd.concat([customers] * 2), budget=1).verdict == "inconclusive"


def test_untested_time_is_said_and_does_not_block(customers):
    run = tune(customers, budget=1)
    assert (finding(run.findings, "time-order").status, run.verdict) == ("not-run", "pass")


def test_a_model_that_is_never_wrong_waits_for_a_person(customers):
    others = customers["region"].map({"north": "south", "south": "east", "east": "west", "west": "north"})
    customers["moved_to"] = others.where(customers["churn"] == "yes", customers["region"])
    doubt = finding((run := tune(customers)).findings, "leak-perfect")
    assert (run.verdict, "moved_to" in doubt.columns) == ("inconclusive", True)
    assert tune(customers, keep=doubt.columns).verdict == "pass"


def test_rows_that_repeat_only_as_often_as_chance_has_it_are_no_copies():
    rng = np.random.default_rng(5)
    frame = pd.DataFrame({"spend": rng.gamma(2, 15, 12_000).round(2), "region": rng.choice(list("xyz"), 12_000)})
    frame["churn"] = rng.logistic(size=12_000) < frame["spend"] / 30 + (frame["region"] == "x") - 2
    assert not finding(tune(frame, budget=1).findings, "holdout-overlap").blocks
