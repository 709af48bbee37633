"""Real Optuna studies, and their scrutiny."""

import math

import optuna

from tests import tables
from tunecourt.optimizer.foreign import translated
from tunecourt.optimizer.storages import read_study
from tunecourt.optimizer.study import quiet_optuna
from tunecourt.workflows.scrutiny import scrutinise


def bowl(trial):
    """Healthy: noise-free, on the right scales, and lowest well inside every range."""
    rate, depth = trial.suggest_float("lr", 1e-4, 1, log=True), trial.suggest_int("depth", 1, 11)
    return (math.log10(rate) + 2) ** 2 + (depth - 6) ** 2 / 6


def study_of(objective, trials=40, sampler=optuna.samplers.RandomSampler, **options):
    with quiet_optuna():
        study = optuna.create_study(sampler=sampler(seed=0), **{"study_name": "s", **options})
        study.optimize(objective, n_trials=trials, catch=ArithmeticError)
    return study


def scrutiny_of(objective, *arguments, **options):
    found = translated(read_study(study_of(objective, *arguments, **options), None))
    return scrutinise(found.space, found.trials, found.goal)


def finding(result, code):
    return tables.finding(result.findings, code)


def raised(result):
    return {each.code: each.columns for each in result.findings if each.status in ("failed", "suspect")}
