"""Whether a trial is worth its next step."""

from collections.abc import Sequence

import numpy as np

from tunecourt.core.trial import Goal, Trial
from tunecourt.optimizer.standings import contenders

SETTLING = (10, 16)
"""Over these trials a search turns frugal: it has a leader and a blend by then, and little is left to gain."""
_BENEFIT_OF_DOUBT = (0.7, 0.0)
"""In standard errors of the paired difference, before and after."""
_LEAST_CURVES = 3


def fold_noise(trials: Sequence[Trial]) -> float:
    """How far one fold's verdict on a trial strays, once the fold's difficulty and the trial's merit are taken out.

    A few pairs say little, so it is pooled over all trials, and robustly, since bad ones are also erratic.
    """
    gaps = np.array([t.steps[-1].scores[0] - t.steps[-1].scores[1] for t in trials if _has_two_whole_folds(t)])
    return float(1.4826 * np.median(np.abs(gaps - np.median(gaps))) / np.sqrt(2)) if gaps.size else 0.0


def _has_two_whole_folds(trial: Trial) -> bool:
    return bool(trial.steps) and len(trial.steps[-1].scores) > 1 and trial.steps[-1].share == 1


def is_below_the_median(trial: Trial, history: Sequence[Trial], goal: Goal) -> bool:
    """For a learning curve, which may yet overtake the leader: whether its best so far trails most complete trials'.

    With several objectives or a limit, a lower value may still be wanted, so nothing is stopped.
    """

    def values_of(curve: Trial) -> list[float]:
        return [goal.sign * step.value for step in curve.steps if step.at is not None and step.at <= reached]

    reached = trial.steps[-1].at or 0
    complete = (each for each in history if each.state == "complete")
    rivals = [max(values) for each in complete if (values := values_of(each))]
    is_plain = not (goal.also_minimize or goal.limits)
    return is_plain and len(rivals) >= _LEAST_CURVES and bool(max(values_of(trial)) < np.median(rivals))


def is_out_of_the_race(trial: Trial, history: Sequence[Trial], goal: Goal) -> bool:
    """Whether it trails the best finished trial on the very same rows, by more than the benefit of the doubt."""
    rivals, reached, step = contenders(history, goal), len(trial.steps) - 1, trial.steps[-1]
    # With several objectives, a trial need only keep up with those that are no larger or slower than itself.
    rivals = [r for r in rivals if all(r.steps[reached].measures[m] <= step.measures[m] for m in goal.also_minimize)]
    if not rivals:
        return False
    lead = goal.sign * (step.value - rivals[0].steps[reached].value)
    error = fold_noise([*history, trial]) * np.sqrt(2 / max(1, len(step.scores)))
    return bool(lead + np.interp(len(history), SETTLING, _BENEFIT_OF_DOUBT) * error < 0)
