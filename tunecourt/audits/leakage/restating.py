"""One column that says the target again, in all rows or in those where it is filled in."""

import math
from collections.abc import Iterator

import numpy as np

from tunecourt.audits.leakage.dependence import SOME_VALUES, determines, has_pure_levels, minority, smoothness
from tunecourt.audits.leakage.sheet import LEAST_ROWS, Column, Leak, NotRun, Result, Sheet
from tunecourt.data.profile import profile_features

_PROVEN_AGREEMENT = {True: 0.999, False: 0.9999}
_SUSPECT_AGREEMENT = {True: 0.97, False: 0.995}
"""By whether the target is two-valued. Last month's amount can honestly order this month's very well."""
_SUSPECT_SMOOTHNESS = 0.92
"""A little above what a straight line with the suspect agreement has."""
_ORDERS_TO_BEAT = math.log(1e12)


def is_an_outcome(amount: np.ndarray, target: np.ndarray) -> bool:
    """Whether a margin or cost gives away the target, or whether there was a sale at all."""
    return any(
        abs(profile_features(amount[:, None], (0,), label)[0].agreement) >= _SUSPECT_AGREEMENT[two_valued]
        for label, two_valued in ((target, False), ((target != 0).astype(float), True))
    )


def is_a_lag(column: Column, sheet: Sheet) -> bool:
    """Whether the column follows the previous target rather than this one: the past may be known."""
    rows = column.present & sheet.previous.present
    own, now, before = (each.where(rows).ranks for each in (column, sheet.target, sheet.previous))
    own = own if own @ now > 0 else -own
    moved = now != before
    lead = (np.abs(own - now) - np.abs(own - before))[moved]
    return bool(np.count_nonzero(lead > 0) >= 10 + 2 * np.count_nonzero(lead < 0))


def restates(column: Column, sheet: Sheet) -> bool:
    """Whether either of the column and the target is a function of the other."""
    others = sheet.having("feature", besides=[column.name])
    return determines(column, sheet.target, others) or determines(sheet.target, column, others)


def _disorder(column: Column, sheet: Sheet) -> float:
    """0 for the target's own order or its reverse, and for categories, which have none; 1 for an unrelated one."""
    own, wanted = column.ranks[column.present], sheet.target.where(column.present).ranks[column.present]
    if not wanted.any():
        return 1.0
    return 0.0 if column.kind == "category" else 1 - abs(float(own @ wanted / (wanted @ wanted)))


def _verdict(column: Column, sheet: Sheet) -> tuple[bool, str] | None:
    """Whether the leak is proven, and what the column does."""
    target, agreement = sheet.target, abs(sheet.agreement[column.name])
    if restates(column, sheet):
        return True, "restates the target: one is a copy, a recoding or bins of the other"
    rows, rare = int(column.present.sum()), minority(target.codes[column.present])
    two_valued = target.distinct == 2
    orders = f"orders the target almost perfectly (agreement {min(agreement, 1):.4f})"
    # In a slow series whatever follows the trend orders the target, and no better than its own past does.
    trend = agreement >= 0.9 and _disorder(column, sheet) > _disorder(sheet.previous, sheet) / 2 > 0
    if trend and sheet.time is not None:
        return None
    if agreement >= _PROVEN_AGREEMENT[two_valued] and rare >= 100 and column.kind != "category" and not trend:
        return True, orders
    # A few rows are easily ordered by an honest column, so each must have its share of slack.
    slack = (0.5 if two_valued else 0.1) / max(rare, 1)
    arrangements = math.lgamma(rows + 1) - math.lgamma(rare + 1) - math.lgamma(rows - rare + 1)
    if agreement - slack >= _SUSPECT_AGREEMENT[two_valued] or (agreement > 1 - 1e-9 and arrangements > _ORDERS_TO_BEAT):
        return False, orders
    if column.kind == "category" and has_pure_levels(column, target, sheet.having("feature")):
        return False, "has one outcome in each of its values, as a code that is given afterwards does"
    if column.kind != "category" and (smooth := smoothness(column, target)) >= _SUSPECT_SMOOTHNESS:
        return False, f"all but fixes the target (Chatterjee's coefficient {smooth:.3f})"
    return None


def check_restating(sheet: Sheet) -> Iterator[Result]:
    if len(sheet.rows) < LEAST_ROWS:
        for code in ("leak-restates", "leak-where-filled"):
            yield NotRun(code, f"Fewer than {LEAST_ROWS} independent rows cannot show that a column gives the target.")
        return
    for column in sheet.having("feature"):
        verdict, filled, where = _verdict(column, sheet), column.present, "is filled in"
        # A zero or an "unknown" often stands for an empty cell.
        heaped = column.unusual.mean() < 0.9 and column.distinct > 2
        if heaped and not (verdict and verdict[0]) and restates(column.where(column.unusual), sheet):
            # Without its middle step, a short honest scale may part two classes.
            sure = sheet.target.distinct > 2 or column.distinct > SOME_VALUES
            verdict, filled, where = (sure, "restates the target"), column.unusual, "is not at its commonest value"
        if not verdict or is_a_lag(column, sheet):
            continue
        proven, does = verdict
        if filled.mean() >= 0.9:
            yield Leak("leak-restates", (column.name,), proven, f"{column.name} {does}")
        else:
            evidence = f"Where {column.name} {where} ({filled.mean():.0%} of the rows checked), it {does}"
            yield Leak("leak-where-filled", (column.name,), proven, evidence)
