"""A checkpoint of the search: the LLM reads the trials, and code rules on the ranges that it then asks for."""

import math
from collections.abc import Collection, Sequence
from functools import partial
from typing import Annotated, Any

from tunecourt.agent.answers import Answer, Sentence, at_most, tidy
from tunecourt.agent.client import Client, compact
from tunecourt.agent.rulings import Bounds, Draft, Range, Rejected, described
from tunecourt.core.advice import Revision, Situation, clipped
from tunecourt.core.space import Parameter, SearchSpace
from tunecourt.core.trial import Goal, Trial
from tunecourt.prompts import prompt

_BEST_SHOWN, _OTHERS_SHOWN, _FAILURES_SHOWN = 10, 10, 6
_MOST_RANGES, _PROTECTED, _LEVEL = 3, 3, 0.05


class Checkpoint(Answer):
    reason: Sentence
    ranges: Annotated[list[Range], at_most(_MOST_RANGES)]


def ask_at_checkpoint(client: Client, situation: Situation, legal: SearchSpace, goal: Goal, budget: int) -> Checkpoint:
    """The question holds no seconds, so a resumed run asks the very same one."""
    region, ranked = situation.region, situation.ranked
    failed, scored = ([trial for trial in ranked if (trial.state == "failed") == side] for side in (True, False))
    shown = [*scored[:_BEST_SHOWN], *_evenly(scored[_BEST_SHOWN:], _OTHERS_SHOWN), *_evenly(failed, _FAILURES_SHOWN)]
    measures = list(dict.fromkeys([*goal.also_minimize, *(limit.measure for limit in goal.limits)]))
    names = list(dict.fromkeys([*region.names, *(name for trial in shown for name in trial.params)]))
    question = {
        "best_score_is": "highest" if goal.maximize else "lowest",
        **({"also_minimize": goal.also_minimize} if goal.also_minimize else {}),
        **({"limits": {limit.measure: limit.most for limit in goal.limits}} if goal.limits else {}),
        "trials_run": len(ranked),
        "trials_failed": len(failed),
        "trials_left": budget - len(ranked),
        "region": described(region),
        "preferred": {span.name: span.describe() for span in situation.preferred},
        "legal": "the region" if legal == region else described(legal),
        "header": ["state", "score", *measures, *names],
        "trials": [_row(trial, measures, names) for trial in shown],
    }
    return client.ask(prompt("checkpoint"), compact(question), Checkpoint)


def _evenly(trials: Sequence[Trial], most: int) -> Sequence[Trial]:
    return trials if len(trials) <= most else [trials[i * (len(trials) - 1) // (most - 1)] for i in range(most)]


def _row(trial: Trial, measures: Sequence[str], names: Sequence[str]) -> list[Any]:
    def short(value: Any, digits: int = 3) -> Any:
        return float(f"{value:.{digits}g}") if isinstance(value, float) else value

    # An error's text may quote a cell of the table. The name of its class cannot.
    state = f"failed: {trial.error.partition(':')[0]}" if trial.error else trial.state
    values = [*map(trial.measures.get, measures), *map(trial.params.get, names)]
    return [state, short(trial.value, 5), *map(short, values)]


def rule_on_checkpoint(answer: Checkpoint, situation: Situation, bounds: Bounds) -> Revision:
    draft = Draft(bounds, situation.region, situation.preferred)

    def move(item: Range) -> str:
        if sum(ruling.accepted for ruling in draft.rulings) >= _MOST_RANGES:
            raise Rejected(f"a checkpoint may change {_MOST_RANGES} ranges at most")
        parameter = draft.opened(draft.asked(item))
        if item.name in situation.region.names:
            parameter = _cut(parameter, item, situation.ranked)
        if parameter in draft.region.parameters and clipped(parameter, item.low, item.high) == parameter:
            raise Rejected("it changes nothing")
        return draft.settle(item, parameter)

    for item in answer.ranges:
        draft.rule("range", str(item), item.reason, partial(move, item))
    return Revision(
        after_trials=len(situation.ranked),
        reason=tidy(answer.reason),
        region=draft.region,
        preferred=tuple(draft.preferred.values()),
        rulings=tuple(draft.rulings),
    )


def _cut(parameter: Parameter, item: Range, ranked: Sequence[Trial]) -> Parameter:
    """Less each end that the trials have shown to be poor, from the nearest poor trial outwards."""
    scored = sum(trial.state != "failed" for trial in ranked)
    tried = {rank: trial.params.get(item.name) for rank, trial in enumerate(ranked)}
    values: dict[int, Any] = {rank: value for rank, value in tried.items() if parameter.admits(value)}
    below = {rank: value for rank, value in values.items() if value < item.low}
    above = {rank: value for rank, value in values.items() if value > item.high}
    if (first := min([*below, *above], default=scored)) < min(_PROTECTED, scored):
        raise Rejected(f"it would drop trial {ranked[first].number}, one of the best")

    def shown_poor(dropped: Collection[int]) -> bool:
        """Whether they are all in the worse half, and so far down that so many trials seldom would be by chance."""
        count, best = len(dropped), min(dropped, default=0)
        chance = math.comb(len(ranked) - best, count) / math.comb(len(ranked), count)
        return count > 1 and best >= scored / 2 and chance <= _LEVEL

    # A whole number or a listed value goes with its trial; of a range of floats, that one point may stay.
    step = 1.0 if parameter.type == "int" else 1e-9 * parameter.listed
    low, high = parameter.ends
    low = max(below.values()) + step if shown_poor(below) else low
    high = min(above.values()) - step if shown_poor(above) else high
    return clipped(parameter, low, high) or parameter
