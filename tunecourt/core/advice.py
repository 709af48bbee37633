"""What the LLM is told, and what code made of its answer."""

from typing import Any, Literal

from tunecourt.core.frozen import Frozen
from tunecourt.core.space import Params, SearchSpace


class ColumnProfile(Frozen):
    """Aggregates only: no value, level or extreme of any row."""

    name: str
    kind: str
    missing_share: float
    distinct_values: int
    rank_correlation_with_target: float


class Briefing(Frozen):
    """All that leaves the machine. It is computed from development rows, and holds none."""

    target: str
    target_kind: str
    positive_share: float | None
    metric: str
    split: str
    rows: int
    budget: int
    engine: str
    columns: tuple[ColumnProfile, ...]
    columns_not_listed: int
    already_left_out: tuple[str, ...]
    legal_space: dict[str, dict[str, Any]]
    default_region: dict[str, dict[str, Any]]


class Ruling(Frozen):
    """One item of advice, and whether code accepted it. `rationale` is the LLM's own text."""

    kind: Literal["range", "warm-start", "suspicion"]
    subject: str
    rationale: str
    accepted: bool
    reason: str
    evidence: str = ""
    """For a suspicion, what was then measured."""


class Advice(Frozen):
    """The region after the accepted ranges, the accepted warm starts, and a ruling on every item."""

    model: str
    region: SearchSpace
    warm_starts: tuple[Params, ...] = ()
    rulings: tuple[Ruling, ...] = ()

    @property
    def suspicions(self) -> list[Ruling]:
        return [ruling for ruling in self.rulings if ruling.kind == "suspicion" and ruling.accepted]


class Revision(Frozen):
    """A checkpoint of the search."""

    after_trials: int
