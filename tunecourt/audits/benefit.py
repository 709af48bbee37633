"""What acting on the top of a ranking brings, in cases or money."""

from dataclasses import replace
from typing import Literal

import numpy as np

from tunecourt.audits.campaign import total_profit
from tunecourt.audits.dependence import Dependence
from tunecourt.core.outcomes import Outcomes
from tunecourt.core.record import Target
from tunecourt.core.verdict import Benefit, Estimate, Rival
from tunecourt.metrics.top import selected_shares


def cases(outcomes: Outcomes, share: float) -> np.ndarray:
    """The rows that a ranking should find: the positives or, of other targets, those truly in the top `share`."""
    target = outcomes.target
    if np.isin(target, (0, 1)).all():
        return target
    return selected_shares(outcomes, target, share) * (target > target.min())


def _unit(outcomes: Outcomes, target: Target) -> Literal["cases", "top-cases", "target", "money"]:
    if outcomes.margin is not None or outcomes.cost is not None:
        return "money"
    if target.kind == "two-valued":
        return "cases"
    # A sum of grades, or of distances below the highest value, is no amount of anything.
    is_amount = target.kind == "continuous" and target.reflected_about is None
    return "target" if is_amount or outcomes.treatment is not None else "top-cases"


def _with_unseen_exceptions(count: Estimate, rows: float, level: float) -> Estimate:
    """A top of cases alone, or of none, shows no spread. It takes the exact binomial bound instead."""
    if min(count.value, rows - count.value) > 1e-6:
        return count
    reach = rows * (1 - level ** (1 / rows))
    return Estimate(value=count.value, low=min(count.low, count.value - reach), high=max(count.high, reach))


def benefit(
    dependence: Dependence,
    target: Target,
    share: float,
    rankings: tuple[np.ndarray, np.ndarray],
    name: str,
    level: float,
) -> Benefit | None:
    """Of the champion's ranking and the baseline's, over all these rows. None where a top lacks an arm."""
    outcomes = dependence.outcomes
    unit = _unit(outcomes, target)
    counted = replace(outcomes, target=cases(outcomes, share)) if unit == "top-cases" else outcomes
    ours, theirs = (total_profit(counted, ranking, share) for ranking in rankings)
    if not (ours.is_defined and theirs.is_defined):
        return None
    incremental = outcomes.treatment is not None
    is_count = unit in ("cases", "top-cases") and not incremental
    least, most = (0, share * len(outcomes)) if is_count else (-np.inf, np.inf)
    gain = dependence.estimate(ours - theirs, level).within(-most, most)
    totals = [dependence.estimate(each, level) for each in (ours, theirs)]
    if is_count:
        totals = [_with_unseen_exceptions(total, most, level) for total in totals]
    champion, other = (total.within(least, most) for total in totals)
    baseline = Rival(name=name, score=other, gain=gain)
    return Benefit(unit=unit, incremental=incremental, champion=champion, baseline=baseline)
