"""The shipped prior, for someone else's XGBoost: under their names, and with their number of trees.

The prior scores a configuration at its best number of trees, which early stopping found. Where that number is given
instead, a configuration loses by how far it is from the best one. `benchmarks/learn_trees.py` measures the constants.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from tunecourt.core.prior import Prior
from tunecourt.core.space import Params, SearchSpace, is_number
from tunecourt.models import xgboost_space
from tunecourt.models.vocabulary import TREE_COUNTS
from tunecourt.optimizer.belief import Belief, portfolio, positions
from tunecourt.optimizer.cube import Cube

RATE, TREES = "learning_rate", "n_estimators"
_COLUMNS, _CLASS_WEIGHT = "colsample_bynode", "scale_pos_weight"
_UNLIMITED_AT_ZERO = ("max_depth", "max_leaves")

_TRAVEL = (0.28, 0.79)
"""The log of the best rate times trees: a constant, and the weight of the log of the probe's rounds."""
_TRAVEL_BY_AXIS = (0.2, -1.2, 0.08, 0.06, -0.26, 0.5, 0.0, 0.0)
_DOUBT = {True: 0.44, False: 0.92}
"""How far a table's best travel strays from that, with a probe and without."""
_TYPICAL_LOG_ROUNDS = 3.1
_LOSS_OF_TOO_FEW = 3.0
_LOSS_OF_TOO_MANY = ((3.0, 4.5), (3.3, 1.0))
"""At these log rounds of the probe: a table that keeps learning is slow to overfit."""
_SPREAD_OF_LOSSES = 1.2
_NEAR_ENOUGH, _LEVELS = 0.1, np.linspace(0, 1, 501)


def own_name(name: str) -> str:
    """The name that the prior has for one of XGBoost's parameters."""
    return TREES if name in TREE_COUNTS else xgboost_space.ALIASES.get(name, name)


def is_tuned(name: str) -> bool:
    """Whether it is one of XGBoost's parameters that shape its trees, or their number."""
    return own_name(name) in (*xgboost_space.LEGAL.names, TREES)


