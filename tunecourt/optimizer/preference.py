"""An adviser's preferred region, as a box in the cube."""

from collections.abc import Sequence

import numpy as np

from tunecourt.core.advice import Span
from tunecourt.core.space import Params, SearchSpace
from tunecourt.optimizer.cube import Cube, coordinates

_TAIL, _FLOOR = 0.1, -3.0
"""Outside the box the density falls like a normal one of this deviation, to a floor, so that no point is ruled out."""
_CONFIDENCE = 10.0
"""piBO's beta: the density is raised to this power over the number of trials."""


class Box:
    """It spans the whole axis of a parameter that has no preference."""

    def __init__(self, cube: Cube, preferred: Sequence[Span]) -> None:
        self._cube, spans = cube, {span.name: np.array([span.low, span.high]) for span in preferred}
        ends = [coordinates(p, spans[p.name]) if p.name in spans else (0, 1) for p in cube.space.parameters]
        self._low, self._high = np.array(ends, dtype=float).T

    @classmethod
    def around(cls, cube: Cube, region: SearchSpace) -> "Box":
        """A narrower region, in this cube."""
        ends = {p.name: p.ends for p in region.parameters if p.type != "categorical"}
        return cls(cube, [Span(name=name, low=low, high=high) for name, (low, high) in ends.items()])

    def clip(self, points: np.ndarray) -> np.ndarray:
        return np.clip(points, self._low, self._high)

    def inside(self, points: np.ndarray) -> np.ndarray:
        """Points of the whole cube, shrunk into the box."""
        return self._low + points * (self._high - self._low)

    def nearest(self, params: Params) -> Params:
        """A parameter that is left out goes to the middle of its span."""
        point = self._cube.points([params])[0]
        middle = self.inside(np.full(len(point), 0.5))
        return self._cube.params(np.where(np.isnan(point), middle, self.clip(point)))

    def log_density(self, points: np.ndarray) -> np.ndarray:
        """0 in the box, and for a parameter that does not apply."""
        gaps = np.nan_to_num(points - self.clip(points))
        return np.logaddexp(-0.5 * ((gaps / _TAIL) ** 2).sum(axis=-1), _FLOOR) - np.logaddexp(0, _FLOOR)

    @staticmethod
    def exponent(trials: int) -> float:
        return _CONFIDENCE / max(trials, 1)
