"""What `optimize` and `study create` are asked for, as checked terms."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, get_args

from pydantic import ValidationError

from tunecourt.core.contract import Contract
from tunecourt.core.errors import InputError
from tunecourt.core.frozen import explain
from tunecourt.core.search_terms import SearchTerms
from tunecourt.core.space import Params, SearchSpace
from tunecourt.core.trial import Goal, Limit
from tunecourt.optimizer.strategies import make_strategy, name_of
from tunecourt.optimizer.strategy import Setting

Direction = Literal["minimize", "maximize"]


def tableless_contract(**terms: Any) -> Contract:
    """The terms that any search shares with `tune` are checked as its are."""
    return Contract.from_terms({"target": "value", **terms})


def goal_of(direction: str, minimize: str | Sequence[str], limit: Mapping[str, Any] | None) -> Goal:
    if direction not in get_args(Direction):
        raise InputError(f"direction is 'minimize' or 'maximize', not {direction!r}.")
    if not isinstance(limit or {}, Mapping):
        raise InputError(f'limit is a dict such as {{"size": 50}}; got {limit!r:.60}.')
    try:
        return Goal(
            maximize=direction == "maximize",
            also_minimize=(minimize,) if isinstance(minimize, str) else tuple(minimize or ()),
            limits=tuple(Limit(measure=name, most=most) for name, most in (limit or {}).items()),
        )
    except ValidationError as error:
        raise InputError(f"In the objectives and limits, {explain(error)}") from None


def search_terms(
    contract: Contract, space: SearchSpace, region: SearchSpace, goal: Goal, strategy: Any, starts: Sequence[Params]
) -> SearchTerms:
    make_strategy(strategy, Setting())  # refuses an unknown one before anything is written
    for params in (starts := starts or ()):
        if objection := region.objection(params) if isinstance(params, Mapping) else "it names no parameters":
            raise InputError(f"The start {params} is not in the space: {objection.rstrip('.')}.")
    return SearchTerms(
        space=space,
        region=region,
        goal=goal,
        time_limit=contract.seconds_allowed,
        strategy=name_of(strategy),
        starts=tuple({name: region[name].spelling(value) for name, value in params.items()} for params in starts),
        **contract.model_dump(include={"budget", "seed", "acquisition"}),
    )
