import json
import subprocess
import sys

import numpy as np
import optuna
import pandas as pd
import pytest
import xgboost
from sklearn.metrics import roc_auc_score

import tunecourt
from tests import tables
from tests.tables import amounts, finding, timeless, tune
from tunecourt import InputError
from tunecourt.data.generated import uplift
from tunecourt.store.folder import RunFolder


def contents(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file() and file.name != ".lock"}


def test_the_model_that_ranks_is_the_one_that_was_judged(customers):
    run = tune(customers[:1200], holdout=customers[1200:], budget=8)
    ranked = tunecourt.load("runs/churn").rank(customers[1200:].drop(columns="churn"))
    assert run.verdict == "pass"
    assert roc_auc_score(customers["churn"][1200:] == "yes", ranked["score"]) == pytest.approx(run.holdout.value)
    assert json.loads((run.path / "result.json").read_text()) == run.result
    assert run.result["excluded"] == ["id"]
    study = optuna.load_study(study_name=None, storage=f"sqlite:///{run.path}/study.db")
    assert [trial.params for trial in study.trials] == [trial.params for trial in run.record.trials]
    assert all(run.record.trials[member.trial].state == "complete" for member in run.record.champion)


def test_the_exported_parameters_rebuild_the_model(customers):
    numbers, label = customers[["tenure", "spend", "calls"]], customers["churn"] == "yes"
    run = tune(numbers.assign(churn=label), holdout=customers.assign(churn=label), budget=1, no_judge=True)
    rebuilt = xgboost.XGBClassifier(**run.best_params, random_state=0).fit(numbers, label)
    np.testing.assert_allclose(rebuilt.predict_proba(numbers)[:, 1], run.rank(numbers)["probability"], atol=1e-6)


def test_no_judge_keeps_the_seal_and_a_later_call_judges_the_same_champion(customers, tmp_path):
    sealed = tune(customers, no_judge=True)
    assert sealed.verdict is None
    assert "holdout" not in sealed.result
    assert not (tmp_path / ".tunecourt").exists()
    judged = tune(customers)
    assert (judged.path, judged.record.trials, judged.verdict) == (sealed.path, sealed.record.trials, "pass")


def test_a_changed_contract_or_table_is_named_and_nothing_is_touched(customers, tmp_path):
    tune(customers, out="run")
    before = contents(tmp_path)
    edited = customers.copy()
    edited.loc[7, "spend"] += 0.001
    for frame, terms, message in [
        (customers, {"budget": 4}, "--budget was 3 and is now 4"),
        (edited, {}, "the table has other values in spend"),
        (customers[1:], {}, "had 1,500 rows and now has 1,499"),
        (customers.drop(columns="noise"), {}, "the table lost noise"),
        (customers, {"holdout": customers}, "--holdout was not given"),
    ]:
        with pytest.raises(InputError, match=message):
            tune(frame, out="run", **terms)
    assert contents(tmp_path) == before


def test_without_out_another_run_gets_another_folder(customers):
    paths = [tune(customers, budget=budget, no_judge=True).path.name for budget in (1, 2, 1)]
    assert paths == ["churn", "churn-2", "churn"]


def test_a_folder_of_the_users_or_in_use_is_refused(customers, tmp_path):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine" / "report.html").write_text("precious")
    with pytest.raises(InputError, match="neither a run nor an empty folder"):
        tune(customers, out="mine")
    with RunFolder.at("busy").locked(), pytest.raises(InputError, match="Another process"):
        tune(customers, out="busy")


def test_killed_again_and_again_it_gives_the_run_that_was_never_interrupted(customers, tmp_path):
    customers.to_csv("table.csv", index=False)
    whole = tune("table.csv", budget=12, out="whole")
    command = [sys.executable, "-m", "tunecourt", "tune", "table.csv", "--target=churn", "--budget=12", "--out=killed"]
    for moment in ("features.", "2/12", "7/12", "12/12"):
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
            assert any(moment in line for line in process.stderr)
            process.kill()
        assert not (tmp_path / "killed" / "record.json").exists()
    with pytest.raises(InputError, match="not finished"):
        tunecourt.load("killed")
    resumed = tune("table.csv", budget=12, out="killed")
    assert timeless(resumed.record.trials) == timeless(whole.record.trials)
    assert resumed.record.verdict == whole.record.verdict


def test_the_saved_contract_is_the_run(customers, tmp_path, monkeypatch):
    customers.to_parquet("table.parquet")
    run = tune("table.parquet", time="date", groups=["region"], out=tmp_path / "run", no_judge=True)
    monkeypatch.chdir(tmp_path / "run")
    again = tunecourt.tune("contract.toml", out=".", no_judge=True)
    assert again.record == run.record
    assert (run.contract.metric, run.contract.positive, run.contract.folds) == ("auc", "yes", 4)


@pytest.mark.parametrize("metric", [None, "spearman", "rmse", "mae", "pinball@0.9", "ndcg@20%", "gain@60"])
def test_a_continuous_target_beats_its_best_column_under_each_metric(metric):
    run = tune(amounts(4000), target="amount", metric=metric, budget=2)
    assert run.result["metric"] == (metric or "kendall")
    assert run.verdict == "pass"


