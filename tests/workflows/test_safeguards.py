"""Inputs that would otherwise give a wrong verdict quietly."""

import numpy as np
import optuna
import pandas as pd
import pytest

import tunecourt
from tests.tables import amounts, experiment, tune
from tunecourt.core.errors import InputError


@pytest.mark.parametrize("exclude", [[], ["revenue"]])
def test_a_margin_that_gives_the_target_away_without_being_zero_is_refused(customers, exclude):
    customers["price"] = np.random.default_rng(0).uniform(5, 50, len(customers)).round()
    customers["revenue"] = 1 + customers["price"] * (customers["churn"] == "yes")
    terms = {"cost": 1, "metric": "profit@10%"}
    with pytest.raises(InputError, match="--margin revenue gives the target away"):
        experiment(customers, margin="revenue", exclude=exclude, **terms)
    assert experiment(customers, margin="price", **terms).problem.outcomes.margin.min() == 5


def test_a_very_rare_class_still_shows_its_leak_and_its_best_column():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({name: rng.normal(size=150_000) for name in ["signal", *"abcdefgh"]})
    rare = frame["signal"] + rng.normal(0, 1.5, len(frame)) < -6.4
    prepared = experiment(frame.assign(churn=rare, status=np.where(rare, "gone", "here")))
    assert rare.mean() < 0.0003
    assert [item.column for item in prepared.excluded] == ["status"]
    assert prepared.baseline().name == "the best single column (signal)"


def test_early_events_wait_for_the_horizon_like_rows_with_none(customers):
    customers["left"] = (customers["date"] + pd.Timedelta(days=1)).where(customers["churn"] == "yes")
    outcomes = experiment(customers, time="date", outcome_time="left", horizon="60d").problem.outcomes
    assert outcomes.target[np.argsort(outcomes.time)[-60:]].mean() < 0.7


@pytest.mark.parametrize(
    ("terms", "message"),
    [
        ({"time": "date", "horizon": "6m"}, "months or minutes"),
        ({"rule": ["region:low"]}, "reverses nothing"),
        ({"instability": 1, "folds": 1}, "at least two"),
        ({"strategy": ["tpe", "bo"]}, "one name"),
        ({"target": "region", "order": ["north", "north", "south"]}, "twice"),
        ({"target": "spend", "first": "low", "metric": "lift@10%"}, "own units"),
    ],
)
def test_doubtful_terms_are_refused_before_a_folder_is_claimed(customers, tmp_path, terms, message):
    with pytest.raises(InputError, match=message):
        tune(customers, out="run", **terms)
    assert not (tmp_path / "run").exists()


def test_a_stray_cell_does_not_stop_a_run_by_falling_in_the_holdout():
    frame = amounts().astype({"spend": object})
    frame.loc[len(frame) - 1, "spend"] = "refused"
    rows, _ = experiment(frame, target="amount", time="date").holdout.open(lambda *_: 1)
    assert np.isnan(rows.features[-1, 2])
    assert np.isnan(rows.features[:, 2]).sum() == 1


def test_a_model_loaded_from_disk_is_the_same_look(customers):
    tune(customers, out="a")
    tune(customers, out="b", no_judge=True)
    assert tune(customers, out="b").record.verdict.look == 1


def test_a_sampler_with_other_settings_is_another_run(customers):
    first = tune(customers, strategy=optuna.samplers.TPESampler(seed=1), out="run", no_judge=True)
    assert tune(customers, strategy=optuna.samplers.TPESampler(seed=1), out="run", no_judge=True).record == first.record
    for other in ({"seed": 2}, {"seed": 1, "n_startup_trials": 2}):
        with pytest.raises(InputError, match="--strategy was"):
            tune(customers, strategy=optuna.samplers.TPESampler(**other), out="run")


def test_a_second_stage_stays_in_the_first_ones_space_and_split(customers):
    tune(customers, space={"gamma": {"type": "float", "low": 1, "high": 9}}, out="first", no_judge=True)
    second = tune(customers, narrow="first", no_judge=True)
    assert second.trials["gamma"].between(1, 9).all()
    with pytest.raises(InputError, match="split this table in another way"):
        tune(customers, narrow="first", time="date")


def test_a_run_follows_its_table_when_it_moves(customers, tmp_path):
    customers.to_csv("here.csv", index=False)
    tune("here.csv", out="run")
    (tmp_path / "here.csv").rename("there.csv")
    tune("there.csv", out="run")
    assert tunecourt.refit("run").record.refit_rows == len(customers)
    assert tunecourt.tune("run/contract.toml", out="run").verdict == "pass"


@pytest.mark.parametrize("term", ["narrow", "warm_start"])
def test_a_run_of_another_engine_lends_nothing(customers, term):
    earlier = tune(customers[:400], engine="ebm", budget=1, no_judge=True)
    with pytest.raises(InputError, match="same --engine"):
        tune(customers[:400], **{term: earlier.path})
