"""Optuna's distributions as axes, and the ranges that a define-by-run study has shown so far."""

import copy
from collections.abc import Sequence
from typing import Any

from optuna.distributions import BaseDistribution, CategoricalDistribution, IntDistribution
from optuna.trial import FrozenTrial

from tunecourt.core.space import Parameter, Value
from tunecourt.integrations.axes import Axis, listed
from tunecourt.optimizer.distributions import few_steps


def ranges_of(trials: Sequence[FrozenTrial]) -> dict[str, BaseDistribution]:
    """Those of the parameters that leave a choice, by name."""
    shown: dict[str, list[BaseDistribution]] = {}
    for trial in trials:
        for name, distribution in trial.distributions.items():
            shown.setdefault(name, []).append(distribution)
    ranges = {name: _current(shown[name]) for name in sorted(shown)}
    return {name: distribution for name, distribution in ranges.items() if not distribution.single()}


def _current(shown: Sequence[Any]) -> BaseDistribution:
    """The latest, once it has been given twice running. One that keeps changing rests on another parameter."""
    latest = shown[-1]
    if isinstance(latest, CategoricalDistribution) or shown[-2:-1] == [latest]:
        return latest
    alike = [each for each in shown if type(each) is type(latest) and each.log == latest.log]
    every = copy.copy(latest)
    every.low, every.high = min(each.low for each in alike), max(each.high for each in alike)
    return every


def axis_of(name: str, distribution: Any) -> Axis:
    if isinstance(distribution, CategoricalDistribution):
        return listed(name, distribution.choices)
    if steps := few_steps(distribution):
        return listed(name, [within(step, distribution) for step in steps])
    kind = "int" if isinstance(distribution, IntDistribution) else "float"
    return Axis(Parameter(name=name, type=kind, low=distribution.low, high=distribution.high, log=distribution.log))


def key_of(value: Any, axis: Axis, distribution: BaseDistribution) -> Value:
    """A stored choice may be a copy of the one that the axis holds."""
    if isinstance(distribution, CategoricalDistribution) and holds(distribution, value):
        value = distribution.to_external_repr(distribution.to_internal_repr(value))
    return axis.key(value)


def holds(distribution: BaseDistribution, value: Any) -> bool:
    try:
        return distribution._contains(distribution.to_internal_repr(value))
    except ValueError:
        return False


def within(value: Any, distribution: Any) -> Any:
    """The nearest number that the distribution has. A choice is returned as it is."""
    if isinstance(distribution, CategoricalDistribution):
        return value
    if distribution.step:
        value = distribution.low + round((value - distribution.low) / distribution.step) * distribution.step
    kind = int if isinstance(distribution, IntDistribution) else float
    return kind(min(max(value, distribution.low), distribution.high))
