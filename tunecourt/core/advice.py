"""What the LLM is told, and what code made of its answer."""

from collections.abc import Iterable, Mapping
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, PlainSerializer, model_validator

from tunecourt.core.amendment import Amendment
from tunecourt.core.frozen import Frozen
from tunecourt.core.space import Parameter, Params, SearchSpace, Value
from tunecourt.core.trial import Trial

ADVICE_FILE = "the advice file"
"""Stands for the model where the advice was written down."""

Tabled = Annotated[
    SearchSpace,
    BeforeValidator(lambda given: SearchSpace.from_tables(given) if isinstance(given, Mapping) else given),
    PlainSerializer(SearchSpace.to_tables),
]
"""A space that is stored in the layout of a space file."""


class ColumnProfile(Frozen):
    """Aggregates only: no value, level or extreme of any row."""

    name: str
    kind: str
    missing_share: float
    distinct_values: int
    rank_correlation_with_target: float


class Ruling(Frozen):
    """One item of advice, and whether code accepted it. `rationale` is the LLM's own text."""

    kind: Literal["critique", "range", "preference", "warm-start", "suspicion"]
    subject: str
    rationale: str
    accepted: bool
    reason: str
    evidence: str = ""
    """For a suspicion, what was then measured."""


class Span(Frozen):
    """The values of one ordered parameter that an adviser expects to be best."""

    name: str
    low: float
    high: float

    def holds(self, value: Any) -> bool:
        return bool(self.low <= value <= self.high)

    def describe(self) -> str:
        return f"{self.low:g} to {self.high:g}"


class Advice(Frozen):
    """The region after the accepted ranges, the accepted warm starts, and a ruling on every item."""

    model: str
    region: SearchSpace
    preferred: tuple[Span, ...] = ()
    warm_starts: tuple[Params, ...] = ()
    rulings: tuple[Ruling, ...] = ()
    amendments: tuple[Amendment, ...] = ()
    """The accepted ranges as they were given, narrowings included, each with the adviser's reason."""

    @model_validator(mode="before")
    @classmethod
    def _opens_earlier_runs(cls, stored: Any) -> Any:
        """Those of format 1 also stored the space that the amendments lead to."""
        return {key: stored[key] for key in stored if key != "improved"} if isinstance(stored, dict) else stored

    @property
    def suspicions(self) -> list[Ruling]:
        return [ruling for ruling in self.rulings if ruling.kind == "suspicion" and ruling.accepted]


class Situation(Frozen):
    """A search at a checkpoint. `ranked` holds its trials, the best first and the failed ones last."""

    region: SearchSpace
    preferred: tuple[Span, ...]
    ranked: tuple[Trial, ...]


class Revision(Frozen):
    """A checkpoint of the search, and the version of the region that it left. `reason` is the LLM's own text."""

    after_trials: int
    reason: str
    region: Tabled
    preferred: tuple[Span, ...] = ()
    rulings: tuple[Ruling, ...] = ()

    @property
    def changes(self) -> bool:
        return any(ruling.accepted for ruling in self.rulings)


def stretched(parameter: Parameter, values: Iterable[Value]) -> Parameter:
    """The parameter, widened just enough to take these values. A log scale cannot reach 0, so it gives way."""
    beyond: list[Any] = [value for value in dict.fromkeys(values) if not parameter.admits(value)]
    if not beyond:
        return parameter
    if parameter.listed:
        every: list[Any] = [*parameter.values, *beyond]
        return parameter.model_copy(update={"values": tuple(sorted(every) if parameter.type == "discrete" else every)})
    low, high = float(min(parameter.low, *beyond)), float(max(parameter.high, *beyond))
    return parameter.model_copy(update={"low": low, "high": high, "log": parameter.log and low > 0})


def clipped(parameter: Parameter, low: float, high: float) -> Parameter | None:
    """What an ordered parameter has between these ends; None if nothing."""
    if parameter.listed:
        values = tuple(value for value in parameter.values if low <= value <= high)  # type: ignore[operator]
        return parameter.model_copy(update={"values": values}) if values else None
    low, high = float(max(low, parameter.low)), float(min(high, parameter.high))
    return parameter.model_copy(update={"low": low, "high": high}) if low <= high else None
