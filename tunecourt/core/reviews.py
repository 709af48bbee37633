"""The records of `review` and `compare`."""

from typing import Any

from tunecourt.core.finding import Finding
from tunecourt.core.frozen import Frozen
from tunecourt.core.record import FORMAT, Plan
from tunecourt.core.verdict import Estimate


class Budget(Frozen):
    """What a budget can buy."""

    trials: int
    chance_of_top_5_percent: float
    """For random search: 1 - (1 - q)^N."""
    trials_for_95_percent: int
    grid_levels: int
    grid_size: int
    expected_seconds: float
    smallest_gain: float | None
    """Over the baseline, that the holdout would show with a chance of 80% at a first look."""


class Review(Frozen):
    plan: Plan
    baseline: str
    budget: Budget

    @property
    def findings(self) -> tuple[Finding, ...]:
        return self.plan.findings

    def projection(self) -> dict[str, Any]:
        return self.plan.projection() | {"baseline": self.baseline, "budget": self.budget.model_dump(mode="json")}


class Curve(Frozen):
    """One search: after each trial, the best validation score so far and the seconds spent."""

    best: tuple[float | None, ...]
    seconds: tuple[float, ...]


class Arm(Frozen):
    """`score` is the mean holdout score over seeds; its interval covers both the rows' noise and the seeds'."""

    name: str
    score: Estimate
    by_seed: tuple[float, ...]
    curves: tuple[Curve, ...] = ()


class Contrast(Frozen):
    arm: str
    against: str
    gain: Estimate
    sentence: str


class Comparison(Frozen):
    format: int = FORMAT
    plan: Plan
    rows: int
    look: int
    level: float
    seeds: tuple[int, ...]
    arms: tuple[Arm, ...]
    contrasts: tuple[Contrast, ...]
    findings: tuple[Finding, ...]

    def projection(self) -> dict[str, Any]:
        return self.plan.projection() | self.model_dump(mode="json", exclude={"plan"})
