"""Each check of a space before a search, on a planted fault and on a sound space."""

import tomllib
from pathlib import Path

import pytest
import tomli_w

import tunecourt
from tests.studies import finding, raised
from tunecourt.core.space import SearchSpace
from tunecourt.models import xgboost_space


def span(low, high, kind="float", **more):
    return {"type": kind, "low": low, "high": high, **more}


SOUND = {"learning_rate": span(0.01, 0.3, log=True), "max_depth": span(2, 10, "int")}
FAULTY = {
    "learn_rate": span(0.001, 0.3),
    "max_depth": span(1, 50, "int"),
    "n_estimators": span(10, 500, "int"),
    "subsample": span(1, 0.5),
}


@pytest.mark.parametrize("space", [SOUND, SOUND | {"gamma": span(0, 5)}, xgboost_space.REGION])
def test_a_sound_space_passes_and_stays_as_it_is(space):
    review = tunecourt.review(space=space)
    assert {each.status for each in review.findings} == {"passed"}
    assert not review.amendments


@pytest.mark.parametrize(
    ("planted", "code", "status", "said"),
    [
        ({"sample_rate": span(0.5, 1)}, "space-name", "failed", "H2O's name. Use subsample"),
        ({"num_leaves": span(8, 64, "int")}, "space-name", "failed", "LightGBM's name. Use max_leaves"),
        ({"subsampel": span(0.5, 1)}, "space-name", "failed", "Did you mean subsample"),
        ({"eta": span(0.1, 0.2)}, "space-name", "failed", "already"),
        ({"colour": 3}, "space-name", "failed", "Choose from"),
        ({"n_estimators": span(9, 99, "int")}, "space-trees", "failed", "early stopping"),
        ({"reg_alpha": span(0, 1, log=True)}, "space-format", "failed", "above 0"),
        ({"subsample": [0.5, 1]}, "space-format", "failed", "must be a table"),
        ({"max_depth": span(2, 8)}, "space-type", "failed", "whole numbers"),
        ({"gamma": {"type": "categorical", "values": [0, 1, 2]}}, "space-type", "suspect", "discrete"),
        ({"max_depth": span(2, 50, "int")}, "space-range", "failed", "1 to 20"),
        ({"grow_policy": span(0, 1)}, "space-range", "failed", "depthwise"),
        ({"subsample": {"type": "discrete", "values": [0.8, 80]}}, "space-range", "failed", "0.05 to 1"),
        ({"max_depth": span(2, 20, "int")}, "space-range", "suspect", "above 15"),
        ({"learning_rate": span(0.001, 0.3)}, "space-scale", "suspect", "log = true"),
        ({"reg_lambda": span(0, 100)}, "space-scale", "suspect", "low = 0.01"),
        ({"learning_rate": None}, "space-omission", "suspect", "default, 0.3"),
    ],
)
def test_a_fault_is_found_and_mended(planted, code, status, said):
    review = tunecourt.review(space={name: table for name, table in (SOUND | planted).items() if table}, budget=9)
    assert raised(review) == {code: tuple(planted)}
    assert finding(review, code).status == status
    assert said in finding(review, code).message
    better = SearchSpace.from_tables(tomllib.loads(review.text))
    assert xgboost_space.VOCABULARY.checked(better) == review.better_space
    assert not raised(tunecourt.review(space=better))


def test_a_rate_from_zero_is_both_illegal_and_on_the_wrong_scale():
    review = tunecourt.review(space=SOUND | {"learning_rate": span(0, 0.3)})
    assert set(raised(review)) == {"space-range", "space-scale"}
    assert review.better_space["learning_rate"].describe() == "0.003 to 0.3 (log)"


def test_a_space_must_suit_the_budget():
    small = {"eta": {"type": "discrete", "values": [0.1, 0.2]}, "max_depth": span(2, 4, "int")}
    assert "6 configurations" in finding(tunecourt.review(space=small), "space-size").message
    assert "too few" in finding(tunecourt.review(space=xgboost_space.REGION, budget=10), "space-size").message


def test_the_command_reports_every_fault_and_writes_beside_the_users_file(cli):
    Path("space.toml").write_text(text := tomli_w.dumps(FAULTY))
    done = cli("review", "--space", "space.toml", "--out", "better", "--json")
    assert done.status == 0
    codes = {each["code"] for each in done.json["findings"] if each["status"] != "passed"}
    assert codes == {"space-name", "space-trees", "space-format", "space-scale", "space-range"}
    assert list(tomllib.loads(Path(done.json["space_file"]).read_text())) == ["learning_rate", "max_depth", "subsample"]
    assert "[learning_rate]" in cli("review", "--space", "space.toml").out
    assert cli("review", "--space", "space.toml", "--out", ".").status == 2
    assert cli("review").status == 2
    assert Path("space.toml").read_text() == text


def test_a_contracts_faulty_space_is_reviewed_but_not_tuned(cli, customers):
    Path("here").mkdir()
    customers.to_csv("here/table.csv", index=False)
    Path("here/space.toml").write_text(tomli_w.dumps(FAULTY))
    Path("here/contract.toml").write_text('data = "table.csv"\ntarget = "churn"\nspace = "space.toml"\n')
    review = tunecourt.review("here/contract.toml")
    assert raised(review)["space-name"] == ("learn_rate",)
    assert review.plan.regions[-1] == review.better_space
    assert cli("tune", "here/contract.toml").status == 2


def test_tune_reports_the_milder_faults(customers):
    run = tunecourt.tune(
        customers, target="churn", space={"eta": span(0.004, 0.3)}, budget=2, no_judge=True, quiet=True
    )
    assert {"space-scale", "space-omission"} <= set(raised(run))
