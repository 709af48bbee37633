"""The one loop that runs a search."""

import math
import time
from collections.abc import Callable, Sequence
from contextlib import closing

from tunecourt.core.errors import InputError
from tunecourt.core.trial import Ending, Goal, Objective, Step, Trial
from tunecourt.optimizer.racing import is_out_of_the_race
from tunecourt.optimizer.search import Search
from tunecourt.optimizer.standings import contenders


def drive(
    search: Search,
    objective: Objective,
    time_limit: float | None = None,
    on_trial: Callable[[Sequence[Trial]], None] = lambda history: None,
) -> Ending:
    """Run trials until the search ends, and say why it did. The time limit counts earlier, interrupted runs too."""
    goal, budget = search.setting.goal, search.setting.budget
    began = time.perf_counter() - search.seconds
    on_trial(search.history)
    while len(search.history) < budget:
        idle = len(search.trials) == len(search.history)
        late = time_limit is not None and time.perf_counter() - began >= time_limit
        if late and idle and contenders(search.history, goal):
            return "time-limit"
        began += search.consult()
        if (trial := search.ask()) is None:
            return "exhausted"
        started, error = time.perf_counter(), None
        try:
            with closing(objective(trial.params)) as steps:
                for step in steps:
                    _check(step, goal)
                    trial = search.report(trial.number, step)
                    if step.final or is_out_of_the_race(trial, search.rivals, goal):
                        break
        except InputError:
            raise
        except Exception as failure:
            error = f"{type(failure).__name__}: {failure}".splitlines()[0][:300]
        search.tell(trial.number, time.perf_counter() - started, error)
        on_trial(search.history)
    return "budget"


def _check(step: Step, goal: Goal) -> None:
    for name in (*goal.also_minimize, *(limit.measure for limit in goal.limits)):
        if name not in step.measures:
            raise InputError(f"The objective returned no {name!r}. Return it beside 'value', in a dict.")
    if not all(map(math.isfinite, (step.value, *step.measures.values()))):
        raise ArithmeticError("the objective is not a finite number")
