"""Review an experiment before its budget is spent."""

import json
import os
import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeAlias, overload

from tunecourt.agent.client import Entry, replayable
from tunecourt.audits.baseline import Baseline
from tunecourt.audits.decision import level_of, showable_gain
from tunecourt.audits.dependence import Dependence
from tunecourt.audits.search import chance_of_top, trials_for_top
from tunecourt.audits.suspicions import weigh_suspicions
from tunecourt.core.advice import Advice
from tunecourt.core.amendment import amended
from tunecourt.core.contract import Contract
from tunecourt.core.errors import InputError
from tunecourt.core.record import Plan
from tunecourt.core.reviews import Budget, Review, SpaceReview
from tunecourt.core.space import SearchSpace
from tunecourt.core.space_file import SPACE_FILE
from tunecourt.core.text import digest
from tunecourt.models import xgboost_space
from tunecourt.models.objective import CrossValidation
from tunecourt.optimizer.belief import portfolio
from tunecourt.optimizer.cube import Cube
from tunecourt.optimizer.designs import grid_size
from tunecourt.store.audits import audit_folder, write_audit
from tunecourt.store.folder import RunFolder, log_file
from tunecourt.workflows.adviser import open_client
from tunecourt.workflows.consulting import consult, read_adviser, readings
from tunecourt.workflows.experiment import Experiment, prepare
from tunecourt.workflows.planning import ground_for, make_plan, space_review
from tunecourt.workflows.prompts import showing_prompts
from tunecourt.workflows.request import Request, Table, given_terms, is_toml, read_request, read_space, read_toml

Folder: TypeAlias = str | os.PathLike[str] | None
_GRID_LEVELS = 3
_SUGGESTION_SECONDS = 0.03


@overload
def review(data: None = None, *, out: Folder = None, **terms: Any) -> SpaceReview: ...
@overload
def review(data: Table | Contract, *, out: Folder = None, **terms: Any) -> Review: ...
@showing_prompts
def review(data: Table | Contract | None = None, *, out: Folder = None, **terms: Any) -> Review | SpaceReview:
    """Leakage, space and budget, and the smallest gain that the holdout can show. With no `data`, the `space` alone.

    It fits quick models on one fold, spends no trial and leaves the holdout sealed. Every fault of a space is a
    finding, not an error. The better space is written to `out`; with an adviser, by default to `runs/TARGET-review`.
    """
    terms = given_terms(terms)
    source = _space_source(data, terms)
    if data is None:
        if source is None:
            raise InputError("There is nothing to review. Name a table or a contract, or give --space FILE.")
        if extra := [name for name in terms if name not in ("space", "budget", "engine")]:
            raise InputError(f"The term {extra[0]} needs a table. Name one, or give only --space and --budget.")
        space = space_review(_tables(source), Contract.from_terms(terms | {"target": "value", "space": None}))
        return space if out is None else _written(space, source, *_folder(out, "space", space.text), [])
    if source is None:
        return _of_experiment(read_request(data, terms), None, None, out)
    tables = _tables(source)
    space = space_review(tables, read_request(data, terms | {"space": xgboost_space.REGION}).contract)
    request = read_request(data, terms | {"space": space.better_space if _is_refused(space) else tables})
    return _of_experiment(request, space, source, out)


def _is_refused(space: SpaceReview) -> bool:
    return any(finding.status == "failed" for finding in space.findings)


def _space_source(data: Table | Contract | None, terms: Mapping[str, Any]) -> Any:
    """The space as it was given. Reading the request would stop at its first fault."""
    if "space" in terms:
        return terms["space"]
    if is_toml(data):
        space = read_toml(data).get("space")
        return Path(data).expanduser().parent / Path(space).expanduser() if isinstance(space, str) else space
    return data.space if isinstance(data, Contract) else None


def _tables(source: Any) -> Mapping[str, Any]:
    tables = read_toml(source) if isinstance(source, str | os.PathLike) else source
    if isinstance(tables, Mapping) and tables and all(isinstance(name, str) for name in tables):
        return tables
    return read_space(tables).to_tables()


def _folder(out: Folder, subject: str, *inputs: Any) -> tuple[Path, str]:
    identity = digest(json.dumps(inputs, sort_keys=True))
    return audit_folder(out, subject, identity, "review"), identity


