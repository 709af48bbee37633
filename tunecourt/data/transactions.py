"""A transaction log, read and sorted by entity and time."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from tunecourt.core.errors import InputError
from tunecourt.data.cells import cells_of
from tunecourt.data.clock import Clock
from tunecourt.data.values import to_numbers, to_times

_LARGEST_AMOUNT = 1e15


@dataclass(frozen=True)
class Transactions:
    """`owner`, `ticks` and `amount` have an entry for each row: an entity's rows are together, the earliest first."""

    entities: pd.Series
    """Each one once, in order, under the log's name for them."""
    clock: Clock
    moments: np.ndarray
    """The distinct ticks, in order."""
    keys: np.ndarray
    """Owner x the count of moments + the place of the row's own among them: what the rows are sorted by."""
    owner: np.ndarray
    ticks: np.ndarray
    amount: np.ndarray | None

    @cached_property
    def starts(self) -> np.ndarray:
        return self.reached(int(self.moments[0]))

    def reached(self, moment: int) -> np.ndarray:
        """For each entity, the position after its last row before this moment."""
        return self.keys.searchsorted(
            np.arange(len(self.entities)) * len(self.moments) + self.moments.searchsorted(moment)
        )


def read_transactions(
    frame: pd.DataFrame, entity: str, time: Sequence[str], amount: str | None
) -> tuple[Transactions, list[str]]:
    """The rows that have an entity and a time, and notes on the others and on odd amounts."""
    times, (codes, entities) = to_times(frame, time).to_numpy(), _entities(frame[entity])
    lacking = {entity: codes < 0, ",".join(time): pd.isna(times) & (codes >= 0)}
    notes = [f"Rows with no {name} were dropped: {lost.sum():,}." for name, lost in lacking.items() if lost.any()]
    if not (rows := np.flatnonzero((codes >= 0) & ~pd.isna(times))).size:
        raise InputError(f"No row of the log has both an entity and a time. {' '.join(notes)} Check the two columns.")
    clock, ticks = Clock.reading(times[rows])
    moments, places = np.unique(ticks, return_inverse=True)
    keys = codes[rows] * len(moments) + places
    order = keys.argsort()
    rows, amounts = rows[order], None
    if amount is not None:
        amounts = _amounts(frame[amount])[rows]
        kinds = {
            f"with no {amount} count as purchases, and add nothing to spend": np.isnan(amounts),
            f"with a negative {amount} are refunds, which lower spend and are no purchases": amounts < 0,
        }
        notes += [f"Rows {kind}: {found.sum():,}." for kind, found in kinds.items() if found.any()]
    return Transactions(entities, clock, moments, keys[order], codes[rows], ticks[order], amounts), notes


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
