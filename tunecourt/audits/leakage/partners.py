"""Which columns of a formula are to blame. The equation is symmetric; how its terms behave is not."""

from collections.abc import Collection, Iterator

import numpy as np

from tunecourt.audits.leakage.dependence import SOME_VALUES
from tunecourt.audits.leakage.formulas import Formula, find_formula
from tunecourt.audits.leakage.restating import is_a_lag, restates
from tunecourt.audits.leakage.sheet import LEAST_ROWS, Column, Leak, NotRun, Result, Sheet
from tunecourt.audits.leakage.terms import Term, stacked
from tunecourt.core.text import some

_MOST_SEARCHES = 8


def check_formulas(sheet: Sheet, restating: Collection[str]) -> Iterator[Result]:
    """Searches again without each accused column, since one formula hides the next."""
    columns = sheet.having("feature", "excluded", "context", besides=restating)
    columns = [column for column in columns if column.role == "feature" or not restates(column, sheet)]
    columns = [
        column for column in columns if column.distinct > 1 and (column.kind != "category" or column.distinct == 2)
    ]
    if len(columns) < 2 or len(sheet.rows) < LEAST_ROWS + 6:
        yield NotRun("leak-formula", "There are too few rows, or columns of numbers, to seek a formula.")
        return
    seen: set[str] = set()
    waiting: list[frozenset[str]] = [frozenset()]
    for searches, barred in enumerate(waiting):
        left = [column for column in columns if column.name not in barred]
        if searches == _MOST_SEARCHES:
            return
        if len(left) < 2 or not (formula := find_formula(sheet, left)):
            continue
        accused = _accused(formula, sheet)
        names = [column.name for column in accused]
        if new := tuple(column.name for column in accused if column.role == "feature" and column.name not in seen):
            # Revenue less cost and "after" less "before" look alike, and only the first has two outcomes in it.
            taken = (
                [term.columns[0].name for term in _opposed(formula)] if len(names) == len(formula.terms) == 2 else []
            )
            if sure := tuple(name for name in new if name not in taken):
                yield _leak(formula, sure, names)
            if unsure := tuple(name for name in new if name in taken):
                evidence = f"{unsure[0]} is taken from {(set(names) - {*unsure}).pop()} to give the target"
                yield Leak("leak-formula", unsure, False, f"{evidence}. It may be a cost, or the level before")
        seen.update(column.name for column in formula.columns)
        further = [barred | {name} for name in names] if len(names) <= 2 else [barred | set(names)]
        waiting += [each for each in further if each not in waiting]


def _leak(formula: Formula, columns: tuple[str, ...], accused: list[str]) -> Leak:
    kinds = {term.form for term in formula.terms}
    if kinds & {"product", "ratio"}:
        what = "a sum of products and ratios" if len(formula.terms) > 1 else "a product or ratio"
    elif any(column.kind == "date" for column in formula.columns):
        what = "a difference"
    else:
        what = "a weighted sum" if kinds <= {"plain", "zero-filled"} else "a product or ratio"
    how = {"exactly": "is, up to rounding,", "nearly": "is almost exactly", "as classes": "follows the order of"}
    evidence = f"The target {how[formula.holds]} {what} of {some([column.name for column in formula.columns])}"
    if partners := [column.name for column in formula.columns if column.name not in accused]:
        evidence += f". {some(partners)} may well be known beforehand"
    # By excluding one term the user has said where the leak is; the rest may be honest.
    answered = any(column.role == "excluded" for column in formula.columns)
    if len(accused) > 1 and not answered:
        evidence += ". If only some of them are outcomes, --exclude those and --keep the others"
    return Leak("leak-formula", columns, formula.holds != "nearly" and not answered, evidence)


def _opposed(formula: Formula) -> list[Term]:
    """The terms that are subtracted, or divided by."""
    weights = formula.fit.weights
    if (weights > 0).all() or (weights < 0).all():
        return []
    if formula.side is None and len(weights) == 2:
        # Classes may run either way, so the sign says nothing. The base is a count, or round, or else varies less.
        def standing(index: int) -> tuple[bool, bool, float]:
            term, rows = formula.terms[index], formula.rows
            count = term.columns[0].whole and term.columns[0].distinct <= SOME_VALUES
            return not count, not term.rounding(rows).any(), np.nanstd(term.values(rows)) * abs(weights[index])

        return [formula.terms[min((0, 1), key=standing)]]
    return [term for term, weight in zip(formula.terms, weights, strict=True) if weight < 0]


def _accused(formula: Formula, sheet: Sheet) -> list[Column]:
    """Each sign of innocence clears its columns, unless it would clear all that are left."""
    accused = formula.columns
    for cleared in _cleared(formula, sheet):
        accused = [column for column in accused if column not in cleared] or accused
    return accused


def _cleared(formula: Formula, sheet: Sheet) -> Iterator[list[Column]]:
    columns = formula.columns
    yield [column for column in columns if column.role == "context"]
    yield [column for column in columns if is_a_lag(column, sheet)]
    complete = ~np.isnan(formula.fit.fitted)
    rows, total = formula.rows[complete], formula.fit.fitted[complete]
    if dates := [column for column in columns if column.kind == "date" and column.role != "context"]:
        yield [date for date in dates if date is not max(dates, key=lambda each: each.values[rows].mean())]
    parts = stacked(formula.terms, rows) * formula.fit.weights[:, None]

    def only_in(innocent: Collection[bool] | np.ndarray) -> list[Column]:
        guilty = {c for term, clear in zip(formula.terms, innocent, strict=True) if not clear for c in term.columns}
        return [column for column in columns if column not in guilty and column.kind != "date"]

    if formula.side is not None and formula.holds == "exactly":
        # Only the column that was computed shows its rounding as error. If that is not the target, it is the leak.
        least = 10 * np.median(np.abs(formula.side.values(rows) - total)) + 1e-300
        if np.median(formula.side.rounding(rows)) > least:
            weighted = zip(formula.fit.weights, formula.terms, strict=True)
            yield only_in([abs(weight) * np.median(term.rounding(rows)) > least for weight, term in weighted])
    # The target moves with a true part of it. It does not move with a term that another one merely cancels.
    centred = parts - parts.mean(axis=1, keepdims=True)
    scatter = (centred**2).sum(axis=1)
    margin = 3 * total.std() * np.sqrt(scatter)
    cancelled, opposed = centred @ total + margin < scatter / 2, _opposed(formula)
    # In "after" less "before" each cancels the other, and it is the one taken away that came first.
    yield only_in(cancelled & [term in opposed for term in formula.terms])
    yield only_in(cancelled)
    # A rate is an amount for each unit of some base, such as the people in a household, and the base comes first.
    divisors = [term.columns[1] for term in formula.terms if term.form == "ratio"]
    if {term.form for term in formula.terms} == {"log"}:
        divisors += [term.columns[0] for term in _opposed(formula)]
    yield divisors
    # An amount that is never negative, as a level and a change: the change is the news.
    if len(parts) == 2 and formula.side and formula.side.form == "plain" and (sheet.target.values >= 0).all():
        signed = [0.02 < np.mean(part < 0) < 0.98 for part in parts]
        if np.allclose(np.abs(formula.fit.weights), 1, atol=0.01) and formula.terms[0].form != "log":
            yield only_in([not each for each in signed])
