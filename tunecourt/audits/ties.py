"""What ties do to tau-b: those of the labels cap it, and those of a score flatter it."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from tunecourt.core.outcomes import Outcomes
from tunecourt.core.verdict import Ties
from tunecourt.metrics.kendall import pairs
from tunecourt.metrics.metric import Metric


def ties(metric: Metric, outcomes: Outcomes, scores: np.ndarray, baseline: np.ndarray) -> Ties | None:
    if metric.family != "kendall":
        return None
    ours, theirs = (pairs(outcomes, ranking)(outcomes.weights) for ranking in (scores, baseline))
    return Ties(
        ceiling=ours.ceiling,
        somers_d=ours.somers_d,
        untied=ours.untied,
        baseline_somers_d=theirs.somers_d,
        baseline_untied=theirs.untied,
    )


def of_arm(metric: Metric, outcomes: Outcomes, by_seed: Sequence[np.ndarray]) -> dict[str, Any]:
    """The fields that an arm of a comparison has beside tau-b."""
    if metric.family != "kendall":
        return {}
    counted = [pairs(outcomes, ranking)(outcomes.weights) for ranking in by_seed]
    return {"somers_d": float(np.mean([each.somers_d for each in counted])), "ceiling": counted[0].ceiling}
