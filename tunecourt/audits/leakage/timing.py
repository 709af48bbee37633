"""What the time column shows: dates from after the ranking, and labels that have not had time to arrive."""

from collections.abc import Iterator

import numpy as np

from tunecourt.audits.leakage.restating import restates
from tunecourt.audits.leakage.sheet import Column, Leak, NotRun, Result, Sheet

_LEAST_LATE_ROWS, _LEAST_LATE_SHARE = 5, 0.01
_PERIODS, _LEAST_PERIODS, _LEAST_EVENTS = 20, 6, 10
_FALL, _STANDARD_ERRORS = 0.2, 3.5


def check_dates(sheet: Sheet) -> Iterator[Result]:
    if sheet.time is None or sheet.time.kind != "date":
        why = "Without dates in --time, no date can be compared with the moment of ranking."
        yield NotRun("leak-future", why if any(column.kind == "date" for column in sheet.having("feature")) else None)
        return
    by_day = sheet.time.whole  # a later hour of the same day is then not known to be later
    for column in sheet.having("feature"):
        if column.kind != "date":
            continue
        gap = Column(column.name, (np.floor(column.values) if by_day else column.values) - sheet.time.values)
        late = np.count_nonzero(gap.values > 1e-6)
        # A date at a fixed distance, such as a due date, is known as soon as the row is.
        if (
            late < max(_LEAST_LATE_ROWS, _LEAST_LATE_SHARE * gap.present.sum())
            or np.ptp(gap.values[gap.present]) < 1e-6
        ):
            continue
        evidence = (
            f"{column.name} is later than the row's time in {late / gap.present.sum():.0%} of the rows that have it"
        )
        if proven := restates(gap, sheet):
            evidence += ", and the days between the two restate the target"
        yield Leak("leak-future", (column.name,), proven, evidence)


def check_recent_labels(name: str, values: np.ndarray, time: np.ndarray | None) -> Iterator[Result]:
    """Whether events, or amounts, dry up at the end. `values` is the target of every row, in its own direction."""
    if time is None:
        yield NotRun("leak-recent-labels")
        return
    moments = time.astype("int64") if time.dtype.kind == "M" else time
    edges = np.unique(np.quantile(moments, np.arange(1, _PERIODS) / _PERIODS, method="lower"))
    period = np.searchsorted(edges[edges > moments.min()], moments, side="right")
    low, high = values.min(), values.max()
    if ((values == low) | (values == high)).all():  # either class may be the event that is waited for
        series = [
            (values == high).astype(float),
            *([(values == low).astype(float)] * bool(np.mean(values == low) < 0.5)),
        ]
    else:
        series = [np.minimum(values, np.quantile(values[values > 0], 0.95))] if low >= 0 else []
    if period.max() + 1 < _LEAST_PERIODS or not series:
        why = "There are too few periods" if series else "The target takes negative values, so it does not accrue"
        yield NotRun("leak-recent-labels", f"{why}: incomplete labels would not show.")
        return
    if found := next(filter(None, (_fall(each, period) for each in series)), None):
        share, ratio = found
        evidence = (
            f"In the latest {share:.0%} of these rows, {name} runs at {ratio:.0%} of its earlier level. Their labels "
            "may not be complete yet, and those of any later rows, such as a holdout's, even less so"
        )
        remedy = "Unless the fall is real, drop the rows that are too recent, and give --horizon for a label's wait."
        yield Leak("leak-recent-labels", (name,), False, evidence, remedy)


def _fall(values: np.ndarray, period: np.ndarray) -> tuple[float, float] | None:
    """The share of rows in a final fall, and their level relative to the earlier one."""
    sizes = np.bincount(period)
    means = np.bincount(period, values) / np.maximum(sizes, 1)
    for last in range(1, len(sizes) // 3 + 1):
        earlier, rows = means[:-last], sizes[-last:].sum()
        level, late = earlier.mean(), means[-last:] @ sizes[-last:] / rows
        # Seasons and trends move the earlier periods too, and do not average out over the last few.
        noise = values.var() / sizes[:-last].mean()
        error = np.sqrt(max(earlier.var(ddof=1) - noise, 0) + values.var() * (1 / rows + 1 / sizes[:-last].sum()))
        enough = np.mean(values > 0) * rows >= _LEAST_EVENTS
        if enough and level - late > max(_FALL * level, _STANDARD_ERRORS * error) and means[-1] < (1 - _FALL) * level:
            return rows / len(values), late / level
    return None
