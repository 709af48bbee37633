"""Batches of rows that wait in a scratch file until all are known."""

import pickle
from collections.abc import Iterable, Iterator
from typing import IO

import pandas as pd
import pyarrow as pa

from tunecourt.data.plain import narrowed


class Spool:
    """`append` them all, then read them any number of times. The file must be this process's alone."""

    def __init__(self, scratch: IO[bytes]) -> None:
        self._file, self._count = scratch, 0

    def append(self, batch: pd.DataFrame) -> None:
        pickle.dump(batch, self._file, pickle.HIGHEST_PROTOCOL)
        self._count += 1

    def __iter__(self) -> Iterator[pd.DataFrame]:
        self._file.seek(0)
        return (pickle.load(self._file) for _ in range(self._count))


def common_type(parts: Iterable[pd.Series], narrow: bool) -> pa.DataType:
    """The type that holds every part of a column. With `narrow`, text is numbers if that loses nothing in any part."""
    kinds = {pa.array(narrowed(part) if narrow else part).type for part in parts if part.count() or not narrow}
    if not kinds or pa.large_string() in kinds:
        return pa.large_string()
    return pa.unify_schemas([pa.schema({"": kind}) for kind in kinds], promote_options="permissive").types[0]


def as_type(part: pd.Series, kind: pa.DataType) -> pa.Array:
    return pa.array(part if kind == pa.large_string() else narrowed(part)).cast(kind)
