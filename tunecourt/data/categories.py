"""A column of labels as the levels of a category, and new labels as those levels' codes."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from tunecourt.core.schema import Column
from tunecourt.data.cells import NA, Cells, cells_of
from tunecourt.data.conventions import decimal_hint
from tunecourt.data.numerals import Numerals
from tunecourt.data.patterns import contains, matches
from tunecourt.data.spellings import are_answers, case_matters, in_one_case, truth_of

_MOST_REMEMBERED, _SEEDED = 20_000, 1000


def ungrouped(cells: Cells, series: pd.Series) -> Cells:
    """In a file with decimal commas, the label 1.000 is 1000, and not 1."""
    if decimal_hint(series) != "," or not (grouped := matches(cells.texts, r"-?[1-9]\d{0,2}(\.\d{3})+")).any():
        return cells
    return cells.respelt(cells.texts.mask(grouped, cells.texts.str.replace(".", "")))


def levels_of(series: pd.Series, labels: Cells, as_spelt: bool = False) -> Cells:
    """From a series' labels. Among names NA is one, and "OSLO" is spelt as most rows spell it."""
    if (labels.codes < 0).any() and _may_name_na(labels.texts):
        labels = cells_of(series, keep_na=True).labelled()
    if as_spelt or (folded := in_one_case(labels.texts)).is_unique or case_matters(labels.texts):
        return labels
    by_use = _by_use(labels)
    return labels.respelt(labels.texts[by_use].groupby(folded[by_use]).transform("first").sort_index())


def _may_name_na(texts: pd.Series) -> bool:
    """Beside numbers, dates or yes and no, it can only mean no value."""
    return len(texts) > 0 and not matches(texts, r"[-+\d.,/: ]*\d").any() and not are_answers(texts)


def _by_use(labels: Cells) -> list[int]:
    """Positions, from the most frequent label down."""
    counts, texts = labels.counts.tolist(), labels.texts.tolist()
    return sorted(range(len(texts)), key=lambda at: (-counts[at], texts[at]))


def category_of(labels: Cells) -> Column:
    categories = tuple(labels.texts[_by_use(labels)].tolist())
    return Column(name=labels.name, kind="category", categories=categories, any_case=True)


class Coder:
    """Codes for a column of categories, or of yes and no. A text that an earlier batch had is only looked up."""

    def __init__(self, column: Column) -> None:
        self._column = column
        # A word that is spelt as its category needs no working out. What a number means depends on the file.
        words = {text: code for code, text in enumerate(column.categories[:_SEEDED]) if text[:1].isalpha()}
        self._texts, self._codes = pa.array([None, *words], pa.large_string()), np.array([np.nan, *words.values()])

    def codes(self, series: pd.Series) -> tuple[np.ndarray, int]:
        """A code for each row, NaN where it is missing or unseen; and how many are unseen."""
        if isinstance(series.dtype, pd.StringDtype):
            texts = pa.array(series, pa.large_string())
            if (places := pc.index_in(texts, self._texts)).null_count:
                if len(self._texts) > _MOST_REMEMBERED:
                    self._texts, self._codes = self._texts[:1], self._codes[:1]
                distinct = pc.unique(texts)
                new = distinct.filter(pc.invert(pc.is_in(distinct, self._texts)))
                self._texts = pa.concat_arrays([self._texts, new])
                fresh = pd.Series(new, dtype="str", name=series.name)
                fresh.attrs = series.attrs
                self._codes = np.append(self._codes, self._work_out(fresh))
                places = pc.index_in(texts, self._texts)
            codes = self._codes[np.asarray(places)]
        else:
            codes = self._work_out(series)
        unseen = codes < 0
        codes[unseen] = np.nan
        return codes, int(unseen.sum())

    def _work_out(self, series: pd.Series) -> np.ndarray:
        """With -1 for an unseen label."""
        cells = cells_of(series, keep_na=NA in self._column.categories)
        labels = (ungrouped(cells, series) if self._column.any_case else cells).labelled()  # else, as it was trained
        if self._column.kind == "boolean":
            return labels.spread(truth_of(labels.texts).fillna(-1).to_numpy())
        return labels.spread(_positions(labels, self._column))


def _positions(labels: Cells, column: Column) -> np.ndarray:
    known = pd.Series(column.categories, dtype="str")
    codes = _found(known, labels.texts)
    if column.any_case and (unseen := codes < 0).any():
        codes[unseen] = _found(in_one_case(known), in_one_case(labels.texts[unseen]))
    if (unseen := (codes < 0) & contains(labels.texts, r"\d|^(?i:true|false|-?inf.*)$")).any():
        # A spreadsheet turns "01" into 1, so a number finds the one category that has its value.
        numbers = pd.Series(Numerals(Cells(column.name, known, np.arange(len(known)))).values("."))
        codes[unseen] = _found(numbers[numbers.abs() < 1e15], Numerals(labels).values(".")[unseen])
    return codes


def _found(known: pd.Series, wanted: pd.Series | np.ndarray) -> np.ndarray:
    """For each wanted value, the index of the only known one that equals it, or -1."""
    single = known.drop_duplicates(keep=False)
    return np.append(single.index, -1)[pd.Index(single).get_indexer(wanted)]
