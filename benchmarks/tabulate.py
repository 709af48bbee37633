"""Score one design of configurations on every teaching table, for `learn_prior`.

An engine joins by giving `ENGINES` the axes of its prior, its defaults, and a function that tabulates a table.
"""

import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from scipy.stats import qmc

from benchmarks.harness import remembered
from benchmarks.tables import TEACHING, Table
from tunecourt.core.outcomes import Outcomes
from tunecourt.core.space import Params, SearchSpace
from tunecourt.data.schema import encode, infer_schema
from tunecourt.data.split import stratified_folds
from tunecourt.metrics.metric import Metric
from tunecourt.models import xgboost_space
from tunecourt.models.learner import Learner
from tunecourt.models.problem import Problem
from tunecourt.models.threads import cores
from tunecourt.models.xgboost_engine import Trainer
from tunecourt.optimizer.cube import Cube

CONFIGURATIONS = 96


def design(region: SearchSpace) -> list[Params]:
    cube = Cube(region)
    points = qmc.Sobol(cube.dimensions, rng=0).random_base2(CONFIGURATIONS.bit_length())
    return [cube.params(point) for point in points[:CONFIGURATIONS]]


def problem_of(table: Table) -> tuple[Problem, np.ndarray, Outcomes]:
    """The development rows in four folds, and the test rows' features and outcomes."""
    development, test = table.split(seed=0)
    schema = infer_schema(development, [column for column in development if column != table.target])
    outcomes, test_outcomes = (Outcomes(rows[table.target].to_numpy(float)) for rows in (development, test))
    two_valued = development[table.target].nunique() == 2
    metric = Metric.parse("auc" if two_valued else "kendall", len(test))
    learner = Learner.suited_to(metric, outcomes, two_valued)
    problem = Problem.of(schema, encode(development, schema), outcomes, learner, metric)
    return replace(problem, folds=stratified_folds(outcomes.target, None, 4, 0)), encode(test, schema), test_outcomes


def tabulate_xgboost(table: Table) -> dict[str, Any]:
    problem, test_features, test_outcomes = problem_of(table)
    rows, names = np.arange(len(problem.outcomes)), xgboost_space.region_for(problem.examples.levels).names
    *trainers, final = (
        Trainer(problem.examples, problem.learner, *fold) for fold in (*problem.folds, (rows, rows[:0]))
    )
    trials = []
    for index, configuration in enumerate(design(xgboost_space.REGION)):
        params, began = {name: configuration[name] for name in names}, time.thread_time()
        fits = [trainer.validate(params, seed=0, threads=1) for trainer in trainers]
        seconds = time.thread_time() - began
        scores = [problem.score(trainer.validation, fit[1]) for trainer, fit in zip(trainers, fits, strict=True)]
        model = final.fit(params, round(np.mean([fit[0].trees for fit in fits]) * (4 / 3) ** 0.5), index, threads=1)
        test = problem.metric(test_outcomes, model.predict(test_features))
        trials.append({"params": params, "value": float(np.mean(scores)), "test": test, "cpu_seconds": seconds})
    return {"traits": problem.traits, "trials": trials}


@dataclass(frozen=True)
class Engine:
    axes: SearchSpace
    defaults: Params
    tabulate: Callable[[Table], dict[str, Any]]


def _xgboost() -> Engine:
    tables = {name: table for name, table in xgboost_space.REGION.to_tables().items() if name != "max_cat_threshold"}
    tables["max_depth"]["log"] = True  # from 1 to 2 is a far larger step than from 9 to 10
    # A table with no categories has no value on their axis, rather than the default.
    defaults = {name: value for name, value in xgboost_space.DEFAULTS.items() if not name.startswith("max_cat")}
    return Engine(SearchSpace.from_tables(tables), defaults, tabulate_xgboost)


ENGINES = {"xgboost": _xgboost()}


def _tabulated(engine: str, table: Table) -> dict[str, Any]:
    result = remembered(f"prior/{engine}/{table.source}", partial(ENGINES[engine].tabulate, table))
    print(table.source, file=sys.stderr)
    return result


def tabulate(engine: str) -> list[dict[str, Any]]:
    with ProcessPoolExecutor(cores()) as pool:
        return list(pool.map(partial(_tabulated, engine), TEACHING))
