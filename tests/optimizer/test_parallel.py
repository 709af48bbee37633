import itertools
import math
import random
import threading
import time

import numpy as np
import pytest

import tunecourt
from tests.tables import timeless, tune
from tunecourt.core.space import SearchSpace
from tunecourt.core.trial import Goal, Step, Trial
from tunecourt.optimizer.bayes import Bayes
from tunecourt.optimizer.strategy import Setting

SQUARE = {name: {"type": "float", "low": -2, "high": 2} for name in "xy"}


def bowl(params):
    return (params["x"] - 0.7) ** 2 + (params["y"] + 0.4) ** 2


def unevenly(params):
    time.sleep(random.random() / 20)
    return bowl(params)


@pytest.mark.parametrize("strategy", ["bo", "tpe"])
def test_neither_the_order_of_finishing_nor_an_interruption_changes_the_trials(strategy):
    terms = {"budget": 12, "parallel": 3, "strategy": strategy}
    whole = tunecourt.optimize(bowl, SQUARE, **terms).history

    def interrupted(params):
        if params == whole[8].params:
            time.sleep(0.3)  # so that later trials finish first
            raise KeyboardInterrupt
        return unevenly(params)

    with pytest.raises(KeyboardInterrupt):
        tunecourt.optimize(interrupted, SQUARE, out="search", **terms)
    called = []
    del terms["parallel"]
    resumed = tunecourt.optimize(lambda p: called.append(p) or unevenly(p), SQUARE, out="search", **terms)
    assert timeless(resumed.history) == timeless(whole)
    assert whole[8].params in called
    assert not any(trial.params in called for trial in whole[:6])


def test_exactly_that_many_run_at_once():
    together, running, most = threading.Barrier(4, timeout=30), [], []

    def meeting(params):
        running.append(1)
        most.append(len(running))
        together.wait()
        running.pop()
        return bowl(params)

    found = tunecourt.optimize(meeting, SQUARE, budget=12, parallel=4, strategy="random")
    assert (max(most), set(found.trials["state"])) == (4, {"complete"})


def test_a_suggestion_keeps_away_from_running_trials():
    space, rng = SearchSpace.from_tables(SQUARE), np.random.default_rng(0)
    points = [{"x": x, "y": y} for x, y in rng.uniform(-2, 2, (6, 2)).round(3).tolist()]
    history = [Trial(number=0, origin="", state="complete", params=p, steps=(Step(value=bowl(p)),)) for p in points]
    setting = Setting(goal=Goal(maximize=False))

    def closest_pair(aware):
        batch = []
        for seed in range(4):
            strategy = Bayes(setting) if aware else Bayes(setting, shunned=batch)
            batch.append(strategy.propose(space, history, batch if aware else [], np.random.default_rng(seed)).params)
        return min(math.dist(a.values(), b.values()) for a, b in itertools.combinations(batch, 2))

    assert closest_pair(aware=True) > 0.1 > closest_pair(aware=False)


def test_untested_advice_leads_one_trial_however_many_run_at_once():
    corner = [{"name": name, "low": -2, "high": -1.8} for name in "xy"]
    found = tunecourt.optimize(bowl, SQUARE, budget=12, parallel=4, advice={"preferred": corner})
    assert [trial.origin == "preferred" for trial in found.history] == [True] + [False] * 11


def test_a_run_keeps_its_width_and_the_prior_fills_the_first_wave(customers):
    run = tune(customers, budget=8, parallel=6, out="run", no_judge=True)
    assert [trial.origin for trial in run.record.trials] == ["portfolio"] * 3 + ["bo"] * 5
    assert timeless(tune(customers, budget=8, parallel=6, out="again", no_judge=True).record.trials) == timeless(
        run.record.trials
    )
    assert tune(customers, budget=8, out="run", no_judge=True).contract.parallel == 6
    with pytest.raises(tunecourt.InputError, match="--parallel was 6 and is now 2"):
        tune(customers, budget=8, parallel=2, out="run")
