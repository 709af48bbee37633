"""The default strategy: strong first trials, then Bayesian optimization."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tunecourt.core.space import Params, SearchSpace
from tunecourt.core.trial import Trial
from tunecourt.optimizer.belief import portfolio
from tunecourt.optimizer.cube import Cube
from tunecourt.optimizer.designs import SpaceFilling, first_new, tried
from tunecourt.optimizer.loading import load_botorch
from tunecourt.optimizer.strategy import Proposal, Setting


@dataclass(frozen=True)
class Bayes:
    """It opens with the prior's portfolio and the best of earlier runs or, with no prior, a Sobol design."""

    setting: Setting

    def propose(
        self, space: SearchSpace, history: Sequence[Trial], pending: Sequence[Params], rng: np.random.Generator
    ) -> Proposal | None:
        cube, taken, belief = Cube(space), tried(history, pending), self.setting.belief
        if belief:
            load_botorch()
            first, *rest = portfolio(belief.prior, cube)
            openings = [([first], "portfolio"), (belief.remembered(cube), "warm-start"), (rest, "portfolio")]
            for configurations, origin in openings:
                if params := first_new(configurations, taken):
                    return Proposal(params, origin)
        least = 2 if belief else min(max(cube.dimensions + 2, 5), max(self.setting.budget // 3, 3))
        if len(history) < least or not any(trial.state == "complete" for trial in history):
            return SpaceFilling(self.setting).propose(space, history, pending, rng)

        load_botorch().result()
        from tunecourt.optimizer.acquisition import most_promising
        from tunecourt.optimizer.surrogate import light_torch

        with light_torch():
            params = most_promising(cube, history, taken, self.setting, rng)
        return Proposal(params, "bo") if params else None
