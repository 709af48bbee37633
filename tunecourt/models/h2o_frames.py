"""Matrices as H2O's frames, and back. H2O is told every type, and never sees a name of the user's."""

import io
import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from pyarrow import csv

from tunecourt.models.h2o_cluster import Cluster, Held

ROW, LABEL, WEIGHT = "row", "label", "weight"
"""ROW is no feature. It keeps a row with nothing but missing values from being a blank line, which H2O would skip."""


def name_of(column: int) -> str:
    return f"c{column}"


def column_of(name: str) -> int | None:
    """The matrix column of a feature, or of one of its levels: `c3.7` is code 7 of column 3."""
    found = re.match(r"c(\d+)", name)
    return int(found[1]) if found else None


@dataclass(frozen=True)
class Sheet:
    """Rows as CSV, with each column's type in H2O's words."""

    text: bytes
    types: dict[str, str]

    @classmethod
    def of(
        cls,
        features: np.ndarray,
        categorical: Sequence[bool],
        label: np.ndarray | None = None,
        weight: np.ndarray | None = None,
    ) -> "Sheet":
        """A category's level is its code. So is a class, for a `label` of booleans."""
        columns = {name_of(index): (features[:, index], flag) for index, flag in enumerate(categorical)}
        columns[ROW] = np.arange(len(features)), False
        if label is not None:
            columns[LABEL] = label.astype(np.float32), label.dtype == bool
        if weight is not None:
            columns[WEIGHT] = weight.astype(np.float32), False
        table = pa.table({name: pa.array(values, mask=np.isnan(values)) for name, (values, _) in columns.items()})
        csv.write_csv(table, text := io.BytesIO(), csv.WriteOptions(include_header=False))
        return cls(text.getvalue(), {name: "Enum" if flag else "Numeric" for name, (_, flag) in columns.items()})

    def on(self, cluster: Cluster) -> Held:
        return cluster.table(self.text, self.types)


def download(frame: Held) -> dict[str, np.ndarray]:
    text = frame.cluster.fetch("GET", "/3/DownloadDataset.bin", frame_id=frame.key)
    table = csv.read_csv(io.BytesIO(text), csv.ReadOptions(use_threads=False))
    return {name: table[name].to_numpy() for name in table.column_names}
