"""An EBM's terms as shapes that can be published: every point is the mean of many rows."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from tunecourt.core.schema import Schema
from tunecourt.core.shape import Curve, Point, Shape, Shapes
from tunecourt.data.profile import sample_rows
from tunecourt.models.ebm_model import Model, Term
from tunecourt.models.examples import Examples, with_level_means

LEAST_ROWS = 30
_MOST_ROWS, _MOST_PAIRS = 100_000, 3
_MOST_POINTS, _MOST_NAMED, _MOST_CURVES = 40, 6, 3


@dataclass(frozen=True)
class _Group:
    label: str
    rows: np.ndarray
    """A mask."""
    at: float | None = None


def _stretches(values: np.ndarray, most: int) -> list[_Group]:
    """Runs of neighbouring numbers. Each stands at its median, so that no row's extreme value shows."""
    known = ~np.isnan(values)
    distinct, counts = np.unique(values[known], return_counts=True)
    least = LEAST_ROWS if len(distinct) <= most else max(LEAST_ROWS, known.sum() / (most + 0.5))
    below, starts = np.concatenate([[0], np.cumsum(counts)]), [0]
    while (end := int(np.searchsorted(below, below[starts[-1]] + least))) < len(below):
        starts.append(end)
    starts[-1], groups = len(distinct), []  # what is left over joins the last run
    for start, end in pairwise(starts):
        rows = (values >= distinct[start]) & (values <= distinct[end - 1])
        at = float(f"{np.quantile(values[rows], 0.5, method='lower'):.7g}")
        groups.append(_Group("about " * (end - start > 1) + f"{at:,.7g}", rows, at))
    return groups


def _categories(codes: np.ndarray, labels: tuple[str, ...], entity: np.ndarray | None, most: int) -> list[_Group]:
    """The commonest by name, and the rest as one. A label of a few entities is rare, however many rows they have."""
    known = ~np.isnan(codes)
    counts, groups = np.bincount(codes[known].astype(int), minlength=len(labels)), []
    for code in np.argsort(-counts, kind="stable")[:most]:
        rows = codes == code
        if (counts[code] if entity is None else len(np.unique(entity[rows]))) >= LEAST_ROWS:
            groups.append(_Group(labels[code], rows))
            known &= ~rows
    return [*groups, _Group("(others)", known)]


class _Describer:
    def __init__(self, model: Model, schema: Schema, examples: Examples) -> None:
        rows = sample_rows(np.arange(len(examples.label)), _MOST_ROWS)
        self._model, self._signs = model, examples.monotone
        self._sources = [(feature.name, column) for column in schema.columns for feature in column.features]
        self._features = with_level_means(examples.features[rows], model.level_means)
        self._weight = np.ones(len(rows)) if examples.weight is None else examples.weight[rows]
        self._entity = None if examples.entity is None else examples.entity[rows]
        self.spread = float(np.sqrt(np.cov(model.total(examples.features[rows]), aweights=self._weight)))

    def shape(self, term: Term) -> Shape:
        # The feature with more bins runs along the axis.
        first, *second = (axis.column for axis in sorted(term.axes, key=lambda axis: -axis.count))
        cells = term.cells(self._features)
        scores = term.scores[cells]
        errors = np.zeros(len(scores)) if term.errors is None else term.errors[cells]

        def point(group: _Group, among: np.ndarray | bool = True) -> Point | None:
            rows = group.rows & among
            if rows.sum() < LEAST_ROWS or not self._weight[rows].any():
                return None
            score, error = (float(f"{np.average(v[rows], weights=self._weight[rows]):.5g}") for v in (scores, errors))
            return Point(label=group.label, at=group.at, rows=int(rows.sum()), score=score, error=error)

        along = self._groups(first, _MOST_NAMED if second else _MOST_POINTS)
        parts = self._groups(second[0], _MOST_CURVES) if second else [_Group("", np.ones(len(scores), bool))]
        curves = (Curve(where=p.label, points=tuple(filter(None, (point(g, p.rows) for g in along)))) for p in parts)
        return Shape(
            features=tuple(map(self._name, (first, *second))),
            share=term.variance / sum(each.variance for each in self._model.terms),
            curves=tuple(curve for curve in curves if curve.points),
            missing=None if second else point(_Group("(missing)", np.isnan(self._features[:, first]))),
            ordered=not second and self._sources[first][1].kind == "number",
            required=self._signs[first] if self._signs else 0,
        )

    def _name(self, index: int) -> str:
        return self._sources[index][0] + " (by its level's mean target)" * (index in self._model.level_means)

    def _groups(self, index: int, most: int) -> list[_Group]:
        values, column = self._features[:, index], self._sources[index][1]
        if column.kind == "boolean":
            return [_Group("no", values == 0), _Group("yes", values == 1)]
        if column.kind == "category" and index not in self._model.level_means:
            return _categories(values, column.categories, self._entity, min(most, _MOST_NAMED))
        return _stretches(values, most)


def shapes_of(model: Model, schema: Schema, examples: Examples) -> Shapes:
    """Every single feature's, and the leading pairs', over the rows that it was trained on."""
    describer = _Describer(model, schema, examples)
    terms = sorted(model.terms, key=lambda term: -term.variance)
    pairs = [term for term in terms if len(term.axes) > 1][:_MOST_PAIRS]
    shapes = map(describer.shape, [term for term in terms if len(term.axes) == 1] + pairs)
    ranked = sorted((shape for shape in shapes if shape.curves or shape.missing), key=lambda shape: -shape.share)
    return Shapes(shapes=tuple(ranked), terms=len(terms), spread=describer.spread, least_rows=LEAST_ROWS)
