"""An Optuna study in Tunecourt's terms: its goal, its finished trials, and the space that they imply."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution, IntDistribution
from optuna.trial import FrozenTrial, TrialState

from tunecourt.core.space import Parameter, SearchSpace, Value, is_number
from tunecourt.core.trial import HUGE, Goal, Limit, Step, Trial
from tunecourt.optimizer.distributions import few_steps
from tunecourt.optimizer.storages import StoredStudy
from tunecourt.optimizer.study import KEY

_VIOLATION = "constraint violation"
_FOLD_KEY = re.compile(r"(split|fold)_?\d+(_test)?(_score)?")


@dataclass(frozen=True)
class Translated:
    """`space` is None where no finished trial has a parameter. `own` says that Tunecourt ran the study."""

    objectives: tuple[str, ...]
    goal: Goal
    trials: tuple[Trial, ...]
    space: SearchSpace | None
    notes: tuple[str, ...]
    own: bool


def translated(study: StoredStudy) -> Translated:
    finished = [trial for trial in study.trials if trial.state.is_finished()]
    count = len(study.maximize)
    names = study.metric_names or (("value",) if count == 1 else tuple(f"objective {n + 1}" for n in range(count)))
    # A goal's further measures are minimised.
    others = tuple(f"minus {name}" if up else name for name, up in zip(names[1:], study.maximize[1:], strict=True))
    limits = (Limit(measure=_VIOLATION, most=0),) if any(map(constraints_of, finished)) else ()
    goal = Goal(maximize=study.maximize[0], also_minimize=others, limits=limits)
    if own := bool(finished) and all(isinstance(trial.user_attrs.get(KEY), dict) for trial in finished):
        trials = [_own_trial(trial, goal) for trial in finished]
    else:
        trials = [_trial(trial, goal, study.maximize) for trial in finished]
    space, notes = _space(finished, trials)
    if unfinished := Counter(t.state.name.lower() for t in study.trials if not t.state.is_finished()):
        notes.append(f"Trials left out as unfinished: {', '.join(f'{n} {state}' for state, n in unfinished.items())}.")
    if not own and any(trial.state == "stopped" for trial in trials):
        notes.append("Pruned trials have no final score, so they count in the checks of duplicates and failures only.")
    if others:
        notes.append(f"Of the {count} objectives, {names[0]} is judged; a parameter is idle only if it is so in all.")
    if limits:
        notes.append("A trial that broke the study's constraints cannot be the best.")
    return Translated(names, goal, tuple(trials), space, tuple(notes), own)


def _own_trial(stored: FrozenTrial, goal: Goal) -> Trial:
    """Its record is whole, but the study does not say which of its measures were objectives."""
    trial = Trial.model_validate(stored.user_attrs[KEY])
    if trial.state != "complete":
        return trial
    measures = trial.measures | dict(zip(goal.also_minimize, stored.values[1:], strict=True))
    return trial.model_copy(
        update={"steps": (*trial.steps[:-1], trial.steps[-1].model_copy(update={"measures": measures}))}
    )


def _value(given: Any) -> Value:
    """Optuna warns of a choice such as a tuple, but takes it."""
    given = given.item() if isinstance(given, np.generic) else given
    return given if given is None or isinstance(given, bool | str) or is_number(given) else str(given)


def _params(trial: FrozenTrial) -> dict[str, Value]:
    """A float on a grid of steps is stored as 0.30000000000000004."""
    stepped = {name for name, each in trial.distributions.items() if isinstance(each, FloatDistribution) and each.step}
    return {name: _tidy(value) if name in stepped else _value(value) for name, value in trial.params.items()}


def _tidy(number: float) -> float:
    return float(f"{round(number, 14):.12g}")


def constraints_of(trial: FrozenTrial) -> list[float]:
    named = getattr(trial, "constraints", None)  # since Optuna 5
    return list(named.values() if named else trial.system_attrs.get("constraints") or ())


def _fold_scores(trial: FrozenTrial) -> tuple[float, ...]:
    """A list among the user attributes, or those that OptunaSearchCV names by split, whose mean is the value."""
    attributes = dict(sorted(trial.user_attrs.items()))
    for scores in (*attributes.values(), [value for key, value in attributes.items() if _FOLD_KEY.fullmatch(key)]):
        numbers = isinstance(scores, list | tuple) and len(scores) > 1 and all(map(is_number, scores))
        if numbers and math.isclose(abs(np.mean(scores)), abs(trial.values[0]), rel_tol=1e-6):
            return tuple(scores)
    return ()


def _trial(stored: FrozenTrial, goal: Goal, maximize: Sequence[bool]) -> Trial:
    seconds = stored.duration.total_seconds() if stored.duration else 0.0
    trial = Trial(number=stored.number, origin="optuna", state="failed", params=_params(stored), seconds=seconds)
    if stored.state == TrialState.PRUNED:
        last = stored.intermediate_values.get(stored.last_step or 0)
        return trial.model_copy(update={"state": "stopped", "value": last if is_number(last) else None})
    if stored.state == TrialState.FAIL:
        return trial
    if not stored.values or not all(abs(value) < HUGE for value in stored.values):
        return trial.model_copy(update={"error": f"its value is {', '.join(map(str, stored.values or [None]))}"})
    value, *rest = map(float, stored.values)
    measures = {name: -v if up else v for name, v, up in zip(goal.also_minimize, rest, maximize[1:], strict=True)}
    if goal.limits:
        measures[_VIOLATION] = float(np.nan_to_num(np.max(constraints_of(stored), initial=0), nan=np.inf))
    step = Step(value=value, scores=_fold_scores(stored), measures=measures, fits=0)
    return trial.model_copy(update={"state": "complete", "value": value, "steps": (step,)})


def _choices(distribution: Any) -> list[Value] | None:
    """None for a range that is best kept as one."""
    if isinstance(distribution, CategoricalDistribution):
        return [_value(choice) for choice in distribution.choices]
    return [*map(int if isinstance(distribution, IntDistribution) else _tidy, few_steps(distribution))] or None


def _parameter(name: str, given: Sequence[BaseDistribution], tried: Sequence[Value]) -> Parameter:
    """One that covers every distribution it had, on the latest one's scale, and every value that was tried."""
    lists = [_choices(distribution) for distribution in given]
    values = tuple(dict.fromkeys([*(value for each in lists for value in each or ()), *tried]))
    numeric = all(map(is_number, values))
    if None not in lists or not numeric:
        return Parameter(name=name, type="discrete" if numeric else "categorical", values=values)
    ranges: list[Any] = [distribution for distribution, each in zip(given, lists, strict=True) if each is None]
    numbers: list[Any] = [*values, *(end for each in ranges for end in (each.low, each.high))]
    whole = all(isinstance(number, int) for number in numbers)
    low, high = min(numbers), max(numbers)
    return Parameter(name=name, type="int" if whole else "float", low=low, high=high, log=ranges[-1].log and low > 0)


