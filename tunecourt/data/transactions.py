"""A transaction log, as its entities, times and amounts."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count

import numpy as np
import pandas as pd

from tunecourt.core.errors import InputError
from tunecourt.data.cells import cells_of
from tunecourt.data.clock import Clock
from tunecourt.data.values import to_numbers, to_times

_LARGEST_AMOUNT = 1e15
_ENTITIES_A_BLOCK, _MOST_BLOCKS = 1 << 13, 1 << 16


@dataclass(frozen=True)
class Transactions:
    """`owner`, `ticks` and `amount` have an entry for each row. An owner is a position among the `entities`."""

    entities: pd.Series
    """Each one once, in order, under the log's name for them."""
    clock: Clock
    owner: np.ndarray
    ticks: np.ndarray
    amount: np.ndarray | None

    @cached_property
    def moments(self) -> np.ndarray:
        """The ticks, in order."""
        return np.sort(self.ticks)

    @cached_property
    def arrivals(self) -> np.ndarray:
        """The first tick of each entity."""
        first = np.full(len(self.entities), np.iinfo(np.int64).max)
        np.minimum.at(first, self.owner, self.ticks)
        return first

    def rows_at(self, moments: np.ndarray) -> np.ndarray:
        """For each moment, how many entities were seen before it."""
        return np.sort(self.arrivals).searchsorted(moments)

    def blocks(self) -> Iterator["Transactions"]:
        """Logs of consecutive entities. Each fits the processor's cache, which keeps the time linear in the rows."""
        size = max(_ENTITIES_A_BLOCK, len(self.entities) // _MOST_BLOCKS + 1)
        block = (self.owner // size).astype(np.uint16)  # NumPy sorts 16 bits by radix
        by_block = np.split(block.argsort(kind="stable"), np.bincount(block).cumsum()[:-1])
        for first, rows in zip(count(0, size), by_block):
            amount = None if self.amount is None else self.amount[rows]
            entities = self.entities.iloc[first : first + size]
            yield Transactions(entities, self.clock, self.owner[rows] - first, self.ticks[rows], amount)


def read_transactions(
    frame: pd.DataFrame, entity: str, time: Sequence[str], amount: str | None
) -> tuple[Transactions, list[str]]:
    """The rows that have an entity and a time, and notes on the others and on odd amounts."""
    times, (codes, entities) = to_times(frame, time).to_numpy(), _entities(frame[entity])
    lacking = {entity: codes < 0, ",".join(time): pd.isna(times) & (codes >= 0)}
    notes = [f"Rows with no {name} were dropped: {lost.sum():,}." for name, lost in lacking.items() if lost.any()]
    if not (whole := (codes >= 0) & ~pd.isna(times)).any():
        raise InputError(f"No row of the log has both an entity and a time. {' '.join(notes)} Check the two columns.")
    rows = slice(None) if whole.all() else whole
    (clock, ticks), amounts = Clock.reading(times[rows]), None
    if amount is not None:
        amounts = _amounts(frame[amount])[rows]
        kinds = {
            f"with no {amount} count as purchases, and add nothing to spend": np.isnan(amounts),
            f"with a negative {amount} are refunds, which lower spend and are no purchases": amounts < 0,
        }
        notes += [f"Rows {kind}: {found.sum():,}." for kind, found in kinds.items() if found.any()]
    return Transactions(entities, clock, codes[rows], ticks, amounts), notes


def _entities(column: pd.Series) -> tuple[np.ndarray, pd.Series]:
    """Each row's code, -1 where blank. Numbers stay numbers, and text is compared as `tune` compares it."""
    if column.dtype.kind in "iuf":
        codes, distinct = pd.factorize(column, sort=True)
        entities = pd.Series(distinct, name=column.name)
        return codes, entities.convert_dtypes() if column.dtype.kind == "f" else entities
    cells = cells_of(column).labelled()
    places, texts = pd.factorize(cells.texts, sort=True)
    return cells.spread(places, -1), pd.Series(texts, name=column.name)


def _amounts(column: pd.Series) -> np.ndarray:
    amounts = to_numbers(column)
    if (bad := np.flatnonzero(np.abs(amounts) >= _LARGEST_AMOUNT)).size:
        raise InputError(
            f"Column {column.name!r} has {amounts[bad[0]]:g} in data row {bad[0] + 1}, which is too large to be an "
            "amount. Correct it, or leave it blank."
        )
    return amounts
