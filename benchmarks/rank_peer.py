"""The peer of `rank`: a bare read, and the engine's own prediction. It checks, sorts and writes nothing.

`python -m benchmarks.rank_peer MODELS TABLE pandas|pyarrow`
"""

import pickle
import sys
from pathlib import Path
from typing import Any

import numpy as np


def by_pandas(table: str, columns: dict[str, list[str]], carried: list[str]) -> list[np.ndarray]:
    import pandas as pd

    types = {name: pd.CategoricalDtype(levels) if levels else "float32" for name, levels in columns.items()}
    frame = pd.read_csv(table, usecols=[*columns, *carried], dtype=types | dict.fromkeys(carried, "str"))
    return [frame[name].cat.codes if levels else frame[name] for name, levels in columns.items()]


def by_pyarrow(table: str, columns: dict[str, list[str]], carried: list[str]) -> list[np.ndarray]:
    import pyarrow as pa
    import pyarrow.compute as pc
    from pyarrow import csv

    types = {name: pa.string() if levels else pa.float32() for name, levels in columns.items()}
    types |= dict.fromkeys(carried, pa.string())
    rows = csv.read_csv(table, convert_options=csv.ConvertOptions(column_types=types, include_columns=[*types]))
    coded = (pc.index_in(rows[name], pa.array(levels)) if levels else rows[name] for name, levels in columns.items())
    return [column.to_numpy() for column in coded]


def predictions(peer: dict[str, Any], table: str, library: str) -> list[np.ndarray]:
    """Of each model. `arm` is the further column that an S-learner reads."""
    columns = {"pandas": by_pandas, "pyarrow": by_pyarrow}[library](table, peer["columns"], peer["carried"])
    features, found = np.array(columns, dtype=np.float32).T, []
    for model, arm in peer["models"]:
        inputs = features if arm is None else np.insert(features, len(columns), arm, axis=1)
        if peer["engine"] == "xgboost":
            found.append(model.inplace_predict(inputs))
        else:
            found.append(model.predict_proba(inputs)[:, 1] if peer["engine"] == "ebm" else model.predict(inputs))
        if peer["explain"]:
            _explain(peer["engine"], model, inputs)
    return found


def _explain(engine: str, model: Any, inputs: np.ndarray) -> None:
    if engine == "ebm":
        model.eval_terms(inputs)
    else:
        import xgboost

        matrix = xgboost.DMatrix(inputs, feature_types=model.feature_types, enable_categorical=True)
        model.predict(matrix, pred_contribs=True)


if __name__ == "__main__":
    loaded = pickle.loads(Path(sys.argv[1]).read_bytes())
    if loaded["engine"] == "h2o":
        from tunecourt.models.h2o_use import using

        with using(None):
            predictions(loaded, *sys.argv[2:])
    else:
        predictions(loaded, *sys.argv[2:])
