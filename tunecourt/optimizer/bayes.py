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

_LEAST_FOR_A_PRIOR = 2


@dataclass(frozen=True)
class Bayes:
    """It opens with the prior's portfolio and the best of earlier runs or, with no prior, a Sobol design.

    Given a preferred region, it draws that opening into the region, and then favours the region less and less.
    """

    setting: Setting
    preferred: Sequence[Span] = ()
    shunned: Sequence[Params] = ()
    """Configurations that it must not repeat, and must learn nothing from."""

    def propose(
        self, space: SearchSpace, history: Sequence[Trial], pending: Sequence[Params], rng: np.random.Generator
    ) -> Proposal | None:
        cube, taken, belief = Cube(space), tried(history, [*pending, *self.shunned]), self.setting.belief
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
            if len(history) < _LEAST_FOR_A_PRIOR <= len(pending):
                history, pending = belief.expected(cube, pending, self.setting.goal), ()
        if self.is_opening(space, history):
            design, pending = SpaceFilling(self.setting), [*pending, *self.shunned]
            if box is None:
                return design.propose(space, history, pending, rng)
            points = box.inside(np.vstack([np.full(cube.dimensions, 0.5), design.points(cube)]))
            params = first_new(map(cube.params, points[spent(history, "preferred") :]), taken)
            return Proposal(params, "preferred") if params else design.propose(space, history, pending, rng)

        load_botorch().result()
        from tunecourt.optimizer.acquisition import most_promising
        from tunecourt.optimizer.surrogate import light_torch

        with light_torch():
            params = most_promising(space, history, taken, self.setting, rng, self.preferred, pending)
        return Proposal(params, "bo") if params else None

    def is_opening(self, space: SearchSpace, history: Sequence[Trial]) -> bool:
        """Whether the results are too few for a model, and so torch is not needed yet."""
        least = min(max(len(space.parameters) + 2, 5), max(self.setting.budget // 3, 3))
        least = _LEAST_FOR_A_PRIOR if self.setting.belief else least
        return len(history) < least or not any(trial.state == "complete" for trial in history)
