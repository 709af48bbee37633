"""Columns computed from one that is out. A column that is merely correlated with it is what the model is for."""

from collections.abc import Collection, Iterator, Sequence

import numpy as np

from tunecourt.audits.leakage.dependence import EXCEPTIONS, FEW_VALUES, correlation, determines, explained
from tunecourt.audits.leakage.scores import calibrated_slope
from tunecourt.audits.leakage.sheet import Column, Leak, Sheet
from tunecourt.core.text import some
from tunecourt.data.identifiers import is_key

_GROUPED_ROWS, _MOST_GROUPS, _MOST_BINS = 3000, 100, 101
_LEAST_CORRELATION, _SAME_ORDER, _LEAST_DESCENTS = 0.6, 0.9, 50


def check_copies(sheet: Sheet, source: Column, settled: Collection[str]) -> Iterator[Leak]:
    """The features, besides the `settled` ones, that are computed from an excluded column or from a leak."""
    if source.role == "excluded" and _is_harmless(source, sheet):
        return
    copies = _copies(source, sheet.having("feature", besides={*settled, source.name}), sheet.having("feature"))
    if names := tuple(column.name for column in copies):
        what = "is a copy, a recoding or bins" if len(names) == 1 else "are copies, recodings or bins"
        why = "is excluded" if source.role == "excluded" else "is left out"
        yield Leak("leak-copy", names, False, f"{some(names)} {what} of {source.name}, which {why}")


def _is_harmless(source: Column, sheet: Sheet) -> bool:
    """A counter's bins are whatever the file is sorted by; and a column that says nothing of the target leaks none."""
    in_file_order = source.values[np.argsort(sheet.rows)]
    values = in_file_order[~np.isnan(in_file_order)]
    counter = source.whole and source.distinct > 100 and (np.diff(values) >= 0).all() and np.ptp(values) < len(values)
    if source.kind == "number" and (counter or is_key(values)):
        return True
    filled = Column(source.name, source.present.astype(float))
    return not (explained(source, sheet.target) or explained(filled, sheet.target))


def encoded_by(sheet: Sheet, source: Column) -> set[str]:
    """The features of whose levels the source is the mean target. Each fixes the other, but the feature came first."""
    rows = source.present & sheet.unbiased
    if source.kind != "number" or not FEW_VALUES < source.distinct < rows.sum() / 2:
        return set()
    if calibrated_slope(source, sheet) is None:
        return set()
    return {
        column.name
        for column in sheet.having("feature")
        if column.distinct >= source.distinct
        and (column.kind == "category" or abs(correlation(column.ranks, source.ranks)) < _SAME_ORDER)
        and determines(column, source)
    }


def _copies(source: Column, candidates: Sequence[Column], features: Sequence[Column]) -> list[Column]:
    # A date's month, or a town's region, is a fact of its own that happens to follow from the finer one.
    whole_only = source.kind == "date" or (source.kind == "category" and source.distinct > FEW_VALUES)
    return [
        column
        for column in candidates
        if (not whole_only or column.distinct >= 0.9 * source.distinct)
        # What has values where the source has none was not computed from it, unless they are a filler.
        and np.count_nonzero(column.unusual & ~source.present) <= 0.1 * column.unusual.sum()
        and (determines(source, column, features) or _binned_by_group(source, column, features))
    ]


def _binned_by_group(source: Column, column: Column, features: Sequence[Column]) -> bool:
    """Whether the column is bins of the source whose edges differ by another column: deciles within each region."""
    if source.kind != "number" or column.kind != "number" or not 2 < column.distinct <= _MOST_BINS < source.distinct:
        return False
    rows = np.flatnonzero(source.present & column.present)[:_GROUPED_ROWS]
    if abs(slope := correlation(source.ranks[rows], column.ranks[rows])) < _LEAST_CORRELATION:
        return False
    bins = column.codes if slope > 0 else -column.codes
    rows = rows[np.lexsort((bins[rows], source.codes[rows]))]
    falls = np.flatnonzero(np.diff(bins[rows]) < 0)
    if (descents := len(falls)) < _LEAST_DESCENTS:
        return False
    # Two rows whose bins run against the source must be in different groups, which rules most groupings out cheaply.
    above, below = (rows[falls[:: descents // _LEAST_DESCENTS] + step] for step in (0, 1))
    for group in features:
        coarse = group is not column and 1 < group.distinct <= min(_MOST_GROUPS, len(rows) / 20)
        if coarse and np.count_nonzero(group.codes[above] == group.codes[below]) <= 2:
            grouped = rows[np.argsort(group.codes[rows].astype(np.int8), kind="stable")]
            steps = np.diff(bins[grouped])[np.diff(group.codes[grouped]) == 0]
            # A grouping that fixes the column would leave no descents either, but also no ascents.
            rises = np.count_nonzero(steps > 0) >= group.distinct * column.distinct / 3
            if rises and np.count_nonzero(steps < 0) <= EXCEPTIONS * descents:
                return True
    return False
