"""The champion within groups, periods, and seen or new entities."""

from dataclasses import dataclass

import numpy as np

from tunecourt.audits.holdout import minority
from tunecourt.audits.resampling import DRAWS, clusters, resample, time_blocks
from tunecourt.core.finding import Finding
from tunecourt.core.outcomes import Outcomes
from tunecourt.core.verdict import Slice
from tunecourt.data.division import stamp
from tunecourt.metrics.metric import Metric

PERIODS = 6
_LEAST_ROWS, _LEAST_MINORITY, _LEAST_CLUSTERS = 30, 5, 5

Part = tuple[str, str, np.ndarray]
"""A column, a label, and the rows that have it."""


def parts_by(column: str, labels: np.ndarray) -> list[Part]:
    names, codes = np.unique(labels.astype(str), return_inverse=True)
    rows = np.split(np.argsort(codes, kind="stable"), np.cumsum(np.bincount(codes))[:-1])
    return sorted(zip([column] * len(names), names.tolist(), rows, strict=True), key=lambda p: _natural(p[1]))


def _natural(label: str) -> tuple[int, str]:
    return (len(label), label) if label.isdigit() else (1000, label)


def group_parts(outcomes: Outcomes) -> list[Part]:
    return [part for column, labels in outcomes.groups.items() for part in parts_by(column, labels)]


def period_parts(outcomes: Outcomes, count: int = PERIODS) -> list[Part]:
    if outcomes.time is None:
        return []
    blocks, parts = time_blocks(outcomes.time, count), []
    for block in range(blocks.max() + 1):
        times = outcomes.time[rows := np.flatnonzero(blocks == block)]
        parts.append(("period", " to ".join(dict.fromkeys((stamp(times.min()), stamp(times.max())))), rows))
    return parts


def entity_parts(outcomes: Outcomes, development: Outcomes) -> list[Part]:
    if outcomes.entity is None or development.entity is None or outcomes.time is None:
        return []
    return parts_by("entity", np.where(np.isin(outcomes.entity, development.entity), "seen before", "new"))


@dataclass(frozen=True)
class Slicer:
    metric: Metric
    outcomes: Outcomes
    champion: np.ndarray
    baseline: np.ndarray
    level: float

    def judge(self, parts: list[Part], floor: float | None = None) -> tuple[Slice, ...]:
        """`below` means shown to miss the floor, or else the baseline. The slices tested share the level."""
        cluster, sign = clusters(self.outcomes), self.metric.sign
        testable = [
            len(rows) >= _LEAST_ROWS
            and minority(self.outcomes.target[rows]) >= _LEAST_MINORITY
            and len(np.unique(cluster[rows])) >= _LEAST_CLUSTERS
            for _, _, rows in parts
        ]
        level, slices = self.level / max(1, sum(testable)), []
        for (column, label, rows), tested in zip(parts, testable, strict=True):
            outcomes, found = self.outcomes.take(rows), {}
            if tested:
                statistics = [self.metric.prepare(outcomes, scores[rows]) for scores in (self.champion, self.baseline)]
                ours, theirs = resample(statistics, outcomes.weights, cluster[rows], DRAWS // 2)
                if np.isfinite([ours.value, theirs.value, ours.error, theirs.error]).all():
                    score, gain = ours.estimate(level), ours.gain_over(theirs, sign).estimate(level)
                    below = gain.high < 0 if floor is None else max(sign * score.low, sign * score.high) < sign * floor
                    status = "below" if below else "ok"
                    found = {
                        "score": self.metric.bounded(score),
                        "baseline": theirs.value,
                        "gain": gain,
                        "status": status,
                    }
            slices.append(Slice.model_validate({"column": column, "label": label, "rows": len(rows), **found}))
        return tuple(slices)


def named(slices: tuple[Slice, ...], status: str) -> str:
    labels = [f"{item.column} {item.label}" for item in slices if item.status == status]
    return ", ".join(labels[:8]) + (f" and {len(labels) - 8} more" if len(labels) > 8 else "")


def check_groups(groups: tuple[Slice, ...], floor: float | None) -> list[Finding]:
    if not groups:
        return [Finding(code="subgroup-floor", status="not-run", message="No group was named with --group.")]
    bar = "the baseline" if floor is None else f"the floor of {floor:g}"
    columns, tested = tuple(dict.fromkeys(g.column for g in groups)), sum(g.status != "small" for g in groups)
    if below := named(groups, "below"):
        status, message = "failed", f"The model is shown to be worse than {bar} in {below}."
    elif tested:
        status, message = "passed", f"None of {tested} groups is shown to be worse than {bar}."
    else:
        status, message = "not-run", "No group has enough holdout rows to be tested."
    findings = [Finding(code="subgroup-floor", status=status, columns=columns, message=message, blocks=bool(below))]
    if small := named(groups, "small"):
        findings.append(Finding(code="subgroup-small", status="not-run", message=f"Too small to test: {small}."))
    return findings


def check_periods(periods: tuple[Slice, ...]) -> list[Finding]:
    if not periods:
        return []
    if below := named(periods, "below"):
        status, message = "suspect", f"The model is shown to be worse than the baseline in {below}."
    elif tested := sum(period.status != "small" for period in periods):
        status, message = "passed", f"None of {tested} periods is shown to be worse than the baseline."
    else:
        status, message = "not-run", "No period has enough holdout rows to be tested."
    return [Finding(code="time-periods", status=status, message=message)]
