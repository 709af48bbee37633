"""Several columns that rebuild the target: exactly, up to rounding, or as the amount that its classes were cut from."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from tunecourt.audits.leakage import terms as forms
from tunecourt.audits.leakage.dependence import EXCEPTIONS
from tunecourt.audits.leakage.sheet import LEAST_ROWS, Column, Sheet
from tunecourt.audits.leakage.stepwise import Fit, fit, standardised
from tunecourt.audits.leakage.terms import FLOAT_ERROR, Design, Term, stacked

_SEARCH_ROWS, _RARE_ROWS = 1500, 400
_MOST_TERMS, _MOST_CUT_TERMS, _MOST_MIXED = 60, 12, 10
_HOLDS_IN = 0.9
"""The share of complete rows in which a formula must hold."""
_NEAR, _COARSEST = 0.02, 0.1
"""As shares of the target's spread: what is left by a near formula, and the most that its rounding may excuse."""


@dataclass(frozen=True)
class Formula:
    """`side` is the target as it stands in the formula: None where it is cut from the sum of the terms."""

    terms: list[Term]
    rows: np.ndarray
    fit: Fit
    side: Term | None
    holds: Literal["exactly", "nearly", "as classes"]

    @property
    def columns(self) -> list[Column]:
        return list(dict.fromkeys(column for term in self.terms for column in term.columns))


def find_formula(sheet: Sheet, columns: Sequence[Column]) -> Formula | None:
    """The first formula of two or more of these columns: sums are tried before products, and both before cuts."""
    return next((formula for formula in _attempts(sheet, columns) if formula and len(formula.columns) > 1), None)


