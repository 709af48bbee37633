"""How a text file is written. chardet names its encoding and CleverCSV its separator, each from a bounded sample."""

import re
from collections.abc import Sequence
from functools import partial
from itertools import chain, filterfalse
from pathlib import Path

from tunecourt.core.errors import InputError

# Offered more code pages, chardet takes a few Spanish words for Polish, Russian or Japanese.
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252", "gb18030")
_START, _BLOCK, _LINES, _CHARACTERS = 1 << 8, 1 << 16, 50, 20_000
_BETWEEN_CELLS = re.compile(rb"[,;\t\r\n]|  ")


def encoding_of(path: Path) -> str:
    import chardet  # late, like the sniffer: Parquet and DataFrames need neither

    if encoding := chardet.detect(_cells(path), include_encodings=_ENCODINGS, compat_names=False)["encoding"]:
        return encoding
    raise InputError("it is not text, Excel or Parquet. Save the table in one of these formats, or give --encoding.")


def _cells(path: Path) -> bytes:
    """The first distinct cells beyond ASCII: chardet expects prose, not numbers."""
    with path.open("rb") as file:
        start = file.read(_START)
        if b"\0" in start:  # UTF-16 and UTF-32 cannot be cut at a byte
            return start
        blocks = chain([start], iter(partial(file.read, _BLOCK), b""))
        block = next(filterfalse(bytes.isascii, blocks), b"") + file.read(_BLOCK) + file.readline(_BLOCK)
    return b"".join(cell + b" " for cell in dict.fromkeys(_BETWEEN_CELLS.split(block)) if not cell.isascii())


def separator_of(lines: Sequence[str]) -> str:
    """A space for aligned columns, and "" for a single column."""
    import clevercsv

    sample = "\n".join([line.strip(" \r\n") for line in lines if line.strip()][:_LINES])[:_CHARACTERS]
    # Spaces are in many values too, so they are offered only where they pad, or nothing else could part the cells.
    offered = ",;\t|" + " " * ("  " in sample or not re.search("[,;\t|]", sample))
    # It refuses a NUL, and would take padding for empty cells.
    if dialect := clevercsv.Sniffer().sniff(re.sub(r"\0|(?<= ) +", "", sample), delimiters=offered):
        return str(dialect.delimiter)
    raise InputError("its separator could be one of several. Name it with --separator, such as --separator ';'.")
