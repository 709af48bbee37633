"""What a search knows before its first trial."""

from tunecourt.core.frozen import Frozen
from tunecourt.core.space import Params, SearchSpace


class Thrift(Frozen):
    """The power of the cost that divides a trial's expected gain, interpolated along one trait of the table."""

    trait: str
    at: tuple[float, ...]
    powers: tuple[float, ...]


class Prior(Frozen):
    """A portfolio and a Gaussian process over one engine's parameters, learned from many tables.

    The process is linear in a polynomial basis of `axes`, plus a Matérn term and noise. Scores are in units of a
    table's own spread. `mean` and `log_cost` have a row for the constant and for each trait of a table, and a
    column for each basis function; `factors` has a row for each way in which tables differ beyond their traits.
    """

    format: int = 1
    engine: str
    tables: int
    axes: SearchSpace
    defaults: Params
    """The values of the axes that a space leaves out."""
    traits: dict[str, tuple[float, float]]
    """The range of each trait among the tables."""
    portfolio: tuple[Params, ...]
    mean: tuple[tuple[float, ...], ...]
    log_cost: tuple[tuple[float, ...], ...]
    thrift: Thrift
    factors: tuple[tuple[float, ...], ...]
    lengthscales: dict[str, float]
    matern_variance: float
    noise_variance: float
