"""The winner's curse: the best of many noisy scores is partly the luckiest."""

from collections.abc import Sequence

import numpy as np

from tunecourt.audits.search import repeats
from tunecourt.core.amendment import Fault, Opinion
from tunecourt.core.survey import Noise, Survey
from tunecourt.core.trial import Trial

_LEAST_DEGREES = 3
_QUIET = 0.1
"""A surrogate of a noise-free objective still scatters by up to this share of the scores' spread."""
_MUCH = 0.25
"""Of the best trial's lead over the median one."""


def measured_noise(trials: Sequence[Trial]) -> Noise | None:
    """From fold scores or repeated configurations, whichever shows more. Exact repeats alone show that it is 0."""
    complete, found = [trial for trial in trials if trial.state == "complete"], []
    groups = [np.array([trial.steps[-1].value for trial in group]) for group in repeats(complete)]
    degrees = sum(len(group) - 1 for group in groups)
    squares = sum(len(group) * (group - group[0]).var() for group in groups)
    if degrees >= _LEAST_DEGREES or (degrees and not squares):
        found.append(Noise(float(squares / degrees) ** 0.5, "repeated configurations"))
    folds = max((len(trial.steps[-1].scores) for trial in complete), default=0)
    table = np.array([trial.steps[-1].scores for trial in complete if len(trial.steps[-1].scores) == folds])
    if folds > 1 and (len(table) - 1) * (folds - 1) >= _LEAST_DEGREES:
        # A fold's difficulty is common to all trials, so it favours none of them.
        residuals = table - table.mean(axis=1, keepdims=True)
        variances = ((residuals - residuals.mean(axis=0)) ** 2).sum(axis=1) * len(table) / (len(table) - 1)
        # Bad trials are also erratic, and it is the good ones that compete: take the median, scaled to a mean.
        typical = np.median(variances) / (folds - 1) / (1 - 2 / (9 * (folds - 1))) ** 3
        found.append(Noise(float(typical / folds) ** 0.5, "fold scores"))
    return max(found, key=lambda noise: noise.deviation, default=None)


def luck(survey: Survey) -> float | None:
    """How much worse the best configuration is expected to be than its score, in the objective's units.

    It is the score less the posterior mean, which needs no correction for having been selected.
    """
    landscape, noise, best = survey.landscape, survey.noise, survey.best
    if noise and not noise.deviation and best:
        return 0.0
    if not landscape or not best or best.number not in landscape.surplus:
        return None
    surplus = landscape.surplus[best.number]
    if noise is None:
        return max(surplus, 0.0) if landscape.scatter > _QUIET * landscape.spread else 0.0
    # Scatter beyond the measured noise is real, and the configuration keeps its share of that.
    twins = [t.number for t in survey.trials if t.params == best.params and t.number in landscape.surplus]
    real = max(landscape.scatter**2 - noise.deviation**2, 0)
    kept = np.mean([landscape.surplus[number] for number in twins]) * real / (real + noise.deviation**2 / len(twins))
    return max(float(surplus - kept), 0.0)


def check_luck(survey: Survey) -> Opinion:
    code, amount, noise = "search-luck", luck(survey), survey.noise
    if amount is None:
        why = survey.obstacle or "the trials that beat the best one broke the limits"
        return Opinion.not_run(code, "How much of the best score is luck", why)
    best = survey.goal.sign * survey.top
    if not amount:
        why = "it scored no better than its neighbours predict"
        if noise and not noise.deviation:
            why = f"the {noise.source} show no noise"
        elif not noise and survey.landscape and survey.landscape.scatter <= _QUIET * survey.landscape.spread:
            why = "the surrogate finds little or no noise in the scores"
        return Opinion.of(code, [], f"The best score, {best:.4g}, shows no sign of luck: {why}.")
    lead = survey.top - float(np.nanmedian(survey.merits))
    source = f"the noise in {noise.source}" if noise else "the scatter around the surrogate, if that is noise"
    message = (
        f"About {amount:.2g} of the best score, {best:.4g}, is likely luck, judging by {source}: "
        f"expect about {best - survey.goal.sign * amount:.4g} from that configuration."
    )
    if amount <= max(_MUCH * lead, survey.negligible):
        return Opinion.of(code, [], message)
    part = f"{amount / lead:.0%}" if amount < lead else "all"
    advice = f"That is {part} of its lead over the median trial. Score the best few again, on other seeds or rows."
    return Opinion.of(code, [Fault("", f"{message} {advice}")], "")
