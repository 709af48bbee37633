"""Checks of each range against the trials: whether it ends too soon, and whether it matters at all."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from tunecourt.audits.space_kinds import is_whole, limits
from tunecourt.core.amendment import Fault, Opinion, rounded
from tunecourt.core.space import Parameter
from tunecourt.core.survey import Landscape, Survey

_OUTER = 0.25
_SURE = 2.0
"""In standard deviations of the surrogate."""
_LEAST_RISE = 0.1
"""Of the scores' spread, over the outer part of a range."""
_NEAR_A_LIMIT = 0.1
_IDLE_SWAY, _IDLE_SUPPORT = 0.15, 0.0
_LEAST_EXPLAINED, _TRIALS_A_PARAMETER, _LEAST_FOR_IDLE = 0.5, 5, 20


def _presses(survey: Survey, landscape: Landscape, parameter: Parameter, side: int) -> bool:
    """Whether the best trials lie at this end (0 low, 1 high), and the surrogate still improves towards it.

    Neither is enough alone: a sampler clusters in a parameter that does nothing, and a surrogate extrapolates.
    """
    profile, axis = landscape.profiles[parameter.name], survey.space.names.index(parameter.name)
    gaps = np.abs(survey.positions[survey.leaders(parameter.name), axis] - side)
    if len(gaps) < 2 or max(gaps[0], np.median(gaps)) > _OUTER + 0.5 / parameter.size:
        return False
    inwards = slice(None, None, -1 if side else 1)
    curve, covariance = survey.goal.sign * np.array(profile.effect.mean)[inwards], profile.covariance[inwards, inwards]
    inner = max(1, round(_OUTER * (len(curve) - 1)))
    if curve.argmax() > inner // 3:
        return False
    far = max(1, (len(curve) - 1) // 2)
    error = np.sqrt(max(covariance[0, 0] + covariance[far, far] - 2 * covariance[0, far], 0))
    shown = curve[0] - curve[far] > max(_SURE * error, survey.negligible)
    return bool(shown and curve[0] - curve[inner] > _LEAST_RISE * landscape.spread)


def _widened(parameter: Parameter, side: int, limit: float) -> dict[str, Any]:
    """The terms that add half as much again at this end, on the range's own scale, and stop at the limit."""
    (low, high), whole = parameter.ends, is_whole(parameter)
    end, outwards = (high, 1) if side else (low, -1)

    def tidy(number: float) -> float:
        if not whole and limit in (0, 1) and outwards * (number - limit) >= 0:
            number = (end + limit) / 2  # a rate of 0, or a momentum of 1, is seldom legal
        number = min(number, limit) if side else max(number, limit)
        return round(number) if whole else rounded(number) if high - low > 0.1 * abs(end) else float(f"{number:.12g}")

    if parameter.listed:
        third, second, first = sorted(map(float, parameter.values), reverse=bool(side))[2::-1]  # type: ignore[arg-type]
        even = np.isclose(first - second, second - third)
        added = [first + n * (first - second) if even or low <= 0 else first * (first / second) ** n for n in (1, 2)]
        return {"values": sorted({*parameter.values, *map(tidy, added)})}
    if parameter.log:
        further = end * float(np.clip((high / low) ** 0.5, 2, 100)) ** outwards
    else:
        further = end + outwards * max((high - low) / 2, whole)
    return {"high" if side else "low": tidy(further)}


def check_edges(survey: Survey) -> Opinion:
    if survey.obstacle or not survey.landscape:
        return Opinion.not_run("search-edge", "Whether a range ends too soon", survey.obstacle or "no surrogate")
    parents, faults = survey.space.parents, []
    for parameter in map(survey.space.__getitem__, survey.landscape.profiles):
        if parameter.type == "categorical" or parameter.size < 3:
            continue
        name, bounds = parameter.name, parameter.ends
        for side, (end, limit) in enumerate(zip(bounds, limits(parameter, survey.legal), strict=True)):
            room = (limit - end) * (1 if side else -1)
            slack = 0 if is_whole(parameter) or (parameter.log and not side) else _NEAR_A_LIMIT * np.ptp(bounds)
            if room > slack and _presses(survey, survey.landscape, parameter, side):
                where = f"{'upper' if side else 'lower'} end of its range, {end:g}"
                message = f"The best values of {name} lie at the {where}, and the score still improves there. Widen it."
                reason = f"Widened: the best trials lay at the {where}."
                # A parent's new values would need children that the study never had.
                fixed = Fault.fixed(name, message, reason, _widened(parameter, side, limit))
                faults.append(Fault(name, message) if name in parents else fixed)
    return Opinion.of("search-edge", faults, "No range is shown to end where the score still improves.")


def _is_idle(name: str, landscape: Landscape | None) -> bool:
    if not landscape or landscape.explained < _LEAST_EXPLAINED or name not in landscape.profiles:
        return False
    profile = landscape.profiles[name]
    return profile.sway < _IDLE_SWAY * landscape.spread and profile.support < _IDLE_SUPPORT


def check_idle(
    survey: Survey, other_objectives: Sequence[Landscape | None] = (), failing: Sequence[str] = ()
) -> Opinion:
    """Idle is a claim that needs evidence: a surrogate that predicts well, and better still without the parameter.

    A parameter that makes trials fail, or that others depend on, is never idle.
    """
    code, subject, landscape = "search-idle", "Whether a parameter is idle", survey.landscape
    varied = [parameter.name for parameter in survey.space.parameters if parameter.size > 1]
    if varied and survey.obstacle and len(survey.scored) >= _LEAST_FOR_IDLE and survey.best:
        message = f"All {len(survey.scored)} trials scored the same. Check that the objective uses its parameters."
        return Opinion.of(code, [Fault(name, "" if n else message) for n, name in enumerate(varied)], "")
    if survey.obstacle or not landscape or not survey.best:
        return Opinion.not_run(code, subject, survey.obstacle or "no surrogate")
    if len(survey.scored) < (least := max(_LEAST_FOR_IDLE, _TRIALS_A_PARAMETER * len(varied))):
        return Opinion.not_run(
            code, subject, f"it takes {least} trials with a score, and there are {len(survey.scored)}"
        )
    if landscape.explained < _LEAST_EXPLAINED:
        why = f"the surrogate predicts only {max(landscape.explained, 0):.0%} of the variation in the scores"
        return Opinion.not_run(code, subject, why)
    parents, faults = survey.space.parents, []
    for name in varied:
        tried = np.count_nonzero(~np.isnan(survey.positions[survey.scored, survey.space.names.index(name)]))
        idle = all(_is_idle(name, each) for each in (landscape, *other_objectives))
        if idle and tried >= _LEAST_FOR_IDLE and name not in (*parents, *failing) and name in survey.best.params:
            value, parameter = survey.best.params[name], survey.space[name]
            message = f"{name} shows no effect on the score. Fix it, or check that the objective uses it."
            reason = "Fixed at the best trial's value: the others made no visible difference."
            kind = "categorical" if parameter.type == "categorical" else "discrete"
            faults.append(Fault.fixed(name, message, reason, {"type": kind, "values": [value]}))
    return Opinion.of(code, faults, "No parameter is shown to be idle.")
