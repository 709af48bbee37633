"""Weak segments that nobody named: the levels or ranges of one column, or of two."""

import itertools
from collections.abc import Collection, Iterator, Sequence

import numpy as np
import pandas as pd

from tunecourt.audits.dependence import Dependence
from tunecourt.audits.evenness import LEAST_ROWS, Evenness, Order
from tunecourt.audits.slices import Cut, Slicer
from tunecourt.audits.subgroups import weak_ones
from tunecourt.core.finding import Finding
from tunecourt.core.schema import Column, Schema
from tunecourt.core.verdict import Slice
from tunecourt.data.profile import sample_rows
from tunecourt.data.roles import NO_GROUP
from tunecourt.metrics.concordance import dense_ranks

_ALONE = ((0.05, 0.25, 0.5, 0.75, 0.95), (0.1, 0.3, 0.5, 0.7, 0.9), (0.2, 0.4, 0.6, 0.8))
_CROSSED = (0.25, 0.5, 0.75)
"""The quantiles at which a number is cut."""
_MOST_LEVELS, _MOST_VALUES = 60, 8
_SEARCHED_CELLS, _SEARCHED_ROWS = 2_000_000, (10_000, 50_000)
_CROSSED_COLUMNS, _MOST_REPORTED = 6, 3
_WEAK_SHARE = 0.5
_FOLLOWS_SCORE = 0.7
"""A number that follows the score this closely cuts the score itself, and any narrow band of scores looks weak."""

_Way = tuple[Sequence[int], Sequence[float]]
"""The features to cut by, and the quantiles."""


def _cut(name: str, column: Column, values: np.ndarray, known: np.ndarray, shares: Sequence[float]) -> Cut:
    """Levels, or ranges between quantiles of the `known` values. Missing is a part of its own."""
    if column.kind == "category":
        edges, labels = np.arange(float(_MOST_LEVELS)), [*column.categories[:_MOST_LEVELS], "(other levels)"]
    elif column.kind == "boolean":
        edges, labels = np.zeros(1), ["no", "yes"]
    else:
        known = np.sort(known[~np.isnan(known)])
        distinct = known[np.diff(known, prepend=-np.inf) > 0]
        few = len(distinct) <= _MOST_VALUES
        edges = distinct[:-1] if few else np.unique(known[((len(known) - 1) * np.array(shares)).astype(int)])
        ends = [f"{edge:,.7g}" for edge in edges]
        between = [f"above {low} up to {high}" for low, high in itertools.pairwise(ends)]
        ranges = [f"up to {ends[0]}", *between, f"above {ends[-1]}"] if ends else ["(filled in)"]
        labels = [f"{value:,.7g}" for value in distinct] if few and ends else ranges
    return Cut(name, [*labels, NO_GROUP], np.where(np.isnan(values), len(labels), np.searchsorted(edges, values)))


def _follows(values: np.ndarray, scores: np.ndarray) -> bool:
    present = ~np.isnan(values)
    ours, theirs = dense_ranks(values[present]), dense_ranks(scores[present])
    return bool(ours.any() and theirs.any() and abs(np.corrcoef(ours, theirs)[0, 1]) > _FOLLOWS_SCORE)


def _shortfall(order: Order) -> float:
    """In standard errors."""
    return 0.0 if order.elsewhere is None else (order.elsewhere - order.value) / max(order.gap_spread.error, 1e-9)


