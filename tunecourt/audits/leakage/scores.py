"""A column that is another model's prediction of the target, and may have been fitted to these very rows."""

from collections.abc import Collection, Iterator
from dataclasses import replace

import numpy as np

from tunecourt.audits.leakage import quick
from tunecourt.audits.leakage.dependence import SOME_VALUES, correlation
from tunecourt.audits.leakage.restating import is_a_lag
from tunecourt.audits.leakage.sheet import Column, Leak, NotRun, Result, Sheet
from tunecourt.models.learner import Learner

_LEAST_ROWS, _MOST_TRIED = 200, 4
_LEAST_AGREEMENT, _SHARP_AGREEMENT = 0.2, 0.85
_MADE_OF_OTHERS = {True: 0.5, False: 0.85}
"""The share of its variance that the other columns explain, by whether the target is two-valued.

The bar is higher for an amount, since last month's is in the target's units too.
"""


def check_scores(sheet: Sheet, out: Collection[str], kept: Collection[str]) -> Iterator[Result]:
    if sheet.unbiased.sum() < _LEAST_ROWS:
        yield NotRun("leak-score", f"Fewer than {_LEAST_ROWS} rows cannot show that a column is calibrated.")
        return
    columns = [
        column
        for column in sheet.having("feature", besides={*out, *kept})
        if column.kind == "number"
        and column.distinct > SOME_VALUES
        and abs(sheet.agreement[column.name]) >= _LEAST_AGREEMENT
        and (column.present & sheet.unbiased).sum() >= _LEAST_ROWS
    ]
    two_valued = sheet.target.distinct == 2
    shares = [column for column in sheet.having("feature") if column.distinct > SOME_VALUES and _is_a_share(column)]
    # A model of the other columns does at least as well as the best of them.
    best = max(
        (abs(sheet.agreement[c.name]) for c in sheet.having("feature", besides=out) if c.present.all()), default=0
    )
    columns = [column for column in columns if abs(sheet.agreement[column.name]) >= 0.9 * best]
    tried = 0
    for column in sorted(columns, key=lambda column: -abs(sheet.agreement[column.name])):
        slope, why = calibrated_slope(column, sheet), None
        if (
            two_valued
            and column in shares
            and len(shares) <= 2
            and abs(sheet.agreement[column.name]) >= _SHARP_AGREEMENT
        ):
            why = "lies between 0 and 1 and nearly parts the classes"
        elif slope is not None and tried < _MOST_TRIED:
            tried += 1
            # A fit to these very rows is right more often than it claims, and harder for a quick model to imitate.
            bar = _MADE_OF_OTHERS[two_valued or slope > 1.05]
            if (explained := _explained(column, sheet, out)) >= bar:
                why = f"is on the target's scale, and the other columns explain {explained:.0%} of it"
        if why and not is_a_lag(column, sheet):
            yield Leak("leak-score", (column.name,), False, f"{column.name} looks like a model's score: it {why}")


def _is_a_share(column: Column) -> bool:
    return bool(np.nanmin(column.values) >= 0 and np.nanmax(column.values) <= 1)


def calibrated_slope(column: Column, sheet: Sheet) -> float | None:
    """A lower bound on the slope of the target on the column, if the column reads as the target's expected value."""
    rows = column.present & sheet.unbiased
    score, target = column.values[rows], sheet.target.values[rows]
    if sheet.target.distinct == 2:
        if score.min() < 0 or score.max() > 100:
            return None
        target = sheet.target.codes[rows] == (sheet.agreement[column.name] > 0)
        score = score / 100 if score.max() > 1 else score
    if not score.std():
        return None
    residual, centred = target - score, score - score.mean()
    slope = 1 + centred @ residual / (centred @ centred)
    error = np.sqrt(((centred * (residual - residual.mean() - (slope - 1) * centred)) ** 2).sum()) / (centred @ centred)
    unbiased = abs(residual.mean()) <= 3 * residual.std() / np.sqrt(len(score)) + 0.02 * target.std()
    return float(slope - 3 * error) if unbiased and 0.85 - 2 * error <= slope <= 2.5 else None


def _explained(column: Column, sheet: Sheet, out: Collection[str]) -> float:
    problem, without = sheet.problem, {*out, column.name}
    if not problem.features_outside(without):
        return 0.0
    rows = np.flatnonzero(column.present)[: quick.affordable_rows(problem)]
    examples = replace(quick.examples_of(problem, sheet.rows[rows], without), label=column.ranks[rows], weight=None)
    training = np.arange(len(rows)) % 4 > 0
    return max(correlation(quick.predict(examples, Learner("mean"), training), examples.label[~training]), 0) ** 2
