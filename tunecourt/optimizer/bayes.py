"""The default strategy: strong first trials, then Bayesian optimization."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tunecourt.core.advice import Span
from tunecourt.core.space import Params, SearchSpace
from tunecourt.core.trial import Trial
from tunecourt.optimizer.belief import portfolio
from tunecourt.optimizer.cube import Cube
from tunecourt.optimizer.designs import SpaceFilling, first_new, spent, tried
from tunecourt.optimizer.loading import load_botorch
from tunecourt.optimizer.preference import Box
from tunecourt.optimizer.strategy import Proposal, Setting


@dataclass(frozen=True)
class Bayes:
    """It opens with the prior's portfolio and the best of earlier runs or, with no prior, a Sobol design.

    Given a preferred region, it draws that opening into the region, and then favours the region less and less.
    """

    setting: Setting
    preferred: Sequence[Span] = ()

    def propose(
        self, space: SearchSpace, history: Sequence[Trial], pending: Sequence[Params], rng: np.random.Generator
    ) -> Proposal | None:
        cube, taken, belief = Cube(space), tried(history, pending), self.setting.belief
        box = Box(cube, self.preferred) if self.preferred else None
        if belief:
            load_botorch()
            members, origin, done = portfolio(belief.prior, cube), "portfolio", spent(history, "portfolio")
            if box:
                members, origin, done = [*map(box.nearest, members)], "preferred", done + spent(history, "preferred")
            remembered = belief.remembered(cube)[spent(history, "warm-start") :]
            openings = [(members[done:1], origin), (remembered, "warm-start"), (members[max(done, 1) :], origin)]
            for configurations, origin in openings:
                if params := first_new(configurations, taken):
                    return Proposal(params, origin)
        least = 2 if belief else min(max(cube.dimensions + 2, 5), max(self.setting.budget // 3, 3))
        if len(history) < least or not any(trial.state == "complete" for trial in history):
            design = SpaceFilling(self.setting)
            if box is None:
                return design.propose(space, history, pending, rng)
            points = box.inside(np.vstack([np.full(cube.dimensions, 0.5), design.points(cube)]))
            params = first_new(map(cube.params, points[spent(history, "preferred") :]), taken)
            return Proposal(params, "preferred") if params else design.propose(space, history, pending, rng)

        load_botorch().result()
        from tunecourt.optimizer.acquisition import most_promising
        from tunecourt.optimizer.surrogate import light_torch

        with light_torch():
            params = most_promising(space, history, taken, self.setting, rng, self.preferred)
        return Proposal(params, "bo") if params else None
