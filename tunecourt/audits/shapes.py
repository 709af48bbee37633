"""Whether an additive model's shapes can be defended: no cliff between like rows, and no turn against a trend."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from tunecourt.core.finding import Finding
from tunecourt.core.record import RunRecord
from tunecourt.core.shape import Point, Shape, Shapes
from tunecourt.core.text import some
from tunecourt.models.ebm_model import Model
from tunecourt.models.ebm_shapes import shapes_of
from tunecourt.models.ebm_training import in_order
from tunecourt.models.problem import Problem
from tunecourt.models.ranker import Ranker

_ERRORS = 3.0
"""A change counts only beyond this many standard errors."""
_LEAST_JUMP, _LEAST_REVERSAL = 0.25, 0.1
"""In standard deviations of the total score: a smaller change moves few rows."""
_STEEPER = 4.0
_MOSTLY = 0.75
"""The share of a shape's variance that a monotone one must explain. A hump or a valley has no trend to break."""
_FINE, _LEAST_POINTS, _MOST_TOLD = 12, 4, 3
_DRAWN_SINGLES, _LEAST_PAIR_SHARE = 12, 0.005


@dataclass(frozen=True)
class _Change:
    start: Point
    end: Point

    @property
    def size(self) -> float:
        return self.end.score - self.start.score

    @property
    def slope(self) -> float:
        return self.size / ((self.end.at or 0) - (self.start.at or 0) or np.inf)

    def exceeds(self, least: float) -> bool:
        return bool(abs(self.size) > max(least, _ERRORS * np.hypot(self.start.error, self.end.error)))

    def __str__(self) -> str:
        moves = "rises" if self.size > 0 else "falls"
        return f"{moves} by {abs(self.size):.2g} from {self.start.label} to {self.end.label}"


def _jumps(shape: Shape, spread: float) -> Iterator[_Change]:
    """Changes much steeper than the shape on either side. On a fine axis, a point may straddle the cliff."""
    points = shape.curves[0].points
    if not shape.ordered or len(points) < _LEAST_POINTS:
        return
    last, (widths, reach) = len(points) - 1, ((1, 2), 3) if len(points) >= _FINE else ((1,), 1)
    for width in widths:
        for start, end in zip(range(last), range(width, last + 1), strict=False):
            change = _Change(points[start], points[end])
            sides = ((max(0, start - reach), start), (end, min(last, end + reach)))
            beside = [_Change(points[low], points[high]) for low, high in sides if low < high]
            trend = max(np.sign(change.size) * each.slope for each in beside)
            if change.exceeds(_LEAST_JUMP * spread) and abs(change.slope) > _STEEPER * trend:
                yield change


def _against(points: tuple[Point, ...], sign: int) -> Iterator[_Change]:
    changes = (_Change(start, end) for index, start in enumerate(points) for end in points[index + 1 :])
    return (change for change in changes if sign * change.size < 0)


def _breaches(shape: Shape, spread: float) -> Iterator[_Change]:
    return _against(shape.curves[0].points, shape.required)


def _reversals(shape: Shape, spread: float) -> Iterator[_Change]:
    points = shape.curves[0].points
    if shape.required or not shape.ordered or len(points) < _LEAST_POINTS:
        return
    scores, rows = np.array([(point.score, point.rows) for point in points]).T
    variance = np.cov(scores, aweights=rows, ddof=0)
    for sign in (1, -1):
        if np.average((scores - in_order(scores, rows, sign)) ** 2, weights=rows) < (1 - _MOSTLY) * variance:
            yield from (change for change in _against(points, sign) if change.exceeds(_LEAST_REVERSAL * spread))


def _found(shapes: Shapes, changes: Callable[[Shape, float], Iterator[_Change]]) -> tuple[tuple[str, ...], str]:
    """The columns that have such a change, and the largest change of each of the first few, in words."""
    every = {shape.features[0]: list(changes(shape, shapes.spread)) for shape in shapes.shapes if _is_single(shape)}
    largest = {name: max(own, key=lambda change: abs(change.size)) for name, own in every.items() if own}
    return tuple(largest), some([f"{name} {change}" for name, change in largest.items()], _MOST_TOLD, "; ")


def _is_single(shape: Shape) -> bool:
    return len(shape.features) == 1 and bool(shape.curves)


def check_jumps(shapes: Shapes) -> Finding:
    columns, told = _found(shapes, _jumps)
    if not columns:
        return Finding(code="shape-jump", status="passed", message="No column of numbers has an abrupt jump.")
    message = (
        f"The score jumps between rows that are nearly alike: {told}. Is that a real threshold? "
        "If the numbers are codes, give --categorical COL or --missing COL=VALUE."
    )
    return Finding(code="shape-jump", status="suspect", message=message, columns=columns)


def check_monotone(shapes: Shapes) -> Finding:
    columns, told = _found(shapes, _breaches)
    if columns:
        message = f"The model breaks --monotone: {told}."
        return Finding(code="shape-monotone", status="failed", message=message, columns=columns, blocks=True)
    held = " Each --monotone constraint holds." * any(shape.required for shape in shapes.shapes)
    columns, told = _found(shapes, _reversals)
    if not columns:
        return Finding(
            code="shape-monotone", status="passed", message=f"No shape clearly turns against its trend.{held}"
        )
    message = (
        f"A shape turns against its own trend by more than the bags' noise: {told}. "
        f"If that cannot be defended, give --monotone COL=up or COL=down.{held}"
    )
    return Finding(code="shape-monotone", status="suspect", message=message, columns=columns)


def with_shapes(record: RunRecord, problem: Problem, ranker: Ranker) -> RunRecord:
    """The record with an EBM's leading and flagged shapes and their findings, in place of any that it had."""
    if ranker.recipe.engine != "ebm":
        return record
    if isinstance(model := ranker.models[0], Model):
        shapes = shapes_of(model, problem.schema, problem.examples)
        findings = [check_jumps(shapes), check_monotone(shapes)]
        drawn = _to_draw(shapes, {column for finding in findings for column in finding.columns})
    else:
        message = "Shapes were not drawn or checked: this ranker combines EBMs, and has no single shape for a column."
        findings = [Finding(code=code, status="not-run", message=message) for code in ("shape-jump", "shape-monotone")]
        drawn = None
    others = (finding for finding in record.findings if not finding.code.startswith("shape-"))
    return record.model_copy(update={"shapes": drawn, "findings": (*others, *findings)})


def _to_draw(shapes: Shapes, flagged: set[str]) -> Shapes:
    leading = [shape.features[0] for shape in shapes.shapes if len(shape.features) == 1][:_DRAWN_SINGLES]

    def is_drawn(shape: Shape) -> bool:
        if len(shape.features) > 1:
            return shape.share >= _LEAST_PAIR_SHARE
        return bool(shape.required) or shape.features[0] in {*leading, *flagged}

    return shapes.model_copy(update={"shapes": tuple(filter(is_drawn, shapes.shapes))})
