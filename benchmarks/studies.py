"""The audit of a study against known truth: `python -m benchmarks.studies [SEEDS]`.

Each study is a real Optuna study of a bowl with a random centre, healthy or with one planted fault.
"""

import math
import sys
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import optuna

from benchmarks.harness import print_table
from tunecourt.optimizer.foreign import translated
from tunecourt.optimizer.storages import read_study
from tunecourt.workflows.scrutiny import Scrutiny, scrutinise

TRIALS, FOLDS = 60, 5
CODES = ("search-edge", "space-scale", "search-failures", "search-idle", "search-convergence", "search-luck")


@dataclass(frozen=True)
class Case:
    """`code` is the finding that its fault should raise. `noise` is the standard deviation of a trial's score."""

    name: str
    code: str = ""
    noise: float = 0.0
    folds: bool = False


CASES = (
    Case("healthy"),
    Case("healthy, slight noise", noise=0.02),
    Case("healthy, with ripples"),
    Case("optimum beyond a range", "search-edge", 0.02),
    Case("rate on a linear scale", "space-scale", 0.02),
    Case("a quarter of a range fails", "search-failures", 0.02),
    Case("a tenth of trials fail at random", noise=0.02),
    Case("idle parameter", "search-idle", 0.02),
    Case("heavy noise", "search-luck", 0.2),
    Case("heavy noise, fold scores kept", "search-luck", 0.2, folds=True),
    Case("noise alone", "search-luck", 0.2),
)


def objective_of(case: Case, rng: np.random.Generator) -> Callable[[optuna.Trial], float]:
    """Names say nothing about the parameters, so that only the evidence can raise a finding."""
    centre, difficulty = rng.uniform(0.25, 0.7, 4), rng.normal(0, 1, FOLDS)
    if case.code == "search-edge":
        centre[0] = 1.2

    def objective(trial: optuna.Trial) -> float:
        rate = trial.suggest_float("c", 1e-4, 1, log=case.code != "space-scale")
        first, second = (trial.suggest_float(name, -5, 5) / 10 + 0.5 for name in "ab")
        point = np.array([first, second, 1 + math.log10(rate) / 4, (trial.suggest_int("d", 2, 12) - 2) / 10])
        if case.code == "search-idle":
            trial.suggest_float("e", -5, 5)
        if (case.code == "search-failures" and second > 0.75) or ("at random" in case.name and rng.random() < 0.1):
            return math.nan
        truth = 0.0 if case.name == "noise alone" else 2 * float(((point - centre) ** 2).sum())
        truth += 0.05 * float(np.sin(40 * point).sum()) * ("ripples" in case.name)
        scores = truth + difficulty - difficulty.mean() + rng.normal(0, case.noise * FOLDS**0.5, FOLDS)
        trial.set_user_attr("truth", truth)
        if case.folds:
            trial.set_user_attr("scores", scores.tolist())
        return float(scores.mean())

    return objective


def audited(case: Case, seed: int) -> tuple[Scrutiny, float]:
    """With the best trial's true luck. Even seeds search at random, and odd ones by TPE."""
    sampler = optuna.samplers.TPESampler if seed % 2 else optuna.samplers.RandomSampler
    study = optuna.create_study(sampler=sampler(seed=seed))
    study.optimize(objective_of(case, np.random.default_rng(seed)), n_trials=TRIALS)
    found = translated(read_study(study, None))
    assert found.space
    return scrutinise(found.space, found.trials, found.goal), study.best_trial.user_attrs["truth"] - study.best_value


def main(seeds: range) -> None:
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    rates, lucks = [], []
    for case in CASES:
        results = [audited(case, seed) for seed in seeds]
        # Failures are always reported; what is measured is whether a region is blamed.
        raised = [
            finding.code
            for scrutiny, _ in results
            for finding in scrutiny.findings
            if finding.status == ("failed" if finding.code == "search-failures" else "suspect")
        ]
        rates.append([case.name, *(f"**{raised.count(c)}**" if c == case.code else raised.count(c) for c in CODES)])
        said, true = np.array([(scrutiny.luck or 0.0, luck) for scrutiny, luck in results]).T
        errors = (np.sqrt(np.mean(error**2)) for error in (said - true, true))
        lucks.append([case.name, *(f"{abs(x):.3f}" for x in (true.mean(), said.mean(), *errors))])
    print_table([f"Of {len(seeds)} studies", *(code.partition("-")[2] for code in CODES)], rates)
    print_table(["Study", "True luck", "Estimated", "RMS error", "RMS error of ignoring it"], lucks)


if __name__ == "__main__":
    main(range(int(sys.argv[1]) if len(sys.argv) > 1 else 60))
