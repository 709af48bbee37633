"""A column that is the target in other units for each group of rows: local currencies, or less the group's mean."""

from collections.abc import Iterator

import numpy as np

from tunecourt.audits.leakage.dependence import SOME_VALUES, correlation
from tunecourt.audits.leakage.restating import is_a_lag
from tunecourt.audits.leakage.sheet import Column, Leak, Sheet

_LEAST_GROUP, _MOST_GROUPS, _MOST_ROWS = 10, 300, 3000
_JUMP, _LEAST_JUMPS, _MOST_JUMPS = 0.2, 5, 600
_EXACT, _CLOSE, _SAME_ORDER = 1e-6, 0.002, 0.995
"""The share of a group's variance that a line may leave, and the least agreement of its ranks.

Order alone would accuse honest columns: within one child, age orders height perfectly, but on a curve.
"""
_HOLDS_IN = 0.9


def check_units(sheet: Sheet, settled: set[str]) -> Iterator[Leak]:
    target = sheet.target
    groups = [c for c in sheet.columns if 1 < c.distinct <= min(_MOST_GROUPS, len(sheet.rows) / _LEAST_GROUP)]
    if target.distinct <= 2 or not groups:
        return
    codes = np.array([group.codes[:_MOST_ROWS] for group in groups], dtype=np.int16).T.copy()
    for column in sheet.having("feature", besides=settled):
        if column.kind != "number" or column.distinct <= SOME_VALUES:
            continue
        for group in (groups[index] for index in _separating(column, target, codes)):
            left = _left_by_lines(column, target, group)
            if left > _CLOSE or not _keeps_the_order(column, target, group) or is_a_lag(column, sheet):
                continue
            # In a slow series whatever follows the trend fits, and no better than the target's own past does.
            if sheet.time is None or left <= _left_by_lines(sheet.previous, target, group) / 2:
                evidence = f"{column.name} is the target in other units for each value of {group.name}"
                yield Leak("leak-restates", (column.name,), left <= _EXACT, evidence)
                break


def _separating(column: Column, target: Column, codes: np.ndarray) -> np.ndarray:
    """Which groupings may do. Neighbours in the column whose targets lie far apart must be in different groups."""
    rows = column.order[column.order < len(codes)]
    jumps = np.flatnonzero(np.abs(np.diff(target.ranks[rows])) > _JUMP)
    if len(jumps) < _LEAST_JUMPS:
        return np.arange(codes.shape[1] if len(rows) else 0)
    jumps = jumps[:: len(jumps) // _MOST_JUMPS + 1]
    first, second = codes[rows[jumps]], codes[rows[jumps + 1]]
    return np.flatnonzero((first == second).mean(axis=0) <= (first == second[::-1]).mean(axis=0) / 10)


def _left_by_lines(column: Column, target: Column, group: Column) -> float:
    """The share of the target's variance that a group's own line leaves, at most, in nine tenths of the rows."""
    part = group.codes[column.present] + 1
    sizes = np.bincount(part)
    x, y = (each.values[column.present] for each in (column, target))
    x, y = (values - (np.bincount(part, values) / np.maximum(sizes, 1))[part] for values in (x, y))
    joint, of_x, of_y = (np.bincount(part, product) for product in (x * y, x * x, y * y))
    left = 1 - joint**2 / np.maximum(of_x * of_y, 1e-300)
    # A line fits a few rows for free, so small groups are no evidence either way.
    judged = (sizes >= _LEAST_GROUP)[part]
    return float(np.quantile(left[part[judged]], _HOLDS_IN)) if judged.sum() >= max(len(part) / 2, SOME_VALUES) else 1.0


def _keeps_the_order(column: Column, target: Column, group: Column) -> bool:
    """One huge row puts any two columns on a line."""
    largest = (column.present & (group.codes == code) for code in np.argsort(-group.counts)[:5])
    agreements = [correlation(column.where(rows).ranks, target.where(rows).ranks) for rows in largest]
    return bool(np.median(np.abs(agreements)) >= _SAME_ORDER)
