"""What a campaign on the ranking would bring: its effect and its profit, against the other ways to choose."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

import numpy as np

from tunecourt.audits.calibration import check_calibration
from tunecourt.audits.decision import EVERYONE, NO_ONE
from tunecourt.audits.dependence import Dependence
from tunecourt.core.finding import Finding
from tunecourt.core.outcomes import Outcomes
from tunecourt.core.verdict import Profit, Rival, Standing, Uplift
from tunecourt.metrics import top
from tunecourt.metrics.figure import Figure

PROPENSITY = "targeting by propensity"
MARGIN_CHECK = "calibration-margin"


def check_margin(outcomes: Outcomes, predicted: np.ndarray | None) -> list[Finding]:
    """A predicted margin against the realised one, among the buyers."""
    if predicted is None or outcomes.margin is None:
        return []
    sales = replace(outcomes, target=outcomes.margin, weight=outcomes.weights * outcomes.target)
    buyers = np.flatnonzero(outcomes.target > 0)
    found = check_calibration(Dependence(sales.take(buyers)), predicted[buyers], "mean")[1]
    message = f"Of the margin, on {len(buyers):,} buyers: {found.message}"
    return [Finding(code=MARGIN_CHECK, status=found.status, message=message)]


def _standing(ours: Figure, others: Mapping[str, Figure], dependence: Dependence, level: float) -> Standing | None:
    """None where our own top lacks an arm. A rival whose top does is left out."""
    if not ours.is_defined:
        return None
    rivals = (
        Rival(name=name, score=dependence.estimate(other, level), gain=dependence.estimate(ours - other, level))
        for name, other in others.items()
        if other.is_defined
    )
    return Standing(score=dependence.estimate(ours, level), rivals=tuple(rivals))


def measure_uplift(
    dependence: Dependence, scores: np.ndarray, propensity: np.ndarray | None, share: float, level: float
) -> Uplift | None:
    outcomes = dependence.outcomes
    if outcomes.treatment is None:
        return None
    average = top.uplift(outcomes, np.zeros(len(outcomes)), 1.0)
    by_area, by_top = {}, {EVERYONE: average}
    if propensity is not None:
        by_area[PROPENSITY] = top.qini(outcomes, propensity)
        by_top[PROPENSITY] = top.uplift(outcomes, propensity, share)
    return Uplift(
        qini=_standing(top.qini(outcomes, scores), by_area, dependence, level),
        at_top=_standing(top.uplift(outcomes, scores, share), by_top, dependence, level),
    )


def measure_profit(
    dependence: Dependence,
    scores: np.ndarray,
    expected: np.ndarray | None,
    by_propensity: np.ndarray | None,
    share: float,
    level: float,
) -> Profit | None:
    """The most profitable K takes the rows whose `expected` profit is above zero, and so reads no outcome."""
    outcomes = dependence.outcomes
    if outcomes.margin is None and outcomes.cost is None:
        return None
    total = partial(total_profit, outcomes)

    def standing(ranking: np.ndarray, share: float) -> Standing | None:
        others = {EVERYONE: total(np.zeros(len(outcomes)), 1.0), NO_ONE: total(ranking, 0.0)}
        others |= {} if by_propensity is None else {PROPENSITY: total(by_propensity, share)}
        return _standing(total(ranking, share), others, dependence, level)

    profit = Profit(incremental=outcomes.treatment is not None, at_top=standing(scores, share))
    if expected is None:
        return profit
    best = float(np.average(expected > 0, weights=outcomes.weights))
    promised = float(outcomes.weights @ np.maximum(expected, 0))
    return profit.model_copy(update={"best_share": best, "expected": promised, "at_best": standing(expected, best)})


def total_profit(outcomes: Outcomes, ranking: np.ndarray, share: float) -> Figure:
    """Of selecting the top, over all these rows."""
    return top.profit(outcomes, ranking, share) * len(outcomes) if share else Figure.fixed(0, len(outcomes))
