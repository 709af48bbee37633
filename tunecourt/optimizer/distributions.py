"""A search space in Optuna's terms."""

from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution, IntDistribution

from tunecourt.core.space import Parameter, Params, SearchSpace


def distribution(parameter: Parameter) -> BaseDistribution:
    if parameter.listed:
        return CategoricalDistribution(parameter.values)
    if parameter.type == "int":
        return IntDistribution(int(parameter.low), int(parameter.high), log=parameter.log)
    return FloatDistribution(parameter.low, parameter.high, log=parameter.log)


def distributions(space: SearchSpace, params: Params) -> dict[str, BaseDistribution]:
    """Those of the parameters that apply to this configuration."""
    return {name: distribution(space[name]) for name in params}
