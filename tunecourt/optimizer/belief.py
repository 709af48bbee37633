"""A prior, applied to one table."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tunecourt.core.prior import Prior
from tunecourt.core.record import Experience
from tunecourt.core.space import Params, SearchSpace
from tunecourt.core.trial import Goal, Step, Trial
from tunecourt.optimizer.cube import Cube, coordinates
from tunecourt.optimizer.racing import SETTLING
from tunecourt.optimizer.standings import contenders

_STAKES = (0.002, 0.008)
"""The best trial's lead over the median one, as a share of its score: from negligible to worth any time."""
_LATE_THRIFT = 2.0


def positions(axes: SearchSpace, defaults: Params, cube: Cube, points: np.ndarray) -> np.ndarray:
    """Points of any space on a prior's axes, from -1 to 1. An axis with no value and no default is at its centre."""
    numbers = cube.numbers(points)
    columns = []
    for axis in axes.parameters:
        values = numbers.get(axis.name, np.full(len(points), np.nan))
        values = np.nan_to_num(values, nan=float(defaults.get(axis.name, np.nan)))  # type: ignore[arg-type]
        columns.append(np.nan_to_num(2 * coordinates(axis, values) - 1))
    return np.column_stack(columns)


def basis(at: np.ndarray) -> np.ndarray:
    """Each axis, its cube, and the product of each pair of axes, squares included."""
    first, second = np.triu_indices(at.shape[1])
    return np.hstack([at, at**3, at[:, first] * at[:, second]])


def trait_row(ranges: Mapping[str, tuple[float, float]], traits: Mapping[str, float]) -> np.ndarray:
    """A constant and each trait from -1 to 1. A table beyond those seen is treated as the most extreme of them."""
    return np.array([1.0, *(np.interp(traits[name], ends, (-1, 1)) for name, ends in ranges.items())])


def _adapted(prior: Prior, cube: Cube, params: Params) -> Params:
    """The nearest configuration of this space, with the engine's defaults for what `params` leaves out."""
    return cube.nearest({**prior.defaults, **params})


def portfolio(prior: Prior, cube: Cube) -> list[Params]:
    return [_adapted(prior, cube, params) for params in prior.portfolio]


@dataclass(frozen=True)
class Belief:
    """What the prior expects of a table with these traits, and the user's earlier runs."""

    prior: Prior
    traits: Mapping[str, float]
    experience: Sequence[Experience] = ()

    @cached_property
    def _weights(self) -> np.ndarray:
        row = trait_row(self.prior.traits, self.traits)
        return np.vstack([row @ self.prior.mean, row @ self.prior.log_cost, self.prior.factors])

    def thrift(self, merits: np.ndarray) -> float:
        """The power of the cost that divides the next trial's expected gain.

        Slow trials are worth it only on a table whose traits promise much, and whose trials really differ. And the
        longer a search has run, the less is left to gain.
        """
        rule = self.prior.thrift
        stakes = (merits.max() - np.median(merits)) / max(abs(merits.max()), 1e-300)
        power = max(np.interp(self.traits[rule.trait], rule.at, rule.powers), np.interp(stakes, _STAKES, (1, 0)))
        return float(np.interp(len(merits), SETTLING, (power, _LATE_THRIFT)))

    def at(self, cube: Cube, points: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """For each point: its position on the prior's axes, expected score, log cost, and factors."""
        where = positions(self.prior.axes, self.prior.defaults, cube, points)
        values = basis(where) @ self._weights.T
        return where, values[:, 0], values[:, 1], values[:, 2:]

    def expected(self, cube: Cube, configurations: Sequence[Params], goal: Goal) -> list[Trial]:
        """These configurations as if they had scored what the prior expects: a guide until results come in."""
        values = goal.sign * self.at(cube, cube.points(configurations))[1]
        measures = dict.fromkeys(goal.also_minimize, 1.0) | {limit.measure: limit.most for limit in goal.limits}
        return [
            Trial(number=0, origin="", state="complete", params=params, steps=(Step(value=value, measures=measures),))
            for params, value in zip(configurations, values, strict=True)
        ]

    def remembered(self, cube: Cube) -> list[Params]:
        """The best configuration of each earlier run."""
        best = (contenders(run.trials, run.goal)[:1] for run in self.experience)
        return [_adapted(self.prior, cube, trial.params) for trials in best for trial in trials]

    def retold(self, cube: Cube, trials: Sequence[Trial]) -> list[Trial]:
        """Another run's trials, as if they had been in this space."""
        return [trial.model_copy(update={"params": _adapted(self.prior, cube, trial.params)}) for trial in trials]
