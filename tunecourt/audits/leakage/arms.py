"""Outcomes among the features of an experiment. What was known before the draw cannot differ between the arms."""

from collections.abc import Iterable, Iterator
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from tunecourt.audits.leakage.sheet import Column, Leak, NotRun, Result, feature_columns
from tunecourt.core.outcomes import Outcomes
from tunecourt.data.profile import sample_rows
from tunecourt.models.problem import Problem

_MOST_ROWS, _MOST_CELLS = 200_000, 4_000_000
"""An effect is small beside the noise, so this check reads more rows than the others."""
_CHANCE, _MOST_LEVELS, LEAST_UNITS = 0.002, 10, 20


class Gap(NamedTuple):
    """Between the arms' means: in standard errors, and in standard deviations."""

    errors: float
    size: float


def compared_rows(problem: Problem) -> np.ndarray:
    most = int(np.clip(_MOST_CELLS // max(len(problem.schema.columns), 1), 10_000, _MOST_ROWS))
    return sample_rows(np.arange(len(problem.outcomes)), most)


def arm_gaps(outcomes: Outcomes, columns: Iterable[Column], strata: np.ndarray | None = None) -> dict[str, list[Gap]]:
    """By column, for each view of it, within any `strata`. Summed by entity first: those may have been randomised."""
    assert outcomes.treatment is not None
    unit, weight, treated = outcomes.units, outcomes.weights, outcomes.treatment
    contrast = weight * (treated - np.average(treated, weights=weight))

    def gap(values: np.ndarray) -> Gap:
        if strata is not None:
            values = (values - (np.bincount(strata, values) / np.bincount(strata))[strata]).round(9)
        sums = np.bincount(unit, contrast * (values - weight @ values / weight.sum()))
        # Under randomisation a rare value may miss the smaller arm altogether, and then shows no variance of its own.
        pooled = np.mean(contrast**2) * len(values) * np.var(values)
        scales = np.sqrt(max(sums @ sums, pooled)), contrast @ treated * np.std(values)
        return Gap(*(abs(sums.sum()) / (scale or np.inf) for scale in scales))

    return {column.name: list(map(gap, _views(column))) for column in columns}


def bar_for(gaps: dict[str, list[Gap]], chance: float) -> float:
    """The standard errors that any of these gaps exceeds with this chance, between randomised arms."""
    return -NormalDist().inv_cdf(chance / 2 / max(sum(map(len, gaps.values())), 1))


def check_arms(problem: Problem) -> Iterator[Result]:
    outcomes = problem.outcomes
    if outcomes.treatment is None:
        yield NotRun("leak-arms")
        return
    outcomes = outcomes.take(rows := compared_rows(problem))
    if outcomes.units.max() + 1 < LEAST_UNITS:
        yield NotRun("leak-arms", f"Fewer than {LEAST_UNITS} entities cannot show a difference between the arms.")
        return
    gaps = arm_gaps(outcomes, feature_columns(problem, rows))
    bar = bar_for(gaps, _CHANCE)
    uneven = {name: max(found).errors for name, found in gaps.items() if found and max(found).errors > bar}
    if len(uneven) > max(3, len(gaps) / 2):
        evidence = (
            f"{len(uneven)} of {len(gaps)} columns differ between the arms, so rows were not randomised one by one"
        )
        remedy = "If whole groups were, name them with --entity. If nothing was, the uplift is not a causal effect."
        yield Leak("leak-arms", (), False, evidence, remedy)
        return
    for name, gap in uneven.items():
        evidence = f"{name} differs between the arms by {gap:.1f} standard errors, so the treatment seems to affect it"
        yield Leak("leak-arms", (name,), False, evidence)


def _views(column: Column) -> Iterator[np.ndarray]:
    if not column.present.all():
        yield column.present.astype(float)
    if column.kind != "category" or column.distinct == 2:
        yield column.ranks
    else:
        yield from ((column.codes == code).astype(float) for code in np.argsort(-column.counts)[:_MOST_LEVELS])
