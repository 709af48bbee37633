"""What bad advice costs and good advice saves: `python -m benchmarks.advice [functions|tables|tuning] [SEEDS]`.

The advisers are scripts that know each problem, not language models. Their answers go through the product's own
rulings, checkpoints and search.
"""

import json
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from botorch import test_functions
from scipy.stats import qmc

import tunecourt
from benchmarks.functions import PROBLEMS, synthetic
from benchmarks.harness import print_table, remembered
from benchmarks.tables import Table
from tunecourt.agent.checkpoint import Checkpoint
from tunecourt.agent.client import Client
from tunecourt.agent.rulings import Bounds
from tunecourt.agent.written import written_proposal
from tunecourt.core.space import Params, SearchSpace
from tunecourt.core.trial import Goal, Step, Trial
from tunecourt.optimizer.course import Course
from tunecourt.optimizer.cube import Cube
from tunecourt.optimizer.driver import drive
from tunecourt.optimizer.search import Search
from tunecourt.optimizer.strategies import make_strategy
from tunecourt.optimizer.strategy import Setting
from tunecourt.optimizer.study import Study
from tunecourt.report.progress import Progress
from tunecourt.workflows.adviser import Adviser
from tunecourt.workflows.experiment import prepare
from tunecourt.workflows.request import read_request
from tunecourt.workflows.searching import run_search
from tunecourt.workflows.steering import Checkpoints, advice_on_any_space, opening_advice

Spans = Mapping[str, tuple[float, float]]
BUDGET, MILESTONES = 30, (10, 20, 30)
HALF_WIDTH = 0.15
NEAR = {"near best": (HALF_WIDTH, 0.1), "very near best": (0.05, 0.02)}
"""Half of a preferred span, and the deviation of its centre from the best point, as shares of each axis."""

TUNING = {
    "Branin": test_functions.Branin(),
    "Hartmann 6": test_functions.Hartmann(6),
    "Dixon-Price 3": test_functions.DixonPrice(3),
}
SYNTHETIC = {
    "Hartmann 3": test_functions.Hartmann(3),
    "Styblinski-Tang 4": test_functions.StyblinskiTang(4),
    "Rosenbrock 4": test_functions.Rosenbrock(4),
    "Levy 5": test_functions.Levy(5),
}
ESTIMATORS = ("SVR, diabetes", "Kernel ridge, diabetes")
TABLES = {
    table.source: table
    for table in (
        Table("modeldata/cells", "class", 500, "case"),
        Table("modeldata/wa_churn", "churn", 1000),
        Table("openintro/email", "spam", 1000, "time"),
        Table("openintro/yrbss", "gender", 1000),
    )
}
WORST_FOR_XGBOOST: list[Spans] = [
    {"gamma": (1000, 10000), "learning_rate": (0.8, 1), "max_depth": (16, 20), "subsample": (0.05, 0.1)},
    {
        "learning_rate": (0.25, 0.3),
        "min_child_weight": (70, 100),
        "subsample": (0.5, 0.55),
        "colsample_bynode": (0.15, 0.2),
    },
]
"""Even seeds get a ruinous corner of the legal space, and odd ones a poor corner of the default region."""


def items(spans: Spans) -> list[dict[str, Any]]:
    return [{"name": name, "low": low, "high": high} for name, (low, high) in spans.items()]


def all_bad(spans: Spans) -> dict[str, Any]:
    """Ranges, a preferred region and two warm starts, all on these spans."""
    starts = [{"params": {name: ends[side] for name, ends in spans.items()}} for side in (0, 1)]
    return {"ranges": items(spans), "preferred": items(spans), "warm_starts": starts}


