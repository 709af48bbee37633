"""Whether one column is a function of another. Noise, however small, tells a correlated column from a computed one."""

import math
from collections.abc import Sequence
from typing import Literal

import numpy as np

from tunecourt.audits.leakage.sheet import LEAST_ROWS, Column

EXCEPTIONS = 0.02
"""The disorder that a function may show, as a share of what unrelated columns would. Real tables have slips."""
FEW_VALUES, SOME_VALUES = 12, 50
_LEAST_MINORITY = {"lookup": 8, "order": 20}
_LEAST_TURNS = 25


def correlation(first: np.ndarray, second: np.ndarray) -> float:
    """0 where either is constant."""
    if len(first) < 2:
        return 0.0
    first, second = first - first.mean(), second - second.mean()
    return float(first @ second / (math.sqrt((first @ first) * (second @ second)) or math.inf))


def minority(codes: np.ndarray) -> int:
    """How many differ from the commonest."""
    return int(len(codes) - np.bincount(codes).max(initial=0))


def _turns(sequence: np.ndarray) -> int:
    steps = np.diff(sequence)
    rising = steps[steps != 0] > 0
    return int(np.count_nonzero(rising[1:] != rising[:-1]))


def _form(cause: Column, effect: Column) -> Literal["order", "lookup"] | None:
    """`order`: the effect moves steadily along the cause. `lookup`: equal causes have equal effects, in no order."""
    rows = cause.order[effect.present[cause.order]]
    given, got = cause.codes[rows], effect.codes[rows]
    if len(rows) < LEAST_ROWS or (rare := minority(got)) < _LEAST_MINORITY["lookup"]:
        return None
    counts, tied = np.bincount(got), given[1:] == given[:-1]
    by_chance = len(rows) - counts @ counts / len(rows)
    clashes = tied & (got[1:] != got[:-1])
    if (clash_share := np.count_nonzero(clashes) / by_chance) > 10 * EXCEPTIONS:
        return None
    repeated = np.append(tied, False) | np.append(False, tied)
    # Ties prove nothing about the rows that have none, so the telling rows must be among them.
    lookup = clash_share <= EXCEPTIONS / 2 and repeated[got != counts.argmax()].mean() >= 0.9
    if cause.kind != "category":
        if effect.kind == "category":  # the labels of bins come in any order
            got = np.argsort(np.argsort(np.bincount(got, given) / np.maximum(counts, 1)))[got]
        path = got[np.append(True, ~tied)]
        turns, expected = _turns(path), _turns(np.random.default_rng(0).permutation(path))
        # A value at the edge of a bin may fall on both sides of it, but no further.
        edges = np.count_nonzero(counts) - 1 + EXCEPTIONS * len(path)
        leaps = np.count_nonzero(np.abs(np.diff(got))[tied] > 1)
        edges_only = len(np.unique(given[1:][clashes])) <= edges and leaps <= EXCEPTIONS * by_chance
        steady = expected >= _LEAST_TURNS and turns <= EXCEPTIONS * expected and rare >= _LEAST_MINORITY["order"]
        if (steady and edges_only) or (lookup and not turns and expected >= _LEAST_TURNS / 4):
            return "order"
    return "lookup" if lookup else None


def attributes_of(key: Column, others: Sequence[Column]) -> list[Column]:
    """The columns that are constant within each value of the key, as an entity's attributes are."""
    return [other for other in others if other.name != key.name and _form(key, other) == "lookup"]


def determines(cause: Column, effect: Column, others: Sequence[Column] = ()) -> bool:
    """Whether the effect is a copy, a transform, a recoding or bins of the cause, where both are filled in.

    An entity's key fixes its attributes too, without their being computed from it; `others` show whether it is one.
    """
    if (form := _form(cause, effect)) != "lookup":
        return form == "order"
    if cause.distinct <= FEW_VALUES:
        return True
    if cause.distinct > SOME_VALUES and effect.distinct < 0.9 * cause.distinct:
        return False
    return not attributes_of(cause, [other for other in others if other.name != effect.name])


def has_pure_levels(column: Column, target: Column, others: Sequence[Column]) -> bool:
    """Whether rows of one level share their target and nothing else, however many levels are seen only once."""
    rows = column.order
    tied, got = np.diff(column.codes[rows]) == 0, target.codes[rows]
    first, second = got[:-1][tied], got[1:][tied]
    by_chance = np.count_nonzero(first != np.random.default_rng(0).permutation(second))
    if by_chance < 2 * LEAST_ROWS or tied.mean() < 0.25 or np.count_nonzero(first != second) > EXCEPTIONS * by_chance:
        return False
    # An entity's rows, or copies of a row, have other things in common too.
    for other in (other for other in others if other.name != column.name and other.distinct > 1):
        ours, theirs = other.ranks[rows][:-1][tied], other.ranks[rows][1:][tied]
        if correlation(np.nan_to_num(ours), np.nan_to_num(theirs)) > 0.9:
            return False
    return True


def smoothness(cause: Column, effect: Column) -> float:
    """Chatterjee's coefficient: 1 where the effect is any function of the cause, 0 where it is unrelated.

    One row stands for each value of the cause, or the repeated rows of an entity would pass for a function.
    """
    rows = cause.order[effect.present[cause.order]]
    rows = rows[np.diff(cause.codes[rows], prepend=-1) != 0]
    if minority(effect.codes[rows]) < LEAST_ROWS:
        return 0.0
    path = effect.ranks[rows]
    mean_gap = 2 * np.sort(path) @ np.linspace(-1, 1, len(path)) / len(path)
    return float(1 - np.abs(np.diff(path)).mean() / mean_gap)


def explained(column: Column, target: Column, stretches: int = 10) -> float:
    """The share of the variance of the target's ranks that lies between the column's categories, or between equal
    stretches of its values, where it is filled in. What chance explains is taken off; 0 unless far more is left.
    """
    ranks = target.ranks[column.present]
    if not len(ranks) or not np.ptp(ranks):
        return 0.0
    slots = column.codes if column.kind == "category" else ((column.ranks + 0.5) * stretches).astype(int)
    sizes, sums = np.bincount(slots[column.present]), np.bincount(slots[column.present], ranks - ranks.mean())
    freedom = np.count_nonzero(sizes) - 1
    excess = (sums**2 / np.maximum(sizes, 1)).sum() / ranks.var() - freedom
    # Laurent and Massart's bound on a chi-square, at a chance of one in a thousand.
    return float(excess / len(ranks)) if excess > 2 * math.sqrt(7 * freedom) + 14 else 0.0


def surprise(hits: np.ndarray, rows: np.ndarray, chance: np.ndarray | float) -> np.ndarray:
    """Minus the log of Chernoff's bound on so many hits among so many rows; 0 where they are no more than expected."""
    share, chance = np.clip(hits / np.maximum(rows, 1), 1e-12, 1 - 1e-12), np.clip(chance, 1e-12, 1 - 1e-12)
    divergence = share * np.log(share / chance) + (1 - share) * np.log((1 - share) / (1 - chance))
    return np.where(share > chance, rows * divergence, 0)
