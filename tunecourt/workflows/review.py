"""Review an experiment before its budget is spent."""

import hashlib
import os
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeAlias, overload

import numpy as np

from tunecourt.audits.decision import level_of, showable_gain
from tunecourt.audits.leakage import weigh_suspicions
from tunecourt.audits.resampling import resample
from tunecourt.audits.search import chance_of_top, trials_for_top
from tunecourt.core.contract import Contract
from tunecourt.core.errors import InputError
from tunecourt.core.reviews import Budget, Review, SpaceReview
from tunecourt.core.space_file import SPACE_FILE
from tunecourt.models import xgboost_space
from tunecourt.models.objective import CrossValidation
from tunecourt.optimizer.belief import portfolio
from tunecourt.optimizer.cube import Cube
from tunecourt.optimizer.designs import grid_size
from tunecourt.store.audits import audit_folder, write_audit
from tunecourt.workflows.experiment import prepare
from tunecourt.workflows.planning import make_plan, space_review
from tunecourt.workflows.request import Request, Table, read_request, read_space, read_toml

Folder: TypeAlias = str | os.PathLike[str] | None
_GRID_LEVELS = 3
_SUGGESTION_SECONDS = 0.03


@overload
def review(data: None = None, *, out: Folder = None, **terms: Any) -> SpaceReview: ...
@overload
def review(data: Table | Contract, *, out: Folder = None, **terms: Any) -> Review: ...
def review(data: Table | Contract | None = None, *, out: Folder = None, **terms: Any) -> Review | SpaceReview:
    """Leakage, space and budget, and the smallest gain that the holdout can show. With no `data`, the `space` alone.

    It fits quick models on one fold, spends no trial and leaves the holdout sealed. Every fault of a space is a
    finding, not an error. It writes nothing but the better space, and that only if `out` names a folder.
    """
    terms = {name: value for name, value in terms.items() if value is not None}
    source = _space_source(data, terms)
    if source is None:
        if data is None:
            raise InputError("There is nothing to review. Name a table or a contract, or give --space FILE.")
        if out is not None:
            raise InputError("--out receives a better space, so it needs --space FILE.")
        return _of_experiment(read_request(data, terms))
    tables = _tables(source)
    if data is None:
        if extra := [name for name in terms if name not in ("space", "budget", "engine")]:
            raise InputError(f"The term {extra[0]} needs a table. Name one, or give only --space and --budget.")
        budget = Contract.from_terms(terms | {"target": "value", "space": None}).budget
        return _written(space_review(tables, budget), source, out)

    request = read_request(data, terms | {"space": xgboost_space.REGION})
    space = _written(space_review(tables, request.contract.budget), source, out)
    refused = any(finding.status == "failed" for finding in space.findings)
    found = _of_experiment(read_request(data, terms | {"space": space.better_space if refused else tables}))
    findings = (*(each for each in found.findings if not each.code.startswith("space-")), *space.findings)
    notes = (*found.plan.notes, *["`tune` would refuse the given space, so this is for the better one."] * refused)
    plan = found.plan.model_copy(update={"findings": findings, "notes": notes})
    return found.model_copy(update={"plan": plan, "space": space})


def _space_source(data: Table | Contract | None, terms: Mapping[str, Any]) -> Any:
    """The space as it was given. Reading the request would stop at its first fault."""
    if "space" in terms:
        return terms["space"]
    if isinstance(data, str | os.PathLike) and Path(data).suffix.lower() == ".toml":
        space = read_toml(data).get("space")
        return Path(data).expanduser().parent / Path(space).expanduser() if isinstance(space, str) else space
    return data.space if isinstance(data, Contract) else None


def _tables(source: Any) -> Mapping[str, Any]:
    tables = read_toml(source) if isinstance(source, str | os.PathLike) else source
    if isinstance(tables, Mapping) and tables and all(isinstance(name, str) for name in tables):
        return tables
    return read_space(tables).to_tables()


def _written(space: SpaceReview, source: Any, out: Folder) -> SpaceReview:
    if out is None:
        return space
    identity = hashlib.sha256(space.text.encode()).hexdigest()
    file = audit_folder(out, "space", identity) / SPACE_FILE
    if isinstance(source, str | os.PathLike) and Path(source).expanduser().resolve() == file.resolve():
        raise InputError(f"The better space would overwrite {source}. Choose another --out.")
    write_audit(file.parent, identity, {SPACE_FILE: space.text})
    return space.model_copy(update={"file": str(file)})


def _of_experiment(request: Request) -> Review:
    experiment = prepare(request)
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
