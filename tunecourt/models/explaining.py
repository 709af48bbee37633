"""Each row's main reasons for its score."""

import numpy as np
import pandas as pd

from tunecourt.data.schema import encode
from tunecourt.data.values import blank_out, to_labels
from tunecourt.models.ranker import Ranker

REASONS = tuple(f"reason_{number}" for number in (1, 2, 3))
_LONGEST_VALUE = 40


def pulls(ranker: Ranker, frame: pd.DataFrame) -> pd.DataFrame:
    """By source column, what it adds to each row's prediction against a typical row; in log-odds for a probability."""
    schema = ranker.recipe.inputs
    features = encode(frame, schema)
    by_feature = np.mean([model.contributions(features) for model in ranker.models], axis=0)
    starts = np.cumsum([0, *(len(column.features) for column in schema.columns)])[:-1]
    return pd.DataFrame(np.add.reduceat(by_feature, starts, axis=1), columns=[c.name for c in schema.columns])


def reasons(ranker: Ranker, frame: pd.DataFrame) -> pd.DataFrame:
    """The three columns that move each row most, as `tenure = 3 (+0.42)`. One that moves it not at all is no reason."""
    codes = {name: values for name, values in ranker.recipe.missing.items() if name in frame.columns}
    by_column = pulls(ranker, frame := blank_out(frame, codes))
    strongest = np.argsort(-by_column.abs().to_numpy(), axis=1, kind="stable")[:, : len(REASONS)]
    texts = np.full((len(frame), len(REASONS)), "", dtype=object)
    for index, name in enumerate(by_column.columns):
        rows, places = np.nonzero((strongest == index) & (by_column[name].to_numpy() != 0)[:, None])
        values = to_labels(frame[name].iloc[rows]).fillna("(missing)").str.slice(0, _LONGEST_VALUE).tolist()
        amounts = by_column[name].to_numpy()[rows].tolist()
        texts[rows, places] = [f"{name} = {value} ({pull:+.3g})" for value, pull in zip(values, amounts, strict=True)]
    return pd.DataFrame(texts, columns=REASONS, dtype="str")
