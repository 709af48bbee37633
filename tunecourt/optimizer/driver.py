"""The one loop that runs a search."""

import errno
import time
from collections.abc import Callable, Sequence
from contextlib import closing
from queue import SimpleQueue
from threading import Event, Thread
from typing import NamedTuple

from tunecourt.core.errors import InputError
from tunecourt.core.trial import NOT_FINITE, Ending, Goal, Objective, Step, Trial
from tunecourt.optimizer.racing import is_out_of_the_race
from tunecourt.optimizer.search import Search
from tunecourt.optimizer.standings import contenders


class _Outcome(NamedTuple):
    number: int
    steps: list[Step]
    seconds: float
    error: str | None


def drive(
    search: Search,
    objective: Objective,
    time_limit: float | None = None,
    on_trial: Callable[[Sequence[Trial]], None] = lambda history: None,
) -> Ending:
    """Run trials until the search ends, and say why it did. The time limit counts earlier, interrupted runs too.

    One trial at a time runs in the caller's thread. Several run in a thread each, which no exit waits for.
    """
    setting, began = search.setting, time.perf_counter() - search.seconds
    outcomes, abandoned = SimpleQueue[_Outcome | BaseException](), Event()

    def run(trial: Trial, rivals: Sequence[Trial]) -> None:
        try:
            outcomes.put(_evaluated(trial, objective, rivals, setting.goal, abandoned))
        except BaseException as fatal:
            outcomes.put(fatal)

    def start_next() -> Ending | None:
        nonlocal began
        if search.upcoming >= setting.budget:
            return "budget"
        late = time_limit is not None and time.perf_counter() - began >= time_limit
        if late and not search.interrupted and contenders(search.history, setting.goal):
            return "time-limit"
        began += search.consult()
        if (trial := search.ask()) is None:
            return "exhausted"
        if setting.parallel == 1:
            run(trial, search.rivals(trial.number))
        else:
            Thread(target=run, args=(trial, search.rivals(trial.number)), daemon=True).start()
        return None

    on_trial(search.history)
    ended = None
    try:
        while ended is None or len(search.history) < len(search.trials):
            if ended is None and outcomes.empty() and not search.is_waiting:
                ended = start_next()
            elif isinstance(outcome := outcomes.get(), BaseException):
                raise outcome
            else:
                search.tell(*outcome)
                on_trial(search.history)
    finally:
        abandoned.set()
    return ended


def _evaluated(trial: Trial, objective: Objective, rivals: Sequence[Trial], goal: Goal, abandoned: Event) -> _Outcome:
    began, steps, error = time.perf_counter(), [], None
    try:
        with closing(objective(trial.params)) as evaluation:
            for step in evaluation:
                steps.append(_checked(step, goal))
                so_far = trial.model_copy(update={"steps": tuple(steps)})
                if step.final or abandoned.is_set() or is_out_of_the_race(so_far, rivals, goal):
                    break
    except InputError:
        raise
    except Exception as failure:
        # No configuration is to blame for this, and the rest of the budget would fail alike.
        if isinstance(failure, OSError) and failure.errno in (errno.ENOSPC, errno.EDQUOT):
            raise InputError(
                f"Trial {trial.number} found the disk full. Make room, and start again to resume."
            ) from None
        error = f"{type(failure).__name__}: {failure}".splitlines()[0][:300]
    return _Outcome(trial.number, steps, time.perf_counter() - began, error)


def _checked(step: Step, goal: Goal) -> Step:
    if name := goal.unmeasured(step):
        raise InputError(f"The objective returned no {name!r}. Return it beside 'value', in a dict.")
    if (finite := goal.finite(step)) is None:
        raise ArithmeticError(NOT_FINITE)
    return finite
