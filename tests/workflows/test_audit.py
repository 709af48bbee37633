import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import tunecourt
from tests import tables
from tests.tables import audit, finding, scored, tune
from tunecourt import InputError


def test_every_row_of_a_scored_table_is_judged_and_the_reports_are_written(cli):
    (frame := scored()).to_csv("scored.csv", index=False)
    done = cli("audit", "scored.csv", "--score", "risk", "--target", "churn", "--out", "here", "--json", "--check")
    assert (done.status, done.json["verdict"], done.json["holdout"]["rows"]) == (0, "pass", len(frame))
    assert done.json["holdout"]["value"] == pytest.approx(roc_auc_score(frame["churn"] == "yes", frame["risk"]))
    assert json.loads(Path("here/result.json").read_text()) == done.json
    assert "Verdict: pass" in Path("here/report.md").read_text()
    assert cli("audit", "scored.csv", "--score", "noise", "--target", "churn", "--check").status == 3


def test_a_score_the_wrong_way_round_fails_with_the_way_out():
    frame = scored().eval("risk = -risk")
    assert (done := audit(frame)).verdict == "fail"
    assert "--score risk:low" in finding(done.findings, "score-direction").message
    assert audit(frame, score="risk:low").verdict == "pass"


def test_a_score_that_restates_the_target_does_not_pass():
    frame = scored()
    done = audit(frame.assign(risk=(frame["churn"] == "yes") * 0.8 + frame["risk"] / 10))
    assert done.verdict == "inconclusive"
    assert not any(use.earned for use in done.record.verdict.claims)


def test_neither_a_copy_of_the_score_nor_a_leak_is_the_baseline():
    frame = scored()
    done = audit(frame.assign(rank=frame["risk"].rank(ascending=False), left=frame["churn"] == "yes"))
    assert {"rank", "left"} <= set(done.result["excluded"])
    assert done.verdict == "pass"


def test_a_score_that_adds_nothing_to_one_coarse_column_does_not_pass():
    frame = scored().assign(old=lambda f: f["tenure"] > 0).drop(columns=["tenure", "spend"])
    done = audit(frame.assign(risk=frame["old"] + frame["noise"] / 100))
    assert "(old)" in done.record.verdict.baselines[0].name
    assert done.verdict == "inconclusive"


@pytest.mark.parametrize("columns", [["churn"], ["churn", "id"], ["churn", "id", "tenure", "spend"]])
def test_each_new_score_on_the_same_rows_is_a_look_and_a_repeat_is_free(columns):
    frame = scored(500)
    ranks = [frame["risk"].rank(), frame["noise"].rank(method="first"), frame["risk"].rank()]
    assert [audit(frame[columns].assign(risk=risk)).record.verdict.look for risk in ranks] == [1, 2, 1]


def test_the_same_people_in_a_later_period_are_a_first_look():
    frame = scored(500)
    later = frame.assign(date=frame["date"] + pd.Timedelta(days=400), risk=frame["risk"] + frame["noise"] / 9)
    assert [audit(rows, time="date").record.verdict.look for rows in (frame, later)] == [1, 1]


def test_no_audit_overwrites_another_and_a_refused_folder_costs_no_look():
    frame = scored(500)
    first = audit(frame, out="kept")
    with pytest.raises(InputError, match="something other than this audit"):
        audit(frame, score="tenure", out="kept")
    assert audit(frame, out="kept").result == first.result
    others = [audit(frame, min_gain=gain) for gain in (0.01, 0.02)]
    assert [(done.path.name, done.record.verdict.look) for done in others] == [("churn-audit", 2), ("churn-audit-2", 3)]


@pytest.mark.parametrize(
    ("change", "terms", "message"),
    [
        ({}, {"score": "rsik"}, "Did you mean 'risk'"),
        ({}, {"score": None}, "--score"),
        ({}, {"score": "churn"}, "already the target"),
        ({}, {"score": "region"}, "region"),
        ({}, {"score": "calls"}, "empty or infinite in"),
        ({}, {"budget": 5}, "--budget does not apply"),
        ({}, {"score": "tenure", "metric": "logloss"}, "needs probabilities"),
        ({}, {"storage": "sqlite:///x.db"}, "takes no table"),
        ({"churn": "no"}, {}, "single value"),
    ],
)
def test_bad_input_is_named(change, terms, message):
    with pytest.raises(InputError, match=message):
        audit(scored(200).assign(**change), **terms)


def test_a_saved_model_is_judged_on_later_rows_less_those_it_trained_on(cli):
    frame = tables.customers(3000)
    run = tune(frame[:2000], time="date", groups="region", budget=1, out="run")
    shutil.move("run", "moved")
    frame.loc[:50, "noise"] += 1  # the new export has revised some old rows
    frame.sample(frac=1, random_state=0).to_csv("all.csv", index=False, sep=";", decimal=",")
    result = cli("audit", "moved", "all.csv", "--json").json
    new = frame[run.record.plan.split.development_rows :]
    expected = roc_auc_score(new["churn"] == "yes", tunecourt.load("moved").rank(new)["score"])
    assert (result["holdout"]["rows"], result["holdout"]["value"]) == (len(new), pytest.approx(expected))
    assert (result["verdict"], result["earlier_score"], len(result["groups"])) == ("pass", run.holdout.value, 4)
    assert tunecourt.load("moved").record == run.record


