"""What the checks of a search are shown."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from tunecourt.core.effect import Effect
from tunecourt.core.space import SearchSpace
from tunecourt.core.trial import Goal, Trial

LEAST_TRIALS = 10
"""With fewer scored trials, nothing is said about the shape of the objective."""
_BEST_SHARE, _LEAST_BEST, _MOST_BEST = 0.1, 3, 20


@dataclass(frozen=True)
class Profile:
    """The surrogate along one parameter. `covariance` is that of the effect's means."""

    effect: Effect
    covariance: np.ndarray
    sway: float
    """How far the score moves along it, interactions included, as a standard deviation."""
    support: float
    """The log likelihood that the surrogate loses when it is blind to this parameter."""


@dataclass(frozen=True)
class Landscape:
    """A surrogate's account of the trials. Amounts are in the objective's units."""

    profiles: Mapping[str, Profile]
    spread: float
    """The standard deviation of the scores, outliers drawn in."""
    explained: float
    """The share of their variance that it predicts for a trial that is left out."""
    scatter: float
    """The standard deviation of a score around it: noise, and detail too fine for it."""
    surplus: Mapping[int, float]
    """By trial number, how much better the trial scored than the surrogate believes of its configuration."""

    @property
    def effects(self) -> tuple[Effect, ...]:
        return tuple(profile.effect for profile in self.profiles.values())


@dataclass(frozen=True)
class Noise:
    """The standard deviation of one trial's score, and what it was measured from."""

    deviation: float
    source: str


@dataclass(frozen=True)
class Survey:
    """Finished trials. Arrays have a row for each trial."""

    space: SearchSpace
    trials: Sequence[Trial]
    goal: Goal
    merits: np.ndarray
    """Scores, higher being better; NaN for a trial that has none."""
    positions: np.ndarray
    """From 0 to 1 on each parameter's own scale; NaN where the trial lacks it."""
    best: Trial | None
    legal: SearchSpace | None = None
    negligible: float = 0.0
    """A difference in score that is not worth a finding."""
    noise: Noise | None = None
    landscape: Landscape | None = None

    @property
    def scored(self) -> np.ndarray:
        return np.flatnonzero(~np.isnan(self.merits))

    @property
    def top(self) -> float:
        """The best trial's merit."""
        return self.goal.sign * self.best.steps[-1].value if self.best else np.nan

    @property
    def obstacle(self) -> str | None:
        """Why the scores can show no shape."""
        if len(self.scored) < LEAST_TRIALS:
            return f"it takes {LEAST_TRIALS} trials with a score, and there are {len(self.scored)}"
        if not np.ptp(self.merits[self.scored]):
            return "every trial scored the same"
        return None if self.best else "no finished trial kept the limits"

    def leaders(self, name: str) -> np.ndarray:
        """The rows of the best tenth of the scored trials, less those that lack this parameter; best first."""
        order = self.scored[np.argsort(-self.merits[self.scored], kind="stable")]
        top = order[: int(np.clip(round(_BEST_SHARE * len(order)), _LEAST_BEST, _MOST_BEST))]
        return np.array([row for row in top if name in self.trials[row].params], dtype=int)
