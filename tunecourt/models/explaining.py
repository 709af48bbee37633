"""Each row's main reasons for its score."""

from functools import reduce

import numpy as np
import pandas as pd
import pyarrow as pa

from tunecourt.core.schema import Column
from tunecourt.data.cells import NA, cells_of
from tunecourt.data.values import to_labels
from tunecourt.models.ranker import Ranker

REASONS = tuple(f"reason_{number}" for number in (1, 2, 3))
_LONGEST_VALUE, _DIGITS = 40, 3


def pulls(ranker: Ranker, features: np.ndarray) -> np.ndarray:
    """Rows x source columns: what each adds to the prediction against a typical row; in log-odds for a probability."""
    by_feature = reduce(np.add, (model.contributions(features) for model in ranker.models)) / len(ranker.models)
    starts = np.cumsum([0, *(len(column.features) for column in ranker.recipe.inputs.columns)])[:-1]
    return by_feature if len(starts) == features.shape[1] else np.add.reduceat(by_feature, starts, axis=1)


def reasons(ranker: Ranker, rows: pd.DataFrame, features: np.ndarray) -> dict[str, pd.Series]:
    """The three columns that move each row most, as `tenure = 3 (+0.42)`. One that moves it not at all is no reason."""
    columns = ranker.recipe.inputs.columns
    strongest, amounts = _strongest(pulls(ranker, features) if len(rows) else np.zeros((0, len(columns))))
    # Each column is spelled once, for the rows that name it; `slots` says where a reason's words went.
    words, slots, filled = [pd.Series([""])], np.zeros(strongest.shape, dtype=np.intp), 1
    for index, column in enumerate(columns):
        if (named := np.nonzero((strongest == index) & (amounts != 0)))[0].size:
            words.append(_reasons_of(column, rows[column.name].iloc[named[1]], amounts[named]))
            slots[named] = np.arange(filled, filled := filled + len(named[1]))
    texts = pd.concat(words).array
    return {name: pd.Series(texts.take(at), rows.index) for name, at in zip(REASONS, slots, strict=True)}


def _strongest(by_column: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Reasons x rows: the column, and its pull."""
    sizes, rows, found = np.abs(by_column, order="C"), np.arange(len(by_column)), []
    for _ in REASONS:
        column = sizes.argmax(axis=1)
        found.append((column, np.copysign(sizes[rows, column], by_column[rows, column])))
        sizes[rows, column] = 0
    columns, amounts = zip(*found, strict=True)
    return np.array(columns), np.array(amounts)


def _reasons_of(column: Column, values: pd.Series, amounts: np.ndarray) -> pd.Series:
    codes, texts = _spelt(column, values)
    starts = f"{column.name} = " + pd.concat([texts.str.slice(0, _LONGEST_VALUE), pd.Series(["(missing)"])])
    # Rounded first, so that few need formatting.
    unit = 10 ** (np.floor(np.log10(np.abs(amounts))) + 1 - _DIGITS)
    places, rounded = pd.factorize(np.rint(amounts / unit) * unit)
    ends = pd.Series([f" ({pull:+.{_DIGITS}g})" for pull in rounded.tolist()])
    return pd.Series(starts.array.take(codes) + ends.array.take(places))


def _spelt(column: Column, values: pd.Series) -> tuple[np.ndarray, pd.Series]:
    """Each row's position among the distinct texts, or -1 where it is missing."""
    if column.kind == "category":
        labels = cells_of(values, keep_na=NA in column.categories).labelled()
        return labels.codes, labels.texts
    codes, distinct = pd.factorize(
        values if column.kind == "number" and values.dtype.kind in "iuf" else to_labels(values)
    )
    return codes, pd.Series(pa.array(distinct).cast(pa.large_string()), dtype="str")
