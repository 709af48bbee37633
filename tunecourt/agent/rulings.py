"""Code's rulings on advice about a search space. Advice opens ground freely, and closes it only on evidence."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from typing import Any

from pydantic import FiniteFloat, ValidationError

from tunecourt.agent.answers import Answer, Name, Sentence, tidy
from tunecourt.core.advice import Ruling, Span, clipped, stretched
from tunecourt.core.frozen import explain
from tunecourt.core.space import Parameter, Params, SearchSpace


class Preference(Answer):
    name: Name
    low: FiniteFloat
    high: FiniteFloat
    reason: Sentence

    def __str__(self) -> str:
        return f"{self.name}: {self.low:g} to {self.high:g}"


class Range(Preference):
    log: bool


class Rejected(Exception):
    """Its text is the ruling's reason."""


def ruled(kind: Any, subject: str, rationale: str, apply: Callable[[], str]) -> Ruling:
    """`apply` makes the change and says what it was, or raises Rejected before it changes anything."""
    try:
        accepted, reason = True, apply()
    except Rejected as rejection:
        accepted, reason = False, str(rejection)
    return Ruling(kind=kind, accepted=accepted, subject=tidy(subject), rationale=tidy(rationale), reason=tidy(reason))


@dataclass(frozen=True)
class Bounds:
    """What no advice may leave, and the engine's value for a parameter that a region leaves out."""

    legal: SearchSpace
    defaults: Params = field(default_factory=dict)

    def parameter(self, name: str) -> Parameter:
        if name not in self.legal.names:
            near = get_close_matches(name, self.legal.names, n=1, cutoff=0.75)
            raise Rejected("no such parameter" + "".join(f"; perhaps {each}" for each in near))
        return self.legal[name]


def described(space: SearchSpace) -> dict[str, str]:
    """In a third of the tokens that its tables take."""

    def text(p: Parameter) -> str:
        conditions = (f", only where {name} is {' or '.join(map(str, values))}" for name, values in p.when.items())
        return "integers " * (p.type == "int") + p.describe() + "".join(conditions)

    return {p.name: text(p) for p in space.parameters}


class Draft:
    """A region and the part of it that is preferred, as each accepted item changes them."""

    def __init__(self, bounds: Bounds, region: SearchSpace, preferred: Sequence[Span] = ()) -> None:
        self.bounds, self.region = bounds, region
        self.preferred = {span.name: span for span in preferred}
        self.rulings: list[Ruling] = []
        self._given: set[tuple[type, str]] = set()

    def rule(self, kind: Any, subject: str, rationale: str, apply: Callable[[], str]) -> None:
        self.rulings.append(ruled(kind, subject, rationale, apply))

    def asked(self, item: Preference) -> Parameter:
        """The parameter as the item would have it."""
        allowed = self.bounds.parameter(item.name)
        if (type(item), item.name) in self._given:
            raise Rejected("it was already given")
        if allowed.type == "categorical":
            raise Rejected(f"it is {allowed.describe()}, which no range can change")
        if item.low > item.high:
            raise Rejected("its low end is above its high end")
        if not (allowed.listed or (allowed.admits(item.low) and allowed.admits(item.high))):
            raise Rejected(f"outside the legal {allowed.type} values, {allowed.describe()}")
        current = self.region[item.name] if item.name in self.region.names else allowed
        if current.listed:
            ends = [allowed.spelling(end) for end in (item.low, item.high) if allowed.admits(end)]
            legal = [value for value in allowed.values if item.low <= value <= item.high]  # type: ignore[operator]
            if (parameter := clipped(stretched(current, legal or ends), item.low, item.high)) is None:
                raise Rejected(f"it holds no legal value: the parameter is {allowed.describe()}")
            return parameter
        log = getattr(item, "log", None)
        if log and item.low <= 0:
            raise Rejected("a log scale needs a low end above 0")
        log = current.log and item.low > 0 if log is None else log
        return current.model_copy(update={"low": item.low, "high": item.high, "log": log})

    def opened(self, asked: Parameter) -> Parameter:
        """With all that the region had too. An added parameter keeps its default, which is what the region had."""
        if asked.name in self.region.names:
            current = self.region[asked.name]
            return stretched(asked, current.values or current.ends)
        if asked.name not in self.bounds.defaults:
            raise Rejected("it is not in the region, and has no default to fall back on")
        return stretched(asked, [self.bounds.defaults[asked.name]])

    def settle(self, item: Preference, parameter: Parameter) -> str:
        """Put the parameter in the region. Where it is wider than the item, the item becomes a preference."""
        before = {p.name: p for p in self.region.parameters}
        try:
            self.region = SearchSpace(parameters=tuple((before | {parameter.name: parameter}).values()))
        except ValidationError as error:
            raise Rejected(explain(error).rstrip(".")) from None
        self._given.add((type(item), item.name))
        self.preferred.pop(item.name, None)
        verb = "is added as" if item.name not in before else "stays" if before[item.name] == parameter else "becomes"
        outcome, (low, high) = f"the range {verb} {parameter.describe()}", parameter.ends
        if item.low <= low and high <= item.high:
            return outcome
        self.preferred[item.name] = span = Span(name=item.name, low=max(item.low, low), high=min(item.high, high))
        return f"{outcome}, and {span.describe()} is preferred"
