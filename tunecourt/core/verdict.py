"""What the judge found on the holdout."""

import math
from typing import Any, Literal

from tunecourt.core.frozen import Frozen


class Estimate(Frozen):
    """A value and its interval; each end is a one-sided bound at the look's level."""

    value: float
    low: float
    high: float

    def within(self, least: float, most: float) -> "Estimate":
        return Estimate(value=self.value, low=max(self.low, least), high=min(self.high, most))

    def bent(self, least: float, most: float) -> "Estimate":
        """The interval on the logit scale between two bounds: near one, errors reach further away from it."""
        if not 0 < (share := (self.value - least) / (most - least)) < 1:
            return self.within(least, most)
        low, high = (
            least + (most - least) * (1 + math.tanh(math.atanh(2 * share - 1) + step / (2 * share * (1 - share)))) / 2
            for step in ((end - self.value) / (most - least) for end in (self.low, self.high))
        )
        return Estimate(value=self.value, low=min(low, self.value), high=max(high, self.value))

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
    """The champion and the baseline within some rows. Figures that the rows cannot give are None."""

    column: str
    label: str
    """For two columns together, both are joined by ` & `."""
    rows: int
    score: Estimate | None = None
    baseline: float | None = None
    gain: Estimate | None = None
    status: Literal["ok", "below", "small", "absent"] = "small"
    """`below` is shown to miss the floor, else the baseline. `small` and `absent` were not tested."""
    concordance: Estimate | None = None
    """The chance that two of its rows with different outcomes are in the right order: 0.5 is chance."""
    elsewhere: float | None = None
    """The same, within the other slices of its column."""
    weak: bool = False
    """Shown to be ranked clearly worse than those others."""
    selection_rate: float | None = None
    """The share of it that lies in the top of the whole ranking."""
    miss_rate: float | None = None
    """The share of its cases that lie outside that top."""


class Benefit(Frozen):
    """What acting on the top of each ranking would have brought on the judged rows."""

    unit: Literal["cases", "top-cases", "target", "money"]
    """Positives; rows that truly belong in the top; the target's own units; or margin x target - cost."""
    incremental: bool
    """Whether an experiment measured it against rows that were left alone."""
    champion: Estimate
    baseline: Rival


class Standing(Frozen):
    """A figure of the champion's, beside that of other ways to choose rows. They are reported, and decide nothing."""

    score: Estimate
    rivals: tuple[Rival, ...]

    def against(self, name: str) -> Rival | None:
        return next((rival for rival in self.rivals if rival.name == name), None)


class Uplift(Frozen):
    """What an experiment measured, in the target's units a row. A figure is None where a top lacks an arm."""

    qini: Standing | None
    at_top: Standing | None
    """Treated less control within the verdict's `top_share`. That of selecting everyone is the average effect."""


class Profit(Frozen):
    """Margin x target - cost, as totals over the judged rows."""

    incremental: bool
    """Whether an experiment measured it against rows that were left alone. If not, it is no campaign's gain."""
    at_top: Standing | None
    best_share: float | None = None
    """The most profitable K: the share of rows whose expected profit is above zero. No judged outcome chose it."""
    expected: float | None = None
    """What the model expected of those rows."""
    at_best: Standing | None = None


class CalibrationBin(Frozen):
    predicted: float
    observed: Estimate
    rows: int


class Calibration(Frozen):
    """Predictions against outcomes, the lowest predictions first."""

    curve: tuple[CalibrationBin, ...]
    error: float
    """The mean distance of the curve from the diagonal."""
    brier: float | None = None
    brier_of_base_rate: float | None = None
    """For probabilities: the Brier score, and that of predicting the overall rate for every row."""


class Drift(Frozen):
    """`distance` is the share of rows that would have to change value for the two sides to match."""

    column: str
    distance: float
    shifted: bool
    """Large, and beyond chance."""


class Use(Frozen):
    """One reading of the scores, and whether the evidence allows it."""

    kind: Literal["order", "propensity", "value", "effect"]
    earned: bool
    reason: str


class Ties(Frozen):
    """Beside tau-b. `untied` is its mean with a score's ties broken at random: Somers' D times the ceiling."""

    ceiling: float
    """What a perfect order without ties earns on these labels."""
    somers_d: float
    untied: float
    baseline_somers_d: float
    baseline_untied: float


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
    untuned: Rival | None = None
    tuning: str | None = None
    """Whether tuning beat the untuned model, as a sentence. An audit has neither."""
    scope: str = ""
    """What the intervals allow for and what they do not, in a sentence or two."""
    claims: tuple[Use, ...] = ()
    claim: Literal["propensity", "expected value", "uplift"] | None = None
    """The strongest of the three that was earned."""
    top_share: float = 0.1
    """The top that `benefit`, the selection and miss rates and `top_overlap` speak of."""
    benefit: Benefit | None = None
    uplift: Uplift | None = None
    profit: Profit | None = None
    groups: tuple[Slice, ...] = ()
    pairs: tuple[Slice, ...] = ()
    """Each two group columns, crossed."""
    segments: tuple[Slice, ...] = ()
    """Weak ones that nobody named, the weakest first."""
    periods: tuple[Slice, ...] = ()
    entities: tuple[Slice, ...] = ()
    ties: Ties | None = None
    calibration: Calibration | None = None
    drift: tuple[Drift, ...] = ()
    """Each column, from the training rows to the judged ones, the most changed first."""
    top_overlap: float | None = None
    """The share of the top that stays there when the model is trained again on resampled rows."""
    earlier_score: float | None = None
    """The score to set beside this one: a run's validation score or, on new rows, its holdout score."""
    deciles: dict[str, tuple[float | None, ...]] = {}  # noqa: RUF012
    """By ranking: the mean target (in an experiment, the uplift) in each tenth of it, the top first."""

    def projection(self) -> dict[str, Any]:
        headline = {"verdict": self.outcome, "holdout": {**self.score.model_dump(), "rows": self.rows}}
        rest = self.model_dump(mode="json", exclude={"outcome", "score", "rows", "deciles"})
        return headline | {key: value for key, value in rest.items() if value is not None}
