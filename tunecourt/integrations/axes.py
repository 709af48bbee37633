"""One parameter of another library, as an axis of a search: a list of any objects, or a distribution."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from tunecourt.core.space import Parameter, Value, is_number

_QUANTILES = (np.arange(512) + 0.5) / 512
_MOST_LISTED = 1000
"""More numbers than this are searched by their rank, which costs nothing however many they are."""
_MOST_DRAWN_OBJECTS = 32
_INSET = 1e-4


@dataclass(frozen=True)
class Axis:
    """The search sees `parameter`. Where there are `options`, its values are keys to them."""

    parameter: Parameter
    options: Mapping[Any, Any] | Sequence[Any] | None = None

    @property
    def literal(self) -> bool:
        """Whether the search sees the very numbers, rather than ranks or labels."""
        return self.parameter.type != "categorical" and not isinstance(self.options, Sequence)

    def value(self, key: Value) -> Any:
        return key if self.options is None else self.options[key]  # type: ignore[index]

    def key(self, value: Any) -> Value:
        """What stands for this value, or for a number beyond a literal axis; None where nothing does."""
        if self.literal:
            return plain(value) if is_number(plain(value)) else None
        if isinstance(self.options, range):
            return self.options.index(value) if isinstance(value, int) and value in self.options else None
        pairs = self.options.items() if isinstance(self.options, Mapping) else enumerate(self.options or ())
        return next((key for key, option in pairs if _identity(option) == _identity(value)), None)


def plain(value: Any) -> Any:
    return value.item() if isinstance(value, np.generic) else value


def _identity(value: Any) -> Any:
    """1, 1.0 and True are three settings of `max_features`. Objects that cannot be compared are each their own."""
    value = plain(value)
    if isinstance(value, tuple | list):
        return type(value), *map(_identity, value)
    return (type(value), repr(value)) if isinstance(value, str | int | float | None) else id(value)


def listed(name: str, options: Sequence[Any]) -> Axis:
    """Numbers are ordered. A few other options among them, such as None for no limit, follow the largest."""
    if isinstance(options, range) and options.step == 1:
        return Axis(Parameter(name=name, type="int", low=options[0], high=options[-1]))
    if isinstance(options, range) and len(options) > _MOST_LISTED:
        return _ranked(name, options)
    distinct = list({_identity(option): option for option in options}.values())
    numbers = sorted((option for option in distinct if is_number(plain(option))), key=plain)
    others = [option for option in distinct if not is_number(plain(option))]
    by_number = {plain(number): number for number in numbers}
    if len(by_number) == len(distinct) <= _MOST_LISTED:
        return Axis(Parameter(name=name, type="discrete", values=tuple(by_number)), by_number)
    if len(numbers) >= max(3, len(others) + 1):
        return _ranked(name, [*numbers, *others])
    return Axis(Parameter(name=name, type="categorical", values=tuple(range(len(distinct)))), distinct)


def _ranked(name: str, options: Sequence[Any]) -> Axis:
    return Axis(Parameter(name=name, type="int", low=0, high=len(options) - 1), options)


def distributed(name: str, distribution: Any, rng: np.random.RandomState) -> Axis:
    """A SciPy distribution is searched along its quantiles. Of anything else with `rvs`, a sample stands in."""
    if not hasattr(distribution, "ppf"):
        draws = [distribution.rvs(random_state=rng) for _ in _QUANTILES]
        return listed(name, draws if all(is_number(plain(draw)) for draw in draws) else draws[:_MOST_DRAWN_OBJECTS])
    quantiles = np.asarray(distribution.ppf(_QUANTILES), dtype=float)
    if not np.isfinite(quantiles).all():
        raise ValueError("its distribution has no values")
    family = getattr(getattr(distribution, "dist", None), "name", None)
    if family in ("randint", "uniform", "loguniform", "reciprocal"):
        low, high = map(float, distribution.support())
        if family == "randint":
            return listed(name, range(int(low), int(high) + 1))
        if family == "uniform":
            # A random draw never hits an end, so people write `uniform(0, 1)` where 0 or 1 is illegal.
            low, high = (float(f"{end:.14g}") for end in distribution.ppf([_INSET, 1 - _INSET]))
        if family == "uniform" or low > 0:
            return Axis(Parameter(name=name, type="float", low=low, high=high, log=family != "uniform"))
    whole = hasattr(distribution, "pmf") and not (quantiles % 1).any()
    return listed(name, (quantiles.astype(int) if whole else quantiles).tolist())
