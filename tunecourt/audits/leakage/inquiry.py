"""The checks in their order, what is left out for them, and what that costs."""

from collections.abc import Callable, Collection, Iterable
from functools import cache, partial

import numpy as np

from tunecourt.audits.leakage.arms import check_arms
from tunecourt.audits.leakage.copies import check_copies, encoded_by
from tunecourt.audits.leakage.keys import check_keys
from tunecourt.audits.leakage.partners import check_formulas
from tunecourt.audits.leakage.purity import check_missingness, check_values
from tunecourt.audits.leakage.quick import score_without
from tunecourt.audits.leakage.restating import check_restating
from tunecourt.audits.leakage.scores import check_scores
from tunecourt.audits.leakage.sheet import Leak, NotRun, Result, Sheet
from tunecourt.audits.leakage.siblings import check_siblings
from tunecourt.audits.leakage.timing import check_dates
from tunecourt.audits.leakage.units import check_units
from tunecourt.core.finding import Finding
from tunecourt.core.text import some

PASSED = {
    "leak-restates": "No single column restates the target.",
    "leak-where-filled": "No column gives the target away in the rows where it is filled in.",
    "leak-missingness": "No column gives the outcome away by being filled in or empty.",
    "leak-value": "No value of a column always implies one outcome.",
    "leak-score": "No column looks like another model's score.",
    "leak-formula": "No sum, product, ratio or difference of columns gives the target.",
    "leak-copy": "No column is a copy, a recoding or bins of one that is out.",
    "leak-identifier": "No row number or identifier predicts the target.",
    "leak-future": "No date is later than its row's time.",
    "leak-arms": "No column differs between the arms by more than chance.",
    "leak-entity": "No entity on both sides of the split was found to flatter the score.",
    "leak-duplicates": "No near-duplicate rows were found to flatter the score.",
    "leak-no-answer": 'No value of the target looks like a code for "no answer".',
    "leak-recent-labels": "The target does not dry up in the latest of these rows. Later rows were not read.",
}
_MOST_COSTED = 8


def _outweighs(leak: Leak, other: Leak) -> bool:
    """Whether it takes in the other's columns, and proves them or leaves them out where the other did not."""
    stronger = (leak.proven, not leak.remedy) > (other.proven, not other.remedy)
    return stronger and bool(other.columns) and set(other.columns) <= set(leak.columns)


class _Docket:
    """The results so far. A column is accused once, by the first check that proves it or else suspects it."""

    def __init__(self, kept: Collection[str]) -> None:
        self.kept = kept
        self.leaks: list[Leak] = []
        self.not_run: dict[str, str | None] = {}
        self.overtaken: dict[str, list[str]] = {}
        self.encoded: set[str] = set()

    def add(self, results: Iterable[Result]) -> None:
        for result in results:
            if isinstance(result, NotRun):
                self.not_run[result.code] = result.reason
            elif not result.columns or result.code == "leak-entity":  # about the split, whatever is left out
                self.leaks.append(result)
            elif set(result.columns) <= self.accused(proven=result.proven):
                self._overtake(result)
            else:
                for leak in [leak for leak in self.leaks if _outweighs(result, leak)]:
                    self.leaks.remove(leak)
                    self._overtake(leak)
                self.leaks.append(result)

    def _overtake(self, leak: Leak) -> None:
        self.overtaken.setdefault(leak.code, []).extend(leak.columns)

    def accused(self, proven: bool = False) -> set[str]:
        return {name for leak in self.leaks if not leak.remedy and leak.proven >= proven for name in leak.columns}

    @property
    def out(self) -> set[str]:
        return self.accused() - set(self.kept)


def check_leakage(
    sheet: Sheet, kept: Collection[str], labels: Callable[[str], np.ndarray], of_target: Iterable[Result] = ()
) -> tuple[list[Finding], dict[str, str]]:
    """The findings, and the columns to leave out with the reason. A proven leak that is kept rules out a pass.

    `labels` gives a column's codes in every row; `of_target` are the results of the checks on the target alone.
    """
    docket = _Docket(kept)
    docket.add(check_restating(sheet))
    docket.add(check_dates(sheet))
    # What restates the target alone would be the whole of any formula. A suspect may be the larger part of one.
    suspects = docket.accused() - docket.accused(proven=True)
    _follow_copies(sheet, docket, followed := set[str]())
    docket.add(check_formulas(sheet, docket.accused() - suspects))
    docket.add(check_units(sheet, docket.accused()))
    _follow_copies(sheet, docket, followed)
    for results in (check_missingness(sheet), check_values(sheet), check_arms(sheet.problem), check_keys(sheet)):
        docket.add(results)
    _follow_copies(sheet, docket, followed)
    # Only now can a score be told by the honest columns that it is made of, and a split by how it flatters them.
    docket.add(check_scores(sheet, docket.accused(), kept))
    _follow_copies(sheet, docket, followed)
    docket.add(check_siblings(sheet, docket.out, kept, labels))
    docket.add(of_target)

    proven = docket.accused(proven=True)
    left_out = {
        name: "proven leak" if name in proven else "suspected leak"
        for leak in docket.leaks
        for name in leak.columns
        if name in docket.out
    }
    return [*_accusations(sheet, docket), *_acquittals(docket)], left_out


def _follow_copies(sheet: Sheet, docket: _Docket, followed: set[str]) -> None:
    """Finest first, so that bins are put down to the column that they were cut from; then the copies of copies."""
    while sources := [
        column
        for column in sheet.having("excluded", "feature", besides=followed)
        if column.role == "excluded" or column.name in docket.out
    ]:
        docket.encoded.update(*(encoded_by(sheet, source) for source in sources))
        for source in sorted(sources, key=lambda column: -column.distinct):
            followed.add(source.name)
            docket.add(check_copies(sheet, source, docket.accused() | docket.encoded))


def _accusations(sheet: Sheet, docket: _Docket) -> Iterable[Finding]:
    problem = sheet.problem
    removed = frozenset(docket.out & {column.name for column in problem.schema.columns})
    score = cache(partial(score_without, problem))

    for index, leak in enumerate(docket.leaks):
        gone = [name for name in leak.columns if name in removed and not leak.remedy]
        held = [name for name in leak.columns if name in docket.kept and not leak.remedy]
        actions = [leak.remedy] if leak.remedy else []
        if gone:
            cost = f"a quick model's {problem.metric.name} goes from {score(frozenset())} to {score(removed)}"
            if len(gone) < len(removed):
                cost += " without all leaks"
                cost += f", {score(frozenset(gone))} without this one" if index < _MOST_COSTED else ""
            actions.append(f"Left out {some(gone)}: {cost}. If known when rows are ranked, bring back with --keep.")
        if held:
            actions.append(f"Kept {some(held)}, as the contract asks{', which rules out a pass' * leak.proven}.")
        yield Finding(
            code=leak.code,
            status="failed" if leak.proven else "suspect",
            columns=leak.columns,
            message=f"{leak.evidence}. {' '.join(actions) or 'No model sees it.'}",
            blocks=leak.blocks or (leak.proven and bool(held)),
        )


def _acquittals(docket: _Docket) -> Iterable[Finding]:
    for code, message in PASSED.items():
        if any(leak.code == code for leak in docket.leaks):
            continue
        if code in docket.not_run:
            if reason := docket.not_run[code]:
                yield Finding(code=code, status="not-run", message=reason)
        elif names := docket.overtaken.get(code):
            yield Finding(code=code, status="passed", message=f"Apart from {some(names)}, n{message[1:]}")
        else:
            yield Finding(code=code, status="passed", message=message)
