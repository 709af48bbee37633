"""The records of `review` and `compare`."""

from typing import Any

from tunecourt.core.amendment import Amendment
from tunecourt.core.consultation import Usage, spent
from tunecourt.core.finding import Finding
from tunecourt.core.frozen import Frozen
from tunecourt.core.record import FORMAT, Plan
from tunecourt.core.space import SearchSpace
from tunecourt.core.space_file import space_file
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


class SpaceReview(Frozen):
    """The faults of a space file. `amendments` say how the better space differs, and `file` where it was written."""

    findings: tuple[Finding, ...]
    better_space: SearchSpace
    amendments: tuple[Amendment, ...]
    file: str | None = None

    @property
    def text(self) -> str:
        """The better space, as a space file."""
        title = "The space, with each change explained." if self.amendments else "The space as it was given."
        return space_file(self.better_space, title, self.amendments)

    def projection(self) -> dict[str, Any]:
        return {
            "format": FORMAT,
            "findings": [finding.model_dump(mode="json") for finding in self.findings],
            "space": self.better_space.to_tables(),
            "changes": [each.model_dump(include={"parameter", "reason"}) for each in self.amendments],
        } | ({"space_file": self.file} if self.file else {})


class Review(Frozen):
    """Where the space that was given is one that `tune` refuses, the plan and the budget are for the better one."""

    plan: Plan
    baseline: str
    budget: Budget
    space: SpaceReview | None = None
    usage: Usage | None = None

    @property
    def findings(self) -> tuple[Finding, ...]:
        return self.plan.findings

    @property
    def better_space(self) -> SearchSpace:
        return self.space.better_space if self.space else self.plan.regions[-1]

    def projection(self) -> dict[str, Any]:
        result = self.plan.projection() | {"baseline": self.baseline, "budget": self.budget.model_dump(mode="json")}
        result |= spent(self.usage)
        return result | (self.space.projection() | {"findings": result["findings"]} if self.space else {})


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
    somers_d: float | None = None
    ceiling: float | None = None
    """These two stand beside tau-b, as in a verdict."""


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
    usage: Usage | None = None
    versions: dict[str, str] = {}  # noqa: RUF012

    def projection(self) -> dict[str, Any]:
        own = self.model_dump(mode="json", exclude={"plan", "usage", "versions"})
        return self.plan.projection() | own | spent(self.usage)
