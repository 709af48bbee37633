"""Where in a space the trials fail."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from tunecourt.core.amendment import Fault, Opinion
from tunecourt.core.space import Parameter
from tunecourt.core.survey import Survey

_LEVEL = 0.02
_MOST_REGIONS, _MOST_RUNS = 3, 24
_NEARLY_ALL = 0.8


@dataclass(frozen=True)
class _Condition:
    """`remedy` has the terms that take it out of the parameter's range, where one range can."""

    parameter: str
    text: str
    inside: np.ndarray
    remedy: dict[str, Any] | None


def _short(safe: float, failing: float) -> float:
    """The last value that did not fail, in as few digits as keep it well clear of the first that did."""
    nearly = (float(f"{safe:.{digits}g}") for digits in range(2, 17))
    return next((each for each in nearly if 0 <= (each - safe) / (failing - safe) < 0.5), float(safe))


def _conditions(survey: Survey, parameter: Parameter, failed: np.ndarray, among: np.ndarray) -> Iterator[_Condition]:
    """Each listed value, and each stretch of a range that begins and ends with a failure."""
    name = parameter.name
    has = among & np.array([name in trial.params for trial in survey.trials])
    values = np.array([trial.params.get(name, np.nan) for trial in survey.trials], dtype=object)
    if parameter.type == "categorical":
        for value in parameter.values:
            rest = [other for other in parameter.values if other != value]
            yield _Condition(name, f"{name} = {value}", has & (values == value), {"values": rest} if rest else None)
        return
    numbers = values.astype(float)
    tried = np.unique(numbers[has])
    steps = np.diff(np.isin(tried, numbers[has & failed]).astype(int), prepend=0, append=0)
    starts, stops = np.flatnonzero(steps > 0), np.flatnonzero(steps < 0) - 1
    if len(tried) <= _MOST_RUNS:  # few values may each have a stray failure, and so form one run
        starts = stops = np.arange(len(tried))
    longest = np.argsort(starts - stops, kind="stable")[:_MOST_RUNS]
    for start in {0, *starts[longest]} if len(tried) else ():
        for stop in {len(tried) - 1, *stops[longest]}:
            if start > stop or stop - start == len(tried) - 1:
                continue
            low, high = tried[start], tried[stop]
            remedy: dict[str, Any] | None = None
            text = f"{name} = {low:.4g}" if start == stop else f"{name} from {low:.4g} to {high:.4g}"
            if start == 0:
                text, remedy = f"{name} <= {high:.4g}", {"low": _short(tried[stop + 1], high)}
            elif stop == len(tried) - 1:
                text, remedy = f"{name} >= {low:.4g}", {"high": _short(tried[start - 1], low)}
            if parameter.listed:
                remedy = {"values": [v for v in parameter.values if not low <= v <= high]}
            yield _Condition(name, text, has & (numbers >= low) & (numbers <= high), remedy)


def _likeliest(survey: Survey, failed: np.ndarray, among: np.ndarray) -> _Condition | None:
    """The condition that gathers these failures beyond chance, by Fisher's test, allowing for how many could."""
    found = [each for parameter in survey.space.parameters for each in _conditions(survey, parameter, failed, among)]
    if not found:
        return None
    from scipy.stats import hypergeom  # late: it takes half a second, and most searches have no failures

    sizes, hits = np.array([(each.inside.sum(), (each.inside & failed).sum()) for each in found]).T
    total, failures = among.sum(), (among & failed).sum()
    chances = hypergeom.logsf(hits - 1, total, failures, sizes)
    best = int(np.argmin(chances))
    # A stretch with two free ends had many more ways to fit than one that reaches an end of the range.
    ways = 2 * len(survey.space.parameters) * (np.log(total) if found[best].remedy else total)
    return found[best] if chances[best] + np.log(ways) < np.log(_LEVEL) else None


def check_failures(survey: Survey) -> Opinion:
    code, trials = "search-failures", survey.trials
    if not trials:
        return Opinion.not_run(code, "Whether trials fail", "none has finished")
    failed = np.array([trial.state == "failed" for trial in trials])
    if not failed.any():
        return Opinion.of(code, [], "No trial failed.")
    error = next((trial.error for trial in trials if trial.error), None)
    count = f"{failed.sum()} of {len(trials)} trials failed" + (f" (the first: {error.rstrip('.')})" if error else "")
    faults: list[Fault] = []
    among = np.ones(len(trials), dtype=bool)
    while len(faults) < _MOST_REGIONS and (among & failed).any() and (first := _likeliest(survey, failed, among)):
        second = None if failed[first.inside].all() else _likeliest(survey, failed, first.inside)
        if second and second.parameter == first.parameter:
            second = None
        inside, where = (second or first).inside, " and ".join(each.text for each in (first, second) if each)
        part = "All" if failed[inside].all() else f"{failed[inside].sum()} of the"
        message = f"{part} {inside.sum()} with {where} failed."
        holds_best = any(trial is survey.best for trial in itertools.compress(trials, first.inside))
        if first.remedy and not holds_best and failed[first.inside].mean() >= _NEARLY_ALL:
            reason = f"Cut: trials with {first.text} failed."
            faults.append(Fault.fixed(first.parameter, message, reason, first.remedy))
        else:
            faults.append(Fault(first.parameter, message))
        if second:
            faults.append(Fault(second.parameter, ""))
        among &= ~inside
    if faults:
        remedy = Fault("", "Mend the objective there, or leave that region out.")
        return Opinion.of(code, [Fault("", f"{count}."), *faults, remedy], "", "failed")
    where = "." if failed.all() else ", in no region that stands out."
    return Opinion.of(code, [Fault("", f"{count}{where}")], "", "failed" if failed.all() else "suspect")
