import json
import math
from pathlib import Path

import numpy as np
import pytest
import torch

import tunecourt

SQUARE = {name: {"type": "float", "low": -2, "high": 2} for name in "xy"}


def bowl(params):
    return (params["x"] - 0.7) ** 2 + (params["y"] + 0.4) ** 2


@pytest.mark.parametrize("acquisition", ["logei", "nei", "pi", "ucb"])
def test_each_acquisition_beats_ten_times_as_many_random_trials(acquisition):
    found = tunecourt.optimize(bowl, SQUARE, budget=16, acquisition=acquisition)
    assert found.best_value < tunecourt.optimize(bowl, SQUARE, budget=160, strategy="random").best_value


def test_it_maximizes_when_asked():
    found = tunecourt.optimize(lambda params: -bowl(params), SQUARE, budget=14, direction="maximize")
    assert found.best_params == pytest.approx({"x": 0.7, "y": -0.4}, abs=0.15)


def test_failures_are_learned_from():
    found = tunecourt.optimize(lambda params: math.nan if params["x"] < 0 else bowl(params), SQUARE, budget=22)
    failed = found.trials["state"] == "failed"
    assert failed[:5].sum() >= 2
    assert failed[8:].sum() <= 3


def test_a_limit_binds_the_winner():
    def measured(params):
        return {"value": bowl(params), "reach": params["x"]}

    found = tunecourt.optimize(measured, SQUARE, budget=20, limit={"reach": 0.0})
    assert -0.15 < found.best_params["x"] <= 0
    with pytest.raises(tunecourt.InputError, match="No trial kept the limits"):
        _ = tunecourt.optimize(measured, SQUARE, budget=4, limit={"reach": -5}).best_params


def test_two_objectives_give_a_front_along_the_true_one():
    def both(params):
        return {"value": bowl(params), "other": bowl({"x": params["x"] + 1.5, "y": params["y"]})}

    front = tunecourt.optimize(both, SQUARE, budget=24, minimize="other").pareto
    assert len(front) >= 5
    assert front["value"].is_monotonic_increasing
    assert front["other"].is_monotonic_decreasing
    assert np.median(abs(front["y"] + 0.4)) < 0.25


def test_a_second_stage_stays_near_the_best_of_the_first():
    first = tunecourt.optimize(bowl, SQUARE, budget=18)
    second = tunecourt.optimize(bowl, SQUARE, budget=20, strategy="random", narrow=first)
    assert second.trials["x"].between(0, 1.4).all()


def test_a_latin_hypercube_has_a_trial_in_every_stratum_and_a_grid_is_whole():
    trials = tunecourt.optimize(bowl, SQUARE, budget=8, strategy="lhs").trials
    assert sorted(np.floor((trials["x"] + 2) * 2)) == list(range(8))
    assert tunecourt.optimize(bowl, SQUARE, budget=9, strategy="grid").trials["x"].value_counts().tolist() == [3, 3, 3]


def test_a_spent_time_limit_still_leaves_a_winner():
    found = tunecourt.optimize(bowl, SQUARE, time_limit=0)
    assert (found.ended, len(found.trials)) == ("time-limit", 1)


def test_a_search_that_ran_out_of_time_stays_finished():
    terms = {"budget": 9999, "strategy": "random", "time_limit": 0.1, "out": "search"}
    assert tunecourt.optimize(bowl, SQUARE, **terms).history == tunecourt.optimize(bowl, SQUARE, **terms).history


def test_it_runs_where_gradients_are_off():
    with torch.inference_mode():
        assert tunecourt.optimize(bowl, SQUARE, budget=5).history[-1].origin == "bo"


@pytest.mark.parametrize("result", [None, (1, 2), {"loss": 1}, {"value": 1, "model": "a.pt"}])
def test_a_result_of_the_wrong_kind_spends_no_budget(result):
    with pytest.raises(tunecourt.InputError, match="Return a number"):
        tunecourt.optimize(lambda params: result, SQUARE)


@pytest.mark.parametrize(
    ("terms", "message"),
    [
        ({"starts": [{"x": 9, "y": 0}]}, "x = 9 is not"),
        ({"strategy": "tep"}, "tpe"),
        ({"direction": "up"}, "direction"),
        ({"limit": {"size": 3}}, "returned no 'size'"),
    ],
)
def test_bad_requests(terms, message):
    with pytest.raises(tunecourt.InputError, match=message):
        tunecourt.optimize(bowl, SQUARE, **terms)


def test_a_folder_holds_the_report_and_is_not_taken_over_by_another_search(storage):
    found = tunecourt.optimize(bowl, SQUARE, budget=12, strategy="sobol", out="search", storage=storage)
    assert json.loads(Path("search/result.json").read_text())["best_params"] == found.best_params
    assert "The search of bowl" in Path("search/report.html").read_text()
    assert "search-duplicates" in {finding.code for finding in found.findings}
    again = tunecourt.optimize(pytest.fail, SQUARE, budget=12, strategy="sobol", out="search")
    assert again.history == found.history
    with pytest.raises(tunecourt.InputError, match="the budget was 12 and is now 13"):
        tunecourt.optimize(bowl, SQUARE, budget=13, strategy="sobol", out="search", storage=storage)


def test_an_llm_advises_on_a_function_and_is_not_asked_again_on_resuming(llm):
    llm.advise(warm_starts=[{"x": 0.7, "y": -0.4}, {"x": 50}])
    terms = {"budget": 15, "strategy": "random", "llm": "scripted", "llm_url": llm.url, "out": "search"}
    found = tunecourt.optimize(bowl, SQUARE, about="A shallow bowl.", **terms)
    assert (found.best.origin, found.best_value, len(llm.requests)) == ("llm", 0, 3)
    assert [ruling.accepted for ruling in found.advice.rulings] == [True, False]
    assert "A shallow bowl." in llm.requests[0]["messages"][1]["content"]
    assert (tunecourt.optimize(bowl, SQUARE, **terms).history, len(llm.requests)) == (found.history, 3)
