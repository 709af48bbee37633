"""The opening proposal: a critique of the space, ranges, a preferred region and warm starts."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Annotated, Any, Literal

from pydantic import FiniteFloat

from tunecourt.agent.answers import Answer, Name, Sentence, at_most, tidy
from tunecourt.agent.client import Client, compact
from tunecourt.agent.rulings import Bounds, Draft, Preference, Range, Rejected, described
from tunecourt.core.advice import Advice, Span
from tunecourt.core.amendment import Amendment, table_of
from tunecourt.core.space import Params, SearchSpace, Value
from tunecourt.prompts import prompt

Usual = Callable[[SearchSpace, Sequence[Span]], Params]
"""A sound configuration of a region and its preferred part, for the values that a warm start leaves out."""

_MOST_WARM_STARTS = 2


class Remark(Answer):
    about: Literal["scale", "range", "omission", "constraint"]
    name: Name
    reason: Sentence


class Assignment(Answer):
    name: Name
    value: FiniteFloat | Name


class WarmStart(Answer):
    params: Annotated[list[Assignment], at_most(6)]
    reason: Sentence


class Proposal(Answer):
    critique: Annotated[list[Remark], at_most(3)]
    ranges: Annotated[list[Range], at_most(4)]
    preferred: Annotated[list[Preference], at_most(4)]
    warm_starts: Annotated[list[WarmStart], at_most(_MOST_WARM_STARTS)]


def ask_for_proposal(client: Client, summary: Mapping[str, Any], legal: SearchSpace, region: SearchSpace) -> Proposal:
    question = {**summary, "region": described(region), "legal": "the region" if legal == region else described(legal)}
    return client.ask(prompt("propose"), compact(question), Proposal)


def rule_on(proposal: Proposal, model: str, bounds: Bounds, region: SearchSpace, budget: int, usual: Usual) -> Advice:
    """No trial has run, so nothing is cut from the region: a narrowing becomes a preference."""
    draft, amendments, starts = Draft(bounds, region), list[Amendment](), list[Params]()

    def remark_on(name: str) -> str:
        bounds.parameter(name)
        return "noted: a remark changes nothing"

    def widen(item: Preference) -> str:
        asked = draft.asked(item)
        outcome = draft.settle(item, draft.opened(asked))
        if isinstance(item, Range):
            reason = tidy(item.reason) or f"As {model} advised."
            amendments.append(Amendment(parameter=item.name, reason=reason, terms=table_of(asked)))
        return outcome

    def begin(start: WarmStart) -> str:
        params = _configuration(start, draft.region, usual(draft.region, list(draft.preferred.values())))
        if params in starts:
            raise Rejected("it repeats another warm start")
        if len(starts) >= min(_MOST_WARM_STARTS, budget // 2):
            raise Rejected("warm starts may take two trials, and half of the budget, at most")
        starts.append(params)
        return "it is tried if the advice has not been set aside" if starts[1:] else "it is the first trial"

    for remark in proposal.critique:
        draft.rule("critique", f"{remark.name}: {remark.about}", remark.reason, partial(remark_on, remark.name))
    for kind, items in (("range", proposal.ranges), ("preference", proposal.preferred)):
        for item in items:
            draft.rule(kind, str(item), item.reason, partial(widen, item))
    for start in proposal.warm_starts:
        subject = ", ".join(f"{each.name}={each.value}".removesuffix(".0") for each in start.params)
        draft.rule("warm-start", subject, start.reason, partial(begin, start))
    return Advice(
        model=model,
        region=draft.region,
        preferred=tuple(draft.preferred.values()),
        warm_starts=tuple(starts),
        rulings=tuple(draft.rulings),
        amendments=tuple(amendments),
    )


def _configuration(start: WarmStart, region: SearchSpace, usual: Params) -> Params:
    given: dict[str, Value] = {each.name: each.value for each in start.params}
    if not given or len(given) < len(start.params):
        raise Rejected("it gives no parameter, or one twice")
    if unknown := [name for name in given if name not in region.names]:
        raise Rejected(f"{unknown[0]} is not in the region")
    params: Params = {}
    for parameter in region.parameters:
        if parameter.name in given or (parameter.is_active(params) and parameter.name in usual):
            params[parameter.name] = (usual | given)[parameter.name]
    if objection := region.objection(params):
        raise Rejected(objection)
    return {name: region[name].spelling(value) for name, value in params.items()}
