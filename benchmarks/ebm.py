"""The household survey: `tune --engine ebm` beside Optuna's TPE over EBM's default bagging.

`python -m benchmarks.ebm TABLE [--peer-cpu-minutes N]`, where TABLE is INDEC's `eph_hogar_T422.txt`.

The peer gets Tunecourt's columns, label, weights, folds, region and test rows, and so its short patience too. It fits
interpret's estimator with its 14 bags, a fold on each core. Every trial is kept, so a second call resumes.
"""

import argparse
import json
import math
import tempfile
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import optuna
from scipy.stats import kendalltau

import tunecourt
from benchmarks.commands import flags
from benchmarks.harness import print_table, process, remembered
from benchmarks.peers import suggest
from tunecourt.audits.dependence import Dependence
from tunecourt.audits.holdout import Rows
from tunecourt.models.problem import Problem
from tunecourt.models.threads import cores
from tunecourt.workflows.experiment import prepare
from tunecourt.workflows.request import read_request

BUDGET = 30
TERMS: dict[str, Any] = {
    "target": "DECCFR",
    "first": "low",
    "missing": ["DECCFR=12"],
    "entity": "CODUSU",
    "weight": "PONDIH",
    "groups": ["REGION"],
    "exclude": ["PONDERA", "ITF", "IPCF"],
    "rule": ["IX_TOT"],
    "engine": "ebm",
}


@cache
def rows_of(table: Path) -> tuple[Problem, Rows]:
    experiment = prepare(read_request(table, TERMS))
    return experiment.problem, experiment.holdout.open(lambda *_: 0)[0]


def ours(table: Path) -> dict[str, Any]:
    """The whole command, from a cold start to the report."""
    with tempfile.TemporaryDirectory() as scratch:
        command = ["tune", table, *flags(TERMS), "--budget", BUDGET, "--out", "run", "--json", "--quiet"]
        spent = process("tunecourt", command, Path(scratch))
        prediction = tunecourt.load(Path(scratch, "run")).ranker.predict(rows_of(table)[1].features)
    result = json.loads(spent.pop("output"))
    return spent | {"trials": len(result["trials"]), "cores": cores(), "prediction": prediction.tolist()}


def bagged(table: Path, params: dict[str, Any], fold: int | None) -> tuple[list[float], float]:
    """Predictions for a fold's validation rows or, with no fold, for the test rows; and the CPU seconds."""
    from interpret.glassbox import ExplainableBoostingRegressor

    warnings.simplefilter("ignore")
    problem, test = rows_of(table)
    examples, began = problem.examples, time.process_time()
    rows = np.arange(len(examples.label)) if fold is None else problem.folds[fold][0]
    held = test.features if fold is None else examples.features[problem.folds[fold][1]]
    rows = rows[problem.outcomes.weights[rows] > 0]
    types = ["nominal" if count else "continuous" for count in examples.levels]
    model = ExplainableBoostingRegressor(feature_types=types, n_jobs=1, **params)
    model.fit(examples.features[rows].astype(float), examples.label[rows], problem.outcomes.weights[rows])
    return model.predict(held.astype(float)).tolist(), time.process_time() - began


def peer(table: Path, cpu_seconds: float) -> dict[str, Any]:
    """It starts no trial after `cpu_seconds`. Its times leave out reading the table and TPE's own suggestions."""
    problem, _ = rows_of(table)
    space = problem.engine.region_for(problem.examples.levels).to_tables()

    def validated(params: dict[str, Any]) -> dict[str, float]:
        began, folds = time.perf_counter(), range(len(problem.folds))
        fits = list(pool.map(partial(bagged, table, params), folds))
        scores = [problem.score(fold[1], np.array(fit[0])) for fold, fit in zip(problem.folds, fits, strict=True)]
        cpu = sum(fit[1] for fit in fits)
        return {"score": float(np.mean(scores)), "seconds": time.perf_counter() - began, "cpu_seconds": cpu}

    def final() -> dict[str, Any]:
        began = time.perf_counter()
        prediction, cpu = bagged(table, study.best_params, None)
        return {"prediction": prediction, "seconds": time.perf_counter() - began, "cpu_seconds": cpu}

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    study = optuna.create_study(direction="maximize", sampler=optuna.samplers.TPESampler(seed=0))
    parts: list[dict[str, Any]] = []
    with ProcessPoolExecutor(cores()) as pool:
        while len(parts) < BUDGET and sum(part["cpu_seconds"] for part in parts) < cpu_seconds:
            trial = study.ask()
            parts.append(remembered(f"ebm/peer-{cores()}/{trial.number}", partial(validated, suggest(trial, space))))
            study.tell(trial, parts[-1]["score"])
    last = remembered(f"ebm/peer-{cores()}/final-{study.best_trial.number}", final)
    spent = {name: sum(part[name] for part in (*parts, last)) for name in ("seconds", "cpu_seconds")}
    return spent | {"trials": len(parts), "cores": cores(), "prediction": last["prediction"]}


def main(table: Path, peer_cpu_minutes: float) -> None:
    problem, test = rows_of(table)
    results = {
        "Optuna TPE, default bagging": peer(table, 60 * peer_cpu_minutes),
        "Tunecourt": remembered(f"ebm/tunecourt-{cores()}", partial(ours, table)),
    }
    rows = []
    for name, result in results.items():
        prediction = np.array(result["prediction"])
        scores = problem.metric(test.outcomes, prediction), kendalltau(test.outcomes.target, prediction)[0]
        spent = (round(result[part]) for part in ("trials", "cores", "seconds", "cpu_seconds"))
        rows.append((name, *spent, *(f"{score:.4f}" for score in scores)))
    print_table(("Search", "Trials", "Cores", "Seconds", "CPU seconds", "Test tau-b", "Unweighted"), rows)

    theirs, own = results.values()
    first, second = (problem.metric.figure(test.outcomes, np.array(each["prediction"])) for each in (own, theirs))
    gain = Dependence(test.outcomes).estimate(first - second, 0.025)
    print(f"Tunecourt's weighted tau-b less the peer's: {gain.value:+.4f} ({gain.low:+.4f} to {gain.high:+.4f}).")
    bound = "at least " * (theirs["trials"] < BUDGET)
    print(f"For {BUDGET} trials, the peer takes {bound}{theirs['cpu_seconds'] / own['cpu_seconds']:.1f} times the CPU.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", type=Path)
    parser.add_argument("--peer-cpu-minutes", type=float, default=math.inf)
    arguments = parser.parse_args()
    main(arguments.table.resolve(), arguments.peer_cpu_minutes)
