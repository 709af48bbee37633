"""What a search learned about each parameter."""

from tunecourt.core.frozen import Frozen
from tunecourt.core.space import Value


class Effect(Frozen):
    """The surrogate's score along one parameter, in the objective's units, averaged over the other parameters."""

    parameter: str
    values: tuple[Value, ...]
    mean: tuple[float, ...]
    deviation: tuple[float, ...]
    """The surrogate's standard deviation of each mean."""
    share: float
    """Its part of the variation that all the parameters' curves show, from 0 to 1."""
