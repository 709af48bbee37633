"""The default strategy, for a search that may run far past 30 trials."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial.distance import cdist

from tunecourt.core.space import Params, SearchSpace
from tunecourt.core.trial import Step, Trial
from tunecourt.optimizer.bayes import Bayes
from tunecourt.optimizer.cube import Cube
from tunecourt.optimizer.loading import load_botorch
from tunecourt.optimizer.standings import contenders, merits
from tunecourt.optimizer.strategy import Proposal, Setting

_TRIALS_OF_THE_PRIOR = 30
"""By then the search's own trials say more."""
_PATIENCE = 6
_DRAWS = 32
"""Of many more, the loneliest would be a corner."""
_NEAR = 0.2
"""Of the cube's diagonal."""


@dataclass(frozen=True)
class Restless:
    """It outgrows its prior. And once it has stalled, every other trial looks elsewhere.

    In turn, it goes to the widest gap between trials, which a sure model never visits, and to a rival optimum.
    """

    setting: Setting

    def propose(
        self, space: SearchSpace, history: Sequence[Trial], pending: Sequence[Params], rng: np.random.Generator
    ) -> Proposal | None:
        setting = self.setting if len(history) < _TRIALS_OF_THE_PRIOR else replace(self.setting, belief=None)
        if setting.belief:
            load_botorch().result()  # beside a user's code, SciPy could meet a torch that is half imported
        elif contenders(history, setting.goal) and not (setting.goal.also_minimize or setting.goal.limits):
            scores = merits(history, setting.goal)
            stalled = history[-1].number - history[int(scores.argmax())].number
            turn = (stalled - _PATIENCE + len(pending)) % 4 if stalled >= _PATIENCE else None
            if turn == 0:
                return _loneliest(Cube(space), history, pending, rng)
            if turn == 2:
                history = self._levelled(Cube(space), history, scores)
        return Bayes(setting).propose(space, history, pending, rng)

    def _levelled(self, cube: Cube, history: Sequence[Trial], scores: np.ndarray) -> Sequence[Trial]:
        """As if the trials around the best one had scored no more than is usual elsewhere."""
        at = cube.inputs(cube.points([trial.params for trial in history]))[0]
        near = np.linalg.norm(at - at[scores.argmax()], axis=1) <= _NEAR * np.sqrt(at.shape[1])
        level = np.median(scores[~near]) if not near.all() else scores.min()
        levelled = {"steps": (Step(value=self.setting.goal.sign * level),)}
        return [
            trial.model_copy(update=levelled) if lowered else trial
            for trial, lowered in zip(history, near & (scores > level), strict=True)
        ]


def _loneliest(cube: Cube, history: Sequence[Trial], pending: Sequence[Params], rng: np.random.Generator) -> Proposal:
    """A gap beside a failure is likely to be another."""
    points, tried = cube.snap(rng.random((_DRAWS, cube.dimensions))), [*(trial.params for trial in history), *pending]
    gaps = cdist(cube.inputs(points)[0], cube.inputs(cube.points(tried))[0])
    failures = [index for index, trial in enumerate(history) if trial.state == "failed"]
    widths = np.where(np.isin(gaps.argmin(axis=1), failures), 0, gaps.min(axis=1))
    return Proposal(cube.params(points[widths.argmax()]), "gap")
