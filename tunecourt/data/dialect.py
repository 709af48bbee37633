"""How a text file is written: its encoding by chardet, and its separator by CleverCSV."""

import re
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from tunecourt.core.errors import InputError

_UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
# How likely each code page is beforehand. On a few words, chardet alone often takes Spanish for Polish.
_LEGACY = {"cp1252": 1, "gb18030": 1, "cp1250": 0.3} | dict.fromkeys(("cp1251", "cp932", "cp949", "big5hkscs"), 0.15)
_BLOCK, _SAMPLE = 1 << 20, 50_000
# In GB18030 and Shift JIS, the second byte of a character can be that of a pipe.
_CELL = re.compile(rb"(?:[^,;\t\r\n |]| (?! )|(?<=[\x80-\xff])\|)+")
# Padding, NULs and the tails of long words tell nothing, and slow the sniffer badly.
_FILLER = re.compile(r'( ) +|\x00|([^,;\t| "\x00]{40})[^,;\t| "]+')


def encoding_of(path: Path, expecting: str = "") -> str:
    """A few letters fit many code pages, so those that give text which the reader is `expecting` are preferred."""
    import chardet  # late, like the sniffer: Parquet and DataFrames need neither

    cells = _telling_cells(path)
    words = [cell.strip(b'" ') for cell in cells[:50]]
    fitting = [name for name in _LEGACY if any(word.decode(name, "replace") in expecting for word in words)]
    sample, candidates = b"".join(cells), (*_UNICODE, *(fitting or _LEGACY))
    found = chardet.detect_all(
        sample, ignore_threshold=True, max_bytes=len(sample) + 1, include_encodings=candidates, compat_names=False
    )
    encoding = max(found, key=lambda each: each["confidence"] * _LEGACY.get(each["encoding"] or "", 1))["encoding"]
    if encoding is None:
        raise InputError("it is not text, Excel or Parquet. Save the table in one of these formats.")
    return encoding


def _telling_cells(path: Path) -> list[bytes]:
    """The distinct cells that are not ASCII. A table is no prose: digits and repeats would drown its few words."""
    cells: dict[bytes, None] = {}
    with path.open("rb") as file:
        if b"\0" in (start := file.read(_SAMPLE))[:200]:  # UTF-16 cannot be cut at a byte
            return [start]
        file.seek(0)
        for block in iter(partial(file.read, _BLOCK), b""):
            if not block.isascii():
                lines = [line for line in (block + file.readline(_BLOCK)).splitlines() if not line.isascii()]
                cells |= dict.fromkeys(cell for cell in _CELL.findall(b"\n".join(lines[:2000])) if not cell.isascii())
                if len(lines) > 2000 or len(cells) > 2000:
                    break
    return [cell + b" " for cell in cells]  # or a last accent would pass for UTF-8 that was cut short


def separator_of(lines: Sequence[str]) -> str:
    """A space for aligned columns, and "" for a single column."""
    import clevercsv

    sample = ""
    for count, line in enumerate([line for line in lines if line.strip()][:50]):
        if count < 4 or len(sample) < _SAMPLE:
            sample += _FILLER.sub(r"\1\2", line[:_SAMPLE].strip(" \r\n")) + "\n"
    # Spaces are in many values too, so they are offered only where they pad, or nothing else could part the cells.
    spaced = any("  " in line for line in lines) or not re.search("[,;\t|]", sample)
    dialect = clevercsv.Sniffer().sniff(sample, delimiters=",;\t|" + " " * spaced)
    if dialect is None:
        raise InputError("its separator could be one of several. Name it with --separator, such as --separator ';'.")
    return str(dialect.delimiter)