def _condition(name: str, earlier: Sequence[Parameter], trials: Sequence[Trial]) -> dict[str, tuple[Value, ...]]:
    """The parent with the fewest values that tells exactly which complete trials have this parameter.

    A trial that failed or was pruned may have ended before it asked for the parameter, so its lack proves nothing.
    """
    having = [trial.params for trial in trials if name in trial.params]
    lacking = [trial.params for trial in trials if name not in trial.params and trial.state == "complete"]
    for parent in sorted((p for p in earlier if p.type != "float"), key=lambda p: p.size):
        if all(parent.name in params for params in having):
            values = dict.fromkeys(params[parent.name] for params in having)
            others = {params[parent.name] for params in lacking if parent.name in params}
            # A wide range of integers tells any trials apart, by giving each its own value.
            wide = not parent.listed and parent.size > len(trials) / 2
            if values and others and others.isdisjoint(values) and all(map(parent.admits, values)) and not wide:
                return {parent.name: tuple(values if parent.listed else sorted(values))}  # type: ignore[type-var]
    return {}


def conditioned(parameters: Iterable[Parameter], trials: Sequence[Trial]) -> tuple[Parameter, ...]:
    """The parameters, each with the condition that the trials show. A parent is in more trials than its child."""
    counts = Counter(name for trial in trials for name in trial.params)
    ordered: list[Parameter] = []
    for parameter in sorted(parameters, key=lambda p: -counts[p.name]):
        ordered.append(parameter.model_copy(update={"when": _condition(parameter.name, ordered, trials)}))
    return tuple(ordered)


def _space(stored: Sequence[FrozenTrial], trials: Sequence[Trial]) -> tuple[SearchSpace | None, list[str]]:
    given: dict[str, dict[str, BaseDistribution]] = {}
    for trial in stored:
        for name, distribution in trial.distributions.items():
            given.setdefault(name, {})[repr(distribution)] = distribution
    tried = {name: [trial.params[name] for trial in trials if name in trial.params] for name in given}
    parameters = conditioned((_parameter(name, [*given[name].values()], tried[name]) for name in given), trials)
    complete = [trial.params for trial in trials if trial.state == "complete"]
    changed = [name for name in given if len(given[name]) > 1]
    patchy = [p.name for p in parameters if not p.when and any(p.name not in params for params in complete)]
    notes = [f"The range of {', '.join(changed)} changed during the study; all of it is judged."] * bool(changed)
    notes += [f"Some trials lack {', '.join(patchy)}, for no reason that the other parameters show."] * bool(patchy)
    return SearchSpace(parameters=parameters) if parameters else None, notes
