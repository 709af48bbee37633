"""From a request to development rows that are ready to train on, and a sealed holdout."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from tunecourt.audits.baseline import Baseline, RuleColumns, choose_baseline
from tunecourt.audits.holdout import Rows, SealedHoldout
from tunecourt.audits.leakage import is_an_outcome
from tunecourt.core.contract import Contract
from tunecourt.core.errors import InputError
from tunecourt.core.finding import Finding
from tunecourt.core.outcomes import Outcomes
from tunecourt.core.record import Fingerprint, SplitSummary, Target
from tunecourt.core.schema import LeftOut, Schema
from tunecourt.data.division import divide, make_folds, summarize
from tunecourt.data.fingerprint import fingerprint, row_marks
from tunecourt.data.generated import GENERATED
from tunecourt.data.profile import FeatureProfile, profile_features
from tunecourt.data.reading import read_table
from tunecourt.data.roles import Labelled, outcome_columns, rule_columns, settle_terms
from tunecourt.data.schema import encode, infer_schema
from tunecourt.data.split import Timeline, default_folds
from tunecourt.data.target import describe_target, infer_target, target_values
from tunecourt.metrics.metric import Metric
from tunecourt.models.examples import select
from tunecourt.models.learner import Learner
from tunecourt.models.problem import Problem
from tunecourt.models.xgboost_engine import check_device
from tunecourt.workflows.request import Request
from tunecourt.workflows.screening import screen

_NEVER_FEATURES = {"weight": "weight", "outcome_time": "outcome time", "treatment": "treatment"}
_FEATURES_IF_KEPT = {"time": "time", "entity": "entity"}


@dataclass(frozen=True)
class Experiment:
    """Of the holdout, only its size and dates have shaped anything here."""

    contract: Contract
    tables: dict[str, Fingerprint]
    target: Target
    split: SplitSummary
    notes: tuple[str, ...]
    problem: Problem
    profiles: list[FeatureProfile]
    excluded: tuple[LeftOut, ...]
    findings: tuple[Finding, ...]
    kept: frozenset[str]
    rule: RuleColumns
    timeline: Timeline | None
    holdout: SealedHoldout

    def baseline(self) -> Baseline:
        return choose_baseline(self.problem, self.profiles, self.rule, self.contract.rule)

    def reseeded(self, seed: int) -> Problem:
        """The problem under another seed, with that seed's folds."""
        return _with_folds(replace(self.problem, seed=seed), self.timeline, self.contract)


def prepare(request: Request) -> Experiment:
    """Raises for bad input before anything is trained or written."""
    check_device(request.contract.device)
    frame = read_table(request.data)
    own_table = None if request.holdout is None else read_table(request.holdout)
    contract = settle_terms(request.contract, frame)
    division = divide(frame, own_table, contract)
    development, holdout = division.development, division.holdout

    target = infer_target(development.column(contract.target), contract)
    two_valued = target.kind == "two-valued"
    outcomes, sealed_outcomes = (
        side.outcomes(contract, target_values(side.column(contract.target), target, contract.first))
        for side in (development, holdout)
    )
    usual = "qini" if contract.treatment else "auc" if two_valued else "kendall"
    inferred = {"metric": usual, "folds": default_folds(len(outcomes)), "positive": target.positive}
    inferred = {term: value for term, value in inferred.items() if getattr(contract, term) is None}
    contract = contract.model_copy(update=inferred | ({"positive": None} if contract.order else {}))
    metric = _metric(contract, target, outcomes, len(holdout.rows))
    _check_money(contract, outcomes)
    if not _can_score(metric, sealed_outcomes):
        raise InputError(
            f"The holdout has a single outcome or a single arm, so {metric.name} cannot be judged on it. "
            "Raise --holdout-size, or give a later period whose outcomes are known."
        )

    kept = frozenset({*contract.keep, *contract.groups, *(name for name, _ in rule_columns(contract, frame))})
    candidates, set_aside = _candidates(contract, frame)
    schema = _schema(development, candidates, contract, kept)
    features = encode(development.frame, schema, development.rows)
    problem = Problem.of(schema, features, outcomes, Learner.suited_to(metric, outcomes, two_valued), metric)
    problem = _with_folds(replace(problem, seed=contract.seed, device=contract.device), development.timeline, contract)
    if contract.instability and contract.instability_over == "folds" and len(problem.folds) < 2:
        raise InputError("--instability over folds needs at least two. Raise --folds, or give --instability-over.")
    rule, sealed_rule = _rule(contract, development, holdout)
    try:
        sealed_features = encode(holdout.frame, schema, holdout.rows, same_table=own_table is None)
    except InputError as error:
        raise InputError(f"In the holdout: {error}") from None

    profiles = profile_features(features, problem.examples.levels, outcomes.target)
    findings, leaks = screen(development, contract, target, problem, kept)
    if frame.attrs.get(GENERATED):
        message = "The data is generated: it shows how Tunecourt works, and says nothing about the world."
        findings.insert(0, Finding(code="data-generated", status="suspect", message=message))
    if not (used := problem.features_outside(leaks)):
        raise InputError(f"Every usable column gives the target away: {', '.join(leaks)}. Vouch for one with --keep.")
    notes = [describe_target(target, contract), *division.notes]
    if "metric" in inferred:
        notes.insert(1, f"The metric is {metric.name}.")
    if contract.treatment:
        notes.append(f"Treated is {', '.join(contract.treated)}; the control is {contract.control}.")
    if len(problem.folds) < (contract.folds or 0):
        notes.append(f"Only {len(problem.folds)} of {contract.folds} folds have the periods and outcomes to be scored.")
    leaked = [LeftOut(column=column, reason=reason) for column, reason in leaks.items()]
    sealed = Rows(select(sealed_features, used), sealed_rule, sealed_outcomes, own_table is not None)
    tables = {"the table": frame} | ({} if own_table is None else {"the holdout": own_table})
    return Experiment(
        contract=contract,
        tables={name: fingerprint(table) for name, table in tables.items()},
        target=target,
        split=summarize(division, contract, len(problem.folds)),
        notes=tuple(notes),
        problem=problem.without(leaks),
        profiles=[profiles[index] for index in used],
        excluded=(*leaked, *set_aside, *(item for item in schema.left_out if item.column not in leaks)),
        findings=tuple(findings),
        kept=kept,
        rule=rule,
        timeline=development.timeline,
        holdout=SealedHoldout(sealed, row_marks(holdout.frame, holdout.rows)),
    )


