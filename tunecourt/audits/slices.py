"""The champion within groups, their pairs, periods, and seen or new entities."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from tunecourt.audits.benefit import cases
from tunecourt.audits.dependence import Dependence
from tunecourt.audits.evenness import LEAST_ROWS, Evenness, Order
from tunecourt.core.outcomes import Outcomes
from tunecourt.core.verdict import Slice
from tunecourt.data.division import span_of
from tunecourt.metrics.concordance import bands, ratio
from tunecourt.metrics.metric import Metric
from tunecourt.metrics.top import selected_shares

PERIODS = 6
_WEAK_SHARE = 0.8


@dataclass(frozen=True)
class Cut:
    """A division of the rows: `codes` points each at one of `labels`."""

    column: str
    labels: Sequence[str]
    codes: np.ndarray

    @classmethod
    def by(cls, column: str, labels: np.ndarray) -> "Cut":
        codes, names = pd.factorize(labels)
        order = sorted(range(len(names)), key=lambda index: _natural(str(names[index])))
        return cls(column, [str(names[index]) for index in order], np.argsort(order)[codes])

    def crossed(self, other: "Cut") -> "Cut":
        cells, codes = np.unique(self.codes * len(other.labels) + other.codes, return_inverse=True)
        pairs = zip(*np.divmod(cells, len(other.labels)), strict=True)
        labels = [f"{self.labels[ours]} & {other.labels[theirs]}" for ours, theirs in pairs]
        return Cut(f"{self.column} & {other.column}", labels, codes)

    @property
    def parts(self) -> list[np.ndarray]:
        """The rows that have each label."""
        counts = np.bincount(self.codes, minlength=len(self.labels))
        return np.split(np.argsort(self.codes, kind="stable"), np.cumsum(counts)[:-1])


def _natural(label: str) -> tuple[int, str]:
    return (len(label), label) if label.isdigit() else (1000, label)


def group_cuts(outcomes: Outcomes) -> list[Cut]:
    return [Cut.by(column, labels) for column, labels in outcomes.groups.items()]


def pair_cuts(groups: Sequence[Cut]) -> list[Cut]:
    return [one.crossed(other) for one, other in itertools.combinations(groups, 2)]


def period_cuts(outcomes: Outcomes, count: int = PERIODS) -> list[Cut]:
    if outcomes.time is None:
        return []
    blocks = bands(outcomes.time, count)
    spans = (outcomes.time[blocks == block] for block in range(blocks.max() + 1))
    return [Cut("period", [*map(span_of, spans)], blocks)]


def entity_cuts(outcomes: Outcomes, seen: np.ndarray | None) -> list[Cut]:
    if outcomes.entity is None or seen is None or not (recurs := pd.Index(outcomes.entity).isin(seen)).any():
        return []
    return [Cut.by("entity", np.where(recurs, "seen before", "new"))]


def with_absent(groups: Sequence[Slice], expected: Mapping[str, Sequence[str]]) -> tuple[Slice, ...]:
    """The groups, with those that the training rows had and these rows lack."""
    every: list[Slice] = []
    for column in dict.fromkeys(group.column for group in groups):
        every += (present := [group for group in groups if group.column == column])
        lacking = set(expected.get(column, ())) - {group.label for group in present}
        every += [Slice(column=column, label=name, rows=0, status="absent") for name in sorted(lacking, key=_natural)]
    return tuple(every)


@dataclass(frozen=True)
class Slicer:
    metric: Metric
    dependence: Dependence
    champion: np.ndarray
    baseline: np.ndarray

    @property
    def outcomes(self) -> Outcomes:
        return self.dependence.outcomes

    @cached_property
    def evenness(self) -> Evenness:
        return Evenness(self.dependence, self.champion)

    @cached_property
    def _weights(self) -> np.ndarray:
        return self.outcomes.weights

    @cached_property
    def _selected(self) -> np.ndarray:
        return selected_shares(self.outcomes, self.champion, self.metric.top_share)

    @cached_property
    def _cases(self) -> np.ndarray:
        return cases(self.outcomes, self.metric.top_share)

    def judge(
        self, cuts: Sequence[Cut], level: float, weak_level: float, floor: float | None = None
    ) -> tuple[Slice, ...]:
        """The slices that can be tested share `level` for missing the floor, and `weak_level` for being weak."""
        orders = [self.evenness.orders(cut.codes) for cut in cuts]
        tested, slices = max(1, sum(map(len, orders))), []
        for cut, by_code in zip(cuts, orders, strict=True):
            for code, (label, rows) in enumerate(zip(cut.labels, cut.parts, strict=True)):
                found = self.rates(rows)
                if order := by_code.get(code):
                    found |= self.scored(rows, level / tested, floor)
                    found |= self.ordered(order, weak_level / tested, _WEAK_SHARE)
                slices.append(Slice(column=cut.column, label=label, rows=len(rows), **found))
        return tuple(slices)

    def rates(self, rows: np.ndarray) -> dict[str, Any]:
        """None for a few rows: their rates would be noise, and would tell on single people."""
        if len(rows) < LEAST_ROWS:
            return {}
        weights, selected = self._weights[rows], self._selected[rows]
        found = {"selection_rate": float(np.average(selected, weights=weights))}
        wanted = weights * self._cases[rows]
        if self.outcomes.treatment is None and wanted.any():
            found["miss_rate"] = ratio(wanted @ (1 - selected), wanted.sum())
        return found

    def scored(self, rows: np.ndarray, level: float, floor: float | None = None) -> dict[str, Any]:
        outcomes, sign = replace(self.outcomes, groups={}).take(rows), self.metric.sign
        ours, theirs = (self.metric.figure(outcomes, scores[rows]) for scores in (self.champion, self.baseline))
        if not (ours.is_defined and theirs.is_defined):
            return {}
        dependence = Dependence(outcomes)
        score = self.metric.bounded(dependence.estimate(ours, level))
        gain = self.metric.bounded_gain(dependence.estimate((ours - theirs) * sign, level))
        below = gain.high < 0 if floor is None else max(sign * score.low, sign * score.high) < sign * floor
        status = "below" if below else "ok"
        return {"score": score, "baseline": theirs.value, "gain": gain, "status": status}

    def ordered(self, order: Order, level: float, weak_share: float) -> dict[str, Any]:
        """Nothing in an experiment: a row's own effect is never seen, so no pair can be said to be in order."""
        if self.outcomes.treatment is not None:
            return {}
        concordance = order.spread.around(order.value, level).bent(0, 1)
        return {"concordance": concordance, "elsewhere": order.elsewhere, "weak": order.is_weak(level, weak_share)}
