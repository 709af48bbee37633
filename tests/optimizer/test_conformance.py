"""What every strategy promises, through the one driver."""

import importlib.util
import math
from contextlib import closing

import optuna
import pytest

from tests.tables import timeless
from tunecourt.core.space import SearchSpace, identity
from tunecourt.core.trial import Goal, Limit, Step
from tunecourt.optimizer.driver import drive
from tunecourt.optimizer.search import Search
from tunecourt.optimizer.strategies import STRATEGIES, make_strategy
from tunecourt.optimizer.strategy import Proposal, Setting
from tunecourt.optimizer.study import Study

MIXED = SearchSpace.from_tables(
    {
        "rate": {"type": "float", "low": 1e-4, "high": 1, "log": True},
        "depth": {"type": "int", "low": 1, "high": 6},
        "bins": {"type": "discrete", "values": [64, 8, 16]},
        "kernel": {"type": "categorical", "values": ["rbf", "poly", "linear"]},
        "degree": {"type": "int", "low": 2, "high": 4, "when": {"kernel": ["poly"]}},
        "fixed": {"type": "float", "low": 2, "high": 2},
    }
)
TINY = SearchSpace.from_tables(
    {
        "kernel": {"type": "categorical", "values": ["rbf", "poly"]},
        "degree": {"type": "int", "low": 1, "high": 5, "when": {"kernel": ["poly"]}},
    }
)


@pytest.fixture(params=[*STRATEGIES, "any Optuna sampler"])
def strategy(request):
    if request.param == "smac" and not importlib.util.find_spec("smac"):
        pytest.skip("the smac extra is not installed")
    return request.param if request.param in STRATEGIES else optuna.samplers.NSGAIISampler(population_size=3, seed=5)


def loss(params):
    value = (math.log10(params.get("rate", 1)) + 2) ** 2 + params.get("degree", 0)
    yield Step(value=value, measures={"size": params.get("depth", 1)})


def run(strategy, objective=loss, space=MIXED, budget=12, path=None, starts=(), seed=0, **goal):
    setting = Setting(budget, seed, Goal(maximize=False, **goal))
    with closing(Study(path, space, setting.goal)) as study:
        search = Search(study, space, make_strategy(strategy, setting), setting, starts)
        return drive(search, objective), search.trials


def test_it_spends_the_budget_on_distinct_legal_points_and_resumes_alike(strategy, tmp_path):
    ended, whole = run(strategy)
    assert ended == "budget"
    assert len({identity(trial.params) for trial in whole}) == 12
    assert [MIXED.objection(trial.params) for trial in whole] == [None] * 12
    own = strategy if isinstance(strategy, str) else "optuna:NSGAIISampler"
    assert sum(trial.origin == own for trial in whole) >= 6

    def interrupted(params):
        if params == whole[10].params:
            raise KeyboardInterrupt
        return loss(params)

    with pytest.raises(KeyboardInterrupt):
        run(strategy, interrupted, path=tmp_path / "study.db")
    assert timeless(run(strategy, path=tmp_path / "study.db")[1]) == timeless(whole)


def test_an_exhausted_space_ends_the_search(strategy):
    ended, trials = run(strategy, space=TINY)
    assert ended == "exhausted"
    assert len({identity(trial.params) for trial in trials}) == len(trials) == 6


def test_starts_failures_limits_and_several_objectives_spend_budget_like_any_trial(strategy):
    start = {"rate": 0.5, "depth": 2, "bins": 8, "kernel": "rbf", "fixed": 2.0}

    def fragile(params):
        if params == start:
            raise ZeroDivisionError("no luck")
        return loss(params)

    goal = {"also_minimize": ("size",), "limits": (Limit(measure="size", most=4),)}
    _, trials = run(strategy, fragile, budget=7, starts=[Proposal(start, "warm-start")], **goal)
    assert [trial.state for trial in trials] == ["failed"] + ["complete"] * 6
    assert (trials[0].origin, trials[0].error, trials[0].value) == ("warm-start", "ZeroDivisionError: no luck", None)


@pytest.mark.parametrize("name", ["bo", "random", "grid", "sobol", "lhs", "tpe"])
def test_another_seed_gives_other_trials(name):
    assert timeless(run(name, budget=3)[1]) != timeless(run(name, budget=3, seed=1)[1])


def test_optuna_reads_the_study(tmp_path):
    _, trials = run("random", budget=4, path=tmp_path / "odd name?#%.db")
    (tmp_path / "odd name?#%.db").rename("study.db")
    study = optuna.load_study(study_name=None, storage="sqlite:///study.db")
    assert [(t.params, t.value) for t in study.trials] == [(t.params, t.value) for t in trials]