def _metric(contract: Contract, target: Target, outcomes: Outcomes, holdout_rows: int) -> Metric:
    metric = Metric.parse(contract.metric or "", holdout_rows)
    metric.check_suits(outcomes, target.kind == "two-valued")
    priced = contract.margin is not None or contract.cost is not None
    # Steps down an ordinal scale can stand for relevance; the distance from one extreme amount cannot.
    in_units = ("rmse", "mae", "pinball", *(("lift", "gain", "ndcg") if target.kind == "continuous" else ()))
    if target.reflected_about is not None and (priced or metric.family in in_units):
        subject = "--margin and --cost need" if priced else f"The metric {metric.name} needs"
        raise InputError(f"{subject} the target in its own units, which --first low turns around. Drop one of the two.")
    return metric


def _check_money(contract: Contract, outcomes: Outcomes) -> None:
    """Rows are ranked by expected profit, so leaving a leaking amount out of the features would not stop the leak."""
    for term in ("margin", "cost"):
        column, amount = getattr(contract, term), getattr(outcomes, term)
        if isinstance(column, str) and column not in contract.keep and is_an_outcome(amount, outcomes.target):
            raise InputError(
                f"--{term} {column} gives the target away, so it seems to be known only after the outcome. Give a "
                f"{term} that is known when a row is ranked, such as one number for all rows."
            )


def _candidates(contract: Contract, frame: pd.DataFrame) -> tuple[list[str], list[LeftOut]]:
    """The columns that may become features, and those that the contract rules out."""
    roles, asked = outcome_columns(contract, frame), {*contract.keep, *contract.feature}
    reasons = dict.fromkeys(contract.exclude, "excluded")
    for term, role in (_FEATURES_IF_KEPT | _NEVER_FEATURES).items():
        for column in roles.get(term, ()):
            if column in asked and term in _NEVER_FEATURES:
                raise InputError(f"{column!r} is the {role}, so it cannot be a feature too. Copy it to a new column.")
            if column not in asked:
                reasons[column] = f"the {role} column"
    others = [column for column in frame.columns if column != contract.target]
    if contract.feature:
        reasons = {column: "not in --feature" for column in others if column not in asked} | reasons
    set_aside = [LeftOut(column=column, reason=reasons[column]) for column in others if column in reasons]
    return [column for column in others if column not in reasons], set_aside


def _schema(side: Labelled, columns: list[str], contract: Contract, kept: frozenset[str]) -> Schema:
    schema = infer_schema(side.frame, columns, rows=side.rows, categorical=contract.categorical, keep=kept)
    if not schema.columns:
        named = "".join(f" {item.column}: {item.reason}." for item in schema.left_out)
        raise InputError(f"No column is left to rank by.{named} Give more columns, or bring one back with --keep.")
    return schema


def _rule(contract: Contract, development: Labelled, holdout: Labelled) -> tuple[RuleColumns, np.ndarray]:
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
        encode(side.frame, schema, side.rows, side.frame is development.frame) for side in (development, holdout)
    )
    return RuleColumns(values, levels, signs), sealed


def _can_score(metric: Metric, outcomes: Outcomes) -> bool:
    if not len(outcomes) or not np.ptp(outcomes.target):
        return False
    return bool(np.isfinite(metric(outcomes, np.zeros(len(outcomes)))))


def _with_folds(problem: Problem, timeline: Timeline | None, contract: Contract) -> Problem:
    folds = make_folds(timeline, problem.outcomes, contract.folds or 1, problem.seed)
    usable = [fold for fold in folds if all(_can_score(problem.metric, problem.outcomes.take(rows)) for rows in fold)]
    if not usable or (timeline is None and len(usable) < len(folds)):
        raise InputError(
            f"There are too few rows of the rarer outcome, or too few entities, for {contract.folds} folds: one would "
            "have a single outcome. Give more rows, or lower --folds or --horizon."
        )
    return replace(problem, folds=usable)