def test_first_low_puts_the_lowest_first():
    frame = amounts().assign(decile=lambda f: pd.qcut(f.pop("amount"), 10, labels=False) + 1)
    run = tune(frame, target="decile", first="low", budget=1)
    assert frame["decile"][run.rank(frame)["rank"] <= 50].mean() < 1.5


def test_weights_shape_the_model_and_the_score(customers):
    light = customers.index % 3 > 0
    flipped = customers["churn"].where(~light, customers["churn"].map({"yes": "no", "no": "yes"}))
    run = tune(customers.assign(churn=flipped, w=np.where(light, 1, 500)), weight="w", time="date")
    assert roc_auc_score(customers["churn"] == "yes", run.rank(customers)["score"]) > 0.8
    assert run.holdout.value > 0.75
    assert "w" not in run.result["features"]


def test_profit_ranks_by_money_and_must_beat_everyone_and_no_one(customers):
    customers["margin"] = np.random.default_rng(0).uniform(1, 50, len(customers)).round(2)
    run = tune(customers, metric="profit@20%", margin="margin", cost="1000")
    ranked = run.rank(customers)
    np.testing.assert_allclose(ranked["score"], ranked["probability"] * customers["margin"] - 1000)
    assert run.verdict == "fail"
    assert run.record.verdict.baselines[0].name == "selecting no one"


def test_an_experiment_ranks_by_effect():
    frame, terms = uplift()
    run = tune(frame, **terms, budget=2)
    assert (run.result["metric"], run.verdict) == ("qini", "pass")
    assert "coupon" not in run.result["features"]
    assert frame["days_since_order"][run.rank(frame)["rank"] <= 2000].gt(60).mean() > 0.9


def test_a_category_of_very_many_levels_is_learned_and_survives_saving():
    rng = np.random.default_rng(0)
    shop, effect = rng.integers(0, 400, 6000), rng.normal(0, 2, 400)
    frame = pd.DataFrame({"shop": [f"s{n}" for n in shop], "churn": rng.logistic(size=6000) < effect[shop]})
    run = tune(frame[:5000], holdout=frame[5000:], budget=1)
    assert roc_auc_score(frame["churn"][5000:], run.rank(frame[5000:])["score"]) == pytest.approx(run.holdout.value)
    assert run.trials["value"][0] == pytest.approx(run.holdout.value, abs=0.04)
    assert run.holdout.value > 0.78


def test_a_space_of_the_users_is_all_that_is_searched_and_may_run_out(customers):
    space = {"max_depth": {"type": "int", "low": 1, "high": 3}, "eta": {"type": "discrete", "values": [0.1, 0.2]}}
    run = tune(customers, space=space, budget=10)
    assert {tuple(trial.params.values()) for trial in run.record.trials} == {
        (d, r) for d in (1, 2, 3) for r in (0.1, 0.2)
    }
    assert "after 6 of 10 trials" in finding(run.findings, "search-exhausted").message


def test_a_time_limit_ends_the_search_and_says_so(customers):
    run = tune(customers, time_limit="0.001s", budget=20)
    assert (run.result["ended"], len(run.trials)) == ("time-limit", 1)


@pytest.mark.parametrize("over", ["folds", "periods", "groups"])
def test_the_penalised_objective(customers, over):
    run = tune(
        customers, time="date", groups="region", instability=0.5, instability_over=over, complexity=0.02, no_judge=True
    )
    trials = run.trials
    assert (trials["instability"] > 0).all()
    np.testing.assert_allclose(
        trials["value"], trials["metric"] - 0.5 * trials["instability"] - 0.02 * np.log10(trials["size"])
    )


def leaves(run):
    return sum(tree.count("leaf=") for model in run.ranker.models for tree in model.booster.get_dump())


def test_a_limit_holds_for_the_model_that_ships(customers):
    assert leaves(tune(customers, budget=10, limit={"size": 150}, no_judge=True)) <= 150 < leaves(tune(customers))


def test_a_second_objective_gives_a_pareto_front(customers):
    frame = customers.eval("churn = tenure * spend * noise")  # no small model can fit it well
    run = tune(frame, budget=10, minimize="latency", no_judge=True)
    front = run.pareto
    assert len(front) >= 2
    assert front["latency"].is_monotonic_decreasing
    assert run.record.champion[0].trial in run.result["pareto"]


def test_earlier_runs_lend_their_best_and_a_second_stage_is_narrower(customers):
    first = tune(customers, budget=10, strategy="random", no_judge=True, out="first")
    best = first.trials.query("state == 'complete'").nlargest(1, "value").index[0]
    warm = tune(tables.customers(seed=1), budget=7, warm_start=["first"], no_judge=True)
    assert (warm.record.trials[1].origin, warm.record.trials[1].params) == (
        "warm-start",
        first.record.trials[best].params,
    )
    assert warm.record.trials[-1].origin == "bo"
    second = tune(customers, budget=4, narrow="first", no_judge=True)
    wide, narrow = first.record.plan.regions[-1], second.record.plan.regions[-1]
    assert narrow != wide
    assert narrow.objection(first.record.trials[best].params) is None
    assert all(wide.objection(trial.params) is narrow.objection(trial.params) is None for trial in second.record.trials)


def test_any_optuna_sampler_serves_as_the_strategy(customers):
    run = tune(customers, strategy=optuna.samplers.RandomSampler(seed=1), no_judge=True)
    assert set(run.trials["origin"]) == {"optuna:RandomSampler"}
