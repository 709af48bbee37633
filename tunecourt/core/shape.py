"""What the terms of an additive model do, in groups of rows large enough to publish."""

from tunecourt.core.frozen import Frozen


class Point(Frozen):
    """A group of rows, and the mean that a term adds to their score."""

    label: str
    at: float | None = None
    """The group's median, on an axis of numbers."""
    rows: int
    score: float
    error: float = 0.0
    """A standard error, from the bags."""


class Curve(Frozen):
    """Along a term's first feature. In a pair, `where` names the rows of the second that it holds for."""

    points: tuple[Point, ...]
    where: str = ""


class Shape(Frozen):
    """One term: a feature with one curve, or a pair with a few."""

    features: tuple[str, ...]
    share: float
    """Of the sum of all terms' variances."""
    curves: tuple[Curve, ...]
    missing: Point | None = None
    ordered: bool = False
    """A single column of numbers, in its own units: only these can jump or turn."""
    required: int = 0
    """1 where the contract lets it only rise, -1 where only fall."""


class Shapes(Frozen):
    """The largest share first."""

    shapes: tuple[Shape, ...]
    terms: int
    """Of the whole model, drawn or not."""
    spread: float
    """The standard deviation of the rows' total scores."""
    least_rows: int
    """No smaller group has a point."""
