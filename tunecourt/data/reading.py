"""A table from a file or a DataFrame."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import TypeAlias

import pandas as pd
import pyarrow as pa

from tunecourt.core.errors import InputError, suggest
from tunecourt.core.schema import Reading
from tunecourt.data.cells import text_of
from tunecourt.data.delimited import open_text
from tunecourt.data.dialect import encoding_of
from tunecourt.data.layout import column_names
from tunecourt.data.table import OpenTable, batch_rows, reading_errors
from tunecourt.data.workbook import open_workbook

Table: TypeAlias = str | os.PathLike[str] | pd.DataFrame
_WORKBOOK_MAGIC = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def read_table(source: Table, reading: Reading | None = None) -> pd.DataFrame:
    """The whole table, with text column names. A DataFrame's data is shared, not copied."""
    return open_table(source, reading).read()


def open_table(source: Table, reading: Reading | None = None) -> OpenTable:
    reading = reading or Reading()
    if isinstance(source, pd.DataFrame):
        with reading_errors("the DataFrame"):
            return _Frame(source, reading)
    if not isinstance(source, str | os.PathLike):
        raise InputError(f"A table is a path or a pandas DataFrame, not {type(source).__name__}. Convert it first.")
    with reading_errors(name := os.fspath(source)):
        path = Path(source).expanduser()
        # By content, as exports are often misnamed: many an ".xls" is tab-separated text.
        if (magic := _first_bytes(path)) == b"PAR1":
            return _Parquet(path, name, reading)
        if magic in _WORKBOOK_MAGIC:
            return open_workbook(path, name, reading)
        return open_text(path, name, reading)


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding=encoding_of(path))
    except (OSError, UnicodeError, InputError) as error:
        cause = error.strerror if isinstance(error, OSError) else "it is not plain text"
        raise InputError(f"Cannot read {path}: {cause}. Check the path, and save it as text.") from error


def _first_bytes(path: Path) -> bytes:
    if path.is_dir():
        raise InputError("it is a folder. Name one file.")
    if not path.exists():
        others = sorted(other.name for other in path.parent.glob(f"*{path.suffix}") if other.is_file())
        raise InputError(f"there is no such file. {suggest(path.name, others) if others else 'Check the path.'}")
    with path.open("rb") as file:
        return file.read(4)


class _Frame(OpenTable):
    def __init__(self, source: pd.DataFrame, reading: Reading) -> None:
        levels = (label if isinstance(label, tuple) else (label,) for label in source.columns)
        frame = source.set_axis(column_names(" ".join(map(text_of, label)) for label in levels), axis="columns")
        # A named index is data, such as a date or a customer; an unnamed one is only a position.
        for level, name in reversed(list(enumerate(source.index.names))):
            if name is not None and str(name) not in frame.columns:
                frame.insert(0, str(name), source.index.get_level_values(level))
        self._frame = frame.reset_index(drop=True)
        super().__init__("the DataFrame", list(frame.columns), reading)

    def _read(self, columns: list[str]) -> pd.DataFrame:
        return self._frame.copy(deep=False) if columns == list(self._frame.columns) else self._frame[columns]

    def _batches(self, columns: list[str], numbers: set[str]) -> Iterator[pd.DataFrame]:
        rows = batch_rows(len(columns))
        return (self._frame.iloc[start : start + rows][columns] for start in range(0, len(self._frame) or 1, rows))


class _Parquet(OpenTable):
    def __init__(self, path: Path, name: object, reading: Reading) -> None:
        import pyarrow.parquet as pq  # late: it is slow to load

        # Buffered, so that a huge row group is not held whole.
        self._open = lambda: pq.ParquetFile(path, buffer_size=1 << 18, pre_buffer=False)
        with self._open() as file:
            fields = file.schema_arrow.names
        named = zip(column_names(fields), fields, strict=True)
        self._fields = {column: field for column, field in named if not field.startswith("__index_level_")}
        super().__init__(name, list(self._fields), reading)

    def _read(self, columns: list[str]) -> pd.DataFrame:
        with self._open() as file:
            # One column at a time, so that the table is never in memory twice.
            arrays = (
                (name, file.read([self._fields[name]], use_threads=False)[self._fields[name]]) for name in columns
            )
            return pd.DataFrame({name: _series(values, values.null_count > 0) for name, values in arrays}, copy=False)

    def _batches(self, columns: list[str], numbers: set[str]) -> Iterator[pd.DataFrame]:
        with self._open() as file:
            batches = file.iter_batches(batch_rows(len(columns)), columns=[self._fields[name] for name in columns])
            gaps = _fields_with_gaps(file.metadata)
            for batch in batches if file.metadata.num_rows else [file.schema_arrow.empty_table()]:
                series = {name: _series(batch[self._fields[name]], self._fields[name] in gaps) for name in columns}
                yield pd.DataFrame(series, index=pd.RangeIndex(len(batch)), copy=False)


def _fields_with_gaps(metadata: "pa.parquet.FileMetaData") -> set[str]:
    """Those that may hold a missing value in any row, so that every batch gives them one type."""
    groups = map(metadata.row_group, range(metadata.num_row_groups))
    chunks = (group.column(at) for group in groups for at in range(group.num_columns))
    return {chunk.path_in_schema for chunk in chunks if chunk.statistics is None or chunk.statistics.null_count != 0}


def _series(values: pa.Array | pa.ChunkedArray, has_gaps: bool) -> pd.Series:
    """Arrow's own type is kept where pandas would round long ids to floats, or make an object of each value."""
    kind = values.type
    gapped = has_gaps and (pa.types.is_integer(kind) or pa.types.is_boolean(kind))
    kept = gapped or pa.types.is_date(kind) or pa.types.is_decimal(kind)
    return values.to_pandas(types_mapper=pd.ArrowDtype if kept else None)
