"""Rows that all share one outcome: those where a column is filled in or empty, or where it has a certain value."""

import math
from collections.abc import Iterator

import numpy as np

from tunecourt.audits.leakage.dependence import FEW_VALUES, SOME_VALUES, determines, explained, surprise
from tunecourt.audits.leakage.sheet import LEAST_ROWS, Column, Leak, NotRun, Result, Sheet

_CHANCE_OF_GAPS, _CHANCE_OF_VALUES = 1e-6, 1e-3
_HONEST_ODDS = 5
"""Values are meant to matter, so a pure one is tested against an honest effect of this odds ratio, not against none."""
_MOST_OUTCOMES, _LEAST_SHARE = 20, 0.05
_LEAST_PURE, _NEIGHBOURS, _MINOR_SHARE = 10, 20, 0.1


def _outcomes(target: Column) -> list[np.ndarray]:
    """A mask for each class of the target, or for each value that an amount heaps on."""
    heaps = (target.counts >= _LEAST_SHARE * len(target.values)) | (target.distinct <= _MOST_OUTCOMES)
    return [target.codes == code for code in np.flatnonzero(heaps)]


def _suspect(code: str, where: str, column: Column, rows: np.ndarray, outcome: np.ndarray) -> Leak:
    evidence = (
        f"{where} ({rows.sum():,} of the rows checked), {outcome[rows].mean():.1%} have the same outcome, "
        f"against {outcome.mean():.1%} of all"
    )
    # A few odd rows can flatter the score but little, and an otherwise useful column would go with them.
    label = Column("", outcome.astype(float))
    here, elsewhere = (
        explained(Column("", rows.astype(float), "category"), label),
        explained(column.where(~rows), label),
    )
    if rows.sum() < _MINOR_SHARE * outcome.sum() and elsewhere * (column.present & ~rows).mean() > here:
        remedy = (
            f"It stays, since it says more in the other rows. If it is set after the outcome, --exclude {column.name}."
        )
        return Leak(code, (column.name,), False, evidence, remedy)
    return Leak(code, (column.name,), False, evidence)


def check_missingness(sheet: Sheet) -> Iterator[Result]:
    if len(sheet.rows) < LEAST_ROWS:
        yield NotRun("leak-missingness", "There are too few independent rows to judge empty cells.")
        return
    gappy = [column for column in sheet.having("feature") if 0 < column.present.mean() < 1]
    for column in gappy:
        if leak := _by_gaps(column, sheet.target, len(gappy)):
            yield leak


def _by_gaps(column: Column, target: Column, tried: int) -> Leak | None:
    name, filled = column.name, Column(column.name, column.present.astype(float))
    if determines(target, filled):
        return Leak("leak-missingness", (name,), True, f"The target decides whether {name} is filled in")
    for outcome in [*_outcomes(target), *([target.unusual] if target.distinct > 2 else [])]:
        base = outcome.mean()
        for rows, state in ((column.present, "filled in"), (~column.present, "empty")):
            pure = outcome[rows].mean() >= max(0.97, 1 - (1 - base) / 10)
            if pure and surprise(outcome[rows].sum(), rows.sum(), base) > math.log(tried / _CHANCE_OF_GAPS):
                return _suspect("leak-missingness", f"Where {name} is {state}", column, rows, outcome)
    for rows, state in ((column.present, "filled in"), (~column.present, "empty")):
        # An amount has no classes: there the sign is that half of its range never occurs in these rows.
        for half, which in ((target.ranks > 0, "above"), (target.ranks < 0, "below")):
            if target.distinct > 2 and rows.sum() >= 2 * LEAST_ROWS and 0.3 < half.mean() < 0.7 and half[rows].all():
                evidence = f"Where {name} is {state} ({rows.sum():,} of the rows checked), the target is always {which}"
                return Leak("leak-missingness", (name,), False, f"{evidence} its median")
    return None


def check_values(sheet: Sheet) -> Iterator[Result]:
    outcomes, features = _outcomes(sheet.target), sheet.having("feature")
    if not outcomes or len(sheet.rows) < LEAST_ROWS:
        yield NotRun("leak-value", "There are too few independent rows to judge single values." if outcomes else None)
        return
    tried = len(outcomes) * sum(1 + np.count_nonzero(column.counts >= 5) for column in features)
    bar = math.log(max(tried, 1) / _CHANCE_OF_VALUES)
    for column in features:
        leaks = (_by_value(column, outcome, bar) for outcome in outcomes if column.distinct > 1)
        if leak := next(filter(None, leaks), None):
            yield leak


def _by_value(column: Column, outcome: np.ndarray, bar: float) -> Leak | None:
    # Measured where the column is filled in, so that telling gaps are not put down to its values.
    base = outcome[column.present].mean()
    if not 0 < base < 1:
        return None

    def honest(share: float) -> float:
        return _HONEST_ODDS * share / (1 + (_HONEST_ODDS - 1) * share)

    def is_pure(hits: np.ndarray, rows: np.ndarray) -> np.ndarray:
        return (
            (rows >= _LEAST_PURE)
            & (rows - hits <= rows * (1 - base) / 100)
            & (surprise(hits, rows, honest(base)) > bar)
        )

    name = column.name
    if is_pure(outcome[column.unusual].sum(), column.unusual.sum()):
        return _suspect("leak-value", f"Where {name} is not at its commonest value", column, column.unusual, outcome)
    hits = np.bincount(column.codes[column.present], outcome[column.present])
    pure = is_pure(hits, column.counts)
    for code in sorted(np.flatnonzero(pure).tolist(), key=lambda code: -column.counts[code])[:5]:
        # A strong honest column fades into purity, value by value. A leak gets there in one step.
        if surprise(hits[code], column.counts[code], honest(_runner_up(column, hits, code, outcome))) > bar:
            return _suspect("leak-value", f"At one value of {name}", column, column.codes == code, outcome)
    return None


def _runner_up(column: Column, hits: np.ndarray, code: int, outcome: np.ndarray) -> float:
    """The highest share of the outcome beside this value: in the nearest rows, or among the other categories."""
    counts, few = column.counts, column.distinct <= SOME_VALUES
    if column.kind == "category":
        # A status may have several pure values. Among many, pure ones are entities, which another check names.
        rivals = (np.arange(len(hits)) != code) & (counts >= 5) & ((hits < counts) | (not few))
        return float((hits / (counts + 2))[rivals].max(initial=0))
    end, sorted_outcome = counts[: code + 1].sum(), outcome[column.order]
    sides = (sorted_outcome[: end - counts[code]][::-1], sorted_outcome[end:])
    sizes = (counts[code - 1], counts[(code + 1) % len(counts)])
    nearest = [side[: max(size, _NEIGHBOURS)] for side, size in zip(sides, sizes, strict=True)]
    share = max(side.sum() / (len(side) + 1) for side in nearest)
    others = (np.arange(len(hits)) != code) & (counts >= _NEIGHBOURS) & (column.distinct > FEW_VALUES)
    return float(max(share, (hits / (counts + 2))[others].max(initial=0)))