def _written(space: SpaceReview, source: Any, folder: Path, identity: str, exchanges: Sequence[Entry]) -> SpaceReview:
    file = folder / SPACE_FILE
    if isinstance(source, str | os.PathLike) and Path(source).expanduser().resolve() == file.resolve():
        raise InputError(f"The better space would overwrite {source}. Choose another --out.")
    write_audit(folder, identity, {SPACE_FILE: space.text, **log_file(exchanges)})
    return space.model_copy(update={"file": str(file)})


def _improved(given: SpaceReview | None, region: SearchSpace, advice: Advice | None) -> SpaceReview:
    """The space with the checks' changes, and then the adviser's to the parameters that are left."""
    space = given or SpaceReview(findings=(), better_space=region, amendments=())
    removed = {each.parameter for each in space.amendments if each.terms is None}
    changes = tuple(each for each in advice.amendments if each.parameter not in removed) if advice else ()
    better = SearchSpace(parameters=amended(space.better_space.parameters, changes))
    return space.model_copy(update={"better_space": better, "amendments": (*space.amendments, *changes)})


def _of_experiment(request: Request, given: SpaceReview | None, source: Any, out: Folder) -> Review:
    experiment, exchanges = prepare(request), list[Entry]()
    contract, ground, adviser = experiment.contract, ground_for(experiment), read_adviser(request, experiment)
    inputs = (contract.digest(), experiment.tables["the table"].columns, readings(adviser), given and given.text)
    folder, identity = _folder(out, contract.target, *inputs)
    if contract.llm:
        exchanges += replayable(RunFolder(folder).exchanges())
        adviser = replace(adviser, client=open_client(contract, exchanges.append, list(exchanges)))
    consulted = consult(adviser, experiment, ground.space, ground.region)
    if given:
        ground = replace(ground, findings=given.findings)
    plan, space = make_plan(experiment, "review", ground, consulted), given
    if plan.advice and plan.advice.suspicions:
        suspicions = weigh_suspicions(plan.advice, experiment.problem.probe_importance(), experiment.kept)
        plan = plan.model_copy(update={"findings": (*plan.findings, *suspicions)})
    if given and _is_refused(given):
        note = "`tune` would refuse the given space, so this is for the better one."
        plan = plan.model_copy(update={"notes": (*plan.notes, note)})
    if out is not None or consulted.findings:
        space = _written(_improved(given, ground.region, plan.advice), source, folder, identity, exchanges)
    baseline, usage = experiment.baseline(), adviser.client and adviser.client.usage
    budget = _budget(experiment, plan, baseline)
    return Review(plan=plan, baseline=baseline.name, budget=budget, space=space, usage=usage)


def _budget(experiment: Experiment, plan: Plan, baseline: Baseline) -> Budget:
    contract, problem = experiment.contract, experiment.problem
    with problem.engine.running():
        for _ in range(1 + problem.engine.starts_slowly):
            began = time.perf_counter()
            rows, prediction = problem.probe(portfolio(problem.engine.prior(), Cube(plan.regions[0]))[0])
        fit_seconds = (time.perf_counter() - began) / problem.probe_share
    outcomes = problem.outcomes.take(rows)
    rankings = (
        problem.ranking(rows, prediction),
        baseline.score(problem.examples.features[rows], experiment.rule.values[rows]),
    )
    ours, theirs = (problem.metric.figure(outcomes, ranking) for ranking in rankings)
    smallest_gain = None
    if (gain := ours - theirs).is_defined:
        in_validation = showable_gain(Dependence(outcomes).estimate(gain, level_of(1)))
        smallest_gain = in_validation * (len(rows) / plan.split.holdout_rows) ** 0.5

    fits = CrossValidation(problem).expected_fits(contract.budget)
    return Budget(
        trials=contract.budget,
        chance_of_top_5_percent=chance_of_top(0.05, contract.budget),
        trials_for_95_percent=trials_for_top(0.05, 0.95),
        grid_levels=_GRID_LEVELS,
        grid_size=grid_size(plan.regions[-1], _GRID_LEVELS),
        expected_seconds=round(fits * fit_seconds + contract.budget * _SUGGESTION_SECONDS, 1),
        smallest_gain=smallest_gain,
    )
