"""A space for an estimator that was given none: the question, and code's ruling on each parameter of the answer."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any

from pydantic import FiniteFloat

from tunecourt.agent.answers import Answer, Sentence, at_most, no_longer_than
from tunecourt.agent.client import Client, compact
from tunecourt.agent.rulings import Range, Rejected, ruled
from tunecourt.core.advice import Ruling
from tunecourt.core.errors import InputError
from tunecourt.core.space import SearchSpace, Value, is_number
from tunecourt.prompts import prompt

_MOST_ITEMS, _MOST_VALUES = 8, 12
_LARGEST_COUNT = 10_000
"""A count is mostly of trees, rounds or neighbours, so a larger one could make a trial run for days."""
_Path = Annotated[str, no_longer_than(100)]


class NumberRange(Range):
    name: _Path
    integer: bool


class Choice(Answer):
    name: _Path
    values: Annotated[list[bool | int | FiniteFloat | Annotated[str, no_longer_than(40)] | None], at_most(_MOST_VALUES)]
    reason: Sentence

    def __str__(self) -> str:
        return f"{self.name}: one of {', '.join(map(str, self.values))}"


class ProposedSpace(Answer):
    ranges: Annotated[list[NumberRange], at_most(_MOST_ITEMS)]
    choices: Annotated[list[Choice], at_most(_MOST_ITEMS)]


@dataclass(frozen=True)
class Tunable:
    """A parameter that the LLM may be told of. `described` is sent."""

    described: str
    accepts: Callable[[Value], bool]


def propose_space(
    client: Client, summary: Mapping[str, Any], tunable: Mapping[str, Tunable]
) -> tuple[dict[str, Any], tuple[Ruling, ...]]:
    """The accepted parameters, each as a table or a list, and a ruling on every item."""
    question = {**summary, "parameters": {name: each.described for name, each in tunable.items()}}
    answer = client.ask(prompt("space"), compact(question), ProposedSpace)
    space: dict[str, Any] = {}

    def take(item: NumberRange | Choice) -> str:
        if item.name not in tunable:
            raise Rejected("it is no parameter that may be tuned")
        if item.name in space or len(space) == _MOST_ITEMS:
            raise Rejected(f"a space has {_MOST_ITEMS} parameters at most, each once")
        terms, values = _table(item) if isinstance(item, NumberRange) else (item.values, item.values)
        if not 1 < len(set(map(repr, values))) <= _MOST_VALUES:
            raise Rejected(f"it needs from 2 to {_MOST_VALUES} values")
        for value in values:
            if not tunable[item.name].accepts(value):
                raise Rejected(f"{value!r} does not suit it: {tunable[item.name].described}")
            if is_number(value) and isinstance(value, int) and value > _LARGEST_COUNT:
                raise Rejected(f"a count may be {_LARGEST_COUNT:,} at most")
        space[item.name] = terms
        return "it is searched"

    items: list[NumberRange | Choice] = [*answer.ranges, *answer.choices]
    rulings = tuple(ruled("range", str(item), item.reason, partial(take, item)) for item in items)
    return space, rulings


def _table(item: NumberRange) -> tuple[dict[str, Any], list[Value]]:
    """With the values that stand for the range: its ends, and its middle."""
    table = {"type": "int" if item.integer else "float", "low": item.low, "high": item.high, "log": item.log}
    try:
        [parameter] = SearchSpace.from_tables({item.name: table}).parameters
    except InputError as error:
        raise Rejected(str(error).rpartition(": ")[2].rstrip(".")) from None
    return table, [parameter.spelling(value) for value in (item.low, item.high, (item.low + item.high) / 2)]
