"""From a request to development rows that are ready to train on, and a sealed holdout."""

from dataclasses import dataclass, replace
from functools import cached_property

from tunecourt.audits.baseline import Baseline, RuleColumns, choose_baseline
from tunecourt.audits.dependence import Dependence
from tunecourt.audits.holdout import Rows, SealedHoldout
from tunecourt.audits.randomisation import check_randomisation, is_refuted
from tunecourt.audits.training import Training
from tunecourt.core.contract import Contract
from tunecourt.core.errors import InputError
from tunecourt.core.finding import Finding
from tunecourt.core.record import Fingerprint, SplitSummary, Target
from tunecourt.core.schema import LeftOut, Schema
from tunecourt.data.division import divide, make_folds, summarize
from tunecourt.data.fingerprint import fingerprint, row_marks
from tunecourt.data.generated import GENERATED
from tunecourt.data.profile import FeatureProfile, profile_features
from tunecourt.data.roles import Labelled, settle_terms
from tunecourt.data.schema import encode, infer_schema
from tunecourt.data.split import Timeline, default_folds
from tunecourt.data.target import describe_target, infer_target
from tunecourt.models.engine import engine_of
from tunecourt.models.examples import select
from tunecourt.models.learner import Learner
from tunecourt.models.problem import Problem
from tunecourt.workflows.money import check_money
from tunecourt.workflows.request import Request
from tunecourt.workflows.screening import screen
from tunecourt.workflows.terms import (
    can_score,
    candidate_columns,
    checked_metric,
    kept_columns,
    outcomes_of,
    rule_values,
    under_terms,
    usual_metric,
)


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

    @cached_property
    def training(self) -> Training:
        return Training.of(self.problem)

    def baseline(self) -> Baseline:
        return choose_baseline(self.problem, self.profiles, self.rule, self.contract.rule)

    def reseeded(self, seed: int) -> Problem:
        """The problem under another seed, with that seed's folds."""
        return _with_folds(replace(self.problem, seed=seed), self.timeline, self.contract)


def prepare(request: Request) -> Experiment:
    """Raises for bad input before anything is trained or written."""
    engine_of(request.contract).check()
    frame, own_table = request.read_tables()
    contract = settle_terms(request.contract, frame)
    division = divide(frame, own_table, contract)
    development, holdout = division.development, division.holdout

    target = infer_target(development.column(contract.target), contract)
    two_valued = target.kind == "two-valued"
    outcomes, sealed_outcomes = (outcomes_of(side, contract, target) for side in (development, holdout))
    inferred = {
        "metric": usual_metric(contract, target),
        "folds": default_folds(len(outcomes)),
        "positive": target.positive,
    }
    inferred = {term: value for term, value in inferred.items() if getattr(contract, term) is None}
    contract = contract.model_copy(update=inferred | ({"positive": None} if contract.order else {}))
    metric = checked_metric(contract, target, outcomes, len(holdout.rows))
    if not can_score(metric, sealed_outcomes):
        raise InputError(
            f"The holdout has a single outcome or a single arm, so {metric.name} cannot be judged on it. "
            "Raise --holdout-size, or give a later period whose outcomes are known."
        )

    kept = kept_columns(contract, frame)
    candidates, set_aside = candidate_columns(contract, frame, outcomes)
    schema = _schema(development, candidates, contract, kept)
    features = encode(development.frame, schema, development.rows)
    problem = Problem.of(schema, features, outcomes, Learner.suited_to(metric, outcomes, two_valued), metric)
    problem = _with_folds(under_terms(problem, contract), development.timeline, contract)
    if contract.instability and contract.instability_over == "folds" and len(problem.folds) < 2:
        raise InputError("--instability over folds needs at least two. Raise --folds, or give --instability-over.")
    rule, sealed_rule = rule_values(contract, development, holdout)
    try:
        sealed_features = encode(holdout.frame, schema, holdout.rows, same_table=own_table is None)
    except InputError as error:
        raise InputError(f"In the holdout: {error}") from None

    profiles = profile_features(features, problem.examples.levels, outcomes.target)
    findings, leaks = screen(development, contract, target, problem, kept)
    check_money(contract, outcomes, leaks)
    findings = [*check_randomisation(problem, findings), *findings]
    if frame.attrs.get(GENERATED):
        message = "The data is generated: it shows how Tunecourt works, and says nothing about the world."
        findings.insert(0, Finding(code="data-generated", status="suspect", message=message))
    if not (used := problem.features_outside(leaks)):
        if refuted := [finding.message for finding in findings if is_refuted([finding])]:
            raise InputError(" ".join(refuted))
        raise InputError(f"Every usable column gives the target away: {', '.join(leaks)}. Vouch for one with --keep.")
    notes = [describe_target(target, contract), *division.notes]
    if "metric" in inferred:
        notes.insert(1, f"The metric is {metric.name}.")
    if contract.treatment:
        notes.append(f"Treated is {', '.join(contract.treated)}; the control is {contract.control}.")
    if problem.has_late_margin:
        notes.append(f"{contract.margin} is known only after a sale: it is predicted from the buyers, and never read.")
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
        problem=problem.without(leaks).adjusted(),
        profiles=[profiles[index] for index in used],
        excluded=(*leaked, *set_aside, *(item for item in schema.left_out if item.column not in leaks)),
        findings=tuple(findings),
        kept=kept,
        rule=rule,
        timeline=development.timeline,
        holdout=SealedHoldout(sealed, row_marks(holdout.frame, holdout.rows)),
    )


def _schema(side: Labelled, columns: list[str], contract: Contract, kept: frozenset[str]) -> Schema:
    schema = infer_schema(side.frame, columns, rows=side.rows, categorical=contract.categorical, keep=kept)
    if not schema.columns:
        named = "".join(f" {item.column}: {item.reason}." for item in schema.left_out)
        raise InputError(f"No column is left to rank by.{named} Give more columns, or bring one back with --keep.")
    return schema


def _with_folds(problem: Problem, timeline: Timeline | None, contract: Contract) -> Problem:
    outcomes, lacking = problem.outcomes, "outcome" if problem.outcomes.treatment is None else "outcome or arm"
    if outcomes.treatment is not None and Dependence(outcomes).entities is not None:
        outcomes = replace(outcomes, target=outcomes.treatment)  # a few randomised groups must reach every fold
    folds = make_folds(timeline, outcomes, contract.folds or 1, problem.seed)
    usable = [fold for fold in folds if all(can_score(problem.metric, problem.outcomes.take(rows)) for rows in fold)]
    if not usable or (timeline is None and len(usable) < len(folds)):
        raise InputError(
            f"There are too few rows of the rarer outcome, or too few entities, for {contract.folds} folds: one would "
            f"have a single {lacking}. Give more rows, or lower --folds or --horizon."
        )
    return replace(problem, folds=usable)
