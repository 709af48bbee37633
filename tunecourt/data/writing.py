"""Write a table whole or not at all."""

import codecs
import io
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from itertools import chain
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from tunecourt.core.atomic import replacing
from tunecourt.core.errors import InputError
from tunecourt.data.ahead import map_ahead
from tunecourt.data.cells import text_of

_SEPARATORS = {".csv": ",", ".tsv": "\t"}
_FORMULA = r"^([\t\r\n]|[\s\pZ]*[-=+@\x{FF0B}\x{FF0D}\x{FF1D}\x{FF20}])"  # the full-width signs too
_NUMBER = r"^ *[-+]([.,]?\d[\d.,]*([eE][-+]?\d+)?%?)? *$"  # or a sign alone
_ROWS_AT_A_TIME = 1 << 15
_MOST_THREADS = 4
_PLAINER_TIMES = (pa.date32(), pa.timestamp("s"))


def check_out(path: Path) -> None:
    """Refuse what cannot be written; call it before the work whose result would be lost."""
    if path.suffix.lower() not in (*_SEPARATORS, ".parquet"):
        raise InputError(f"Cannot tell what format to write {path} in. End its name with .csv, .tsv or .parquet.")
    if path.is_dir():
        raise InputError(f"Cannot write {path}: it is a folder. Name a file.")


def is_text(path: Path) -> bool:
    return path.suffix.lower() in _SEPARATORS


def is_respelt(text: str) -> bool:
    """Whether a text file has it with an apostrophe."""
    return bool(_inert(pa.array([text]))[0].as_py() != text)


@contextmanager
def writing_beside(path: Path) -> Iterator[None]:
    """Its folder is made, and a failure to write there is told as an InputError."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield
    except OSError as error:
        cause = error.strerror or error
        raise InputError(f"Cannot write {path}: {cause}. Choose another --out.") from error


def write_table(frame: pd.DataFrame, path: Path) -> None:
    """Without its index."""
    table = pa.Table.from_pandas(frame, preserve_index=False, nthreads=1)
    if is_text(path):
        table = pa.table([each.cast(plainest_time(each.type, [each])) for each in table.columns], table.column_names)
    write_batches([table], path)


def plainest_time(kind: pa.DataType, parts: Iterable[pa.Array]) -> pa.DataType:
    """For a column of times, the type without the hours or fractions that none of them has; for another, its own."""
    if not pa.types.is_timestamp(kind) or kind.tz:
        return kind
    plainer = list(_PLAINER_TIMES)
    for part in parts:
        plainer = [each for each in plainer if part.cast(each, safe=False).cast(kind).equals(part)]
    return plainer[0] if plainer else kind


def write_batches(batches: Iterable[pa.Table], path: Path, bom: bool = False) -> bool:
    """One or more batches of one schema as CSV, TSV (both UTF-8) or Parquet, by the path's suffix.

    Returns whether it is text that goes beyond ASCII.
    """
    check_out(path)
    first, beyond_ascii = next(batches := iter(batches)), False
    draft = path.resolve().with_name(f".{uuid.uuid4().hex}.tmp")
    with writing_beside(path), replacing(path.resolve(), draft) as file:
        if is_text(path):
            header = pa.table({name: [name] for name in first.column_names})
            file.write(codecs.BOM_UTF8 * bom)
            for lines in _text(chain([header, first], batches), _SEPARATORS[path.suffix.lower()]):
                file.write(lines)
                beyond_ascii |= not lines.isascii()
        else:
            import pyarrow.parquet as pq  # late: it is slow to load

            with pq.ParquetWriter(file, first.schema) as writer:
                for batch in chain([first], batches):
                    writer.write_table(batch)
    return beyond_ascii


def _text(batches: Iterable[pa.Table], separator: str) -> Iterator[bytes]:
    parts = (
        batch.slice(start, _ROWS_AT_A_TIME) for batch in batches for start in range(0, len(batch), _ROWS_AT_A_TIME)
    )
    return map_ahead(partial(_lines, separator=separator), parts, min(pa.cpu_count(), _MOST_THREADS))


def _lines(table: pa.Table, separator: str) -> bytes:
    columns = [_cells(column) for column in table.columns]
    # Arrow's "needed" quotes all text, which `cut` and `awk` would keep.
    texts = (column for column in columns if column.type == pa.large_string())
    quoted = any(pc.any(pc.match_substring_regex(text, f'["\r\n{separator}]')).as_py() for text in texts)
    options = pyarrow.csv.WriteOptions(
        include_header=False, delimiter=separator, quoting_style="needed" if quoted else "none", batch_size=1 << 13
    )
    pyarrow.csv.write_csv(pa.table(columns, table.column_names), lines := io.BytesIO(), options)
    return lines.getvalue()


def _cells(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Numbers and times, which Arrow spells, or else text."""
    kind = column.type
    if pa.types.is_dictionary(kind):
        return _cells(column.cast(kind.value_type))
    if pa.types.is_boolean(kind):
        return pc.if_else(column, "True", "False")
    if pa.types.is_floating(kind):
        with suppress(pa.ArrowInvalid):  # whole numbers are written faster, and a long id gets no exponent
            return column.cast(pa.int64())
        return column
    if pa.types.is_integer(kind) or pa.types.is_decimal(kind) or (pa.types.is_temporal(kind) and not _is_span(kind)):
        return column
    if kind not in (pa.string(), pa.large_string()):
        column = pa.array(map(text_of, column.to_pylist()), pa.string())
    return _inert(column.cast(pa.large_string()))


def _is_span(kind: pa.DataType) -> bool:
    return bool(pa.types.is_duration(kind) or pa.types.is_interval(kind))


def _inert(texts: pa.ChunkedArray) -> pa.ChunkedArray:
    """Text that a spreadsheet would run as a formula gets the apostrophe that marks it as text."""
    formulas = pc.match_substring_regex(texts, _FORMULA)
    if not pc.any(formulas).as_py():
        return texts
    marked = pc.utf8_replace_slice(texts, 0, 0, "'")
    return pc.if_else(pc.and_not(formulas, pc.match_substring_regex(texts, _NUMBER)), marked, texts)
