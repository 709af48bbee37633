"""From a table of labelled rows, and a score column or a saved model, to what the judge needs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from tunecourt.audits.baseline import baseline_from_judged_rows
from tunecourt.audits.holdout import Rows
from tunecourt.audits.judge import Evidence
from tunecourt.audits.randomisation import UNUSED, check_randomisation
from tunecourt.audits.stability import EarlierScore
from tunecourt.audits.training import Training
from tunecourt.core.contract import Contract
from tunecourt.core.errors import InputError, suggest
from tunecourt.core.finding import Finding
from tunecourt.core.outcomes import Outcomes
from tunecourt.core.record import Target
from tunecourt.core.schema import LeftOut, Schema
from tunecourt.data.division import LEAST_HOLDOUT_ROWS
from tunecourt.data.fingerprint import row_keys
from tunecourt.data.profile import profile_features, sample_rows
from tunecourt.data.roles import Labelled, directed, labelled_rows, outcome_columns, settle_terms
from tunecourt.data.schema import encode, infer_schema
from tunecourt.data.split import stratified_folds
from tunecourt.data.target import describe_target, infer_target
from tunecourt.data.values import blank_out, require_columns, to_numbers
from tunecourt.metrics.metric import Metric
from tunecourt.models.engine import identity_of
from tunecourt.models.learner import Learner, Predicts
from tunecourt.models.problem import Problem
from tunecourt.workflows.money import check_money_by_arm
from tunecourt.workflows.run import Run
from tunecourt.workflows.screening import screen
from tunecourt.workflows.terms import (
    can_score,
    candidate_columns,
    checked_metric,
    kept_columns,
    outcomes_of,
    rule_values,
    usual_metric,
)

_FOLDS = 4
_LEAST_COPY = 10
_GLANCE = 100
"""So many rows rule most columns out as copies."""


@dataclass(frozen=True)
class Case:
    """`subject` is what could be shopped for: the scores, or the model."""

    contract: Contract
    target: Target
    side: Labelled
    problem: Problem
    rows: Rows
    evidence: Evidence
    subject: list[bytes]
    notes: list[str]
    excluded: Sequence[LeftOut]
    training: Training | None = None


def score_case(frame: pd.DataFrame, contract: Contract, score: str) -> Case:
    contract = settle_terms(contract, frame)
    name, sign = directed(score, frame)
    if name not in frame.columns:
        raise InputError(f"--score: the table has no column {name!r}. {suggest(name, frame.columns)}")
    if taken := [term for term, names in outcome_columns(contract, frame).items() if name in names and term != "rule"]:
        raise InputError(f"--score names {name!r}, which is already the {taken[0]}. Name the model's output.")
    side, notes = labelled_rows(blank_out(frame, contract.missing), contract, "the table")
    target = infer_target(side.column(contract.target), contract)
    outcomes = outcomes_of(side, contract, target)
    positive = None if contract.order else target.positive
    contract = contract.model_copy(
        update={"metric": contract.metric or usual_metric(contract, target), "positive": positive}
    )
    metric = _judgeable(contract, target, outcomes)
    scores = sign * _scores(side.column(name))
    predicts = _predicts(scores, outcomes, target, metric, name)

    kept = kept_columns(contract, frame) | {name}
    candidates, set_aside = candidate_columns(contract, frame, outcomes)
    columns = list(dict.fromkeys([name, *candidates]))
    schema = infer_schema(side.frame, columns, rows=side.rows, categorical=contract.categorical, keep=kept)
    problem = _problem(schema, encode(side.frame, schema, side.rows), outcomes, target, metric)
    findings, leaks = screen(side, contract, target, problem, kept) if schema.columns else ([], {})
    findings = check_randomisation(problem, findings) + [each for f in findings for each in _without_a_split(f)]
    message = "What the model was trained on is not known. The verdict holds only if it saw none of these rows."
    findings.append(Finding(code="leak-training", status="not-run", message=message))
    problem = problem.without({name, *leaks})
    copies = dict.fromkeys(_copies_of(scores, problem), f"a copy of {name}")
    problem = problem.without(copies)
    excluded = [LeftOut(column=column, reason=reason) for column, reason in (leaks | copies).items()]
    excluded += [item for item in (*set_aside, *schema.left_out) if item.column != name]

    rows, baseline_name, baseline = _with_baseline(side, contract, problem)
    if metric.maximize and _is_backwards(outcomes, scores):
        fix = name if sign < 0 else f"{name}:low"
        message = f"{score} ranks better when reversed. If its other end is meant to come first, give --score {fix}."
        findings.append(Finding(code="score-direction", status="suspect", columns=(name,), message=message))
    evidence = Evidence(scores, baseline_name, baseline, predicts, findings=findings)
    notes = [describe_target(target, contract), *notes]
    subject = np.sort(row_keys(rows.features, scores, outcomes.target)).tobytes()
    return Case(contract, target, side, problem, rows, evidence, [subject], notes, excluded)


def run_case(frame: pd.DataFrame, contract: Contract, run: Run) -> Case:
    record, ranker, training, target = run.record, run.ranker, run.training, run.record.plan.target
    codes = {name: values for name, values in contract.missing.items() if name in frame.columns}
    unused: dict[str, Any] = {
        "exclude": (),
        "keep": (),
        "feature": (),
        "horizon": None,
        "outcome_time": None,
        "monotone": {},
    }
    categorical = tuple(name for name in contract.categorical if name in frame.columns)
    terms = settle_terms(contract.model_copy(update={**unused, "missing": codes, "categorical": categorical}), frame)
    schema = ranker.recipe.inputs
    require_columns(frame, [column.name for column in schema.columns])
    side, notes = labelled_rows(blank_out(frame, codes), terms, "the table")
    features = encode(side.frame, schema, side.rows)
    fresh = _fresh(training, features, outcomes := outcomes_of(side, terms, target), notes)
    side, features, outcomes = side.take(fresh), features[fresh], outcomes.take(fresh)
    metric = _judgeable(terms, target, outcomes)
    problem = _problem(schema, features, outcomes, target, metric)
    if not metric.maximize and (ranker.recipe.by_profit or problem.learner.predicts != ranker.recipe.predicts):
        raise InputError(
            f"The run's scores are not the predictions that {metric.name} measures. Choose another metric."
        )

    standing = [finding for finding in record.all_findings if finding.code.startswith(("leak-", "data-", UNUSED))]
    standing += [training.check(features, outcomes)]
    standing += _new_leaks(side, terms, target, problem, standing)
    leaking = {column for finding in standing if finding.status == "failed" for column in finding.columns}
    standing = check_randomisation(problem, standing) + standing
    rows, baseline_name, baseline = _with_baseline(side, terms, problem.without(leaking))
    rows = replace(rows, features=features)
    prediction, earlier = ranker.predict(features), None
    if record.verdict and terms.metric == record.plan.contract.metric:
        earlier = EarlierScore(record.verdict.score.value, record.verdict.rows, "on the run's holdout")
    evidence = Evidence(
        ranker.score(prediction, ranker.known_margin(features, outcomes.margin), outcomes.cost),
        baseline_name,
        baseline,
        ranker.recipe.predicts,
        prediction,
        earlier_score=earlier,
        findings=standing,
        predicted_margin=ranker.known_margin(features, None),
    )
    subject, notes = [identity_of(model) for model in ranker.models], [describe_target(target, terms), *notes]
    return Case(terms, target, side, problem, rows, evidence, subject, notes, record.plan.excluded, training)


def _without_a_split(finding: Finding) -> list[Finding]:
    """An audit splits nothing. There, related rows do their harm by passing for independent ones."""
    if finding.code not in ("leak-entity", "leak-duplicates"):
        return [finding]
    which = f"Rows with the same {finding.columns[0]}" if finding.columns else "Near-duplicate rows"
    remedy = f"Give --entity {finding.columns[0]}" if finding.columns else "Drop the repeats, or give --entity"
    message = f"{which} have like outcomes, so intervals that take them for independent are too narrow. {remedy}."
    return [finding.model_copy(update={"message": message})] * finding.blocks


def _new_leaks(
    side: Labelled, contract: Contract, target: Target, problem: Problem, known: Sequence[Finding]
) -> list[Finding]:
    """A column that was honest in training may have been filled in after the outcome in this export."""
    features = {column.name for column in problem.schema.columns}
    findings, _ = screen(side, contract, target, replace(problem, folds=()), features)
    judged = {column for finding in known if finding.status == "failed" for column in finding.columns}
    return [
        finding.model_copy(update={"message": f"In the new rows: {finding.message.partition(' Kept ')[0]}"})
        for finding in findings
        if finding.blocks and features & set(finding.columns) - judged
    ]


def _fresh(training: Training, features: np.ndarray, outcomes: Outcomes, notes: list[str]) -> np.ndarray:
    """The positions of the rows that are new to the model."""
    last, time = training.last_time, outcomes.time
    if last is not None and time is not None and last.dtype.kind != time.dtype.kind:
        raise InputError("--time holds dates in one of the run's table and this one, and numbers in the other.")
    old = training.recognise(features, outcomes)
    if old.any():
        notes.append(f"{old.sum():,} rows were trained on, and are not judged.")
    # A later export may have revised old rows, which no hash would then match.
    if last is not None and time is not None and (time > last).any() and (early := ~old & (time <= last)).any():
        notes.append(f"{early.sum():,} rows are no later than the training rows, and are not judged.")
        old |= early
    if np.count_nonzero(~old) < LEAST_HOLDOUT_ROWS and old.any():
        raise InputError(f"The model was trained on {old.sum():,} of these {len(old):,} rows. Give newer rows.")
    return np.flatnonzero(~old)


def _judgeable(contract: Contract, target: Target, outcomes: Outcomes) -> Metric:
    if len(outcomes) < LEAST_HOLDOUT_ROWS:
        raise InputError(f"The table has {len(outcomes)} usable rows, and the judge needs {LEAST_HOLDOUT_ROWS}.")
    metric = checked_metric(contract, target, outcomes, len(outcomes))
    check_money_by_arm(contract, outcomes)
    if not can_score(metric, outcomes):
        raise InputError(
            f"These rows have a single outcome or a single arm, so {metric.name} cannot be judged on them."
        )
    return metric


def _scores(column: pd.Series) -> np.ndarray:
    """A row with no score is refused, not dropped: a model that skips its hard rows would look better for it."""
    scores = column.to_numpy(dtype=float) if column.dtype == bool else to_numbers(column)
    if (bad := np.flatnonzero(~np.isfinite(scores))).size:
        raise InputError(
            f"The score {column.name!r} is empty or infinite in {bad.size:,} rows, first in data row "
            f"{column.index[bad[0]] + 1}. Give them the score that they get in use, or remove them."
        )
    return scores


def _predicts(scores: np.ndarray, outcomes: Outcomes, target: Target, metric: Metric, name: str) -> Predicts | None:
    """What the scores can be read as, judged by their range."""
    if outcomes.treatment is not None:
        return None
    if target.kind == "two-valued":
        if scores.min() >= 0 and scores.max() <= 1:
            return "probability"
        if not metric.maximize:
            raise InputError(f"{metric.name} needs probabilities, and {name!r} has values outside 0 to 1. Use auc.")
        return None
    if not metric.maximize:
        return Learner.suited_to(metric, outcomes, False).predicts
    centre, spread = outcomes.target.mean(), outcomes.target.std()
    on_its_scale = abs(scores.mean() - centre) < spread / 2 and 0.1 < scores.std() / spread < 1.5
    return "mean" if on_its_scale and target.reflected_about is None else None


def _copies_of(scores: np.ndarray, problem: Problem) -> list[str]:
    """Its ranks, logits or deciles. A column that is coarser, or ever disagrees with it, is a fair baseline."""
    rows = sample_rows(np.arange(len(scores)))

    def follows(values: np.ndarray, ranking: np.ndarray) -> bool:
        return any((np.diff(way[np.lexsort((way, ranking))]) >= 0).all() for way in (values, -values))

    return [
        feature.column
        for feature, values in zip(problem.schema.features, problem.examples.features[rows].T, strict=True)
        if not feature.levels
        and all(follows(values[:count], scores[rows[:count]]) for count in (_GLANCE, len(rows)))
        and len(np.unique(values)) >= _LEAST_COPY
    ]


def _is_backwards(outcomes: Outcomes, scores: np.ndarray) -> bool:
    if outcomes.treatment is not None or not np.ptp(scores):
        return False
    agreement = Metric.parse("spearman", len(outcomes))(outcomes, scores)
    return agreement < -4 / len(outcomes) ** 0.5


def _problem(schema: Schema, features: np.ndarray, outcomes: Outcomes, target: Target, metric: Metric) -> Problem:
    """Its folds only choose the baseline and cost leaks; a table too small for them is its own fold."""
    learner = Learner.suited_to(metric, outcomes, target.kind == "two-valued")
    folds = stratified_folds(outcomes.target, outcomes.entity, _FOLDS, seed=0)
    if not all(can_score(metric, outcomes.take(rows)) for fold in folds for rows in fold):
        folds = [(np.arange(len(outcomes)),) * 2]
    return replace(Problem.of(schema, features, outcomes, learner, metric), folds=folds)


def _with_baseline(side: Labelled, contract: Contract, problem: Problem) -> tuple[Rows, str, np.ndarray]:
    examples, (rule, _) = problem.examples, rule_values(contract, side, side)
    profiles = profile_features(examples.features, examples.levels, problem.outcomes.target)
    name, scores = baseline_from_judged_rows(problem, profiles, rule, contract.rule)
    return Rows(examples.features, rule.values, problem.outcomes, own_table=True), name, scores
