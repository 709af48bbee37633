"""Aggregates of the rows that a model was trained on, against which later rows are compared."""

from tunecourt.core.frozen import Frozen


class Histogram(Frozen):
    """A feature's shares up to each edge, above the last, and missing."""

    edges: tuple[float, ...]
    shares: tuple[float, ...]


class Census(Frozen):
    units: int
    """Entities, or else rows."""
    target_mean: float
    target_error: float
    histograms: tuple[Histogram, ...]
    """One for each feature, in the matrix's order."""
    groups: dict[str, tuple[str, ...]]
