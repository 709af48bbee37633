"""How an additive model scores a row: the shape of each leading term."""

from collections.abc import Sequence
from itertools import pairwise

from tunecourt.core.record import RunRecord
from tunecourt.core.shape import Curve, Point, Shape
from tunecourt.core.text import some
from tunecourt.report import wording
from tunecourt.report.blocks import findings_table
from tunecourt.report.document import Axis, Block, Cell, Chart, Paragraph, Plot, Row, Section, Series, Table

_ADDED = Axis("added to the score")
_MOST_DOTS, _MOST_LISTED, _MOST_CODES = 3, 7, 12
_CONSTRAINTS = {1: "may only rise", -1: "may only fall", 0: ""}


def shape_sections(record: RunRecord) -> list[Section]:
    if not (shapes := record.shapes) or not shapes.shapes:
        return []
    singles, pairs = ([s for s in shapes.shapes if len(s.features) == size] for size in (1, 2))
    odds = " The sum is the log-odds of the outcome." * (record.plan.target.kind == "two-valued")
    text = (
        f"A row's score is a constant plus one amount from each term, and a higher score ranks earlier.{odds} "
        f"Most rows lie within {2 * shapes.spread:.2g} of the mean score. A shape holds the other columns fixed: it "
        "shows what the model does, and no cause."
    )
    caption = (
        f"Each point is the mean of at least {shapes.least_rows} rows, at their median. Rare categories are pooled and "
        "not named. Bands and whiskers are two standard errors, estimated from the bags."
    )
    findings = wording.raised(record.findings, "shape-")
    blocks: list[Block] = [
        Paragraph(text),
        findings_table(findings),
        Chart(caption, [_plot(shape) for shape in singles if shape.curves], None),
        Table(("Column", "Share", "What it adds", "If missing"), [*map(_row, singles)], "The shapes, in figures"),
    ]
    if charts := [*map(_pair_chart, pairs)]:
        blocks.append(Section("The leading pairs", charts))
    if rest := shapes.terms - len(shapes.shapes):
        share = max(0.0, 1 - sum(shape.share for shape in shapes.shapes))
        blocks.append(Paragraph(f"{wording.count(rest, 'smaller term')}, with {share:.0%} in all.", "Not drawn:"))
    answer = f"It adds up {wording.count(shapes.terms, 'term')}, of which {len(shapes.shapes):,} are drawn."
    if flagged := list(dict.fromkeys(column for finding in findings for column in finding.columns)):
        answer += f" A jump or a turn needs a look in {some(flagged, 4)}."
    return [Section("How does the model score a row?", blocks, answer, "warn" if flagged else "")]


def _plot(shape: Shape) -> Plot:
    points = [point for curve in shape.curves for point in curve.points]
    names = list(dict.fromkeys(point.label for point in points if point.at is None)) or _codes(points)
    whole = all(point.at is None or point.at.is_integer() for point in points)
    series = [_series(shape, curve, names, colour) for colour, curve in enumerate(shape.curves)]
    return Plot(Axis(shape.features[0], names, whole=whole), _ADDED, series)


def _codes(points: Sequence[Point]) -> list[str]:
    """A few numbers with one wide gap, such as 1, 2, 98, are spaced evenly: no row lies in the gap."""
    values = sorted({point.at for point in points if point.at is not None})
    gaps = [high - low for low, high in pairwise(values)]
    return [f"{value:g}" for value in values] if 2 < len(values) <= _MOST_CODES and max(gaps) > 0.8 * sum(gaps) else []


def _series(shape: Shape, curve: Curve, names: Sequence[str], colour: int) -> Series:
    points = curve.points
    x = [_position(point, names) for point in points]
    low, high = ([point.score + side * point.error for point in points if not curve.where] for side in (-2, 2))
    name = f"{shape.features[1]}: {curve.where}" if curve.where else ""
    mark = "dots" if names or len(points) <= _MOST_DOTS else "line"
    return Series(name, mark, x, [point.score for point in points], low, high, colour)  # type: ignore[arg-type]


def _position(point: Point, names: Sequence[str]) -> float:
    if point.at is None:
        return names.index(point.label)
    return names.index(f"{point.at:g}") if names else point.at


def _figures(curve: Curve) -> str:
    """Of a long curve, evenly spaced points and both ends."""
    places = sorted({round(step * (len(curve.points) - 1) / (_MOST_LISTED - 1)) for step in range(_MOST_LISTED)})
    return "; ".join(f"{curve.points[place].label}: {curve.points[place].score:+.2g}" for place in places)


def _row(shape: Shape) -> Row:
    missing = f"{shape.missing.score:+.2g}" if shape.missing else ""
    name = Cell(shape.features[0], _CONSTRAINTS[shape.required])
    return name, f"{shape.share:.1%}", "".join(map(_figures, shape.curves)), missing


def _pair_chart(shape: Shape) -> Chart:
    first, second = shape.features
    rows = [(curve.where, _figures(curve)) for curve in shape.curves]
    caption = f"{first} with {second}: {shape.share:.1%} of the model, on top of each one's own shape."
    return Chart(caption, [_plot(shape)], Table((second, f"What the pair adds, by {first}"), rows))
