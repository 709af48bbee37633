"""Checks of a space that hold for any engine: its scales, and its size beside the budget."""

import math

import numpy as np

from tunecourt.audits.space_kinds import is_penalty, is_share, is_step_size
from tunecourt.core.amendment import Fault, Opinion, rounded
from tunecourt.core.space import Parameter, SearchSpace
from tunecourt.core.survey import Survey

_WIDE, _WIDE_FOR_A_RATE = 100, 25
_DECADES_ABOVE_ZERO = 4
_TRIALS_A_PARAMETER, _ALWAYS_AFFORDABLE = 3, 4


def _leading_values(parameter: Parameter, survey: Survey | None) -> np.ndarray:
    if survey is None or survey.obstacle:
        return np.empty(0)
    return np.array([survey.trials[row].params[parameter.name] for row in survey.leaders(parameter.name)], dtype=float)


def _wants_log(parameter: Parameter, survey: Survey | None) -> bool:
    """A rate acts by its order of magnitude. Of another parameter, that must show in where the best trials lie."""
    if parameter.listed or parameter.log or parameter.low < 0 or parameter.size < _WIDE_FOR_A_RATE:
        return False
    ratio = parameter.high / parameter.low if parameter.low else math.inf
    if is_step_size(parameter):
        return ratio >= _WIDE_FOR_A_RATE
    if is_share(parameter):
        return False
    leading = _leading_values(parameter, survey)
    if parameter.low > 0:
        crowded = not leading.size or np.median(leading) < 0.15 * parameter.high
        return ratio >= _WIDE and bool(crowded or is_penalty(parameter) or ratio >= _WIDE**2)
    if parameter.type == "int":
        return False
    if is_penalty(parameter) and not 0.5 < parameter.high < 10:  # from 0 to a few, a penalty acts by its amount
        return True
    if not (survey and leading.size):
        return False
    # Crowded near 0 but not at it: the still smaller values did worse.
    tried = np.array([t.params.get(parameter.name, np.nan) for t in survey.trials], dtype=float)[survey.scored]
    return bool(np.quantile(leading, 0.75) < 0.05 * parameter.high and np.sum(tried < leading.min()) >= 2)


def check_scales(space: SearchSpace, survey: Survey | None = None) -> Opinion:
    """A linear range over orders of magnitude spends nine draws in ten in its top one."""
    faults = []
    for parameter in (p for p in space.parameters if _wants_log(p, survey)):
        name, low, high = parameter.name, parameter.low, parameter.high
        floor = low or rounded(high / 10 ** (2 if is_step_size(parameter) and high >= 0.1 else _DECADES_ABOVE_ZERO))
        if not low and (leading := _leading_values(parameter, survey)).any():
            floor = min(floor, rounded(leading[leading > 0].min() / 3))
        middle = math.sqrt(floor * high)
        message = (
            f"{name} runs from {low:g} to {high:g} on a linear scale, so {(high - middle) / (high - low):.0%} of "
            f"random draws exceed {middle:.2g}. Set log = true{'' if low else f' and low = {floor:g}'}."
        )
        reason = f"Now on a log scale; it was linear, from {low:g} to {high:g}."
        faults.append(Fault.fixed(name, message, reason, {"low": floor, "log": True}))
    return Opinion.of("space-scale", faults, "No range needs a log scale that it lacks.")


def check_size(space: SearchSpace, configurations: int, budget: int) -> Opinion:
    """`configurations` need be counted only as far as the budget."""
    varied = sum(parameter.size > 1 for parameter in space.parameters)
    faults = []
    if configurations < budget:
        message = (
            f"The space holds {configurations} configuration{'s' * (configurations > 1)}, fewer than the budget of "
            f"{budget} trials. Widen it, or lower --budget."
        )
        faults.append(Fault("", message))
    elif varied > max(_ALWAYS_AFFORDABLE, budget / _TRIALS_A_PARAMETER):
        message = (
            f"{budget} trials are too few to learn about {varied} parameters. Fix the less important ones, "
            f"or raise --budget to {varied * _TRIALS_A_PARAMETER}."
        )
        faults.append(Fault("", message))
    return Opinion.of("space-size", faults, f"The space suits a budget of {budget} trials.")
