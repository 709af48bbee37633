"""The LLM's proposal of ranges, warm starts and leakage suspicions, and code's ruling on each item."""

from collections.abc import Callable, Collection
from typing import Any

from pydantic import Field, ValidationError

from tunecourt.agent.answers import Answer, Name, Sentence
from tunecourt.agent.client import Client
from tunecourt.core.advice import Advice, Briefing, Ruling
from tunecourt.core.frozen import explain
from tunecourt.core.space import Parameter, Params, SearchSpace, Value
from tunecourt.prompts import prompt

_MOST_WARM_STARTS, _MOST_SUSPICIONS = 3, 12
_LONGEST_TEXT = 300


class Range(Answer):
    name: Name
    low: float
    high: float
    log: bool
    reason: Sentence


class Assignment(Answer):
    name: Name
    value: float | Name


class WarmStart(Answer):
    params: list[Assignment] = Field(json_schema_extra={"maxItems": 6})
    reason: Sentence


class Suspicion(Answer):
    column: str
    reason: Sentence


class Proposal(Answer):
    ranges: list[Range] = Field(json_schema_extra={"maxItems": 4})
    warm_starts: list[WarmStart] = Field(json_schema_extra={"maxItems": _MOST_WARM_STARTS})
    suspicions: list[Suspicion] = Field(json_schema_extra={"maxItems": _MOST_SUSPICIONS})


class _Rejected(Exception):
    pass


def advise(client: Client, model: str, briefing: Briefing, usual: Callable[[SearchSpace], Params]) -> Advice:
    """`usual` gives a sound configuration of a region, for the values that a warm start leaves out."""
    return rule_on(client.ask(prompt("propose"), briefing.model_dump_json(), Proposal), model, briefing, usual)


def rule_on(proposal: Proposal, model: str, briefing: Briefing, usual: Callable[[SearchSpace], Params]) -> Advice:
    legal, region = SearchSpace.from_tables(briefing.legal_space), SearchSpace.from_tables(briefing.default_region)
    rulings: list[Ruling] = []

    def rule(kind: Any, subject: str, rationale: str, check: Callable[..., Any], *arguments: Any) -> Any:
        try:
            result, reason = check(*arguments), "valid"
        except _Rejected as rejection:
            result, reason = None, str(rejection)
        subject, rationale = subject[: None if result else _LONGEST_TEXT], " ".join(rationale.split())[:_LONGEST_TEXT]
        rulings.append(Ruling(kind=kind, subject=subject, rationale=rationale, accepted=bool(result), reason=reason))
        return result

    moved: set[str] = set()
    for item in proposal.ranges:
        subject = f"{item.name}: {item.low:g} to {item.high:g}"
        if wider := rule("range", subject, item.reason, _with_range, item, region, legal, moved):
            region = wider
            moved.add(item.name)
    starts: list[Params] = []
    for start in proposal.warm_starts:
        subject = ", ".join(f"{each.name}={each.value}" for each in start.params)
        if params := rule("warm-start", subject, start.reason, _start, start, region, usual, starts, briefing.budget):
            starts.append(params)
    suspected: list[str] = []
    for suspicion in proposal.suspicions:
        if column := rule("suspicion", suspicion.column, suspicion.reason, _suspect, suspicion, briefing, suspected):
            suspected.append(column)
    return Advice(model=model, region=region, warm_starts=tuple(starts), rulings=tuple(rulings))


def _with_range(item: Range, region: SearchSpace, legal: SearchSpace, moved: Collection[str]) -> SearchSpace:
    if item.name not in legal.names:
        raise _Rejected("no such parameter")
    if item.name in moved:
        raise _Rejected("its range was already given")
    allowed = legal[item.name]
    if allowed.listed:
        raise _Rejected(f"it is {allowed.describe()}, which no range can change")
    if not (allowed.admits(item.low) and allowed.admits(item.high)):
        raise _Rejected(f"outside the legal {allowed.type} values, {allowed.describe()}")
    try:
        parameter = Parameter(type=allowed.type, when=allowed.when, **item.model_dump(exclude={"reason"}))
        by_name = {p.name: p for p in (*region.parameters, parameter)}
        return SearchSpace(parameters=tuple(by_name.values()))
    except ValidationError as error:
        raise _Rejected(explain(error).rstrip(".")) from None


def _start(
    start: WarmStart, region: SearchSpace, usual: Callable[[SearchSpace], Params], accepted: list[Params], budget: int
) -> Params:
    given: dict[str, Value] = {each.name: each.value for each in start.params}
    if not given or len(given) < len(start.params):
        raise _Rejected("it gives no parameter, or one twice")
    if unknown := [name for name in given if name not in region.names]:
        raise _Rejected(f"{unknown[0][:_LONGEST_TEXT]} is not in the region")
    filled = usual(region) | given
    params = {name: value for name, value in filled.items() if name in given or region[name].is_active(filled)}
    if objection := region.objection(params):
        raise _Rejected(objection[:_LONGEST_TEXT])
    params = {name: region[name].spelling(value) for name, value in params.items()}
    if params in accepted:
        raise _Rejected("it repeats another warm start")
    if len(accepted) >= min(_MOST_WARM_STARTS, budget // 2):
        raise _Rejected("warm starts may take three trials, and half of the budget, at most")
    return params


def _suspect(suspicion: Suspicion, briefing: Briefing, suspected: Collection[str]) -> str:
    if suspicion.column in briefing.already_left_out:
        raise _Rejected("it is already left out")
    if all(suspicion.column != column.name for column in briefing.columns):
        raise _Rejected("no feature has this name")
    if suspicion.column in suspected or len(suspected) >= _MOST_SUSPICIONS:
        raise _Rejected("it is a repeat, or one too many")
    return suspicion.column
