"""What `RandomizedSearchCV` takes as `param_distributions`, or a Tunecourt space, as one space to search."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from tunecourt.core.errors import InputError
from tunecourt.core.space import Parameter, Params, SearchSpace
from tunecourt.integrations.axes import Axis, distributed, listed
from tunecourt.optimizer.cube import Cube
from tunecourt.optimizer.designs import count_up_to
from tunecourt.workflows.request import read_space

_BRANCH = "the dict"


class Candidates:
    """`space` is searched, and `settings` turns its points into an estimator's parameters.

    Each dict of a list is a branch, with `axes` of its own. A list of one value is no axis, but is `fixed`.
    """

    def __init__(self, given: Any, rng: np.random.RandomState) -> None:
        if isinstance(given, str | os.PathLike | SearchSpace):
            given = read_space(given).to_tables()
        dicts = [given] if isinstance(given, Mapping) else given
        if not (isinstance(dicts, Sequence) and dicts and all(isinstance(each, Mapping) for each in dicts)):
            raise InputError(f"A space is a dict of parameters, a list of dicts or a TOML file; got {given!r:.60}.")
        self.fixed, self.axes = zip(*(_read(each, rng) for each in dicts), strict=True)
        parameters = [self._placed(axis, at) for at, axes in enumerate(self.axes) for axis in axes.values()]
        if len(dicts) > 1 or not parameters:
            parameters.insert(0, Parameter(name=_BRANCH, type="categorical", values=tuple(range(len(dicts)))))
        self.space = SearchSpace(parameters=tuple(parameters))

    def settings(self, params: Params) -> dict[str, Any]:
        branch = int(params.get(_BRANCH) or 0)
        keys = {name: key for name in self.axes[branch] if (key := self._name(name, branch)) in params}
        return self.fixed[branch] | {name: self.axes[branch][name].value(params[key]) for name, key in keys.items()}

    def exceeds(self, budget: int) -> bool:
        return count_up_to(self.space, budget + 1) > budget

    def nearest(self, settings: Mapping[str, Any]) -> Params:
        """The point of the first branch that is nearest to these settings; the middle where they say nothing."""
        keys = {
            self._name(name, 0): axis.key(settings[name]) for name, axis in self.axes[0].items() if name in settings
        }
        return Cube(self.space).nearest({_BRANCH: 0} | {name: key for name, key in keys.items() if key is not None})

    def _name(self, name: str, branch: int) -> str:
        return f"{name} of dict {branch}" if len(self.axes) > 1 else name

    def _placed(self, axis: Axis, branch: int) -> Parameter:
        when = {self._name(parent, branch): values for parent, values in axis.parameter.when.items()}
        when |= {_BRANCH: (branch,)} if len(self.axes) > 1 else {}
        return axis.parameter.model_copy(update={"name": self._name(axis.parameter.name, branch), "when": when})


def _read(given: Mapping[str, Any], rng: np.random.RandomState) -> tuple[dict[str, Any], dict[str, Axis]]:
    """The fixed values and the axes. Only the order of tables matters, since their conditions rest on it."""
    tables = {name: table for name, table in given.items() if isinstance(table, Mapping)}
    axes = {p.name: _of_table(p) for p in SearchSpace.from_tables(tables).parameters} if tables else {}
    fixed = {}
    for name in sorted(given.keys() - tables):
        try:
            axes[name] = _axis(name, given[name], rng)
        except (TypeError, ValueError) as error:
            raise InputError(f"In the space, {name}: {error}.") from error
        if (only := axes[name].parameter).size == 1:
            fixed[name] = axes.pop(name).value(only.values[0] if only.listed else only.spelling(only.low))
    return fixed, axes


def _of_table(parameter: Parameter) -> Axis:
    """TOML has no null, so a space file spells None as text."""
    if parameter.type != "categorical":
        return Axis(parameter)
    return Axis(parameter, {value: None if value == "None" else value for value in parameter.values})


def _axis(name: str, given: Any, rng: np.random.RandomState) -> Axis:
    if hasattr(given, "rvs"):
        return distributed(name, given, rng)
    if isinstance(given, str | bytes) or not (isinstance(given, Sequence) or np.ndim(given)) or not len(given):
        raise ValueError(f"give a list of one value or more, a SciPy distribution or a table, not {given!r:.60}")
    return listed(name, given if isinstance(given, range) else list(given))
