"""Review an experiment before its budget is spent."""

import time
from typing import Any

import numpy as np

from tunecourt.audits.decision import level_of, showable_gain
from tunecourt.audits.leakage import weigh_suspicions
from tunecourt.audits.resampling import resample
from tunecourt.audits.search import chance_of_top, trials_for_top
from tunecourt.core.contract import Contract
from tunecourt.core.reviews import Budget, Review
from tunecourt.models import xgboost_space
from tunecourt.models.objective import CrossValidation
from tunecourt.optimizer.belief import portfolio
from tunecourt.optimizer.cube import Cube
from tunecourt.optimizer.designs import grid_size
from tunecourt.workflows.experiment import prepare
from tunecourt.workflows.planning import make_plan
from tunecourt.workflows.request import Table, read_request

_GRID_LEVELS = 3
_SUGGESTION_SECONDS = 0.03


def review(data: Table | Contract, **terms: Any) -> Review:
    """Leakage, space and budget, and the smallest gain that the holdout can show.

    It fits quick models on one fold, spends no trial, leaves the holdout sealed and writes nothing.
    """
    experiment = prepare(read_request(data, terms))
    contract, problem, baseline = experiment.contract, experiment.problem, experiment.baseline()
    plan = make_plan(experiment, "review", lambda exchange: None)
    if plan.advice:
        suspicions = weigh_suspicions(plan.advice.suspicions, None, experiment.kept)
        plan = plan.model_copy(update={"findings": (*plan.findings, *suspicions)})

    began = time.perf_counter()
    rows, prediction = problem.probe(portfolio(xgboost_space.prior(), Cube(plan.regions[-1]))[0])
    fit_seconds = (time.perf_counter() - began) / problem.probe_share
    outcomes = problem.outcomes.take(rows)
    rankings = (
        problem.ranking(rows, prediction),
        baseline.score(problem.examples.features[rows], experiment.rule.values[rows]),
    )
    statistics = [problem.metric.prepare(outcomes, ranking) for ranking in rankings]
    ours, theirs = resample(statistics, outcomes, 200)
    gain = showable_gain(ours.gain_over(theirs, 1).estimate(level_of(1))) * (len(rows) / plan.split.holdout_rows) ** 0.5

    fits = CrossValidation(problem).expected_fits(contract.budget)
    budget = Budget(
        trials=contract.budget,
        chance_of_top_5_percent=chance_of_top(0.05, contract.budget),
        trials_for_95_percent=trials_for_top(0.05, 0.95),
        grid_levels=_GRID_LEVELS,
        grid_size=grid_size(plan.regions[-1], _GRID_LEVELS),
        expected_seconds=round(fits * fit_seconds + contract.budget * _SUGGESTION_SECONDS, 1),
        smallest_gain=gain if np.isfinite(gain) else None,
    )
    return Review(plan=plan, baseline=baseline.name, budget=budget)
