import math
import pickle

import numpy as np
import optuna
import pytest
from optuna.distributions import FloatDistribution

from tunecourt import InputError, Sampler
from tunecourt.integrations.recall import recalled

UNIT = {"x": FloatDistribution(0, 1), "y": FloatDistribution(0, 1)}


def bowl(trial):
    return (trial.suggest_float("x", 0, 1) - 0.3) ** 2 + (trial.suggest_float("y", 0, 1) - 0.7) ** 2


def studied(objective, trials, **terms):
    study = optuna.create_study(sampler=Sampler(seed=0), **terms)
    study.optimize(objective, trials, catch=ArithmeticError)
    return study


def tried(study, start=0):
    return [trial.params for trial in study.trials[start:]]


def test_it_maximizes_over_log_scales_steps_and_any_choices():
    def objective(trial):
        rate, width = trial.suggest_float("rate", 1e-6, 1, log=True), trial.suggest_int("width", 0, 100, step=20)
        shape = trial.suggest_categorical("shape", [None, (1, 2), {"a": 1}])
        return (shape == (1, 2)) - (math.log10(rate) + 4) ** 2 / 4 - ((width - 60) / 40) ** 2

    with pytest.warns(UserWarning, match="Choices"):
        best = studied(objective, 24, direction="maximize").best_params
    assert best == {"rate": pytest.approx(1e-4, rel=0.5), "width": 60, "shape": (1, 2)}


def test_it_learns_the_branches_of_a_conditional_space():
    def objective(trial):
        if trial.suggest_categorical("kind", ["a", "b"]) == "a":
            return 0.2 + trial.suggest_float("p", 0, 1)
        return (trial.suggest_float("q", 0, 1) - 0.6) ** 2

    assert studied(objective, 16).best_params == {"kind": "b", "q": pytest.approx(0.6, abs=0.01)}


def test_a_small_space_is_exhausted_before_any_trial_is_repeated():
    study = studied(lambda trial: trial.suggest_int("a", 0, 2) + trial.suggest_float("b", 0, 0.2, step=0.1), 11)
    assert len({tuple(params.values()) for params in tried(study)[:9]}) == 9


@pytest.mark.parametrize("fate", [ArithmeticError, optuna.TrialPruned, math.inf, "infeasible"])
def test_it_keeps_away_from_where_trials_come_to_nothing(fate):
    def objective(trial):
        x = trial.suggest_float("x", 0, 1)
        if fate == "infeasible":
            trial.set_constraint("x", x - 0.5)
            return -x
        if x > 0.5 and isinstance(fate, type):
            raise fate
        return fate if x > 0.5 else (x - 0.3) ** 2

    late = [params["x"] for params in tried(studied(objective, 13), 6)]
    assert sum(x > 0.52 for x in late) <= 1
    assert min(abs(x - (0.5 if fate == "infeasible" else 0.3)) for x in late) < 0.02


def test_a_pruned_trial_is_placed_by_how_far_it_trailed():
    def ended(state, value, at_first):
        terms = {"params": {"x": 0, "y": 0}, "distributions": UNIT, "intermediate_values": {0: at_first}}
        return optuna.create_trial(state=optuna.trial.TrialState[state], value=value, **terms)

    trials = [ended("COMPLETE", 9, 5), ended("COMPLETE", 7, 4), ended("PRUNED", 1, 1), ended("PRUNED", 50, 50)]
    assert recalled(trials, [True]).costs.ravel().tolist() == [-9, -7, -5, -8]


def test_it_traces_the_front_of_several_objectives():
    def objective(trial):
        x, y = trial.suggest_float("x", 0, 1), trial.suggest_float("y", 0, 1)
        return x + y, x - y

    late = tried(studied(objective, 18, directions=["minimize", "maximize"]), 8)
    assert np.median([params["y"] for params in late]) < 0.02
    assert np.ptp([params["x"] for params in late]) > 0.6


def test_a_resumed_study_goes_on_as_an_uninterrupted_one_and_so_does_a_pickled_one():
    whole, terms = tried(studied(bowl, 8)), {"storage": "sqlite:///study.db", "study_name": "s", "load_if_exists": True}
    studied(bowl, 3, **terms)
    assert tried(studied(bowl, 5, **terms)) == whole
    copy = pickle.loads(pickle.dumps(studied(bowl, 6)))
    copy.optimize(bowl, 2)
    assert tried(copy) == whole
    assert Sampler()._seed != Sampler()._seed


def test_enqueued_trials_run_as_given_and_teach_even_from_beyond_the_range():
    study = optuna.create_study(sampler=Sampler(seed=0))
    for params in ({"x": 0.3, "y": 1.5}, {"x": 0.25}):
        study.enqueue_trial(params)
    with pytest.warns(UserWarning, match="out of range"):
        study.optimize(bowl, 14)
    assert (tried(study)[0], tried(study)[1]["x"]) == ({"x": 0.3, "y": 1.5}, 0.25)
    assert all(0 <= params["y"] <= 1 for params in tried(study, 1))
    assert study.best_value < 0.002


def test_it_follows_a_range_that_is_moved_or_that_rests_on_another_parameter():
    study = studied(lambda trial: (trial.suggest_float("x", 0, 1) - 2.5) ** 2, 5)
    study.optimize(lambda trial: (trial.suggest_float("x", 2, 3) - 2.5) ** 2, 8)
    assert study.best_params["x"] == pytest.approx(2.5, abs=0.03)

    def objective(trial):
        most = trial.suggest_float("most", 1, 10)
        return (most - 5) ** 2 + (trial.suggest_float("x", 0, most) - 2) ** 2

    assert studied(objective, 22).best_value < 0.1


@pytest.mark.parametrize("finished", [1, 8])
def test_workers_with_one_seed_keep_apart_from_trials_that_are_still_running(finished):
    storage = optuna.storages.InMemoryStorage()
    studied(bowl, finished, storage=storage, study_name="s")
    running = [optuna.load_study(study_name="s", storage=storage, sampler=Sampler(seed=0)).ask() for _ in range(4)]
    first = [trial.suggest_float("x", 0, 1) for trial in running]
    points = np.column_stack([first, [trial.suggest_float("y", 0, 1) for trial in running]])
    assert min(math.dist(a, b) for index, a in enumerate(points) for b in points[:index]) > 0.001


def test_threads_share_a_study():
    study = optuna.create_study(sampler=Sampler(seed=0))
    study.optimize(bowl, 12, n_jobs=3)
    assert len({tuple(params.values()) for params in tried(study)}) == 12


def test_a_long_study_is_recalled_in_part_with_its_best_and_its_latest():
    study, points = optuna.create_study(sampler=Sampler(seed=0)), np.random.default_rng(0).random((600, 2)).tolist()
    for x, y in points:
        value = math.dist((x, y), (0.3, 0.7)) ** 2
        study.add_trial(optuna.create_trial(params={"x": x, "y": y}, distributions=UNIT, value=value))
    numbers, best = [trial.number for trial in recalled(study.trials, [False]).trials], study.best_trial
    assert len(numbers) <= 100
    assert {best.number, 599} <= set(numbers)
    study.optimize(bowl, 2)
    assert study.best_value < best.value


def test_a_bad_seed_is_refused():
    with pytest.raises(InputError, match="seed"):
        Sampler(seed=-1)
