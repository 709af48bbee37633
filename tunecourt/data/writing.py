"""Write a table whole or not at all."""

import uuid
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
from pandas.api import types

from tunecourt.core.errors import InputError
from tunecourt.data.cells import text_of

_SEPARATORS = {".csv": ",", ".tsv": "\t"}
_FORMULA = r"\s*[-=+@]"
_NUMBER = r"\s*[-+]([.,]?\d[\d.,]*([eE][-+]?\d+)?%?)?\s*"  # or a sign alone


def check_suffix(path: str | Path) -> None:
    """Refuse a format that `write_table` does not write; call it before the work whose result would be lost."""
    if Path(path).suffix.lower() not in (*_SEPARATORS, ".parquet"):
        raise InputError(f"Cannot tell what format to write {path} in. End its name with .csv, .tsv or .parquet.")


def write_table(frame: pd.DataFrame, path: str | Path) -> None:
    """Write CSV, TSV (both UTF-8) or Parquet, by suffix and without the index. Parent folders are created."""
    check_suffix(path)
    path = Path(path).expanduser()
    separator = _SEPARATORS.get(path.suffix.lower())
    prepare = _inert if separator else _one_type
    table = frame.copy(deep=False)
    for position, (_, column) in enumerate(frame.items()):
        table.isetitem(position, prepare(column))
    table.columns = prepare(pd.Series(map(str, frame.columns), dtype="str"))
    temporary = path.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            if separator:
                table.to_csv(temporary, sep=separator, index=False, encoding="utf-8", lineterminator="\n")
            else:
                table.to_parquet(temporary, index=False)
            temporary.replace(path)
        finally:
            temporary.unlink(missing_ok=True)
    except (pa.ArrowException, TypeError, OverflowError) as error:
        raise InputError(f"Cannot write {path}: Parquet cannot hold a column ({error}). Write a .csv.") from error
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}. Choose another path.") from error


def _inert(column: pd.Series) -> Any:
    """Text that a spreadsheet would run as a formula gets the apostrophe that marks it as text."""
    if column.dtype.kind not in "OU":
        return column
    text = column.map(str, na_action="ignore").astype("str")  # a plain cast takes long integers through floats
    return text.mask(text.str.match(_FORMULA) & ~text.str.fullmatch(_NUMBER), "'" + text)


def _one_type(column: pd.Series) -> Any:
    """Parquet cannot hold numbers and text in one column."""
    if column.dtype == object and types.infer_dtype(column) in ("mixed", "mixed-integer"):
        return column.map(text_of, na_action="ignore")
    return column
