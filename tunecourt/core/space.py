"""Search spaces: what a strategy may propose."""

import math
from collections.abc import Hashable, Mapping
from typing import Any, Literal, Self

from pydantic import ValidationError, model_validator

from tunecourt.core.errors import InputError, suggest
from tunecourt.core.frozen import Frozen, explain
from tunecourt.core.limits import MOST_PARAMETERS, MOST_VALUES, check_limit

Value = bool | int | float | str | None
Params = dict[str, Value]


class Parameter(Frozen):
    """One dimension. `discrete` values are ordered numbers; `categorical` ones have no order.

    `when` makes it conditional: it exists only while each named parameter takes one of the listed values.
    """

    name: str
    type: Literal["float", "int", "discrete", "categorical"]
    low: float = 0.0
    high: float = 0.0
    log: bool = False
    values: tuple[Value, ...] = ()
    when: dict[str, tuple[Value, ...]] = {}  # noqa: RUF012

    @property
    def listed(self) -> bool:
        return self.type in ("discrete", "categorical")

    @model_validator(mode="after")
    def _is_coherent(self) -> Self:
        if self.listed:
            if not self.values or len(set(self.values)) < len(self.values):
                raise ValueError("`values` must list at least one value, each once")
            if self.low or self.high or self.log:
                raise ValueError(f"a {self.type} parameter takes `values`, not `low`, `high` or `log`")
            if self.type == "discrete" and not all(map(is_number, self.values)):
                raise ValueError('discrete values are numbers; use type = "categorical" for others')
        elif self.values or not {"low", "high"} <= self.model_fields_set:
            raise ValueError(f"a parameter of type {self.type} takes `low` and `high`, not `values`")
        elif not (math.isfinite(self.low) and math.isfinite(self.high) and self.low <= self.high):
            raise ValueError(f"`low` ({self.low:g}) must be finite and no larger than `high` ({self.high:g})")
        elif self.log and self.low <= 0:
            raise ValueError("a log scale needs `low` above 0")
        elif self.type == "int" and (self.low % 1 or self.high % 1):
            raise ValueError("an int parameter needs whole bounds")
        return self

    @property
    def size(self) -> float:
        """How many values it can take; infinite for a float range."""
        if self.listed:
            return len(self.values)
        return self.high - self.low + 1 if self.type == "int" or self.low == self.high else math.inf

    @property
    def ends(self) -> tuple[Any, Any]:
        """The least and the largest value of a parameter that is not categorical."""
        values: tuple[Any, ...] = self.values or (self.low, self.high)
        return min(values), max(values)

    @property
    def unconditional(self) -> "Parameter":
        return self.model_copy(update={"when": {}})

    def admits(self, value: Any) -> bool:
        if self.listed:
            return value in self.values
        return is_number(value) and self.low <= value <= self.high and (self.type == "float" or value % 1 == 0)

    def spelling(self, value: Any) -> Value:
        """An admitted value in this parameter's own type: 6 for 6.0 where it takes integers."""
        if self.listed:
            return self.values[self.values.index(value)]
        return int(value) if self.type == "int" else float(value)

    def is_active(self, params: Mapping[str, Value]) -> bool:
        return all(parent in params and params[parent] in values for parent, values in self.when.items())

    def describe(self) -> str:
        if self.listed:
            return "one of " + ", ".join(map(str, self.values))
        return f"{self.low:g} to {self.high:g}" + (" (log)" if self.log else "")


class SearchSpace(Frozen):
    """Parameters in an order where each comes after those that it depends on."""

    parameters: tuple[Parameter, ...]

    @model_validator(mode="after")
    def _parents_come_first(self) -> Self:
        if not self.parameters:
            raise ValueError("a space needs at least one parameter")
        earlier: dict[str, Parameter] = {}
        for parameter in self.parameters:
            if parameter.name in earlier:
                raise ValueError(f"{parameter.name} is given twice")
            for parent, values in parameter.when.items():
                if parent not in earlier or earlier[parent].type == "float":
                    raise ValueError(f"{parameter.name} depends on {parent}, which must come before it and be no float")
                if not values or not all(map(earlier[parent].admits, values)):
                    raise ValueError(f"{parameter.name} depends on a value that {parent} never takes: {list(values)}")
            earlier[parameter.name] = parameter
        return self

    @classmethod
    def from_tables(cls, tables: Mapping[str, Any]) -> "SearchSpace":
        """From the layout of a space file: a table for each parameter."""
        check_limit("The space", len(tables), "parameters", MOST_PARAMETERS, "Search those that matter most.")
        parameters = []
        for name, table in tables.items():
            if not isinstance(table, Mapping):
                raise InputError(f"In the space, {name} must be a table with a `type`, and bounds or `values`.")
            try:
                parameters.append(Parameter.model_validate({**table, "name": name}))
            except ValidationError as error:
                raise InputError(f"In the space, {name}: {explain(error)}") from None
            check_limit(f"In the space, {name}", len(parameters[-1].values), "values", MOST_VALUES, "Give a range.")
        try:
            return cls(parameters=tuple(parameters))
        except ValidationError as error:
            raise InputError(f"In the space: {explain(error)}") from None

    def to_tables(self) -> dict[str, dict[str, Any]]:
        unused = {True: {"name", "low", "high", "log"}, False: {"name", "values"}}
        return {
            p.name: p.model_dump(mode="json", exclude=unused[p.listed] | (set() if p.when else {"when"}))
            for p in self.parameters
        }

    @property
    def names(self) -> list[str]:
        return [parameter.name for parameter in self.parameters]

    @property
    def parents(self) -> set[str]:
        """The parameters that others depend on."""
        return {name for parameter in self.parameters for name in parameter.when}

    def __getitem__(self, name: str) -> Parameter:
        return self.parameters[self.names.index(name)]

    def objection(self, params: Mapping[str, Value]) -> str | None:
        """Why a configuration is not a point of this space; None when it is."""
        for name in params:
            if name not in self.names:
                return f"{name} is not a parameter. {suggest(name, self.names)}"
        for parameter in self.parameters:
            if parameter.is_active(params) != (parameter.name in params):
                return f"{parameter.name} {'does not apply' if parameter.name in params else 'is missing'}"
            if parameter.name in params and not parameter.admits(params[parameter.name]):
                return f"{parameter.name} = {params[parameter.name]} is not {parameter.describe()}"
        return None


def is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and math.isfinite(value)


def identity(params: Params) -> Hashable:
    """Equal for configurations that are duplicates."""
    return frozenset(params.items())
