"""The judged configuration, trained on all rows."""

import os
from typing import Any

import pandas as pd

from tunecourt.audits.shapes import with_shapes
from tunecourt.audits.training import Training
from tunecourt.core.errors import InputError
from tunecourt.core.record import Plan
from tunecourt.core.schema import Reading
from tunecourt.data.fingerprint import fingerprint
from tunecourt.data.margins import LATE_MARGIN
from tunecourt.data.reading import open_table, read_table
from tunecourt.data.roles import check_columns, labelled_rows, outcome_columns
from tunecourt.data.schema import encode, infer_schema
from tunecourt.data.values import blank_out
from tunecourt.metrics.metric import Metric
from tunecourt.models.engine import engine_named
from tunecourt.models.learner import Learner
from tunecourt.models.problem import Problem
from tunecourt.store.folder import RunFolder
from tunecourt.workflows.request import Request, Table
from tunecourt.workflows.run import Run, load
from tunecourt.workflows.searching import freeze
from tunecourt.workflows.terms import outcomes_of, under_terms
from tunecourt.workflows.tune import publish


def refit(
    run: Run | str | os.PathLike[str],
    data: Table | None = None,
    *,
    out: str | os.PathLike[str] | None = None,
    **reading: Any,
) -> Run:
    """Train a run's champion again on every labelled row of its own tables, or of `data`.

    The result goes to `out`, by default `refit` inside the run's folder. The judged model stays as it is.
    `reading` holds the terms that settle how `data` is read, such as `sheet`.
    """
    run = run if isinstance(run, Run) else load(run)
    record, plan = run.record, run.record.plan
    if record.refit_rows is not None:
        raise InputError(f"{run.path} is itself a refit. Name the run that was judged.")
    reading = {name: value for name, value in reading.items() if value is not None}
    stated = Reading.from_terms(plan.contract.reading.of_values().model_dump() | reading)
    if reading and data is None:
        raise InputError(f"--{min(reading)} applies to DATA. The run's own tables are read as they were.")
    frame = _own_rows(plan) if data is None else open_table(data, stated).match(plan.tables["the table"].columns).read()
    problem = _problem(frame, plan)
    rows = len(problem.outcomes)
    growth = (rows / plan.split.development_rows) ** 0.5  # as from a fold to the development rows
    members = [m.model_copy(update={"trees": max(1, round(m.trees * growth))}) for m in record.champion]

    folder = RunFolder.at(run.path / "refit" if out is None else out)
    tables = {**plan.tables, "the refit's table": fingerprint(frame)}
    refit_plan = plan.model_copy(update={"purpose": "refit", "tables": tables})
    engine_named(plan.contract.engine).check()
    with folder.locked(), problem.engine.running():
        if folder.plan() not in (None, refit_plan):
            raise InputError(f"{folder.path} holds another run, or a refit on other rows. Choose another --out.")
        folder.write_plan(refit_plan)
        folder.write_contract(plan.contract)
        ranker, champion = freeze(problem, plan, members)
        folder.write_model(ranker.to_files() | Training.of(problem).to_files())
        changes = {"plan": refit_plan, "champion": champion, "refit_rows": rows, "importance": ranker.importance()}
        publish(folder, record := with_shapes(record.model_copy(update=changes), problem, ranker))
    return Run(folder.path, record, trust_model=True)


def _own_rows(plan: Plan) -> pd.DataFrame:
    contract = plan.contract
    paths = dict(zip(plan.tables, (contract.data, contract.holdout), strict=False))
    if lost := [name for name, path in paths.items() if path is None]:
        raise InputError(f"This run got {lost[0]} as a DataFrame, so there is no file to read. Give the rows as DATA.")
    frames = dict(zip(paths, Request(contract, contract.data, contract.holdout, None).read_tables(), strict=False))
    for name, frame in frames.items():
        if differences := fingerprint(frame).differences(plan.tables[name], name):
            raise InputError(
                f"{paths[name]} has changed: {'; '.join(differences)}. To train on it as it is, give it as DATA."
            )
    return read_table(pd.concat(frames.values(), ignore_index=True), contract.reading)


def _problem(frame: pd.DataFrame, plan: Plan) -> Problem:
    # Only the roles that training reads: newer rows need bring no rule, group or date.
    unused = {
        "rule": (),
        "groups": (),
        "time": None,
        "horizon": None,
        "outcome_time": None,
        "margin": plan.contract.margin if any(item.reason == LATE_MARGIN for item in plan.excluded) else None,
        "cost": None,
    }
    contract = plan.contract.model_copy(update=unused)
    check_columns(outcome_columns(contract, frame), frame, "the table")
    rows, _ = labelled_rows(blank_out(frame, contract.missing), contract, "the table")
    outcomes = outcomes_of(rows, contract, plan.target)
    if outcomes.target.min() == outcomes.target.max():
        raise InputError(f"The target {contract.target!r} has a single value in these rows. Give rows with more.")
    if outcomes.treatment is not None and outcomes.treatment.min() == outcomes.treatment.max():
        raise InputError(f"These rows are all in one arm of {contract.treatment!r}. Give treated and control rows.")
    schema = infer_schema(
        rows.frame, plan.features, rows=rows.rows, categorical=contract.categorical, keep=plan.features
    )
    if schema.left_out:
        raise InputError(
            f"{schema.left_out[0].column!r} is {schema.left_out[0].reason} in these rows. Tune on them anew."
        )
    metric = Metric.parse(contract.metric or "", plan.split.holdout_rows)
    learner = Learner.suited_to(metric, outcomes, plan.target.kind == "two-valued")
    problem = Problem.of(schema, encode(rows.frame, schema, rows.rows), outcomes, learner, metric).adjusted()
    if contract.margin and not problem.has_late_margin:
        raise InputError(f"{contract.margin!r} was {LATE_MARGIN}, and is not so in these rows. Tune on them anew.")
    # Rows go to a cluster only on the word of this command, never on that of a saved run.
    return under_terms(problem, plan.contract.model_copy(update={"h2o_url": None}))
