"""The optimizer on any function."""

import os
from collections.abc import Callable, Generator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import Any, Literal, get_args

import pandas as pd

from tunecourt.core.advice import Advice
from tunecourt.core.contract import Contract
from tunecourt.core.errors import InputError
from tunecourt.core.space import Params, SearchSpace
from tunecourt.core.trial import Ending, Goal, Limit, Step, Trial
from tunecourt.optimizer.course import Course
from tunecourt.optimizer.driver import drive
from tunecourt.optimizer.narrowing import narrowed
from tunecourt.optimizer.search import Search
from tunecourt.optimizer.standings import contenders, pareto_front, why_none_won
from tunecourt.optimizer.strategies import make_strategy
from tunecourt.optimizer.strategy import Proposal, Setting
from tunecourt.optimizer.study import Study
from tunecourt.workflows.adviser import read_advice
from tunecourt.workflows.request import read_space
from tunecourt.workflows.steering import advice_on_any_space
from tunecourt.workflows.tables import trials_table

Direction = Literal["minimize", "maximize"]


@dataclass(frozen=True, repr=False)
class Optimized:
    """`ended` says why the search stopped: `budget`, `exhausted` or `time-limit`. `advice` holds the rulings."""

    history: tuple[Trial, ...]
    goal: Goal
    ended: Ending
    advice: Advice | None = None

    @property
    def best(self) -> Trial:
        """The complete trial with the best value among those that keep the limits."""
        if not (trials := contenders(self.history, self.goal)):
            raise InputError(why_none_won(self.history, self.goal))
        return trials[0]

    @property
    def best_params(self) -> Params:
        return self.best.params

    @property
    def best_value(self) -> float:
        return self.best.steps[-1].value

    @property
    def trials(self) -> pd.DataFrame:
        return trials_table(self.history)

    @property
    def pareto(self) -> pd.DataFrame:
        return self.trials.loc[[trial.number for trial in pareto_front(self.history, self.goal)]]

    def __repr__(self) -> str:
        won = contenders(self.history, self.goal)
        found = f"best {self.best_value:.6g} at {self.best_params}" if won else why_none_won(self.history, self.goal)
        for ruling in self.advice.rulings if self.advice else ():
            found += "" if ruling.accepted else f"; rejected the advice {ruling.subject} ({ruling.reason})"
        return f"<Optimized: {len(self.history)} trials, ended by {self.ended}; {found}>"


def optimize(
    function: Callable[[Params], float | Mapping[str, float]],
    space: Any,
    *,
    budget: int = 30,
    direction: Direction = "minimize",
    strategy: Any = "bo",
    acquisition: str = "logei",
    seed: int = 0,
    minimize: str | Sequence[str] = (),
    limit: Mapping[str, float] | None = None,
    starts: Sequence[Params] = (),
    advice: str | os.PathLike[str] | Mapping[str, Any] | None = None,
    narrow: Optimized | None = None,
    time_limit: float | str | None = None,
) -> Optimized:
    """Search `space`, a space file or its tables as a dict, with `budget` calls of `function(params)`.

    The function returns a number, or a dict of `value` and other measures, which `minimize` trades against the value
    and `limit` caps. An exception or a NaN is a failed trial. `starts` are tried first. `narrow` searches around the
    best trials of an earlier result. `advice` is a file or dict of written advice, followed while it does well.
    """
    if direction not in get_args(Direction):
        raise InputError(f"direction is 'minimize' or 'maximize', not {direction!r}.")
    shared = {"budget": budget, "seed": seed, "acquisition": acquisition, "time_limit": time_limit}
    terms = Contract.from_terms({"target": "value", **shared})
    legal = read_space(space)
    region = legal if narrow is None else narrowed(legal, narrow.history, narrow.goal)
    goal = Goal(
        maximize=direction == "maximize",
        also_minimize=(minimize,) if isinstance(minimize, str) else tuple(minimize),
        limits=tuple(Limit(measure=name, most=most) for name, most in (limit or {}).items()),
    )
    setting = Setting(terms.budget, terms.seed, goal, terms.acquisition)
    advised = None if advice is None else advice_on_any_space(read_advice(advice), legal, region, terms.budget)
    course = Course(region, advised, setting) if advised else None

    def objective(params: Params) -> Generator[Step, None, None]:
        result = function(dict(params))
        measures = dict(result) if isinstance(result, Mapping) else {"value": result}
        if measures.get("value") is None:
            raise InputError(f"The function returned {result!r:.60}. Return a number, or a dict that has 'value'.")
        yield Step(value=float(measures.pop("value")), measures=measures)

    with closing(Study(None, legal, goal)) as study:
        first = [_start(params, region) for params in starts]
        search = Search(study, region, make_strategy(strategy, setting), setting, first, course)
        ended = drive(search, objective, terms.seconds_allowed)
    return Optimized(tuple(search.history), goal, ended, advised)


def _start(params: Params, space: SearchSpace) -> Proposal:
    if objection := space.objection(params):
        raise InputError(f"The start {params} is not in the space: {objection.rstrip('.')}.")
    return Proposal({name: space[name].spelling(value) for name, value in params.items()}, "warm-start")
