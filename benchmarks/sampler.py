"""The Sampler beside Optuna's TPE and GP, inside Optuna: `python -m benchmarks.sampler [PART] [SEEDS]`.

The parts are `functions`, `long`, `front` and `xgboost`. Together they take about four minutes, on one thread.
"""

import math
import sys
import time
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any
from unittest import mock

import numpy as np
import optuna
import pandas as pd
import torch
from botorch.test_functions import Ackley, Branin, BraninCurrin, Hartmann, Rosenbrock
from botorch.utils.multi_objective import Hypervolume, is_non_dominated
from threadpoolctl import threadpool_limits

import tunecourt
from benchmarks import peers, searchcv
from benchmarks.functions import synthetic
from benchmarks.harness import print_table, remembered
from tunecourt.optimizer.loading import load_botorch

Objective = Callable[[optuna.Trial], Any]
OURS = "Sampler"
SAMPLERS = {OURS: tunecourt.Sampler, "TPESampler": optuna.samplers.TPESampler, "GPSampler": optuna.samplers.GPSampler}


def regret(function: Any) -> Objective:
    loss, space, optimum = synthetic(function)
    return lambda trial: loss(peers.suggest(trial, space)) - optimum


def mixed(trial: optuna.Trial) -> float:
    rate, width = trial.suggest_float("rate", 1e-5, 1, log=True), trial.suggest_int("width", 16, 256, step=16)
    price = {"a": 0.6, "b": 0.0, "c": 0.3, "d": 1.0}[trial.suggest_categorical("kind", list("abcd"))]
    return price + (math.log10(rate) + 2 + width / 256) ** 2 / 2 + ((width - 96) / 100) ** 2


def conditional(trial: optuna.Trial) -> float:
    shared = (trial.suggest_float("shared", 0, 1) - 0.3) ** 2
    layers = trial.suggest_int("layers", 1, 3)
    own = sum((trial.suggest_float(f"size {layer}", 0, 1) - 0.7) ** 2 for layer in range(layers))
    return shared + own + 0.1 * abs(layers - 2)


PROBLEMS = {
    "Branin": regret(Branin()),
    "Hartmann 3": regret(Hartmann(3)),
    "Hartmann 6": regret(Hartmann(6)),
    "Rosenbrock 4": regret(Rosenbrock(4)),
    "Ackley 4": regret(Ackley(4, bounds=[(-5, 10)] * 4)),
    "Log, step and category": mixed,
    "Conditional": conditional,
}


def studied(arm: str, objective: Objective, trials: int, seed: int, **terms: Any) -> tuple[optuna.Study, float]:
    """With the median CPU milliseconds of its last ten trials."""
    study, clock = optuna.create_study(sampler=SAMPLERS[arm](seed=seed), **terms), []
    study.optimize(objective, trials, callbacks=[lambda *_: clock.append(time.process_time())])
    return study, 1000 * float(np.median(np.diff(clock)[-10:]))


def medians(key: str, seeds: int, measure: Callable[[int], list[float]]) -> np.ndarray:
    return np.median([remembered(f"sampler/{key}-{seed}", partial(measure, seed)) for seed in range(seeds)], axis=0)


def regrets(problems: list[str], arms: list[str], trials: int, seeds: int) -> None:
    def measure(problem: str, arm: str, seed: int) -> list[float]:
        study, milliseconds = studied(arm, PROBLEMS[problem], trials, seed)
        return [study.best_value, milliseconds]

    rows = []
    for problem in problems:
        found = [medians(f"{problem}/{arm}-{trials}", seeds, partial(measure, problem, arm)) for arm in arms]
        rows.append((problem, *(f"{best:.2g}" for best, _ in found), " / ".join(f"{ms:.0f}" for _, ms in found)))
    print_table((f"Median regret, {trials} trials, {seeds} seeds", *arms, "A late trial, in ms"), rows)


def functions(seeds: int) -> None:
    regrets(list(PROBLEMS), list(SAMPLERS), 30, seeds)


def long(seeds: int) -> None:
    """GPSampler, which slows with every trial, is left out."""
    regrets(["Hartmann 6", "Ackley 4"], [OURS, "TPESampler"], 250, max(1, seeds // 3))


def front(seeds: int) -> None:
    function = BraninCurrin()

    def objective(trial: optuna.Trial) -> list[float]:
        return function(torch.tensor([trial.suggest_float(name, 0, 1) for name in "xy"], dtype=torch.double)).tolist()

    def measure(arm: str, seed: int) -> list[float]:
        study, milliseconds = studied(arm, objective, 40, seed, directions=["minimize"] * 2)
        gains = -torch.tensor([trial.values for trial in study.trials], dtype=torch.double)
        volume = Hypervolume(-function.ref_point.double()).compute(gains[is_non_dominated(gains)])
        return [volume / function.max_hv, milliseconds]

    found = {arm: medians(f"front/{arm}", seeds, partial(measure, arm)) for arm in SAMPLERS}
    rows = [(arm, f"{share:.2f}", f"{milliseconds:.0f}") for arm, (share, milliseconds) in found.items()]
    print_table(
        (f"Branin-Currin, 40 trials, {seeds} seeds", "Share of the best hypervolume", "A late trial, in ms"), rows
    )


def xgboost(seeds: int, tables: list[searchcv.Table] = searchcv.TABLES) -> None:
    """The set-up of `benchmarks.searchcv`. A sampler sees no rows, so its prior knows nothing of the table."""

    def measure(table: searchcv.Table, arm: str, seed: int) -> dict[str, float]:
        with mock.patch("tunecourt.integrations.restless._TRIALS_OF_THE_PRIOR", 30 if arm == OURS else 0):
            sampler = SAMPLERS.get(arm, tunecourt.Sampler)(seed=seed)
            return searchcv.on_table("XGBoost", table, sampler, 10, seed)

    rows, seeds = [], max(1, seeds // 3)
    for arm in (OURS, "Sampler without the prior", "TPESampler"):
        found = pd.concat(searchcv.runs(f"sampler/{t.source}/{arm}", seeds, partial(measure, t, arm)) for t in tables)
        rows.append((arm, f"{found.cv.mean():.4f}", f"{found.test.mean():.4f}", f"{found.seconds.mean():.1f}"))
    title = f"XGBoost, 10 trials, {len(tables)} tables, {seeds} seeds"
    print_table((title, "Selected score", "Test gain over untuned", "CPU seconds"), rows)


if __name__ == "__main__":
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    warnings.simplefilter("ignore")
    load_botorch().result()
    torch.set_num_threads(1)
    every = (functions, long, front, xgboost)
    with threadpool_limits(1):
        for part in [part for part in every if part.__name__ in sys.argv] or every:
            part(int(sys.argv[-1]) if sys.argv[-1].isdigit() else 3)
