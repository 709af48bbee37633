"""Spaces with no prior, beside Optuna's TPE and GP: `python -m benchmarks.functions [SEEDS]`."""

import sys
import time
from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numpy as np
import torch
from botorch.test_functions import Branin, Hartmann
from sklearn import datasets, linear_model, model_selection, preprocessing, svm
from sklearn.kernel_ridge import KernelRidge

import tunecourt
from benchmarks import peers
from benchmarks.harness import print_table, remembered

Loss = Callable[[dict[str, Any]], float]
BUDGET = 30
ARMS = ("Tunecourt", "Optuna TPE", "Optuna GP")


def synthetic(function: Any) -> tuple[Loss, peers.Tables, float | None]:
    space = {f"x{i}": {"type": "float", "low": a, "high": b} for i, (a, b) in enumerate(function.bounds.T.tolist())}

    def loss(params: dict[str, Any]) -> float:
        return float(function(torch.tensor([params[name] for name in space], dtype=torch.double)))

    return loss, space, function.optimal_value


@cache
def _rows(name: str) -> tuple[np.ndarray, np.ndarray]:
    features, target = getattr(datasets, f"load_{name}")(return_X_y=True)
    return preprocessing.scale(features[:450]), target[:450]


def estimator(kind: Any, table: str, scoring: str, **ranges: tuple[float, float]) -> tuple[Loss, peers.Tables, None]:
    """Its optimum is unknown, so regret is measured from the best value that any run found."""

    def loss(params: dict[str, Any]) -> float:
        return -model_selection.cross_val_score(kind(**params), *_rows(table), cv=3, scoring=scoring).mean()

    return loss, {name: {"type": "float", "low": a, "high": b, "log": True} for name, (a, b) in ranges.items()}, None


PROBLEMS = {
    "Branin": synthetic(Branin()),
    "Hartmann 3": synthetic(Hartmann(3)),
    "Hartmann 6": synthetic(Hartmann(6)),
    "SVC, digits": estimator(svm.SVC, "digits", "accuracy", C=(1e-2, 1e4), gamma=(1e-6, 1)),
    "SVR, diabetes": estimator(svm.SVR, "diabetes", "r2", C=(0.1, 1e4), gamma=(1e-4, 1), epsilon=(0.1, 100)),
    "Kernel ridge, diabetes": estimator(
        partial(KernelRidge, kernel="rbf"), "diabetes", "r2", alpha=(1e-4, 100), gamma=(1e-4, 1)
    ),
    "Elastic net, breast cancer": estimator(
        linear_model.ElasticNet, "breast_cancer", "r2", alpha=(1e-4, 1), l1_ratio=(1e-3, 1)
    ),
}


def measure(arm: str, problem: str, seed: int) -> dict[str, float]:
    """The lowest loss, and the median time between two calls over the last 20 trials, where both GPs are at work."""
    function, space, _ = PROBLEMS[problem]
    losses, clock = [], []

    def loss(params: dict[str, Any]) -> float:
        clock.append(time.perf_counter())
        losses.append(function(params))
        clock.append(time.perf_counter())
        return losses[-1]

    if arm == "Tunecourt":
        tunecourt.optimize(loss, space, budget=BUDGET, seed=seed)
    else:
        peers.maximize(arm, lambda params: -loss(params), space, BUDGET, seed)
    return {"loss": min(losses), "suggestion": float(np.median(np.diff(clock)[1::2][-20:]))}


def main(seeds: int) -> None:
    rows = []
    for problem, (_, _, optimum) in PROBLEMS.items():
        runs = {
            arm: [remembered(f"functions/{problem}/{arm}-{s}", partial(measure, arm, problem, s)) for s in range(seeds)]
            for arm in ARMS
        }
        floor = min(run["loss"] for arm in ARMS for run in runs[arm]) if optimum is None else optimum
        regrets = [np.median([run["loss"] for run in runs[arm]]) - floor for arm in ARMS]
        times = [f"{1000 * np.median([run['suggestion'] for run in runs[arm]]):.0f}" for arm in (ARMS[0], ARMS[2])]
        ratio = f"{regrets[0] / regrets[1]:.2f}" if regrets[1] else "both solve it" if not regrets[0] else "worse"
        rows.append((problem, *(f"{regret:.2g}" for regret in regrets), ratio, " / ".join(times)))
    print_table(("Median regret", *ARMS, "Of TPE's", "Suggestion in ms, ours / GP"), rows)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 10)
