"""A table from a file or a DataFrame."""

import csv
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from tunecourt.core.errors import InputError, suggest
from tunecourt.data.cells import text_of
from tunecourt.data.delimited import encoding_of, read_delimited
from tunecourt.data.grid import HEAD_ROWS, column_names, header_position, in_batches, to_frame
from tunecourt.data.numerals import table_decimal
from tunecourt.data.values import DECIMAL_HINT

_WORKBOOK_MAGIC = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def read_table(source: str | Path | pd.DataFrame) -> pd.DataFrame:
    """The table, with text column names, a RangeIndex and its rows in order. A DataFrame's data is shared, not copied.

    Dtypes are only storage: a column of a text file or a sheet is numeric where that loses nothing, and else text.
    Read values through `tunecourt.data.values` or `tunecourt.data.schema`.
    """
    if not isinstance(source, str | Path | pd.DataFrame):
        raise InputError(f"A table is a path or a pandas DataFrame, not {type(source).__name__}. Convert it first.")
    try:
        frame = _from_frame(source) if isinstance(source, pd.DataFrame) else _from_file(Path(source).expanduser())
        if frame.empty:
            raise InputError("it has no rows of data. Give a table with a header row and rows below it.")
    except InputError as error:
        name = "the DataFrame" if isinstance(source, pd.DataFrame) else source
        raise InputError(f"Cannot read {name}: {error}") from error
    return frame


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding=encoding_of(path))
    except (OSError, UnicodeError, InputError) as error:
        cause = error.strerror if isinstance(error, OSError) else "it is not plain text"
        raise InputError(f"Cannot read {path}: {cause}. Check the path, and save it as text.") from error


def _from_frame(source: pd.DataFrame) -> pd.DataFrame:
    levels = (label if isinstance(label, tuple) else (label,) for label in source.columns)
    frame = source.set_axis(column_names(" ".join(map(text_of, label)) for label in levels), axis="columns")
    # A named index is data, such as a date or a customer; an unnamed one is only a position.
    for level, name in reversed(list(enumerate(source.index.names))):
        if name is not None and str(name) not in frame.columns:
            frame.insert(0, str(name), source.index.get_level_values(level))
    return frame.reset_index(drop=True)


def _from_file(path: Path) -> pd.DataFrame:
    try:
        if path.is_dir():
            raise InputError("it is a folder. Name one file.")
        if not path.exists():
            others = sorted(other.name for other in path.parent.glob(f"*{path.suffix}") if other.is_file())
            raise InputError(f"there is no such file. {suggest(path.name, others) if others else 'Check the path.'}")
        # By content, as exports are often misnamed: many an ".xls" is tab-separated text.
        with path.open("rb") as file:
            magic = file.read(4)
        if magic == b"PAR1":
            return _read_parquet(path)
        frame = _read_workbook(path) if magic in _WORKBOOK_MAGIC else read_delimited(path)
    except UnicodeError as error:
        raise InputError(f"it is not text in one encoding ({error}). Save it as UTF-8, uncompressed.") from error
    except (OSError, CalamineError, csv.Error, pa.ArrowException) as error:
        raise InputError(f"{error}. Check that it is a whole, readable CSV, Excel or Parquet file.") from error
    if not all(dtype.kind in "if" for dtype in frame.dtypes) and (mark := table_decimal(frame[c] for c in frame)):
        frame.attrs[DECIMAL_HINT] = mark
    return frame


def _read_parquet(path: Path) -> pd.DataFrame:
    columns = {}
    with pq.ParquetFile(path) as file:
        fields = file.schema_arrow.names
        # One column at a time, so that the table is never in memory twice.
        for field, name in zip(fields, column_names(fields), strict=True):
            if not field.startswith("__index_level_"):
                values = file.read([field], use_threads=False).column(field)
                exact = pa.types.is_integer(values.type) and values.null_count  # floats would round long ids
                columns[name] = values.to_pandas(types_mapper=pd.ArrowDtype if exact else None)
    return pd.DataFrame(columns, copy=False)


def _read_workbook(path: Path) -> pd.DataFrame:
    """The largest visible sheet: the others are taken for covers and notes, unless one has the same header."""
    with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
        visible = [sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
        sheets = [book.get_sheet_by_name(name, load_merged_cells=False) for name in visible]
    if not sheets:
        raise InputError("it has no visible sheet. Unhide the one that holds the table.")
    sheets.sort(key=lambda sheet: -sheet.height * sheet.width)
    rows = [list(map(text_of, row)) for row in sheets[0].to_python()]
    start = header_position(rows[:HEAD_ROWS])
    for other in sheets[1:]:
        if any(list(map(text_of, row)) == rows[start] for row in other.to_python(nrows=HEAD_ROWS)):
            raise InputError(
                f"sheets {sheets[0].name!r} and {other.name!r} have the same columns. Keep one, or join them in one."
            )
    return to_frame(rows[start], lambda: in_batches(rows[start + 1 :]))
