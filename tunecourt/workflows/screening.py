"""The leakage checks, run on a table's labelled rows."""

from collections.abc import Collection, Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from tunecourt.audits.leakage.codes import check_codes
from tunecourt.audits.leakage.inquiry import check_leakage
from tunecourt.audits.leakage.sheet import Column, Role, Sheet, choose_rows, feature_columns
from tunecourt.audits.leakage.timing import check_recent_labels
from tunecourt.audits.randomisation import check_unused
from tunecourt.core import schema as schemas
from tunecourt.core.contract import Contract
from tunecourt.core.finding import Finding
from tunecourt.core.record import Target
from tunecourt.data.cells import cells_of
from tunecourt.data.dates import NO_TIME, Dates, stored_dates
from tunecourt.data.numerals import stored_numbers
from tunecourt.data.roles import Labelled, outcome_columns
from tunecourt.data.schema import encode, infer_schema
from tunecourt.data.values import is_numeric, to_labels, to_numbers
from tunecourt.models.problem import Problem

_SINGLE_PRECISION = 2**24


def screen(
    side: Labelled, contract: Contract, target: Target, problem: Problem, kept: Collection[str]
) -> tuple[list[Finding], dict[str, str]]:
    """The findings, and the columns to leave out, each with a reason that starts with "proven" or "suspected".

    The problem's rows are those of `side`. An identifier that predicts is among the columns, though it is no feature.
    """
    outcomes, rows = problem.outcomes, choose_rows(problem)
    sample = side.take(rows)
    values = outcomes.target
    if contract.first == "low":
        values = (1 if target.kind == "two-valued" else target.reflected_about or 0) - values
    features = zip(problem.schema.columns, feature_columns(problem, rows), strict=True)
    columns = [*(_in_full(column, sample, typed) for typed, column in features), *_unused(sample, contract, problem)]
    time = None
    if outcomes.time is not None:
        dated = outcomes.time.dtype.kind == "M"
        moments = _days(outcomes.time[rows]) if dated else outcomes.time[rows]
        time = Column(contract.time or "", moments, "date" if dated else "number", "context")
    context = [time, None if outcomes.weight is None else Column(contract.weight or "", outcomes.weight[rows])]
    named = {column.name for column in columns}
    columns += [replace(column, role="context") for column in context if column and column.name not in named]
    sheet = Sheet(problem, rows, tuple(columns), Column(contract.target, values[rows]), time)

    as_written = None if target.kind == "two-valued" or target.levels else values
    of_target = [
        *check_codes(contract.target, as_written),
        *check_recent_labels(contract.target, values, outcomes.time),
    ]
    findings, leaks = check_leakage(sheet, kept, lambda name: cells_of(side.column(name)).codes, of_target)
    return [*check_unused(sheet), *findings], leaks


def _days(moments: np.ndarray) -> np.ndarray:
    return (moments - np.datetime64(0, "us")) / np.timedelta64(1, "D")


def _in_full(column: Column, sample: Labelled, typed: schemas.Column) -> Column:
    """With what the model's matrix rounds away: the time of day, and the last digits of long numbers."""
    if typed.kind == "date":
        if (moments := stored_dates(series := sample.column(column.name))) is None:
            dates = Dates(cells := cells_of(series))
            moments = cells.spread(dates.values(dates.day_first(typed.day_first)), NO_TIME)
        return replace(column, values=_days(moments))
    if typed.kind == "number" and (np.abs(column.values) > _SINGLE_PRECISION).any():
        stored = stored_numbers(sample.column(column.name))
        return column if stored is None else replace(column, values=np.clip(stored, -1e30, 1e30))
    return column


def _unused(sample: Labelled, contract: Contract, problem: Problem) -> Iterator[Column]:
    """The columns that no model sees, but that may be a leak's source, its evidence, or the key of an entity."""
    roles = outcome_columns(contract, sample.frame)
    settled = {name for term, names in roles.items() if term not in ("groups", "rule") for name in names}
    settled |= {column.name for column in problem.schema.columns}
    reasons = {item.column: item.reason for item in problem.schema.left_out}
    for name in sample.frame.columns:
        if name in settled or reasons.get(name) in ("empty", "constant"):
            continue
        role: Role = "identifier" if reasons.get(name) == "identifier" else "bystander"
        if name in contract.exclude:
            rows = np.sort(sample.rows)  # a counter shows in the order of the file
            schema = infer_schema(sample.frame, [name], rows=rows, categorical=contract.categorical)
            if schema.columns:
                [typed] = schema.columns
                values = encode(sample.frame, schema, sample.rows, same_table=True)[:, 0].astype(float)
                kind = "number" if typed.kind == "boolean" else typed.kind
                yield _in_full(Column(name, values, kind, "excluded"), sample, typed)
                continue
        series = sample.column(name)
        if is_numeric(series):
            yield Column(name, np.array(to_numbers(series)), "number", role)
        else:
            codes = pd.factorize(to_labels(series), sort=True)[0]
            yield Column(name, np.where(codes < 0, np.nan, codes), "category", role)