def _attempts(sheet: Sheet, columns: Sequence[Column]) -> Iterator[Formula | None]:
    if (target := sheet.target).distinct < 2:
        return
    rare = np.flatnonzero(target.unusual)[:_RARE_ROWS]
    rows = np.union1d(np.arange(min(len(sheet.rows), _SEARCH_ROWS)), rare)
    plain, logs = (Design(make(columns), rows) for make in (forms.plain_terms, forms.log_terms))
    # Products of every two columns would cost their square, so they are drawn from those that matter most.
    leading = [term.columns[0] for term in plain.select(target.ranks[rows], np.ones(len(rows), bool), _MOST_MIXED // 2)]
    leading += sorted(columns, key=lambda column: -abs(sheet.agreement.get(column.name, 0)))
    mixed = Design(forms.mixed_terms(list(dict.fromkeys(leading))[:_MOST_MIXED]), rows)
    filled = Design(forms.zero_filled_terms(columns), rows)
    if target.distinct > 2:
        own, logged = Term("plain", (target,)), Term("log", (target,))
        for design, side in ((plain, own), (filled, own), (logs, logged), (logs, own), (plain, logged), (mixed, own)):
            yield _equation(design, side) if len(design.terms) > 1 else None
    else:
        yield _two_steps(plain, target) if len(plain.terms) > 1 else None
    straight = _cut(plain, target)
    if straight and not _is_sharp(straight, target):
        return  # the classes lie apart, and a bent boundary would only hide that
    # The simplest wins. One threshold on a ratio is also one on a difference, so a tie goes to the ratio.
    sound = [each for each in (_cut(logs, target), straight) if each and _is_sharp(each, target)]
    yield min(sound, key=lambda each: (len(each.terms), _wrong(each, target) > 2), default=None)
    for design in (filled, mixed):
        yield formula if (formula := _cut(design, target)) and _is_sharp(formula, target) else None


def _equation(design: Design, side: Term) -> Formula | None:
    [target], label = side.columns, side.values(design.rows)
    usable = ~np.isnan(label)
    if target.unusual.mean() < 0.8:  # any sum of zeros fits a heap at zero, and a floor or a cap breaks a true one
        usable &= target.unusual[design.rows]
    if usable.sum() < LEAST_ROWS or not (spread := _spread(label[usable])):
        return None
    label, trusted = np.nan_to_num(label), usable
    for _ in range(3):
        if len(terms := design.select(label, trusted, _MOST_TERMS)) < 2:
            return None
        matrix = stacked(terms, design.rows)
        error = np.abs(label - fit(matrix, label, trusted).fitted)
        complete = usable & ~np.isnan(error)
        close = np.quantile(error[complete & trusted], _HOLDS_IN) <= (_COARSEST + _NEAR) * spread
        if close and (formula := _checked(terms, design.rows, side, usable, trusted, spread)):
            return formula
        # A few corrected or mistyped rows bend the whole fit. Without them a true formula snaps into place.
        before = np.median(error[complete])
        for _ in range(3):
            trusted = complete & (error <= np.quantile(error[complete], _HOLDS_IN))
            error = np.abs(label - fit(matrix, label, trusted).fitted)
        if np.median(error[complete]) > before / 2:
            return None
    return None


def _two_steps(design: Design, target: Column) -> Formula | None:
    """A sum that takes one value in each class, as a count after less the count before does."""
    rows, label = design.rows, target.codes[design.rows].astype(float)
    everyone = np.ones(len(rows), bool)
    if len(terms := design.select(label, everyone, _MOST_CUT_TERMS)) < 2:
        return None
    fitted = fit(stacked(terms := _needed(terms, rows, label, everyone), rows), label, everyone)
    errors = [np.abs(fitted.fitted - label)[(label == side) & ~np.isnan(fitted.fitted)] for side in (0, 1)]
    if all(len(error) >= 10 + 3 * len(terms) and np.mean(error > _NEAR) <= EXCEPTIONS for error in errors):
        return Formula(terms, rows, fitted, Term("plain", (target,)), "exactly")
    return None


def _spread(values: np.ndarray) -> float:
    """A standard deviation that a long tail does not inflate."""
    return float(np.diff(np.quantile(values, [0.1, 0.9]))[0] / 2.56)


def _checked(
    terms: list[Term], rows: np.ndarray, side: Term, usable: np.ndarray, trusted: np.ndarray, spread: float
) -> Formula | None:
    label = np.nan_to_num(side.values(rows))
    terms = _needed(terms, rows, label, trusted)
    fitted = fit(stacked(terms, rows), label, trusted)
    usable = usable & ~np.isnan(fitted.fitted)
    # Repeated rows are fitted for free, so only distinct ones count as evidence.
    distinct = np.unique(stacked(terms, rows[usable]), axis=1).shape[1]
    if distinct < 2 * len(terms) + 2 or usable.sum() < LEAST_ROWS + 3 * len(terms):
        return None
    error = np.abs(label - fitted.fitted)[usable]
    of_terms = np.abs(fitted.weights) @ [
        each.rounding(rows) + FLOAT_ERROR * np.abs(each.values(rows)) for each in terms
    ]
    rounding = np.minimum(side.rounding(rows), _COARSEST * spread) + np.minimum(of_terms, _NEAR * spread)
    # A column that mostly equals the target makes any formula around it mostly true.
    own = side.columns[0].values[rows][usable]
    alone = min(np.mean(~np.isclose(each.values[rows][usable], own)) for term in terms for each in term.columns)
    allowed = min(1 - _HOLDS_IN, alone / 5)
    if np.mean(error > 1.1 * rounding[usable] + 1e-5 * spread) <= allowed:
        return Formula(terms, rows, fitted, side, "exactly")
    return Formula(terms, rows, fitted, side, "nearly") if np.mean(error > _NEAR * spread) <= allowed else None


def _needed(terms: list[Term], rows: np.ndarray, label: np.ndarray, trusted: np.ndarray) -> list[Term]:
    """Less the terms without which the error would not even double."""
    terms, matrix = list(terms), stacked(terms, rows)
    while len(terms) > 1:
        used = trusted & ~np.isnan(matrix).any(axis=0)
        scaled, wanted = standardised(matrix[:, used])[0], label[used] - label[used].mean()
        inverse = np.linalg.inv(scaled @ scaled.T + 1e-13 * used.sum() * np.eye(len(terms)))
        weights = np.linalg.lstsq(scaled.T, wanted, rcond=1e-9)[0]
        left = ((wanted - weights @ scaled) ** 2).sum() + 1e-12 * wanted @ wanted
        rise = weights**2 / np.abs(np.diag(inverse))
        if rise[weakest := int(rise.argmin())] > 3 * left:
            break
        del terms[weakest]
        matrix = np.delete(matrix, weakest, axis=0)
    return terms


def _halves(target: Column) -> list[np.ndarray]:
    """The rows above the median, then those above each quartile that differs from it."""
    below = np.cumsum(target.counts)[:-1] / len(target.values)
    cuts = dict.fromkeys(int(np.abs(below - share).argmin()) for share in (0.5, 0.25, 0.75))
    return [target.codes > cut for cut in cuts]


def _cut(design: Design, target: Column) -> Formula | None:
    """A sum whose thresholds give the target's classes, or its order."""
    if len(design.terms) < 2:
        return None
    label, *others = _halves(target)
    terms = design.select(label[design.rows], np.ones(len(design.rows), bool), _MOST_CUT_TERMS)
    if not terms or _misplaced(terms, design.rows, label)[0] > 3 * EXCEPTIONS:
        return None
    rows = np.arange(len(label))
    share, step = _misplaced(terms, rows, label)[0], 1 / max(_rarer(label), 1)
    for term in terms[::-1]:
        fewer = [other for other in terms if other is not term]
        if fewer and (without := _misplaced(fewer, rows, label)[0]) <= 2 * share + 3 * step:
            terms, share = fewer, min(share, without)
    share, fitted = _misplaced(terms, rows, label)
    total = [Term("plain", (Column("", fitted.fitted),))]
    if share > EXCEPTIONS or any(_misplaced(total, rows, other)[0] > 3 * EXCEPTIONS for other in others):
        return None
    # Where one column all but does it, the others only mop up an honest column's noise.
    formula = Formula(terms, rows, fitted, None, "as classes")
    alone = min(_misplaced([term], rows, label)[0] for term in forms.plain_terms(formula.columns))
    return formula if alone > 5 * share + 10 * step else None


def _rarer(label: np.ndarray) -> int:
    return int(min(label.sum(), len(label) - label.sum()))


def _misplaced(terms: list[Term], rows: np.ndarray, label: np.ndarray) -> tuple[float, Fit]:
    """The rows on the wrong side of the best boundary, as a share of the rarer side; and that boundary."""
    fitted = fit(stacked(terms, rows), label[rows])
    complete = ~np.isnan(fitted.fitted)
    truth = label[rows][complete]
    wrong = np.count_nonzero((fitted.fitted[complete] > 0) != truth)
    return (wrong / _rarer(truth) if _rarer(truth) else 1.0), fitted


def _wrong(formula: Formula, target: Column) -> int:
    score = formula.fit.fitted
    return int(np.count_nonzero(np.where(_halves(target)[0], score <= 0, score > 0)))


def _is_sharp(formula: Formula, target: Column) -> bool:
    """Whether the boundary runs through a crowd of rows and still parts them.

    Two species may be far apart, and a few rows can always be parted; neither shows that a threshold made the classes.
    """
    complete = ~np.isnan(formula.fit.fitted)
    score, label = formula.fit.fitted[complete], _halves(target)[0][complete]
    doubts = _wrong(formula, target) + len(formula.terms)
    width = (_spread(score) or score.std()) / 2
    left, near, right = np.histogram(score, [-3 * width, -width, width, 3 * width])[0]
    return bool(near >= min(left, right) / 2 and doubts <= 0.04 * min(near, 4 * _rarer(label)))
