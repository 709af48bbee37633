"""Rows that repeat one another, exactly or nearly, more than the coarseness of the columns explains."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from tunecourt.audits.leakage.dependence import correlation
from tunecourt.audits.leakage.sheet import Sheet
from tunecourt.data.profile import sample_rows

_ASKED, _GATHERED, _MOST_SEARCHED, _DIMENSIONS = 300, 1500, 100_000, 24
_CROWD = 12
"""A twin is far closer than the last of so many neighbours. Among coarse columns, that one is close too."""
_CLOSER, _LEAST_SHARE, _LEAST_PAIRS = 0.2, 0.03, 10
_BLOCK = 4_000_000


@dataclass(frozen=True)
class Twins:
    """Some rows of the problem with their twins, the family of each, and the share of all rows that has a twin."""

    rows: np.ndarray
    families: np.ndarray
    share: float

    def lie_within(self, groups: np.ndarray) -> bool:
        """Whether twins mostly share a group. `groups` has an entry for each row of the problem."""
        order = np.argsort(self.families, kind="stable")
        related = np.diff(self.families[order]) == 0
        return bool((np.diff(groups[self.rows[order]])[related] == 0).mean() >= 0.5)


def near_duplicates(sheet: Sheet, out: Collection[str]) -> Twins | None:
    """None unless twins are common, and their targets are more alike than those of ordinary neighbours."""
    problem = sheet.problem
    rows = sample_rows(np.arange(len(problem.outcomes)), _MOST_SEARCHED)
    if len(rows) < 5 * _CROWD:
        return None
    points, order = _points(sheet, rows, out), np.random.default_rng(0).permutation(len(rows))
    entity = None if problem.outcomes.entity is None else problem.outcomes.entity[rows]
    asked = order[:_ASKED]
    nearest, twin = _neighbours(points, asked, entity)
    paired = twin[:, 0]
    if paired.sum() < max(_LEAST_PAIRS, _LEAST_SHARE * len(asked)):
        return None
    target = np.searchsorted(np.sort(problem.outcomes.target[sheet.rows]), problem.outcomes.target[rows])
    own, first, last = (target[each[paired]].astype(float) for each in (asked, nearest[:, 0], nearest[:, -1]))
    if correlation(own, first) - max(correlation(own, last), 0) < 0.1:
        return None
    asked = order[:_GATHERED]
    nearest, twin = _neighbours(points, asked, entity)
    members = np.column_stack([asked, np.where(twin, nearest, asked[:, None])])
    gathered, position = np.unique(members, return_index=True)
    return Twins(rows[gathered], members.min(axis=1)[position // members.shape[1]], float(twin[:, 0].mean()))


def _points(sheet: Sheet, rows: np.ndarray, out: Collection[str]) -> np.ndarray:
    """The rows as points, a column spreading over about one unit. A random projection keeps the distances of many."""
    problem, rng = sheet.problem, np.random.default_rng(0)
    used = problem.features_outside(out)
    matrix = problem.examples.features[rows].T[used]
    for values, index in zip(matrix, used, strict=True):
        absent = np.isnan(values)
        sample = values[:: len(values) // 2000 + 1]
        if levels := problem.examples.levels[index]:
            values[~absent] = (rng.permutation(levels) / max(levels - 1, 1))[values[~absent].astype(np.intp)]
        elif len(sample := sample[~np.isnan(sample)]):
            low, middle, high = np.sort(sample)[[len(sample) // 50, len(sample) // 2, -1 - len(sample) // 50]]
            values[:] = np.arcsinh((values.astype(float) - middle) / (float(high - low) or np.ptp(sample) or 1) * 3) / 2
        values[absent] = -0.5
    if len(used) > _DIMENSIONS:
        matrix = rng.normal(size=(_DIMENSIONS, len(used))).astype(np.float32) @ matrix
    return np.ascontiguousarray((matrix - matrix.mean(axis=1, keepdims=True)).T)


def _neighbours(points: np.ndarray, asked: np.ndarray, entity: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
    """For each asked row, its nearest rows of other entities, in order, and whether each is a twin."""
    lengths = np.einsum("ij,ij->i", points, points)
    found = []
    for block in np.array_split(asked, len(asked) * len(points) // _BLOCK + 1):
        distance = (-2 * points[block]) @ points.T
        distance += lengths
        distance[np.arange(len(block)), block] = np.inf
        if entity is not None:
            distance[entity[block][:, None] == entity] = np.inf
        found.append(np.argpartition(distance, _CROWD, axis=1)[:, :_CROWD].copy())
    nearest = np.vstack(found)
    exact = np.linalg.norm(points[nearest] - points[asked][:, None], axis=2)
    order = np.argsort(exact, axis=1, kind="stable")
    nearest, exact = np.take_along_axis(nearest, order, axis=1), np.take_along_axis(exact, order, axis=1)
    return nearest, exact < _CLOSER * exact[:, -1:] - 1e-5
