"""Checks of how a search spent its budget."""

import math
from collections.abc import Hashable, Sequence

import numpy as np

from tunecourt.core.amendment import Fault, Opinion
from tunecourt.core.finding import Finding
from tunecourt.core.space import identity
from tunecourt.core.survey import LEAST_TRIALS, Survey
from tunecourt.core.trial import Ending, Trial

_TOLERATED_REPEATS = 0.05
_LATE, _BEYOND_NOISE = 0.25, 3
_MUCH = 0.2
"""Of the best trial's lead over a typical opening one."""


def chance_of_top(share: float, trials: int) -> float:
    """That random search draws at least one configuration from the best `share` of a space."""
    return 1 - (1 - share) ** trials


def trials_for_top(share: float, chance: float) -> int:
    return math.ceil(math.log(1 - chance) / math.log(1 - share))


def repeats(trials: Sequence[Trial]) -> list[list[Trial]]:
    """The groups of trials that share a configuration, the largest first."""
    groups: dict[Hashable, list[Trial]] = {}
    for trial in trials:
        groups.setdefault(identity(trial.params), []).append(trial)
    return sorted((group for group in groups.values() if len(group) > 1), key=len, reverse=True)


def check_duplicates(survey: Survey) -> Opinion:
    """Trying a failed configuration again is no waste, so failed trials do not count."""
    code, trials = "search-duplicates", [trial for trial in survey.trials if trial.state != "failed" and trial.params]
    if len(trials) < 2:
        return Opinion.not_run(code, "Whether trials repeat", "fewer than two have finished without failing")
    groups = repeats(trials)
    if not (wasted := sum(len(group) - 1 for group in groups)):
        return Opinion.of(code, [], "No configuration was tried twice.")
    message = f"{wasted} of {len(trials)} trials repeated an earlier configuration"
    if wasted <= max(1, _TOLERATED_REPEATS * len(trials)):
        return Opinion.of(code, [], f"Only {message}.")
    message += (
        f"; that of trial {groups[0][0].number} ran {len(groups[0])} times. Unless that was to measure noise, "
        "skip configurations that have a score, or use a finer space."
    )
    return Opinion.of(code, [Fault("", message)], "")


def check_convergence(survey: Survey) -> Opinion:
    """Whether the last quarter of the trials still gained much, and more than noise would."""
    code = "search-convergence"
    if survey.obstacle:
        return Opinion.not_run(code, "Convergence", survey.obstacle)
    trials, goal, late = survey.trials, survey.goal, math.ceil(_LATE * len(survey.trials))
    earlier = [t.steps[-1].value for t in trials[:-late] if t.state == "complete" and goal.allows(t.measures)]
    if not earlier:
        return Opinion.not_run(code, "Convergence", f"only the last {late} trials hold one that could win")
    gain = survey.top - max(goal.sign * value for value in earlier)
    lead = survey.top - float(np.median(survey.merits[survey.scored[:LEAST_TRIALS]]))
    noise = survey.noise.deviation if survey.noise else survey.landscape.scatter if survey.landscape else 0.0
    message = f"The last {late} of {len(trials)} trials improved the best score by {gain:.2g}"
    if gain > max(_MUCH * lead, _BEYOND_NOISE * noise, survey.negligible):
        advice = f", {min(gain / lead, 1):.0%} of the search's whole gain. It had not settled: give it more trials."
        return Opinion.of(code, [Fault("", message + advice)], "")
    settled = (
        f"{message}, which is little." if gain else f"The last {late} of {len(trials)} trials found nothing better."
    )
    return Opinion.of(code, [], settled)


def check_ending(trials: Sequence[Trial], ended: Ending, budget: int) -> list[Finding]:
    if ended == "budget":
        return []
    why = "the space was exhausted" if ended == "exhausted" else "the time limit was reached"
    message = f"The search ended early, after {len(trials)} of {budget} trials: {why}."
    return [Finding(code=f"search-{ended}", status="suspect", message=message)]
