"""A margin or cost enters the ranking itself, so leaving it out of the features would stop no leak."""

from collections.abc import Collection, Iterator

import numpy as np

from tunecourt.audits.leakage.arms import arm_gaps
from tunecourt.audits.leakage.restating import is_an_outcome
from tunecourt.audits.leakage.sheet import Column
from tunecourt.core.contract import Contract
from tunecourt.core.errors import InputError
from tunecourt.core.outcomes import Outcomes
from tunecourt.data.margins import comes_with_the_sale

_ERRORS, _LEAST_GAP = 5, 0.05
_LATE_HINT = {"margin": " One that is zero or empty wherever the target is 0 is predicted instead.", "cost": ""}


def _amounts(contract: Contract, outcomes: Outcomes) -> Iterator[tuple[str, str, np.ndarray]]:
    """The columns that are read for each row, and that nobody has vouched for. A late margin is predicted instead."""
    for term in ("cost",) if comes_with_the_sale(outcomes.margin, outcomes.target) else ("margin", "cost"):
        if isinstance(column := getattr(contract, term), str) and column not in contract.keep:
            yield term, column, getattr(outcomes, term)


def _is_filled_in_for_the_rest(amount: np.ndarray, target: np.ndarray) -> bool:
    """One stand-in value wherever there was no sale, and many values where there was."""
    if min(np.count_nonzero(target == 0), np.count_nonzero(target)) < 20:
        return False
    usual = amount == np.median(amount[target == 0])
    return bool(usual[target == 0].mean() >= 0.99 and usual[target != 0].mean() < 0.8)


def check_money(contract: Contract, outcomes: Outcomes, leaks: Collection[str]) -> None:
    check_money_by_arm(contract, outcomes)
    for term, column, amount in _amounts(contract, outcomes):
        target = outcomes.target
        if column in leaks or is_an_outcome(amount, target) or _is_filled_in_for_the_rest(amount, target):
            raise InputError(
                f"--{term} {column} gives the target away, so it seems to be known only after the outcome. Give a "
                f"{term} that is known when a row is ranked, such as one number for all rows.{_LATE_HINT[term]}"
            )


def check_money_by_arm(contract: Contract, outcomes: Outcomes) -> None:
    """What was spent is 0 for a control. Profit needs what treating the row would cost."""
    for term, column, amount in _amounts(contract, outcomes) if outcomes.treatment is not None else ():
        gaps = arm_gaps(outcomes, [Column(column, amount)])[column]
        if any(gap.errors > _ERRORS and gap.size >= _LEAST_GAP for gap in gaps):
            raise InputError(
                f"--{term} {column} differs between the arms, so it tells the arm and misprices the controls. Give the "
                f"{term} that each row would have if it were treated, or one number for all rows."
            )