def test_without_time_trained_rows_are_known_by_their_content():
    frame = tables.customers(2500)
    run = tune(frame[:1500], budget=1)
    assert tunecourt.audit(run, frame).record.verdict.rows == 2500 - 1200
    assert tunecourt.audit(run, frame[1500:], groups="region", metric="lift@10%").record.verdict.rows == 1000
    refit = tunecourt.refit(run, frame[:1500])
    assert tunecourt.audit(refit, frame).record.verdict.rows == 1000
    with pytest.raises(InputError, match="trained on 1,500 of these 1,500"):
        tunecourt.audit(refit, frame[:1500])


@pytest.mark.parametrize("places", [0, 1])
def test_coarse_rows_that_repeat_by_chance_are_still_new(places):
    frame = tables.customers(4000)[["region", "tenure", "spend", "churn"]].round(places)
    run = tune(frame[:2000], budget=1)
    assert tunecourt.audit(run, frame[2000:]).record.verdict.rows == 2000
    mixed = tunecourt.audit(run, frame)
    assert finding(mixed.findings, "holdout-overlap").status == "not-run"
    assert mixed.record.verdict.rows == 4000 - 1600 * places  # whole numbers leave nothing to know a row by
    assert tunecourt.audit(run, frame[:2000]).record.verdict.rows == 400


def test_a_model_that_has_gone_stale_fails():
    frame = tables.customers(3000)
    run = tune(frame[:2000], time="date", budget=1)
    done = tunecourt.audit(run, frame[2100:].eval("spend = -spend + 1"))
    assert done.verdict == "fail"
    assert finding(done.findings, "drift-features").columns == ("spend",)
    assert finding(done.findings, "holdout-gap").status == "suspect"


def test_a_column_that_leaks_only_in_the_new_export_rules_out_a_pass(customers):
    run, new = tune(customers, budget=1), tables.customers(1000, 1)
    done = tunecourt.audit(run, new.assign(tenure=new["tenure"] / 9 + 2 * (new["churn"] == "yes")))
    assert done.verdict == "inconclusive"
    assert done.record.verdict.reasons[0].startswith("In the new rows: tenure")


def test_repeated_entities_cannot_pass_for_independent_rows():
    frame = scored(400)
    frame = frame.loc[frame.index.repeat(8)].assign(noise=np.random.default_rng(0).normal(size=3200))
    assert "--entity id" in audit(frame).record.verdict.reasons[0]
    assert audit(frame, entity="id").verdict == "pass"


def test_the_audit_of_a_run_lists_every_check_and_leaves_a_sealed_holdout_sealed(cli, customers, tmp_path):
    run = tune(customers, budget=1, no_judge=True)
    done = cli("audit", run.path, "--check")
    assert done.status == 3
    assert all(found.code in done.out for found in run.findings)
    assert not (tmp_path / ".tunecourt").exists()


@pytest.mark.parametrize(
    ("drop", "terms", "message"),
    [("tenure", {}, "tenure"), ("churn", {}, "churn"), ([], {"target": "x"}, "--target does not apply")],
)
def test_new_rows_that_do_not_suit_the_run_are_refused(customers, drop, terms, message):
    with pytest.raises(InputError, match=message):
        tunecourt.audit(tune(customers, budget=1), tables.customers(300, 1).drop(columns=drop), **terms)


def test_a_run_s_files_hold_no_row(customers):
    customers["id"] = "MARKER" + customers["id"]
    run = tune(customers, entity="id", budget=1)
    assert not any(b"MARKER" in file.read_bytes() for file in run.path.rglob("*") if file.is_file())


@pytest.mark.parametrize(
    "altered",
    [
        lambda f: f.assign(spend=f["spend"] * (1 + 1e-5), noise=f["noise"] * (1 - 1e-5), tenure=f["tenure"] * 1.00001),
        lambda f: f.eval("tenure = tenure + 1"),
        lambda f: f.assign(region=f["region"] + " zone"),
    ],
)
def test_training_rows_that_come_back_altered_rule_out_a_pass(customers, altered):
    done = tunecourt.audit(tune(customers, budget=1), altered(customers))
    assert (finding(done.findings, "holdout-overlap").blocks, done.verdict == "pass") == (True, False)


def test_the_same_customers_with_a_new_month_s_labels_are_new_rows(customers):
    later = tables.customers(seed=1).assign(noise=customers["noise"], calls=customers["calls"])
    done = tunecourt.audit(tune(customers, entity="id", budget=1), later)
    assert (done.verdict, done.record.verdict.rows) == ("pass", len(later))


def test_a_large_fresh_table_of_coarse_rows_is_judged_whole():
    frame = tables.customers(22_000)[["region", "tenure", "spend", "churn"]].round()
    assert tunecourt.audit(tune(frame[:2000], budget=1), frame[2000:]).record.verdict.rows == 20_000


def test_the_column_that_a_score_merely_blurs_is_its_baseline():
    done = audit(scored().drop(columns="spend").eval("risk = tenure + 0.15 * noise"))
    assert ("(tenure)" in done.record.verdict.baselines[0].name, done.verdict == "pass") == (True, False)


def test_a_rule_is_read_in_full_precision_and_is_not_fitted_to_the_judged_labels():
    frame = scored().assign(stamp=lambda f: 1.7e9 + (10 * f["tenure"]).round())
    frame["clerk"] = [f"K{code}" for code in np.random.default_rng(0).integers(900, size=len(frame))]
    by_stamp, by_clerk = (audit(frame, rule=rule).record.verdict.baselines[0].score for rule in ("stamp", "clerk"))
    assert by_stamp.value == pytest.approx(roc_auc_score(frame["churn"] == "yes", frame["stamp"]))
    assert by_clerk.value == pytest.approx(0.5, abs=0.04)
