"""A search space as the unit cube, where designs and Gaussian processes work."""

import math
from collections.abc import Sequence

import numpy as np

from tunecourt.core.space import Parameter, Params, SearchSpace, Value

_DIGITS = 4
"""Floats keep this many digits of their range, so that a printed configuration is the one that ran."""


def _values(parameter: Parameter) -> Sequence[Value]:
    return sorted(parameter.values) if parameter.type == "discrete" else parameter.values  # type: ignore[type-var]


def _ends(parameter: Parameter) -> tuple[float, float]:
    """The range on its own scale. An integer owns half a step on either side, so the end values get their share."""
    pad = 0.5 if parameter.type == "int" else 0.0
    low, high = parameter.low - pad, parameter.high + pad
    return (math.log(low), math.log(high)) if parameter.log else (low, high)


def _numbers(parameter: Parameter, unit: np.ndarray) -> np.ndarray:
    """The values at these coordinates; for a listed parameter, their indexes."""
    if parameter.listed:
        return np.minimum(unit * parameter.size, parameter.size - 1).astype(int)
    low, high = _ends(parameter)
    numbers = low + unit * (high - low)
    numbers = np.exp(numbers) if parameter.log else numbers
    if parameter.type == "int":
        numbers = np.round(numbers)
    elif high > low:
        step = 10.0 ** (np.floor(np.log10((high - low) * (numbers if parameter.log else 1))) - _DIGITS)
        numbers = np.round(numbers / step) * step
    return np.clip(numbers, parameter.low, parameter.high)


def _unit(parameter: Parameter, numbers: np.ndarray) -> np.ndarray:
    if parameter.listed:
        return (numbers + 0.5) / parameter.size
    low, high = _ends(parameter)
    if high == low:
        return np.full(len(numbers), 0.5)
    return np.clip(((np.log(np.maximum(numbers, 1e-300)) if parameter.log else numbers) - low) / (high - low), 0, 1)


def coordinates(parameter: Parameter, numbers: np.ndarray) -> np.ndarray:
    """Where numbers lie on an ordered parameter's axis; those beyond it lie at its ends."""
    if not parameter.listed:
        return _unit(parameter, numbers)
    values = np.array(_values(parameter), dtype=float)
    return _unit(parameter, np.interp(numbers, values, np.arange(len(values))))


class Cube:
    """Points are rows with a coordinate in [0, 1] for each parameter. NaN marks a parameter that does not apply."""

    def __init__(self, space: SearchSpace) -> None:
        self.space = space
        self.dimensions = len(space.parameters)

    @classmethod
    def along(cls, parameter: Parameter) -> "Cube":
        return cls(SearchSpace(parameters=(parameter.unconditional,)))

    def snap(self, points: np.ndarray) -> np.ndarray:
        """The points of the configurations that these points stand for."""
        snapped = np.empty_like(points)
        for axis, parameter in enumerate(self.space.parameters):
            snapped[:, axis] = _unit(parameter, _numbers(parameter, np.nan_to_num(points[:, axis], nan=0.5)))
            for name, values in parameter.when.items():
                allowed = [self._coordinate(self.space[name], value) for value in values]
                snapped[~np.isin(snapped[:, self.space.names.index(name)], allowed), axis] = np.nan
        return snapped

    def params(self, point: np.ndarray) -> Params:
        params: Params = {}
        for parameter, unit in zip(self.space.parameters, np.nan_to_num(point, nan=0.5), strict=True):
            if parameter.is_active(params):
                [number] = _numbers(parameter, np.array([unit]))
                if parameter.listed:
                    params[parameter.name] = _values(parameter)[number]
                elif parameter.type == "int":
                    params[parameter.name] = int(number)
                else:
                    params[parameter.name] = min(max(float(f"{number:.14g}"), parameter.low), parameter.high)
        return params

    def points(self, configurations: Sequence[Params]) -> np.ndarray:
        """The nearest points to these configurations, which may come from another space."""
        rows = [
            [self._coordinate(p, params[p.name]) if p.name in params else np.nan for p in self.space.parameters]
            for params in configurations
        ]
        return np.array(rows).reshape(len(rows), self.dimensions)

    def nearest(self, params: Params) -> Params:
        return self.params(self.points([params])[0])

    def numbers(self, points: np.ndarray) -> dict[str, np.ndarray]:
        """The values of each ordered parameter at these points; NaN where it does not apply."""
        columns = {}
        for parameter, unit in zip(self.space.parameters, points.T, strict=True):
            if parameter.type != "categorical":
                numbers = _numbers(parameter, np.nan_to_num(unit, nan=0.5))
                numbers = np.array(_values(parameter))[numbers] if parameter.listed else numbers
                columns[parameter.name] = np.where(np.isnan(unit), np.nan, numbers)
        return columns

    def inputs(self, points: np.ndarray) -> tuple[np.ndarray, list[str]]:
        """The points as a kernel should see them, categories equally far apart, and each column's parameter."""
        columns, names = [], []
        for parameter, unit in zip(self.space.parameters, points.T, strict=True):
            if parameter.type == "categorical" and parameter.size > 2:
                block = [0.5 * (np.floor(unit * parameter.size) == index) for index in range(len(parameter.values))]
            else:
                block = [np.nan_to_num(unit, nan=0.5)]
            columns += block
            names += [parameter.name] * len(block)
        return np.column_stack(columns), names

    @staticmethod
    def _coordinate(parameter: Parameter, value: Value) -> float:
        if parameter.type == "categorical":
            return (parameter.values.index(value) + 0.5) / parameter.size if value in parameter.values else np.nan
        return float(coordinates(parameter, np.array([value], dtype=float))[0])
