"""Which trials to ship."""

from collections.abc import Sequence

import numpy as np

from tunecourt.core.space import SearchSpace
from tunecourt.core.trial import Goal, Trial
from tunecourt.optimizer.cube import Cube
from tunecourt.optimizer.loading import load_botorch
from tunecourt.optimizer.racing import fold_noise
from tunecourt.optimizer.standings import contenders, pareto_front
from tunecourt.optimizer.strategy import Setting

_MOST_BLENDED, _BLEND_GAP = 4, 2.0


def soberly_ranked(space: SearchSpace, history: Sequence[Trial], setting: Setting) -> list[Trial]:
    """The trials that may win, by posterior mean: the best observed score owes part of its lead to luck."""
    goal = setting.goal
    trials = pareto_front(history, goal) if goal.also_minimize else contenders(history, goal)
    if len(trials) < 2 or setting.belief is None:
        return trials

    load_botorch().result()
    from tunecourt.optimizer.surrogate import informed, light_torch

    cube = Cube(space)
    with light_torch():
        means = informed(cube, history, goal, setting.belief).mean(cube.points([trial.params for trial in trials]))
    return [trials[index] for index in np.argsort(-means, kind="stable")]


def blend(ranked: Sequence[Trial], history: Sequence[Trial], goal: Goal) -> list[Trial]:
    """The winner and the next few that validation cannot tell from it. A clearly worse one would drag the mean down."""
    least = goal.sign * ranked[0].steps[-1].value - _BLEND_GAP * fold_noise(history)
    return [trial for trial in ranked if goal.sign * trial.steps[-1].value >= least][:_MOST_BLENDED]
