"""A metric's value, with each row's influence on it. The judge's intervals come from the influences."""

import math
from collections.abc import Callable
from functools import cached_property

import numpy as np


class Figure:
    """The influences are worked out only when asked for: a search needs the value alone.

    `fewest` is the smallest number of rows that any part of the value rests on, such as one arm of a top.
    """

    def __init__(self, value: float, influence: Callable[[], np.ndarray], fewest: float = math.inf) -> None:
        self.value, self._influence, self.fewest = float(value), influence, fewest

    @classmethod
    def fixed(cls, value: float, rows: int) -> "Figure":
        """One that no row moves. NaN stands for an undefined one."""
        return cls(value, lambda: np.zeros(rows))

    @cached_property
    def influence(self) -> np.ndarray:
        """The value's slope in the logarithm of each row's weight. To first order its error is the sum of these."""
        return self._influence()

    @property
    def is_defined(self) -> bool:
        return math.isfinite(self.value)

    def _with(self, other: "Figure", value: float, influence: Callable[[], np.ndarray]) -> "Figure":
        return Figure(value, influence, min(self.fewest, other.fewest))

    def __add__(self, other: "Figure") -> "Figure":
        return self._with(other, self.value + other.value, lambda: self.influence + other.influence)

    def __sub__(self, other: "Figure") -> "Figure":
        return self._with(other, self.value - other.value, lambda: self.influence - other.influence)

    def __mul__(self, factor: float) -> "Figure":
        return Figure(self.value * factor, lambda: self.influence * factor, self.fewest)

    def __truediv__(self, below: "Figure") -> "Figure":
        """Undefined unless `below` is positive."""
        if not below.value > 0:
            return Figure(math.nan, self._influence)
        value = self.value / below.value
        return self._with(below, value, lambda: (self.influence - value * below.influence) / below.value)

    def root_of_product(self, other: "Figure") -> "Figure":
        root = math.sqrt(self.value * other.value)
        if not root:
            return self * 0
        return self._with(
            other, root, lambda: (self.influence / self.value + other.influence / other.value) * (root / 2)
        )


def total(terms: np.ndarray) -> Figure:
    """Of terms that each hold their row's weight as a factor."""
    return Figure(terms.sum(), lambda: terms)


def mean(values: np.ndarray, weights: np.ndarray) -> Figure:
    return total(weights * values) / total(weights)