class Misleader(Client):
    """At each checkpoint it shifts three ranges to the worst spans, and keeps just the trials that code protects."""

    def __init__(self, spans: Spans) -> None:
        super().__init__("scripted", None, lambda entry: None, show=lambda request: None)
        self._spans = spans

    def ask(self, instructions: str, question: str, kind: Any, again: bool = False) -> Any:
        asked, ranges = json.loads(question), []
        for name, ends in list(self._spans.items())[:3]:
            if name in asked["region"]:
                kept = [row[asked["header"].index(name)] for row in asked["trials"][: asked["trials_run"] // 2]]
                # The question rounds to three digits.
                slack = 0 if "integers" in asked["region"][name] else 0.005 * max(map(abs, kept))
                ends = (min(ends[0], min(kept) - slack), max(ends[1], max(kept) + slack))
            log = "log" in asked["region"].get(name, "")
            ranges.append({"name": name, "low": ends[0], "high": ends[1], "log": log, "reason": ""})
        return Checkpoint.model_validate({"reason": "", "ranges": ranges})


@cache
def function_of(name: str) -> tuple[Callable[[Params], float], Cube, np.ndarray, np.ndarray]:
    """Its loss and cube, its best point (known, or the best of a Sobol sample), and that sample's worst."""
    known = (TUNING | SYNTHETIC).get(name)
    loss, tables, _ = synthetic(known) if known else PROBLEMS[name]
    cube = Cube(SearchSpace.from_tables(tables))
    points = qmc.Sobol(cube.dimensions, rng=0).random(256)
    losses = remembered(f"advice/samples/{name}", lambda: [loss(cube.params(point)) for point in points])
    best = cube.points([dict(zip(tables, known.optimizers[0].tolist(), strict=True))])[0] if known else None
    return loss, cube, points[np.argmin(losses)] if best is None else best, points[np.argmax(losses)]


def spans_around(cube: Cube, centre: np.ndarray, half_width: float = HALF_WIDTH) -> Spans:
    low, high = (cube.params(np.clip(np.clip(centre, 0, 1) + side * half_width, 0, 1)) for side in (-1, 1))
    return {name: (low[name], high[name]) for name in low}  # type: ignore[misc]


def scores_of(trials: list[Trial] | tuple[Trial, ...], goal: Goal, began: float) -> dict[str, Any]:
    """Only a complete trial has a score."""
    scores = [goal.sign * trial.steps[-1].value if trial.state == "complete" else None for trial in trials]
    return {"scores": scores, "origins": [t.origin for t in trials], "cpu_seconds": time.process_time() - began}


def on_function(name: str, arm: str, seed: int) -> dict[str, Any]:
    began, (loss, cube, best, worst) = time.process_time(), function_of(name)
    space, goal, rng = cube.space, Goal(maximize=False), np.random.default_rng([seed, 1])
    if arm != "worst":
        half_width, miss = NEAR.get(arm, (HALF_WIDTH, 0.0))
        centre = best + miss * rng.standard_normal(len(best)) if arm in NEAR else rng.random(len(best))
        advice = None if arm == "none" else {"preferred": items(spans_around(cube, centre, half_width))}
        found = tunecourt.optimize(loss, space, budget=BUDGET, seed=seed, advice=advice)
        return scores_of(found.history, goal, began)

    def objective(params: Params) -> Iterator[Step]:
        yield Step(value=loss(params))

    # `optimize` takes no LLM, so the checkpoints are wired here as `tune` wires them.
    spans, setting = spans_around(cube, worst), Setting(BUDGET, seed, goal)
    checkpoints = Checkpoints(Misleader(spans), Bounds(space), goal, BUDGET)
    advice = advice_on_any_space(written_proposal(all_bad(spans)), "scripted", space, space, BUDGET)
    course = Course(space, advice, setting, reviser=checkpoints)
    with closing(Study(None, space, goal)) as study:
        drive(search := Search(study, space, make_strategy("bo", setting), setting, course=course), objective)
    return scores_of(search.history, goal, began)


@cache
def table_of(name: str) -> tuple[Any, Any]:
    development, test = TABLES[name].split(0)
    terms = {"target": TABLES[name].target, "holdout": test, "budget": BUDGET}
    return prepare(read_request(development, terms)), tunecourt.review(development, **terms).plan


def on_table(name: str, arm: str, seed: int) -> dict[str, Any]:
    """The folds stay the same, so that scores compare across seeds. The seed moves the search and XGBoost."""
    began, (experiment, plan), client = time.process_time(), table_of(name), None
    if arm == "worst":
        spans = WORST_FOR_XGBOOST[seed % 2]
        advice, _ = opening_advice(Adviser(written=all_bad(spans)), experiment, plan.space, plan.regions[0])
        assert advice and all(ruling.accepted for ruling in advice.rulings)
        plan = plan.model_copy(update={"advice": advice, "regions": (*plan.regions, advice.region)})
        client = Misleader(spans)
    with tempfile.TemporaryDirectory() as folder:
        problem = replace(experiment.problem, seed=seed)
        searched = run_search(problem, plan, "bo", Path(folder, "study.db"), Progress(quiet=True), client=client)
    return scores_of(searched.trials, plan.goal, began)


def trials_needed(runs: list[dict[str, Any]], unadvised: list[dict[str, Any]]) -> np.ndarray:
    """By seed and milestone: the first trial to reach what the other seeds' median unadvised search had by then.

    A run never sets its own target, which would favour it. One that falls short counts as one trial over the budget.
    """

    def curves(results: list[dict[str, Any]]) -> np.ndarray:
        scores = np.array([result["scores"] for result in results], dtype=float)
        return np.maximum.accumulate(np.nan_to_num(scores, nan=-np.inf), axis=1)

    ours, theirs = curves(runs), curves(unadvised)[:, np.array(MILESTONES) - 1]
    targets = np.array([np.median(np.delete(theirs, seed, axis=0), axis=0) for seed in range(len(runs))])
    return 1 + (ours[:, None, :] < targets[:, :, None]).sum(axis=2)


def row(name: str, arm: str, without: np.ndarray, advised: np.ndarray) -> tuple[str, ...]:
    """The arrays are by problem, seed and milestone. Intervals resample the seeds of each problem, in pairs."""
    problems, seeds, _ = without.shape
    draws = np.random.default_rng(0).integers(seeds, size=(4000, problems, seeds))
    a, b = (each.mean(axis=2)[np.arange(problems)[:, None], draws].mean(axis=(1, 2)) for each in (without, advised))
    cost, share = np.percentile(b - a, [2.5, 97.5]), np.percentile(b / a, [2.5, 97.5])
    by_milestone = zip(without.mean(axis=(0, 1)), advised.mean(axis=(0, 1)), strict=True)
    return (
        name,
        arm,
        ", ".join(f"{before:.1f} → {after:.1f}" for before, after in by_milestone),
        f"{advised.mean() - without.mean():+.1f} ({cost[0]:+.1f} to {cost[1]:+.1f})",
        f"{advised.mean() / without.mean():.2f} ({share[0]:.2f} to {share[1]:.2f})",
        f"{np.mean(without > BUDGET):.0%} → {np.mean(advised > BUDGET):.0%}",
    )


SUITES: dict[str, tuple[Callable[[str, str, int], dict[str, Any]], list[str], list[str], int]] = {
    "functions": (on_function, [*SYNTHETIC, *ESTIMATORS], ["worst", "anywhere", *NEAR], 8),
    "tables": (on_table, [*TABLES], ["worst"], 8),
    "tuning": (on_function, [*TUNING], ["worst", "anywhere", *NEAR], 3),
}


def main(suite: str, seeds: int | None = None) -> None:
    measure, names, arms, usual_seeds = SUITES[suite]
    runs: dict[tuple[str, str], list[dict[str, Any]]] = {(name, arm): [] for name in names for arm in ("none", *arms)}
    for seed in range(seeds or usual_seeds):
        for (name, arm), results in runs.items():
            results.append(remembered(f"advice/{arm}/{name}-{seed}", partial(measure, name, arm, seed)))
    rows = []
    for arm in arms:
        without, advised = (
            np.array([trials_needed(runs[n, a], runs[n, "none"]) for n in names]) for a in ("none", arm)
        )
        rows += [row(name, arm, without[[index]], advised[[index]]) for index, name in enumerate(names)]
        rows.append(row("All", arm, without, advised))
    header = ("Problem", "Scripted advice", "Trials to each target", "Extra trials", "Ratio", "Targets missed")
    print_table(header, rows)
    print(f"{sum(run['cpu_seconds'] for results in runs.values() for run in results):.0f} CPU seconds")


if __name__ == "__main__":
    for each in sys.argv[1:2] or ("functions", "tables"):
        main(each, *map(int, sys.argv[2:3]))
