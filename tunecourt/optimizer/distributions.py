"""A search space in Optuna's terms."""

from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution, IntDistribution

from tunecourt.core.space import Parameter, Params, SearchSpace

_MOST_STEPS = 200


def distribution(parameter: Parameter) -> BaseDistribution:
    if parameter.listed:
        return CategoricalDistribution(parameter.values)
    if parameter.type == "int":
        return IntDistribution(int(parameter.low), int(parameter.high), log=parameter.log)
    return FloatDistribution(parameter.low, parameter.high, log=parameter.log)


def distributions(space: SearchSpace, params: Params) -> dict[str, BaseDistribution]:
    """Those of the parameters that apply to this configuration."""
    return {name: distribution(space[name]) for name in params}


def few_steps(numbers: FloatDistribution | IntDistribution) -> list[float]:
    """The values of a coarse grid. A fine one, or that of all whole numbers, has none: it is searched as a range."""
    if not (step := numbers.step) or (isinstance(numbers, IntDistribution) and step == 1):
        return []
    count = round((numbers.high - numbers.low) / step)
    return [numbers.low + index * step for index in range(count + 1)] if count <= _MOST_STEPS else []
