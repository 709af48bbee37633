"""What the judge found on the holdout."""

import math
from typing import Literal

from tunecourt.core.frozen import Frozen


class Estimate(Frozen):
    """A value and its interval; each end is a one-sided bound at the look's level."""

    value: float
    low: float
    high: float

    def __format__(self, sign: str) -> str:
        """`0.812 (0.794 to 0.830)`, with enough places to show the interval's width; `+` signs each figure."""
        places = min(max(1 - math.floor(math.log10((self.high - self.low or 0.02) / 2)), 0), 8)
        value, low, high = (f"{figure:{sign},.{places}f}" for figure in (self.value, self.low, self.high))
        return f"{value} ({low} to {high})"


class Rival(Frozen):
    """Another ranking of the same rows. `gain` is the champion's, paired, and positive when the champion is better."""

    name: str
    score: Estimate
    gain: Estimate


class Slice(Frozen):
    """The champion and the baseline within a group or period. Figures that the rows cannot give are None."""

    column: str
    label: str
    rows: int
    score: Estimate | None = None
    baseline: float | None = None
    gain: Estimate | None = None
    status: Literal["ok", "below", "small"] = "small"


class Verdict(Frozen):
    outcome: Literal["pass", "fail", "inconclusive"]
    reasons: tuple[str, ...]
    rows: int
    look: int
    level: float
    """The one-sided error rate of this look."""
    score: Estimate
    baselines: tuple[Rival, ...]
    """A pass must beat them all. The hardest comes first."""
    untuned: Rival
    tuning: str
    """Whether tuning beat the untuned model, as a sentence."""
    groups: tuple[Slice, ...] = ()
    periods: tuple[Slice, ...] = ()
    entities: tuple[Slice, ...] = ()
    deciles: dict[str, tuple[float | None, ...]] = {}  # noqa: RUF012
    """By ranking: the mean target (in an experiment, the uplift) in each tenth of it, the top first."""
