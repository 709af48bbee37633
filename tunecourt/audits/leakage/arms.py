"""Outcomes among the features of an experiment. What was known before the draw cannot differ between the arms."""

from collections.abc import Iterator
from statistics import NormalDist

import numpy as np

from tunecourt.audits.leakage.sheet import Column, Leak, NotRun, Result, feature_columns
from tunecourt.data.profile import sample_rows
from tunecourt.models.problem import Problem

_MOST_ROWS, _MOST_CELLS = 200_000, 4_000_000
"""An effect is small beside the noise, so this check reads more rows than the others."""
_CHANCE, _MOST_LEVELS, _LEAST_UNITS = 0.002, 10, 20


def check_arms(problem: Problem) -> Iterator[Result]:
    outcomes = problem.outcomes
    if outcomes.treatment is None:
        yield NotRun("leak-arms")
        return
    most = int(np.clip(_MOST_CELLS // len(problem.schema.columns), 10_000, _MOST_ROWS))
    rows = sample_rows(np.arange(len(outcomes)), most)
    unit = np.arange(len(rows)) if outcomes.entity is None else np.unique(outcomes.entity[rows], return_inverse=True)[1]
    if unit.max() + 1 < _LEAST_UNITS:
        yield NotRun("leak-arms", f"Fewer than {_LEAST_UNITS} entities cannot show a difference between the arms.")
        return
    weight, treated = outcomes.weights[rows], outcomes.treatment[rows]
    contrast = weight * (treated - np.average(treated, weights=weight))

    def imbalance(values: np.ndarray) -> float:
        """In standard errors. Summed by entity first, since whole entities may have been randomised."""
        sums = np.bincount(unit, contrast * (values - weight @ values / weight.sum()))
        # Under randomisation a rare value may miss the smaller arm altogether, and then shows no variance of its own.
        pooled = np.mean(contrast**2) * len(values) * np.var(values)
        return abs(sums.sum()) / (np.sqrt(max(sums @ sums, pooled)) or np.inf)

    gaps = {column.name: list(map(imbalance, _views(column))) for column in feature_columns(problem, rows)}
    bar = -NormalDist().inv_cdf(_CHANCE / 2 / max(sum(map(len, gaps.values())), 1))
    uneven = {name: max(found) for name, found in gaps.items() if max(found, default=0) > bar}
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
