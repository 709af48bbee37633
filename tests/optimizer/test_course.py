"""What advice may do to a search."""

from contextlib import closing

import numpy as np
import pytest

import tunecourt
from tests.tables import timeless
from tunecourt.core.advice import Advice, Revision, Ruling, Span
from tunecourt.core.space import SearchSpace, identity
from tunecourt.core.trial import Goal, Step, Trial
from tunecourt.models import xgboost_space
from tunecourt.optimizer import driver, search
from tunecourt.optimizer.acquisition import most_promising
from tunecourt.optimizer.belief import Belief
from tunecourt.optimizer.course import Course, checkpoints
from tunecourt.optimizer.cube import Cube
from tunecourt.optimizer.preference import Box
from tunecourt.optimizer.regions import united
from tunecourt.optimizer.strategies import STRATEGIES, make_strategy
from tunecourt.optimizer.strategy import Setting
from tunecourt.optimizer.study import Study


def space(**ranges):
    return SearchSpace.from_tables({name: {"type": "float", "low": a, "high": b} for name, (a, b) in ranges.items()})


LEGAL, HOME, DEFAULTS = space(x=(-9, 9), y=(-9, 9), z=(0, 99)), space(x=(0, 1), y=(0, 1)), {"z": 0.0}


def bowl(params):
    return (params["x"] - 0.2) ** 2 + (params["y"] - 0.3) ** 2 + params.get("z", 0)


def around(x, y):
    return [{"name": name, "low": at - 0.1, "high": at + 0.1} for name, at in (("x", x), ("y", y))]


def run(advice=None, reviser=None, strategy="bo", loss=bowl, budget=15, path=None, time_limit=None):
    setting = Setting(budget, 0, Goal(maximize=False))
    course = Course(HOME, advice, setting, DEFAULTS, reviser)
    with closing(Study(path, LEGAL, setting.goal)) as study:
        running = search.Search(study, HOME, make_strategy(strategy, setting), setting, course=course)
        driver.drive(running, lambda params: (Step(value=loss(params)) for _ in [0]), time_limit)
    return running.trials


def moving_to(*regions):
    def revise(situation):
        count, ruling = len(situation.ranked), Ruling(kind="range", subject="", rationale="", accepted=True, reason="")
        return Revision(after_trials=count, reason="", region=regions[count // 5 - 1], rulings=(ruling,))

    return revise


def configurations(trials):
    return [trial.params for trial in trials]


def test_advice_that_points_at_the_worst_region_delays_the_same_search_by_one_trial():
    starts = [{"params": {"x": 0.95, "y": y}} for y in (0.95, 0.9)]
    bad = {"ranges": around(0.9, 0.9), "preferred": around(0.9, 0.9), "warm_starts": starts}
    advised, plain = (tunecourt.optimize(bowl, HOME, budget=15, advice=each).history for each in (bad, None))
    assert advised[0].origin == "llm"
    assert configurations(advised[1:]) == configurations(plain[:-1])


@pytest.mark.parametrize("strategy", ["bo", "random", "tpe"])
def test_ruinous_new_ground_is_given_up(strategy):
    trials = run(Advice(model="m", region=LEGAL), strategy=strategy, budget=8)
    assert [HOME.objection(trial.params) is None for trial in trials] == [False] + [True] * 7


def test_good_advice_shapes_the_opening_and_keeps_the_lead(tmp_path):
    (tmp_path / "advice.toml").write_text(
        'preferred = [{name = "x", low = 0.15, high = 0.35}, {name = "y", low = 0.15, high = 0.35}, '
        '{name = "w", low = 0, high = 1}]'
    )
    found = tunecourt.optimize(bowl, HOME, budget=15, advice="advice.toml")
    assert [trial.origin for trial in found.history[:6]] == ["preferred", "sobol", "sobol"] + ["preferred"] * 2 + ["bo"]
    assert found.history[0].params == {"x": 0.25, "y": 0.25}
    assert "rejected the advice w: 0 to 1 (no such parameter" in repr(found)


def test_new_ground_that_wins_is_kept():
    advice = Advice(model="m", region=space(x=(0, 3), y=(0, 1)), preferred=(Span(name="x", low=1.5, high=2),))
    trials = run(advice, loss=lambda params: (params["x"] - 2.4) ** 2)
    assert min(trials, key=lambda trial: trial.value).params["x"] == pytest.approx(2.4, abs=0.1)


@pytest.mark.parametrize("acquisition", ["logei", "nei", "pi", "ucb"])
@pytest.mark.parametrize("informed", [False, True])
def test_a_preference_draws_every_acquisition_with_and_without_the_prior(acquisition, informed):
    region, prior = xgboost_space.REGION, xgboost_space.prior()
    belief = Belief(prior, {name: ends[0] for name, ends in prior.traits.items()}) if informed else None
    points = np.random.default_rng(0).random((4, len(region.names)))
    history = [
        Trial(number=n, origin="", state="complete", params=Cube(region).params(at), steps=(Step(value=at[0]),))
        for n, at in enumerate(points)
    ]
    setting = Setting(acquisition=acquisition, belief=belief)
    for low, high in ((0.5, 0.6), (0.9, 1)):
        preferred = [Span(name="subsample", low=low, high=high)]
        params = most_promising(region, history, set(), setting, np.random.default_rng(0), preferred)
        assert low - 0.05 <= params["subsample"] <= high + 0.05


def test_a_preference_fades_and_rules_nothing_out():
    box = Box(Cube(HOME), [Span(name="x", low=0, high=0.1)])
    inside, far = box.log_density(np.array([[0.05, 0.9], [1, 0.9]]))
    assert inside == 0
    assert -np.inf < far * box.exponent(3) < far * box.exponent(30) < 0


# SMAC is replayed by the same code as TPE and GP, and is slow at it.
@pytest.mark.parametrize("strategy", [name for name in STRATEGIES if name != "smac"])
def test_every_strategy_follows_a_region_that_changes_and_resumes_alike(strategy, tmp_path):
    regions = space(x=(0, 0.5), y=(0, 1)), space(x=(0, 0.5), y=(0, 1.1), z=(0, 0.001))
    whole = run(reviser=moving_to(*regions), strategy=strategy)
    assert len({identity(trial.params) for trial in whole}) == 15
    assert all(trial.params["x"] <= 0.5 for trial in whole[5:])
    assert "z" in whole[10].params
    assert sum(trial.origin == strategy for trial in whole[5:]) >= 7

    def killed(params):
        if params == whole[12].params:
            raise KeyboardInterrupt
        return bowl(params)

    with pytest.raises(KeyboardInterrupt):
        run(reviser=moving_to(*regions), strategy=strategy, loss=killed, path=tmp_path / "study.db")
    assert timeless(run(reviser=moving_to(*regions), strategy=strategy, path=tmp_path / "study.db")) == timeless(whole)
    one_space, trials = united([HOME, *regions], whole, DEFAULTS)
    assert [one_space.objection(trial.params) for trial in trials] == [None] * 15
    assert trials[0].params["z"] == 0


def test_waiting_for_the_adviser_is_no_search_time(monkeypatch):
    clock = [0.0]

    def slow(situation):
        clock[0] += 1000

    monkeypatch.setattr(driver.time, "perf_counter", lambda: clock[0])
    trials = run(reviser=slow, strategy="random", time_limit=10)
    assert (len(trials), clock[0]) == (15, 2000)
    assert {trial.suggestion_seconds for trial in trials} == {0}


def test_a_tiny_budget_has_no_checkpoint():
    assert [checkpoints(budget) for budget in (14, 30, 500)] == [(), (10, 20), (166, 333)]
