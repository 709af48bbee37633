"""An opened table, which can be read whole or in batches."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from csv import Error as CsvError

import pandas as pd
import pyarrow as pa
from python_calamine import CalamineError

from tunecourt.core.errors import InputError
from tunecourt.core.schema import Reading
from tunecourt.data.conventions import stated
from tunecourt.data.values import require_columns

BATCH_CELLS = 4_000_000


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


class OpenTable(ABC):
    """Dtypes are only storage. Read values through `tunecourt.data.values` or `tunecourt.data.schema`."""

    def __init__(self, name: object, columns: Sequence[str], reading: Reading) -> None:
        self.name, self.columns, self.reading = name, list(columns), reading

    def read(self, columns: Iterable[str] | None = None) -> pd.DataFrame:
        """All the rows, in order and with a RangeIndex. Text is stored as numbers where that loses nothing."""
        wanted = self.columns if columns is None else self._known(columns)
        with self._errors():
            frame = self._read(wanted)
            if frame.empty:
                raise InputError("it has no rows of data. Give a table with a header row and rows below it.")
        frame.attrs |= stated(self.reading)
        return frame

    def batches(self, columns: Iterable[str], numbers: Collection[str] = ()) -> Iterator[pd.DataFrame]:
        """These columns in bounded memory, indexed by row position. A table with no rows gives one empty batch.

        Of a text file or a sheet, only `numbers` may be converted; the others are trimmed text in every batch.
        """
        wanted, start = self._known(columns), 0
        with self._errors():
            for batch in self._batches(wanted, set(numbers)):
                batch.index = pd.RangeIndex(start, start := start + len(batch))
                batch.attrs |= stated(self.reading)
                yield batch

    def _known(self, columns: Iterable[str]) -> list[str]:
        require_columns(pd.DataFrame(columns=self.columns), wanted := list(dict.fromkeys(columns)))
        return wanted

    def _errors(self) -> AbstractContextManager[None]:
        return reading_errors(self.name)

    @abstractmethod
    def _read(self, columns: list[str]) -> pd.DataFrame: ...

    @abstractmethod
    def _batches(self, columns: list[str], numbers: set[str]) -> Iterator[pd.DataFrame]: ...
