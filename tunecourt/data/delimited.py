"""Delimited text: its encoding, its separator and its rows."""

import csv
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import chardet
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from tunecourt.core.errors import InputError
from tunecourt.data.grid import HEAD_ROWS, Batches, header_position, in_batches, reach, to_frame

_SEPARATORS = "\t;|,"  # a tie goes to the one that is least likely inside a value
# One legacy code page only: a few accents cannot tell them apart, and a short file must decode as a long one did.
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
_BLOCK = 2 << 20
# Above this size Arrow's parser is used: it is several times faster, while the csv module is the more forgiving.
LARGE_BYTES = 16 << 20


def read_delimited(path: Path) -> pd.DataFrame:
    """The table in a text file. Errors continue the sentence "Cannot read FILE: "."""
    encoding = encoding_of(path)
    with path.open(encoding=encoding, newline="") as file:
        lines = list(islice(file, HEAD_ROWS))
    separator = _separator(lines)
    reader = _reader(lines, separator)
    ends, head = [], []
    for row in reader:
        ends.append(reader.line_num)
        head.append(row)
    start = header_position(head)
    header = head[start][: reach(head[start])]
    # Columns without a name count if the header's line has room for them.
    text = _Text(path, encoding, separator, ends[start], len(head[start]), len(header))
    lengths = {len(row) for row in head[start:] if row}
    fast = path.stat().st_size > LARGE_BYTES and separator != " " and len(lengths) == 1
    build = partial(to_frame, head[start], decimal_comma=separator == ";")
    try:
        return build(text.arrow_batches if fast else text.batches)
    except pa.ArrowInvalid:  # the csv module either copes, or names the line
        return build(text.batches)


def encoding_of(path: Path) -> str:
    content = path.read_bytes()  # all of it: the first accent may come late
    found = chardet.detect(content, max_bytes=len(content) + 1, include_encodings=_ENCODINGS, prefer_superset=True)
    encoding = found["encoding"]
    if encoding is None:
        raise InputError("it is not text, Excel or Parquet. Save the table in one of these formats.")
    return encoding


def _reader(lines: Iterable[str], separator: str, strict: bool = False) -> Any:
    if separator == " ":
        lines = (line.strip() for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _separator(lines: list[str]) -> str:
    """The separator that cuts the most lines into the same number of cells."""

    def agreement(separator: str) -> tuple[float, list[str]]:
        rows = [row for row in _reader(lines, separator) if reach(row)]
        counts = Counter(len(row) for row in rows if len(row) > 1)
        for length, count in counts.most_common(1):
            return count / len(rows), next(row for row in rows if len(row) == length)
        return 0, []

    best = max(_SEPARATORS, key=lambda separator: agreement(separator)[0])
    # Spaces also occur inside values, so they count only where the header has them and no other separator.
    share, header = agreement(" ")
    one_name = len(next((line for line in lines if line.strip()), "").split()) == 1
    return " " if share > max(agreement(best)[0], 0.9) and best not in "".join(header) and not one_name else best


@dataclass(frozen=True)
class _Text:
    """The rows below a file's header."""

    path: Path
    encoding: str
    separator: str
    skip: int  # lines, up to the end of the header
    width: int
    named: int  # the width without trailing unnamed columns

    def batches(self) -> Batches:
        return in_batches(self._rows())

    def arrow_batches(self) -> Batches:
        names = [str(position) for position in range(self.width)]
        with pyarrow.csv.open_csv(
            self.path,
            pyarrow.csv.ReadOptions(
                encoding=self.encoding,
                skip_rows=self.skip,
                column_names=names,
                block_size=_BLOCK,
                use_threads=False,
            ),
            pyarrow.csv.ParseOptions(delimiter=self.separator, newlines_in_values=True),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
        ) as reader:
            for batch in reader:
                # Arrow lets an unclosed quote swallow the rows after it, and keeps a quote that follows a space.
                texts = (cells.buffers()[2].to_pybytes() for cells in batch.columns)
                if any(b"\n" in text or (b'"' in text and b' "' in text) for text in texts):
                    raise pa.ArrowInvalid("quotes that need the csv module")
                yield batch.columns
        pa.default_memory_pool().release_unused()

    def _rows(self) -> Iterator[list[str]]:
        with self.path.open(encoding=self.encoding, newline="") as file:
            reader = _reader(islice(file, self.skip, None), self.separator, strict=True)
            line = self.skip + 1
            try:
                for row in reader:
                    if len(row) == self.width:
                        yield row
                    elif len(row) >= self.named and reach(row) <= self.named:  # differs by trailing separators only
                        yield (row + [""] * self.width)[: self.width]
                    elif reach(row) and row != ["\x1a"]:
                        raise InputError(
                            f"line {line} ({self.separator.join(row)[:60]!r}) has {len(row)} cells, but the header has "
                            f"{self.named}. Complete or remove the line, and quote values that hold {self.separator!r}."
                        )
                    line = self.skip + reader.line_num + 1
            except csv.Error as error:
                raise InputError(
                    f"line {line} has a misplaced or unclosed quote ({error}). Double the quotes inside a quoted value."
                ) from error
