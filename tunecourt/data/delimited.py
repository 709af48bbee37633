"""The rows of a delimited or aligned text file."""

import csv
import io
import re
from collections import deque
from collections.abc import Generator, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from tunecourt.core.errors import InputError
from tunecourt.core.limits import LONGEST_CELL
from tunecourt.core.schema import Reading
from tunecourt.data.ahead import drawn_ahead
from tunecourt.data.dialect import encoding_of, separator_of
from tunecourt.data.grid import Grid
from tunecourt.data.layout import HEAD_ROWS, Piece, first_row_position, header_position, in_pieces, reach
from tunecourt.data.plain import bytes_of
from tunecourt.data.table import batch_rows

_HEAD_CHARACTERS, _LEAST_BLOCK, _BATCH_BYTES = 4 << 20, 1 << 20, 48 << 20
_BEFORE_A_CLOCK = re.compile(r"(?<=\d) (?=\d\d?:\d\d)")


def open_text(path: Path, name: object, reading: Reading) -> Grid:
    csv.field_size_limit(max(csv.field_size_limit(), LONGEST_CELL))
    encoding = reading.encoding or encoding_of(path)
    with path.open(encoding=encoding, newline="") as file:
        lines = _head(file)
    if not any(map(str.strip, lines)):
        raise InputError("it is empty. Give a table with a header row and rows of data.")
    lines[0] = lines[0].removeprefix("\ufeff")
    separator = reading.separator or separator_of(lines) or ","
    ends, head = zip(*_numbered(lines, separator), strict=True)
    if separator == " " and not reading.separator and len(head[0]) == 1 and "  " not in "".join(lines):
        separator = ","  # one column, whose values hold spaces
        ends, head = zip(*_numbered(lines, separator), strict=True)
    start = header_position(head)
    if separator == " " and len({len(row) for row in head[start:] if row}) > 1:
        header, *rows = _by_position(path, encoding, ends[start] - 1)
        return Grid(name, header, partial(in_pieces, rows, len(header)), reading)
    skip = ends[first_row_position(head, start) - 1]
    # Columns without a name count if the header's line has room for them.
    text = _Text(path, encoding, separator, skip, len(head[start]), reach(head[start]))
    return Grid(name, head[start], text.pieces, reading, points_may_group=separator != ",")


def _head(file: Iterable[str]) -> list[str]:
    lines, characters = [], 0
    for line in islice(file, HEAD_ROWS):
        lines.append(line)
        if (characters := characters + len(line)) > _HEAD_CHARACTERS:
            break
    return lines


def _numbered(lines: Iterable[str], separator: str, strict: bool = False, skip: int = 0) -> Iterator[tuple[int, Any]]:
    """Each row, after the number of its last line."""
    if separator == " ":
        lines = map(_with_whole_times, map(str.strip, lines))
    reader, line = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict), skip
    try:
        for row in reader:
            yield (line := skip + reader.line_num), row
    except csv.Error as error:
        if "limit" in str(error):
            raise InputError(
                f"line {line + 1} has a cell of over {LONGEST_CELL:,} characters, which is the limit. "
                "Shorten it, or close its quote."
            ) from error
        raise InputError(
            f"line {line + 1} has a misplaced or unclosed quote ({error}). Double the quotes inside a quoted value."
        ) from error


def _with_whole_times(line: str) -> str:
    """In aligned columns, the space inside 2024-01-31 09:30 parts nothing."""
    return _BEFORE_A_CLOCK.sub("\xa0", line)


def _by_position(path: Path, encoding: str, skip: int) -> list[list[str]]:
    """The header and rows of aligned columns whose cells may be blank or hold spaces."""
    with path.open(encoding=encoding) as file:
        lines = [_with_whole_times(line) for line in islice(file, skip, None) if line.strip("-= \n")]
    text = io.StringIO("".join(lines))
    rows = pd.read_fwf(text, header=None, dtype=str, na_filter=False, infer_nrows=len(lines)).to_numpy().tolist()
    if not all(rows[0][1:]) or len(rows[0]) < 2:
        raise InputError("its columns are parted by spaces, but do not line up. Save it as CSV, or give --separator.")
    return rows


@dataclass
class _Text:
    """The rows below a file's header."""

    path: Path
    encoding: str
    separator: str
    skip: int  # lines, up to the first row of data
    width: int
    named: int  # the width without trailing unnamed columns
    checked: bool = False

    def pieces(self) -> Iterator[Piece]:
        """Arrow's parser is many times faster. Where it stops, the csv module either copes or names the line."""
        done = 0
        if self.separator != " ":
            try:
                for piece in drawn_ahead(self._arrow_pieces()):
                    done += len(piece[0])
                    yield piece
                return
            except pa.ArrowInvalid:
                pass
        yield from in_pieces(islice(self._rows(), done, None), self.width)

    def _arrow_pieces(self) -> Generator[Piece, None, None]:
        names = [str(position) for position in range(self.width)]
        block = min(max(_LEAST_BLOCK, self.width << 12), 8 * _LEAST_BLOCK)
        encoding = "utf8" if self.encoding.lower() == "utf-8-sig" else self.encoding  # Arrow's own is faster
        with pyarrow.csv.open_csv(
            self.path,
            pyarrow.csv.ReadOptions(
                encoding=encoding, skip_rows=self.skip, column_names=names, block_size=block, use_threads=False
            ),
            pyarrow.csv.ParseOptions(delimiter=self.separator, newlines_in_values=True),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
        ) as reader:
            batches, rows = [], 0
            for batch in reader:
                batches.append(batch)
                rows += len(batch)
                if rows >= batch_rows(self.width) or len(batches) * block >= _BATCH_BYTES:
                    yield self._joined(batches)
                    batches, rows = [], 0
            if rows:
                yield self._joined(batches)

    def _joined(self, batches: list[pa.RecordBatch]) -> Piece:
        piece = [cells.combine_chunks() for cells in pa.Table.from_batches(batches).columns]
        for cells in piece:
            _, data = bytes_of(cells)
            # Arrow lets an unclosed quote swallow the rows after it, and keeps a quote that follows a space.
            if data.min(initial=32) < 32 and np.isin(data, list(b"\r\n")).any():
                self._check_quotes()
            if (data == ord('"')).any() and pc.match_substring_regex(cells, '^ +"').true_count:
                raise pa.ArrowInvalid("a padded quote")
        return piece

    def _check_quotes(self) -> None:
        if not self.checked:
            deque(self._rows(), maxlen=0)
            self.checked = True

    def _rows(self) -> Iterator[list[str]]:
        with self.path.open(encoding=self.encoding, newline="") as file:
            line = self.skip + 1
            for end, row in _numbered(islice(file, self.skip, None), self.separator, True, self.skip):
                if len(row) == self.width:
                    yield row
                elif len(row) >= self.named and reach(row) <= self.named:  # differs by trailing separators only
                    yield (row + [""] * self.width)[: self.width]
                elif reach(row) and row != ["\x1a"]:
                    raise InputError(
                        f"line {line} ({self.separator.join(row)[:60]!r}) has {len(row)} cells, but the header has "
                        f"{self.named}. Complete or remove the line, and quote values that hold {self.separator!r}. "
                        "If that is not the separator, give --separator."
                    )
                line = end + 1
