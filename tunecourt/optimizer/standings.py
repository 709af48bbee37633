"""Trials on one scale, whether they finished, were stopped or failed."""

import math
from collections.abc import Sequence

import numpy as np

from tunecourt.core.trial import HUGE, Goal, Step, Trial


def contenders(history: Sequence[Trial], goal: Goal) -> list[Trial]:
    """The trials that may win, fully evaluated and within the limits, best first."""
    eligible = [trial for trial in history if trial.state == "complete" and goal.allows(trial.measures)]
    return sorted(eligible, key=lambda trial: -goal.sign * trial.steps[-1].value)


def _level_with(trial: Trial, steps: Sequence[Step]) -> Step:
    """The one of `steps` that has come as far as the trial."""
    if (at := trial.steps[-1].at) is None:
        return steps[min(len(trial.steps), len(steps)) - 1]
    return min(steps, key=lambda step: math.inf if step.at is None else abs(step.at - at))


def merits(history: Sequence[Trial], goal: Goal) -> np.ndarray:
    """What each trial would score in full, higher being better.

    Steps differ in difficulty, so a stopped trial is placed by its distance from the best finished one at the same
    step. A failure counts as the worst score seen, which steers a model away from it.
    """
    finished = contenders(history, Goal(maximize=goal.maximize))
    values = np.full(len(history), np.nan)
    for index, trial in enumerate(history):
        if trial.state in ("complete", "stopped"):
            steps = (finished[0] if finished and trial.state == "stopped" else trial).steps
            values[index] = goal.sign * (steps[-1].value + (trial.steps[-1].value - _level_with(trial, steps).value))
    values = np.clip(values, -HUGE, HUGE)
    known = values[~np.isnan(values)]
    worst = known.min() - (0 if np.ptp(known) else 1) if known.size else 0.0
    return np.nan_to_num(values, nan=worst)


def measured(history: Sequence[Trial], name: str) -> np.ndarray:
    """A measure for each trial; a failed one gets the largest seen."""
    values = np.array([trial.measures.get(name, np.nan) for trial in history]).clip(-HUGE, HUGE)
    return np.nan_to_num(values, nan=max(values[~np.isnan(values)], default=0.0))


def pareto_front(history: Sequence[Trial], goal: Goal) -> list[Trial]:
    """The contenders that no other one matches on every objective and beats on one."""
    trials = contenders(history, goal)
    costs = np.array([[-goal.sign * t.steps[-1].value, *(t.measures[m] for m in goal.also_minimize)] for t in trials])
    return [
        trial
        for trial, cost in zip(trials, costs, strict=True)
        if not ((costs <= cost).all(axis=1) & (costs < cost).any(axis=1)).any()
    ]


def why_none_won(history: Sequence[Trial], goal: Goal) -> str:
    if finished := [trial for trial in history if trial.state == "complete"]:
        least = ", ".join(f"{x.measure} {min(t.measures[x.measure] for t in finished):,.6g}" for x in goal.limits)
        return f"No trial kept the limits; the least reached was {least}. Raise the limit or the budget."
    return f"All {len(history)} trials failed. The first: {history[0].error}"