class _Search:
    """Candidates are sought in a sample, and then tested on all the rows."""

    def __init__(self, slicer: Slicer, features: np.ndarray, schema: Schema, named: Collection[str]) -> None:
        self._features, self._named = features, named
        self._levels = [feature.levels for feature in schema.features]
        count = int(np.clip(_SEARCHED_CELLS // max(features.shape[1], 1), *_SEARCHED_ROWS))
        self._rows = sample_rows(np.arange(len(features)), count)
        self._evenness = Evenness(Dependence(slicer.outcomes.take(self._rows)), slicer.champion[self._rows])
        self._sample = np.asfortranarray(features[self._rows])
        columns = {column.name: column for column in schema.columns}
        self._axes = {
            index: (feature.name, columns[feature.column])
            for index, feature in enumerate(schema.features)
            if feature.name != f"{feature.column}:days"
            and (self._is_few(index) or not _follows(self._sample[:, index], self._evenness.scores))
        }
        self.tried = 1

    def _is_few(self, index: int) -> bool:
        return bool(self._levels[index]) or len(np.unique(self._sample[:, index])) <= _MOST_VALUES

    def cut(self, way: _Way, whole: bool = False) -> Cut:
        matrix, (indices, shares) = self._features if whole else self._sample, way
        first, *rest = (_cut(*self._axes[i], matrix[:, i], self._sample[:, i], shares) for i in indices)
        return first.crossed(*rest) if rest else first

    def _orders(self, way: _Way) -> list[tuple[_Way, str, Order]]:
        cut = self.cut(way)
        return [(way, cut.labels[code], order) for code, order in self._evenness.orders(cut.codes).items()]

    def candidates(self) -> Iterator[tuple[_Way, str, Order]]:
        """Every column, then the pairs among those that are least even."""
        unevenness, parts, crossable = {}, 0, 0
        for index, (_, column) in self._axes.items():
            cuts = [self._orders(((index,), shares)) for shares in _ALONE[: 1 if self._is_few(index) else None]]
            found = [each for cut in cuts if len(cut) > 1 for each in cut]
            unevenness[index] = max((_shortfall(order) for _, _, order in found), default=0)
            parts, crossable = parts + len(found), crossable + len(cuts[-1])
            if column.name not in self._named:
                yield from found
        # The pairs are chosen by the outcomes, so the allowance is for all that could have been.
        cells = min(len(self._rows) // LEAST_ROWS, (crossable / max(len(self._axes), 1)) ** 2)
        self.tried = max(1, parts + round(cells * len(self._axes) * (len(self._axes) - 1) / 2))
        uneven = sorted(unevenness, key=unevenness.__getitem__, reverse=True)[:_CROSSED_COLUMNS]
        for pair in itertools.combinations(sorted(uneven), 2):
            if any(self._axes[index][1].name not in self._named for index in pair):
                yield from self._orders((pair, _CROSSED))


def find_segments(
    slicer: Slicer, features: np.ndarray, schema: Schema, level: float, reported: Sequence[Slice]
) -> tuple[tuple[Slice, ...], Finding]:
    """The weakest few that are not mostly the rows of each other, or of a weak group already `reported`."""
    outcomes = slicer.outcomes
    search = _Search(slicer, features, schema, outcomes.groups)
    candidates = [] if outcomes.treatment is not None else list(search.candidates())
    if not candidates:
        message = "No weak segment was sought: that takes other columns, enough rows, and a ranking by outcome."
        return (), Finding(code="subgroup-segments", status="not-run", message=message)
    level /= search.tried
    suspects = [each for each in candidates if each[2].is_weak(level**0.5, _WEAK_SHARE)]
    # One column that explains a weakness is preferred to two, unless the pair shows it far more clearly.
    suspects.sort(key=lambda each: _shortfall(each[2]) / (1 + 0.2 * (len(each[0][0]) - 1)), reverse=True)
    covered, segments, columns = np.zeros(len(outcomes), dtype=bool), list[Slice](), list[str]()
    for column, labels in outcomes.groups.items():
        if weak := [group.label for group in reported if group.weak and group.column == column]:
            covered |= pd.Index(labels).isin(weak)
    for way, label, _ in suspects[: 4 * _MOST_REPORTED]:
        cut = search.cut(way, whole=True)
        rows = np.flatnonzero(cut.codes == (code := list(cut.labels).index(label)))
        if len(segments) == _MOST_REPORTED or covered[rows].mean() > 0.25:
            continue
        if (order := slicer.evenness.orders(cut.codes).get(code)) and order.is_weak(level, _WEAK_SHARE):
            found = slicer.rates(rows) | slicer.ordered(order, level, _WEAK_SHARE)
            found |= slicer.scored(rows, level)
            segments.append(Slice(column=cut.column, label=label, rows=len(rows), **found))
            columns += [schema.features[index].column for index in way[0]]
            covered[rows] = True
    if not segments:
        message = f"None of {len(candidates):,} segments of one or two columns is ranked far worse than its peers."
        return (), Finding(code="subgroup-segments", status="passed", message=message)
    message = f"Segments that were not named, and are ranked far worse than their peers: {weak_ones(segments)}."
    finding = Finding(
        code="subgroup-segments", status="suspect", columns=tuple(dict.fromkeys(columns)), message=message
    )
    return tuple(segments), finding
