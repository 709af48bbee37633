"""An opened table, which can be read whole or in batches."""

import re
import unicodedata
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from csv import Error as CsvError
from typing import Self

import pandas as pd
import pyarrow as pa
from python_calamine import CalamineError

from tunecourt.core.errors import InputError
from tunecourt.core.schema import Reading
from tunecourt.data.conventions import stated
from tunecourt.data.values import require_columns

BATCH_CELLS = 4_000_000


def batch_rows(width: int) -> int:
    return min(max(2000, BATCH_CELLS // max(1, width)), 1 << 16)


@contextmanager
def reading_errors(name: object) -> Iterator[None]:
    """An InputError raised inside continues the sentence "Cannot read FILE: "."""
    try:
        yield
    except InputError as error:
        raise InputError(f"Cannot read {name}: {error}") from error
    except UnicodeError as error:
        cause = f"it is not text in one encoding ({error}). Save it as UTF-8, uncompressed, or give --encoding."
        raise InputError(f"Cannot read {name}: {cause}") from error
    except (OSError, CalamineError, CsvError, pa.ArrowException) as error:
        fix = "Check that it is a whole, readable CSV, Excel or Parquet file."
        raise InputError(f"Cannot read {name}: {error}. {fix}") from error


def _by_gist(names: Collection[str]) -> dict[str, str]:
    """Without those that share their gist."""
    gists = {name: re.sub(r"[\s_]+", "", unicodedata.normalize("NFKC", name).casefold()) for name in names}
    counts = Counter(gists.values())
    return {gist: name for name, gist in gists.items() if counts[gist] == 1}


class OpenTable(ABC):
    """Dtypes are only storage. Read values through `tunecourt.data.values` or `tunecourt.data.schema`."""

    def __init__(self, name: object, columns: Sequence[str], reading: Reading) -> None:
        self.name, self.columns, self.reading = name, list(columns), reading
        self._as_written = {column: column for column in columns}

    def match(self, names: Iterable[str]) -> Self:
        """Call a column by one of these names if it differs only in letter case, spaces or underscores."""
        names = list(names)
        absent = _by_gist(set(names) - set(self.columns))
        present = _by_gist(set(self.columns) - set(names))
        renames = {column: absent[gist] for gist, column in present.items() if gist in absent}
        self._as_written = {renames.get(name, name): written for name, written in self._as_written.items()}
        self.columns = list(self._as_written)
        return self

    def read(self, columns: Iterable[str] | None = None) -> pd.DataFrame:
        """All the rows, in order and with a RangeIndex. Text is stored as numbers where that loses nothing."""
        wanted = self._wanted(self.columns if columns is None else columns)
        with reading_errors(self.name):
            frame = self._read(list(wanted)).rename(columns=wanted)
            if frame.empty:
                raise InputError("it has no rows of data. Give a table with a header row and rows below it.")
        frame.attrs |= stated(self.reading)
        return frame

    def batches(self, columns: Iterable[str], numbers: Collection[str] = ()) -> Iterator[pd.DataFrame]:
        """These columns in bounded memory, indexed by row position. A table with no rows gives one empty batch.

        Of a text file or a sheet, only `numbers` may be converted; the others are trimmed text in every batch.
        """
        wanted, start = self._wanted(columns), 0
        with reading_errors(self.name):
            for batch in self._batches(list(wanted), {self._as_written.get(name, name) for name in numbers}):
                batch.columns = pd.Index(list(wanted.values()), dtype="str")
                batch.index = pd.RangeIndex(start, start := start + len(batch))
                batch.attrs |= stated(self.reading)
                yield batch

    def _wanted(self, columns: Iterable[str]) -> dict[str, str]:
        """From each name as it is written to the name that was asked for."""
        require_columns(pd.DataFrame(columns=self.columns), names := list(columns))
        return {self._as_written[name]: name for name in names}

    @abstractmethod
    def _read(self, columns: list[str]) -> pd.DataFrame: ...

    @abstractmethod
    def _batches(self, columns: list[str], numbers: set[str]) -> Iterator[pd.DataFrame]: ...
