"""The region of a second stage."""

from collections.abc import Sequence

import numpy as np

from tunecourt.core.space import SearchSpace
from tunecourt.core.trial import Goal, Trial
from tunecourt.optimizer.cube import Cube
from tunecourt.optimizer.standings import merits

_BEST_SHARE, _LEAST_TRIALS, _MARGIN = 0.2, 3, 0.1


def narrowed(space: SearchSpace, trials: Sequence[Trial], goal: Goal) -> SearchSpace:
    """Each range cut to the best fifth of the trials, with a margin for what they did not sample. Lists stay whole."""
    best = np.argsort(-merits(trials, goal), kind="stable")[: max(_LEAST_TRIALS, round(_BEST_SHARE * len(trials)))]
    cube, parents = Cube(space), space.parents
    points = cube.points([trials[index].params for index in best])
    ends = np.array([np.fmin.reduce(points) - _MARGIN, np.fmax.reduce(points) + _MARGIN])
    bounds = cube.numbers(np.clip(ends, 0, 1))
    parameters = []
    for parameter in space.parameters:
        if not parameter.listed and parameter.name not in parents and not np.isnan(bounds[parameter.name]).any():
            low, high = (float(f"{end:.14g}") for end in bounds[parameter.name])
            parameter = parameter.model_copy(update={"low": max(low, parameter.low), "high": min(high, parameter.high)})
        parameters.append(parameter)
    return SearchSpace(parameters=tuple(parameters))
