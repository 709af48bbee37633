"""A column of labels as the levels of a category, and new labels as those levels' codes."""

import numpy as np
import pandas as pd

from tunecourt.core.schema import Column
from tunecourt.data.answers import are_answers, in_one_case
from tunecourt.data.cells import NA, Cells, cells_of
from tunecourt.data.numerals import Numerals

_MOST_ANSWERS = 30


def levels_of(series: pd.Series, cells: Cells) -> Cells:
    """The labels of a series with these cells. Among names NA is one, and "YES" is the "Yes" that most rows have."""
    if (cells.codes < 0).any() and _may_name_na(cells.texts):
        cells = cells_of(series, keep_na=True)
    labels = cells.labelled()
    if len(labels.texts) > _MOST_ANSWERS or (folded := in_one_case(labels.texts)).is_unique:
        return labels
    by_use = _by_use(labels)
    return labels.respelt(labels.texts[by_use].groupby(folded[by_use]).transform("first").sort_index())


def _may_name_na(texts: pd.Series) -> bool:
    """Beside numbers, dates or yes and no, it can only mean no value."""
    few = len(texts) <= _MOST_ANSWERS
    return len(texts) > 0 and not texts.str.fullmatch(r"[-+\d.,/: ]*\d").any() and not (few and are_answers(texts))


def _by_use(labels: Cells) -> list[int]:
    """Positions, from the most frequent label down."""
    counts, texts = labels.counts.tolist(), labels.texts.tolist()
    return sorted(range(len(texts)), key=lambda at: (-counts[at], texts[at]))


def category_of(labels: Cells) -> Column:
    categories = tuple(labels.texts[_by_use(labels)].tolist())
    return Column(name=labels.name, kind="category", categories=categories, any_case=len(categories) <= _MOST_ANSWERS)


def category_codes(series: pd.Series, column: Column) -> tuple[Cells, np.ndarray]:
    """The series' labels, and the code of each; NaN for one that the column has not seen."""
    labels = cells_of(series, keep_na=NA in column.categories).labelled()
    known = pd.Series(column.categories, dtype="str")
    codes = _found(known, labels.texts)
    if column.any_case and (unseen := codes < 0).any():
        codes[unseen] = _found(in_one_case(known), in_one_case(labels.texts[unseen]))
    if (unseen := (codes < 0) & labels.texts.str.contains(r"\d|^(?i:true|false|-?inf.*)$").to_numpy()).any():
        # A spreadsheet turns "01" into 1, so a number finds the one category that has its value.
        numbers = pd.Series(Numerals(Cells(column.name, known, np.arange(len(known)))).values("."))
        codes[unseen] = _found(numbers[numbers.abs() < 1e15], Numerals(labels).values(".")[unseen])
    return labels, np.where(codes < 0, np.nan, codes)


def _found(known: pd.Series, wanted: pd.Series | np.ndarray) -> np.ndarray:
    """For each wanted value, the index of the only known one that equals it, or -1."""
    single = known.drop_duplicates(keep=False)
    return np.append(single.index, -1)[pd.Index(single).get_indexer(wanted)]
