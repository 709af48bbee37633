"""Whether the arms of an experiment look randomised: alike in every column, and both present everywhere."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from tunecourt.audits.dependence import effective_count
from tunecourt.audits.leakage.arms import LEAST_UNITS, Gap, arm_gaps, bar_for, compared_rows
from tunecourt.audits.leakage.sheet import Column, Sheet, feature_columns
from tunecourt.core.finding import Finding
from tunecourt.core.outcomes import Outcomes
from tunecourt.core.text import some
from tunecourt.data.split import stratified_share
from tunecourt.metrics.concordance import bands, dense_ranks
from tunecourt.models.learner import Learner
from tunecourt.models.plain import plain_model
from tunecourt.models.problem import Problem

FAMILY = "experiment-"
_BALANCE, _OVERLAP, UNUSED = f"{FAMILY}balance", f"{FAMILY}overlap", f"{FAMILY}unused"
_CLEAR, _DOUBT = 0.001, 0.01
"""The chance that randomised arms are refused, and that they are doubted, over all columns."""
_LEAST_GAP = 0.05
"""In standard deviations. On millions of rows, far less is beyond chance and biases little."""
_BANDS, _SCARCE, _LEAST_EXPECTED = 20, 0.1, 12
"""An arm is lacking where it has under a tenth of its due, and was due a dozen units or more."""
_ALL_TOGETHER, _TIME = "the columns taken together", "the time"


def check_randomisation(problem: Problem, screened: Sequence[Finding]) -> list[Finding]:
    """`problem` still has its leaks. Those of the target are outcomes, and may differ between the arms as it does.

    A column accused only of that difference is tested: it may as well have decided the arm as followed from it.
    """
    if problem.outcomes.treatment is None:
        return []
    accusing = [f for f in screened if f.code not in ("leak-arms", "leak-entity", UNUSED) and f.status != "passed"]
    proven = {column for finding in accusing if finding.status == "failed" for column in finding.columns}
    suspects = {column for finding in accusing for column in finding.columns} - proven
    problem = problem.without(proven | (suspects - _beyond_the_target(problem, suspects)))
    rows = compared_rows(problem)
    outcomes = problem.outcomes.take(rows)
    assert outcomes.treatment is not None
    unit = outcomes.units
    if (fewer := min(len(np.unique(unit[outcomes.treatment == arm])) for arm in (0, 1))) < LEAST_UNITS // 2:
        message = f"The smaller arm has {fewer} independent units, too few to measure an effect. Give more of them."
        return [
            Finding(code=_BALANCE, status="not-run", message="There are too few units to compare the arms."),
            Finding(code=_OVERLAP, status="failed", message=message, blocks=True),
        ]
    columns = feature_columns(problem, rows)
    columns += [] if outcomes.time is None else [Column(_TIME, dense_ranks(outcomes.time).astype(float))]
    tested, chance = _chance_of_treatment(problem, rows, outcomes)
    gaps = arm_gaps(outcomes, columns) | arm_gaps(outcomes.take(tested), [Column(_ALL_TOGETHER, chance)])
    return [_balance(gaps, outcomes), _overlap(outcomes.take(tested), chance)]


def _beyond_the_target(problem: Problem, suspects: Collection[str]) -> set[str]:
    """Those that differ between the arms even among rows with like outcomes: such a one may have decided the arm."""
    if not suspects:
        return set()
    outcomes = problem.outcomes.take(rows := compared_rows(problem))
    columns = [column for column in feature_columns(problem, rows) if column.name in suspects]
    gaps = arm_gaps(outcomes, columns, bands(outcomes.target, _BANDS))
    return set(_uneven(gaps, _CLEAR, _LEAST_GAP))


def _uneven(gaps: dict[str, list[Gap]], chance: float, least: float) -> list[str]:
    bar = bar_for(gaps, chance)
    return [name for name, found in gaps.items() if any(g.errors > bar and g.size >= least for g in found)]


def check_unused(sheet: Sheet) -> list[Finding]:
    """Leaving a column out does not undo its deciding the arm. But outcomes are left out too, and look the same."""
    outcomes, rows = sheet.problem.outcomes, sheet.unbiased
    if outcomes.treatment is None or not (unused := sheet.having("excluded", "bystander")):
        return []
    outcomes = outcomes.take(sheet.rows[rows])
    if outcomes.units.max() + 1 < LEAST_UNITS:
        return [Finding(code=UNUSED, status="not-run", message="There are too few units to compare the arms.")]
    gaps = arm_gaps(outcomes, (replace(column, values=column.values[rows]) for column in unused))
    if not (names := _uneven(gaps, _CLEAR, _LEAST_GAP)):
        message = "No column that the contract leaves out differs between the arms by more than chance."
        return [Finding(code=UNUSED, status="passed", message=message)]
    message = (
        f"The arms differ in {some(names, 6)}, which no model sees. That is expected of what the treatment changes. "
        "If any was known before it, the arms were not randomised and their difference is no causal effect: "
        "make that column a feature again."
    )
    return [Finding(code=UNUSED, status="suspect", columns=tuple(names), message=message)]


def check_holdout_arms(development: Problem, features: np.ndarray, outcomes: Outcomes) -> list[Finding]:
    """A later period, or another table, may have been targeted where the development rows were randomised."""
    if outcomes.treatment is None:
        return []
    judged = Problem.of(development.schema, features, outcomes, development.learner, development.metric)
    return [
        finding.model_copy(update={"message": f"In the holdout: {finding.message}"})
        for finding in check_randomisation(judged, ())
        if finding.blocks
    ]


def is_refuted(findings: Sequence[Finding]) -> bool:
    return any(finding.blocks and finding.code.startswith(FAMILY) for finding in findings)


def _chance_of_treatment(problem: Problem, rows: np.ndarray, outcomes: Outcomes) -> tuple[np.ndarray, np.ndarray]:
    """Half of the units, and what a model of the other half predicts of their arm. It finds rules of any shape."""
    arm = problem.outcomes.treatment
    assert arm is not None
    training, tested = stratified_share(arm[rows], outcomes.entity, 0.5, seed=0)
    if not problem.schema.columns:
        return tested, np.zeros(len(tested))
    model = plain_model(replace(problem.examples, label=arm), Learner("probability"), rows[training])
    return tested, model.predict(problem.examples.features[rows[tested]])


def _balance(gaps: dict[str, list[Gap]], outcomes: Outcomes) -> Finding:
    clear = _uneven(gaps, _CLEAR, _LEAST_GAP)
    if not (names := clear or _uneven(gaps, _DOUBT, 0)):
        by = "" if outcomes.entity is None else ", allowing for whole entities"
        message = f"No feature, alone or with others, differs between the arms by more than chance{by}."
        return Finding(code=_BALANCE, status="passed", message=message)
    names = [name for name in names if name != _ALL_TOGETHER] or names
    worst = max((gap for name in names for gap in gaps[name]), key=lambda gap: gap.errors)
    message = (
        f"The arms differ in {some(names, 6)}, by up to {worst.size:.2f} standard deviations "
        f"({worst.errors:.1f} standard errors). "
    )
    message += (
        "As far as these rows show they were not randomised, so their difference is no causal effect. "
        if clear
        else "That is too little to rule out randomisation. "
    )
    message += "If the treatment itself changes a column, --exclude it."
    message += " If whole groups were randomised, name them with --entity." * (outcomes.entity is None)
    columns = tuple(name for name in names if name not in (_ALL_TOGETHER, _TIME))
    return Finding(
        code=_BALANCE, status="failed" if clear else "suspect", columns=columns, message=message, blocks=bool(clear)
    )


def _overlap(outcomes: Outcomes, chance: np.ndarray) -> Finding:
    """Among the rows least likely to be in an arm, that arm must still have a fair part of its due."""
    assert outcomes.treatment is not None
    band, weights, unit = bands(chance, _BANDS), outcomes.weights, outcomes.units
    treated = float(np.average(outcomes.treatment, weights=weights))
    if effective_count(np.bincount(unit, weights)) * min(treated, 1 - treated) < 2 * _LEAST_EXPECTED:
        message = "The smaller arm has too few units to show whether every kind of row is in both."
        return Finding(code=_OVERLAP, status="not-run", message=message)
    lacking = np.zeros(len(band), dtype=bool)
    for arm, due, place in ((outcomes.treatment, treated, band), (1 - outcomes.treatment, 1 - treated, -band)):
        for end in (place <= cut for cut in np.unique(place)):
            if np.average(arm[end], weights=weights[end]) >= _SCARCE * due:
                break
            if due * effective_count(np.bincount(unit[end], weights[end])) >= _LEAST_EXPECTED:
                lacking |= end
    if lacking.any():
        message = (
            f"For about {np.average(lacking, weights=weights):.0%} of the rows the columns all but decide the arm, so "
            "no effect can be measured there. Keep only the rows that could have been in either arm."
        )
        return Finding(code=_OVERLAP, status="failed", message=message, blocks=True)
    message = f"{treated:.0%} of the rows were treated, and no kind of row was found in one arm only."
    return Finding(code=_OVERLAP, status="passed", message=message)
