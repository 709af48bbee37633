"""Strategies that ignore results: random, grid, Sobol and Latin hypercube."""

import itertools
import math
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from tunecourt.core.space import Parameter, Params, SearchSpace, Value, identity
from tunecourt.core.trial import Trial
from tunecourt.optimizer.cube import Cube
from tunecourt.optimizer.strategy import Proposal, Setting

_DRAWS = 64


def tried(history: Sequence[Trial], pending: Sequence[Params]) -> set[Hashable]:
    return {identity(params) for params in (*(trial.params for trial in history), *pending)}


def first_new(candidates: Iterable[Params], taken: set[Hashable]) -> Params | None:
    return next((params for params in candidates if identity(params) not in taken), None)


def spent(history: Sequence[Trial], *origins: str) -> int:
    """How far a fixed sequence has come. In a region that has changed, its earlier points would look new."""
    return sum(trial.origin in origins for trial in history)


def _axis(parameter: Parameter, levels: int) -> Sequence[Value]:
    """All listed values, or at most `levels` evenly spaced ones of a range."""
    if parameter.listed:
        return parameter.values
    if parameter.type == "int" and parameter.size <= levels:
        return range(int(parameter.low), int(parameter.high) + 1)
    alone = Cube.along(parameter)
    return list(dict.fromkeys(alone.params(at)[parameter.name] for at in (np.arange(levels)[:, None] + 0.5) / levels))


def grid(space: SearchSpace, levels: int) -> Iterator[Params]:
    """Every configuration with at most `levels` values on each range."""
    axes = [_axis(parameter, levels) for parameter in space.parameters]

    def extend(params: Params, index: int) -> Iterator[Params]:
        if index == len(axes):
            yield params
        elif not space.parameters[index].is_active(params):
            yield from extend(params, index + 1)
        else:
            for value in axes[index]:
                yield from extend({**params, space.names[index]: value}, index + 1)

    return extend({}, 0)


def grid_size(space: SearchSpace, levels: int) -> int:
    if any(parameter.when for parameter in space.parameters):
        return sum(1 for _ in grid(space, levels))
    return math.prod(len(_axis(parameter, levels)) for parameter in space.parameters)


def configurations(space: SearchSpace, most: int) -> Iterator[Params]:
    """All of them, or at least `most`. On a log scale, a grid's whole numbers would collide."""
    even = (p.model_copy(update={"log": False}) if p.type == "int" else p for p in space.parameters)
    return grid(SearchSpace(parameters=tuple(even)), most)


def count_up_to(space: SearchSpace, most: int) -> int:
    return sum(1 for _ in itertools.islice(configurations(space, most), most))


def is_exhausted(space: SearchSpace, trials: Sequence[Trial]) -> bool:
    return first_new(configurations(space, len(trials) + 1), tried(trials, ())) is None


@dataclass(frozen=True)
class Random:
    """Uniform on each parameter's scale. It offers nothing only when the space is exhausted."""

    setting: Setting

    def propose(
        self, space: SearchSpace, history: Sequence[Trial], pending: Sequence[Params], rng: np.random.Generator
    ) -> Proposal | None:
        cube, taken = Cube(space), tried(history, pending)
        params = first_new(map(cube.params, rng.random((_DRAWS, cube.dimensions))), taken)
        params = params or first_new(configurations(space, len(taken) + 1), taken)
        return Proposal(params, "random") if params else None


@dataclass(frozen=True)
class Grid:
    """The coarsest grid that covers the budget, in random order, so that a cut-off favours no corner."""

    setting: Setting

    def propose(
        self, space: SearchSpace, history: Sequence[Trial], pending: Sequence[Params], rng: np.random.Generator
    ) -> Proposal | None:
        budget, levels = self.setting.budget, 2
        while levels < budget and sum(1 for _ in itertools.islice(grid(space, levels), budget)) < budget:
            levels += 1
        axes = [_axis(parameter, levels) for parameter in space.parameters]

        def draw() -> Params:
            params: Params = {}
            for parameter, axis in zip(space.parameters, axes, strict=True):
                if parameter.is_active(params):
                    params[parameter.name] = axis[int(rng.integers(len(axis)))]
            return params

        draws = (draw() for _ in range(_DRAWS))
        params = first_new(itertools.chain(draws, grid(space, levels)), tried(history, pending))
        return Proposal(params, "grid") if params else None


@dataclass(frozen=True)
class SpaceFilling:
    """The first untried point of a scrambled Sobol sequence, or of a Latin hypercube with a point for each trial."""

    setting: Setting
    latin: bool = False

    def propose(
        self, space: SearchSpace, history: Sequence[Trial], pending: Sequence[Params], rng: np.random.Generator
    ) -> Proposal | None:
        cube, origin = Cube(space), "lhs" if self.latin else "sobol"
        params = first_new(map(cube.params, self.points(cube)[spent(history, origin) :]), tried(history, pending))
        return Proposal(params, origin) if params else None

    def points(self, cube: Cube) -> np.ndarray:
        from scipy.stats import qmc

        budget, seed = self.setting.budget, self.setting.seed
        if self.latin:
            return qmc.LatinHypercube(cube.dimensions, rng=seed).random(budget)
        return qmc.Sobol(cube.dimensions, rng=seed).random_base2(budget.bit_length())
