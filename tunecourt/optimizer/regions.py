"""Trials of a search whose region has changed, seen from one region."""

from collections.abc import Sequence

from tunecourt.core.advice import stretched
from tunecourt.core.space import Params, SearchSpace
from tunecourt.core.trial import Trial


def covering(space: SearchSpace, trials: Sequence[Trial]) -> SearchSpace:
    """The space, widened to hold every trial. A model would otherwise put those beyond it at its edge."""
    parameters = tuple(
        stretched(p, (trial.params[p.name] for trial in trials if p.name in trial.params)) for p in space.parameters
    )
    return space if parameters == space.parameters else SearchSpace(parameters=parameters)


def retold(trials: Sequence[Trial], space: SearchSpace, defaults: Params) -> list[Trial]:
    """With the space's parameters only. One that was added after a trial ran had the engine's default in it."""

    def params_of(trial: Trial) -> Params:
        known = defaults | trial.params
        return {p.name: known[p.name] for p in space.parameters if p.name in known and p.is_active(trial.params)}

    pairs = ((trial, params_of(trial)) for trial in trials)
    return [trial if params == trial.params else trial.model_copy(update={"params": params}) for trial, params in pairs]


def united(
    regions: Sequence[SearchSpace], trials: Sequence[Trial], defaults: Params
) -> tuple[SearchSpace, list[Trial]]:
    """One space for a whole search, and its trials in it: the last version of each parameter that any trial had."""
    had = {*regions[0].names, *(name for trial in trials for name in trial.params)}
    latest = {p.name: p for region in regions for p in region.parameters if p.name in had}
    space = SearchSpace(parameters=tuple(latest.values()))
    trials = retold(trials, space, defaults)
    return covering(space, trials), trials
