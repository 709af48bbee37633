"""What acting on the top of a ranking brings, in cases or money."""

from dataclasses import replace
from typing import Literal

import numpy as np

from tunecourt.audits.campaign import total_profit
from tunecourt.audits.dependence import Dependence
from tunecourt.core.outcomes import Outcomes
from tunecourt.core.record import Target
from tunecourt.core.verdict import Benefit, Rival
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
    champion, other = (dependence.estimate(each, level).within(least, most) for each in (ours, theirs))
    baseline = Rival(name=name, score=other, gain=gain)
    return Benefit(unit=unit, incremental=incremental, champion=champion, baseline=baseline)