@dataclass(frozen=True)
class _Counted(Belief):
    """`rate` and `trees` name a parameter of the space, or else a default of the prior."""

    rate: str = RATE
    trees: str = TREES
    stops_early: bool = False
    probed: bool = True

    def _values(self, name: str, cube: Cube, points: np.ndarray) -> np.ndarray:
        numbers: dict[str, Any] = {**self.prior.defaults, **cube.numbers(points)}
        return np.nan_to_num(numbers[name], nan=1.0).clip(1e-6)

    def surplus(self, cube: Cube, points: np.ndarray) -> np.ndarray:
        """The log of each point's trees over its best number of them."""
        travel = self._values(self.rate, cube, points) * self._values(self.trees, cube, points)
        where = positions(self.prior.axes, self.prior.defaults, cube, points)
        best = _TRAVEL[0] + _TRAVEL[1] * self.traits["log_rounds"] + where @ _TRAVEL_BY_AXIS
        surplus = np.log(travel) - best
        return np.minimum(surplus, 0) if self.stops_early else surplus

    def at(self, cube: Cube, points: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        where, mean, log_cost, factors = super().at(cube, points)
        surplus = self.surplus(cube, points)
        miss = np.log1p(surplus**2 / 2.5)
        few, many = miss * (surplus < 0), miss * (surplus > 0)
        loss = _LOSS_OF_TOO_FEW * few + np.interp(self.traits["log_rounds"], *_LOSS_OF_TOO_MANY) * many
        # The slope of the loss is what a shift of the best number would add to the score.
        shift = _DOUBT[self.probed] * _LOSS_OF_TOO_FEW * 2 * surplus / (2.5 + surplus**2)
        doubts = np.column_stack([factors, shift, _SPREAD_OF_LOSSES * few, _SPREAD_OF_LOSSES * many])
        # The prior takes a rate beyond its axis for the one at the end, which needs another number of trees.
        rates, axis = self._values(self.rate, cube, points), self.prior.axes[self.rate]
        return where, mean - loss, log_cost + surplus + np.log(rates.clip(axis.low, axis.high) / rates), doubts

    def thrift(self, merits: np.ndarray) -> float:
        """No race stops a slow trial here, so its cost counts in full at least."""
        return max(super().thrift(merits), 1.0)

    def balanced(self, cube: Cube, params: Params) -> Params:
        """With the trees, and then the rate, moved as near to the best number as the space allows."""
        [point] = cube.points([params])
        for name in (self.trees, self.rate):
            if name in params and abs(self.surplus(cube, point[None])[0]) > _NEAR_ENOUGH:
                along = np.tile(point, (len(_LEVELS), 1))
                along[:, cube.space.names.index(name)] = _LEVELS
                point = along[np.abs(self.surplus(cube, along)).argmin()]
        return cube.params(point)


def boosted_belief(
    space: SearchSpace,
    searched: Mapping[str, str],
    fixed: Params,
    traits: Mapping[str, float] | None = None,
    otherwise: Params | None = None,
) -> Belief:
    """`searched` has XGBoost's name for each parameter of the space that holds its numbers; `fixed`, other settings.

    Without `traits` the table is taken for a typical one. Without a number of trees, early stopping is assumed.
    The portfolio takes from `otherwise` those parameters of the space that the prior does not know.
    """
    ours = {own_name(given): name for name, given in searched.items()}
    settings: Params = {own_name(name): value for name, value in fixed.items() if is_number(value)}
    shipped, cube = xgboost_space.prior(), Cube(space)
    if _COLUMNS not in ours and (share := ours.get("colsample_bylevel") or ours.get("colsample_bytree")):
        shipped = shipped if "colsample_bylevel" in ours else _for_whole_trees(shipped)
        ours = {own: name for own, name in ours.items() if name != share} | {_COLUMNS: share}
    names = {own: f"fixed {own}" for own in (*xgboost_space.LEGAL.names, TREES)} | ours
    defaults = shipped.defaults | {_CLASS_WEIGHT: 1.0} | settings
    defaults |= {own: xgboost_space.LEGAL[own].high for own in _UNLIMITED_AT_ZERO if defaults[own] == 0}
    prior = _renamed(shipped.model_copy(update={"defaults": defaults}), names)
    prior = prior.model_copy(update={"defaults": (otherwise or {}) | prior.defaults})
    typical = {name: float(np.mean(ends)) for name, ends in prior.traits.items()} | {"log_rounds": _TYPICAL_LOG_ROUNDS}
    if TREES not in ours | settings:
        return Belief(prior, traits or typical)
    stops_early = bool(fixed.get("early_stopping_rounds"))
    belief = _Counted(prior, traits or typical, (), names[RATE], names[TREES], stops_early, traits is not None)
    members = tuple(belief.balanced(cube, params) for params in portfolio(prior, cube))
    return replace(belief, prior=prior.model_copy(update={"portfolio": members}))


def belief_by_names(space: SearchSpace, numeric: Collection[str]) -> Belief | None:
    """Where nothing is known of the model but that these parameters of the space hold numbers."""
    names = [name for name in numeric if name != _CLASS_WEIGHT]
    if RATE in map(own_name, names) and xgboost_space.is_for_xgboost(names):
        return boosted_belief(space, {name: name for name in numeric}, {})
    return None


def _for_whole_trees(prior: Prior) -> Prior:
    """A tree that lacks a column lacks it at every node, so a share by tree stands for its square by node."""
    axes = (p.model_copy(update={"low": p.low**0.5}) if p.name == _COLUMNS else p for p in prior.axes.parameters)
    members = tuple(params | {_COLUMNS: float(params[_COLUMNS] or 1) ** 0.5} for params in prior.portfolio)
    return prior.model_copy(update={"axes": SearchSpace(parameters=tuple(axes)), "portfolio": members})


def _renamed(prior: Prior, names: Mapping[str, str]) -> Prior:
    def renamed(params: Mapping[str, object]) -> dict[str, object]:
        return {names[own]: value for own, value in params.items() if own in names and is_number(value)}

    axes = tuple(axis.model_copy(update={"name": names[axis.name]}) for axis in prior.axes.parameters)
    return prior.model_copy(
        update={
            "axes": SearchSpace(parameters=axes),
            "defaults": renamed(prior.defaults),
            "lengthscales": renamed(prior.lengthscales),
            "portfolio": tuple(map(renamed, prior.portfolio)),
        }
    )
