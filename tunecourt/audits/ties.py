"""What ties do to tau-b: those of the labels cap it, and those of a score flatter it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from tunecourt.audits.decision import Claim
from tunecourt.audits.dependence import Dependence
from tunecourt.core.outcomes import Outcomes
from tunecourt.core.verdict import Estimate, Ties
from tunecourt.metrics.kendall import Pairs, pairs
from tunecourt.metrics.metric import Metric

_NEGLIGIBLE = 1e-4


def ties(ours: Pairs, theirs: Pairs) -> Ties:
    return Ties(
        ceiling=ours.ceiling,
        somers_d=ours.somers_d,
        untied=ours.untied.value,
        baseline_somers_d=theirs.somers_d,
        baseline_untied=theirs.untied.value,
    )


def with_ties_broken(claim: Claim, ours: Pairs, theirs: Pairs, dependence: Dependence, level: float) -> Claim:
    """The claim of a gain in tau-b, which is shown or refuted only if it also is with both scores' ties broken."""
    if all(abs(each.tau_b.value - each.untied.value) < _NEGLIGIBLE for each in (ours, theirs)):
        return claim
    gain = dependence.estimate(ours.untied - theirs.untied, level)
    low, high, margin = gain.low - claim.bar, gain.high - claim.bar, claim.margin
    if (low > 0, high < 0) == (margin.low > 0, margin.high < 0):
        return claim
    value = min(margin.value, gain.value - claim.bar)
    both = Estimate(value=value, low=min(low, margin.low), high=max(high, margin.high))
    return replace(claim, subject=f"{claim.subject} or {gain:+} with ties broken at random,", margin=both)


def of_arm(metric: Metric, outcomes: Outcomes, by_seed: Sequence[np.ndarray]) -> dict[str, Any]:
    """The fields that an arm of a comparison has beside tau-b."""
    if metric.family != "kendall":
        return {}
    counted = [pairs(outcomes, ranking) for ranking in by_seed]
    return {"somers_d": float(np.mean([each.somers_d for each in counted])), "ceiling": counted[0].ceiling}
