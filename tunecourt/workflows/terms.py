"""What a contract's terms come to on a table: its metric, its candidate columns and its rule."""

from dataclasses import replace

import numpy as np
import pandas as pd

from tunecourt.audits.baseline import RuleColumns
from tunecourt.core.contract import Contract
from tunecourt.core.errors import InputError
from tunecourt.core.outcomes import Outcomes
from tunecourt.core.record import Target
from tunecourt.core.schema import LeftOut
from tunecourt.data.margins import LATE_MARGIN, comes_with_the_sale
from tunecourt.data.roles import Labelled, outcome_columns, rule_columns
from tunecourt.data.schema import encode, infer_schema
from tunecourt.data.target import target_values
from tunecourt.metrics.metric import Metric
from tunecourt.models.engine import engine_of
from tunecourt.models.problem import Problem

_NEVER_FEATURES = {"weight": "weight", "outcome_time": "outcome time", "treatment": "treatment"}
_FEATURES_IF_KEPT = {"time": "time", "entity": "entity"}


def usual_metric(contract: Contract, target: Target) -> str:
    return "qini" if contract.treatment else "auc" if target.kind == "two-valued" else "kendall"


def outcomes_of(side: Labelled, contract: Contract, target: Target) -> Outcomes:
    return side.outcomes(contract, target_values(side.column(contract.target), target, contract.first))


def kept_columns(contract: Contract, frame: pd.DataFrame) -> frozenset[str]:
    """Those that the user vouches for, by `keep` or by naming them as a group or the rule."""
    return frozenset({*contract.keep, *contract.groups, *(name for name, _ in rule_columns(contract, frame))})


def checked_metric(contract: Contract, target: Target, outcomes: Outcomes, holdout_rows: int) -> Metric:
    metric = Metric.parse(contract.metric or "", holdout_rows)
    if metric.family in ("qini", "uplift") and outcomes.treatment is None:
        raise InputError(
            f"The metric {metric.name} needs an experiment: without rows left alone at random, who buys anyway cannot "
            "be told from whom acting changes. Give --treatment and --control, or rank by propensity with lift@K."
        )
    metric.check_suits(outcomes, target.kind == "two-valued")
    priced = contract.margin is not None or contract.cost is not None
    # Steps down an ordinal scale can stand for relevance; the distance from one extreme amount cannot.
    in_units = ("rmse", "mae", "pinball", *(("lift", "gain", "ndcg") if target.kind == "continuous" else ()))
    if target.reflected_about is not None and (priced or metric.family in in_units):
        subject = "--margin and --cost need" if priced else f"The metric {metric.name} needs"
        raise InputError(f"{subject} the target in its own units, which --first low turns around. Drop one of the two.")
    return metric


def candidate_columns(contract: Contract, frame: pd.DataFrame, outcomes: Outcomes) -> tuple[list[str], list[LeftOut]]:
    """The columns that may become features, and those that the contract rules out."""
    roles, asked = outcome_columns(contract, frame), {*contract.keep, *contract.feature}
    reasons = dict.fromkeys(contract.exclude, "excluded")
    for term, role in (_FEATURES_IF_KEPT | _NEVER_FEATURES).items():
        for column in roles.get(term, ()):
            if column in asked and term in _NEVER_FEATURES:
                raise InputError(f"{column!r} is the {role}, so it cannot be a feature too. Copy it to a new column.")
            if column not in asked:
                reasons[column] = f"the {role} column"
    if isinstance(contract.margin, str) and comes_with_the_sale(outcomes.margin, outcomes.target):
        if contract.margin in asked | kept_columns(contract, frame):
            raise InputError(
                f"{contract.margin!r} is {LATE_MARGIN}, so nothing may rank by it. Name it only as --margin."
            )
        reasons[contract.margin] = LATE_MARGIN
    others = [column for column in frame.columns if column != contract.target]
    if contract.feature:
        reasons = {column: "not in --feature" for column in others if column not in asked} | reasons
    set_aside = [LeftOut(column=column, reason=reasons[column]) for column in others if column in reasons]
    return [column for column in others if column not in reasons], set_aside


def rule_values(contract: Contract, development: Labelled, holdout: Labelled) -> tuple[RuleColumns, np.ndarray]:
    terms = dict(rule_columns(contract, development.frame))
    categorical = [name for name in contract.categorical if name in terms]
    schema = infer_schema(development.frame, list(terms), rows=development.rows, categorical=categorical, keep=terms)
    if schema.left_out:
        raise InputError(f"--rule {schema.left_out[0].column} is {schema.left_out[0].reason}, so it orders nothing.")
    if unordered := [column.name for column in schema.columns if column.kind == "category" and terms[column.name] < 0]:
        raise InputError(
            f"--rule {unordered[0]}:low reverses nothing: the column holds categories, which are ordered by their mean "
            "target. Drop :low, or give the rule's own order as a column of numbers."
        )
    levels = tuple(feature.levels for feature in schema.features)
    signs = tuple(terms[feature.column] for feature in schema.features)
    values, sealed = (
        encode(side.frame, schema, side.rows, side.frame is development.frame, np.float64)
        for side in (development, holdout)
    )
    return RuleColumns(values, levels, signs), sealed


def can_score(metric: Metric, outcomes: Outcomes) -> bool:
    if not len(outcomes) or not np.ptp(outcomes.target):
        return False
    return bool(np.isfinite(metric(outcomes, np.zeros(len(outcomes)))))


def under_terms(problem: Problem, contract: Contract) -> Problem:
    """With the contract's engine, seed and monotone constraints."""
    ends = {column: 1 if end == "up" else -1 for column, end in contract.monotone.items()}
    kinds = {column.name: column.kind for column in problem.schema.columns}
    for column in ends:
        if kinds.get(column) not in ("number", "boolean"):
            what = f"holds {kinds[column]} values" if column in kinds else "is no feature"
            raise InputError(f"--monotone needs a feature of numbers, and {column!r} {what}.")
    if ends and contract.treatment:
        raise InputError("--monotone constrains an outcome, and cannot constrain an effect. Drop it or --treatment.")
    monotone = tuple(ends.get(feature.column, 0) for feature in problem.schema.features) if ends else ()
    examples = replace(problem.examples, monotone=monotone)
    return replace(problem, examples=examples, seed=contract.seed, engine=engine_of(contract))
