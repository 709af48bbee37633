"""What was known of each entity at given moments, and what it did next.

Every window holds its start and not its end: features see the rows before a moment, and labels those from it on.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import lru_cache, partial

import numpy as np
import pandas as pd

from tunecourt.data.transactions import Transactions

TIME, PURCHASE, SPEND = "as_of", "future_purchase", "future_spend"
WINDOWS = (1, 3, 12)
"""In horizons."""
_FRACTIONS = 10**8

Total = Callable[[np.ndarray, np.ndarray], np.ndarray]
"""From the positions of a first row and of the one after a last."""


def _count(values: np.ndarray) -> Total:
    running = np.concatenate([[0], np.cumsum(values, dtype=np.int64)])
    return lambda start, end: running[end] - running[start]


def _money(amounts: np.ndarray) -> Total:
    """In integers, to eight decimals: the rounding of a running float would carry other rows, future ones too."""
    whole = np.trunc(amounts)
    units, fractions = (_count(part.astype(np.int64)) for part in (whole, np.rint((amounts - whole) * _FRACTIONS)))
    return lambda start, end: (units(start, end) * float(_FRACTIONS) + fractions(start, end)) / _FRACTIONS


def _per(total: np.ndarray, count: np.ndarray) -> np.ndarray:
    return total / np.where(count > 0, count, np.nan)


def recency_name(log: Transactions) -> str:
    return _of_time("recency", log)


def _of_time(name: str, log: Transactions) -> str:
    return f"{name}_days" if log.clock.dated else name


def named(name: str, log: Transactions) -> str:
    """A generated column's name in the table. The entity column keeps the user's, so the other gives way."""
    return f"{name}_snapshot" if name == log.entities.name else name


def _reached(keys: np.ndarray, origins: np.ndarray, moments: np.ndarray, moment: int) -> np.ndarray:
    """For each entity, the position after its last row before this moment."""
    return keys.searchsorted(origins + moments.searchsorted(moment))


class _History:
    """Running totals over the log, which answer for any window with two look-ups."""

    def __init__(self, log: Transactions, horizon: int) -> None:
        moments, places = np.unique(log.ticks, return_inverse=True)
        keys = log.owner * len(moments) + places
        order = keys.argsort()  # an entity's rows together, the earliest first
        amount = None if log.amount is None else log.amount[order]
        log = replace(log, owner=log.owner[order], ticks=log.ticks[order], amount=amount)
        self._log, self._horizon = log, horizon
        # One date's windows usually begin at other dates.
        origins = np.arange(len(log.entities)) * len(moments)
        self._reached = lru_cache(2 * max(WINDOWS))(partial(_reached, keys[order], origins, moments))
        self._starts = keys[order].searchsorted(origins)
        bought = np.ones(len(log.ticks), dtype=bool) if log.amount is None else ~(log.amount < 0)
        rows = np.flatnonzero(bought)
        days, new_day = log.ticks[rows] // log.clock.day, np.zeros(len(bought), dtype=bool)
        new_day[rows] = (np.diff(log.owner[rows], prepend=-1) != 0) | (np.diff(days, prepend=0) != 0)
        self._purchases, self._days = _count(bought), _count(new_day)
        self._purchase_ticks = np.append(log.ticks[rows], 0)  # the spare is read for entities with no purchase
        if log.amount is not None:
            amounts = np.nan_to_num(log.amount)
            self._spend, self._paid = _money(amounts), _money(np.maximum(amounts, 0))
            self._priced = _count(log.amount >= 0)

    def seen(self, moment: int) -> np.ndarray:
        return np.flatnonzero(self._reached(moment) > self._starts)

    def features(self, moment: int, seen: np.ndarray) -> Iterator[tuple[str, np.ndarray]]:
        log, day = self._log, self._log.clock.day
        start, now = self._starts[seen], self._reached(moment)[seen]
        spans = (times * self._horizon for times in WINDOWS)
        since = {log.clock.name(span): self._reached(moment - span)[seen] for span in spans} | {"total": start}
        purchases, days = self._purchases(start, now), self._days(start, now)
        of_others = self._purchases(np.array(0), start)
        first, last = self._purchase_ticks[of_others], self._purchase_ticks[of_others + purchases - 1]
        yield recency_name(log), np.where(purchases > 0, (moment - last) / day, np.nan)
        yield _of_time("tenure", log), (moment - log.ticks[start]) / day
        yield _of_time("mean_gap", log), _per(last // day - first // day, days - 1)
        yield "active_days" if log.clock.dated else "active_periods", days
        for window, begin in since.items():
            yield f"purchases_{window}", self._purchases(begin, now)
        if log.amount is not None:
            for window, begin in since.items():
                yield f"spend_{window}", self._spend(begin, now)
            yield "mean_amount", _per(self._paid(start, now), self._priced(start, now))
            yield "refunds_total", now - start - purchases

    def labels(self, moment: int, seen: np.ndarray) -> Iterator[tuple[str, np.ndarray]]:
        now, end = self._reached(moment)[seen], self._reached(moment + self._horizon)[seen]
        yield PURCHASE, (self._purchases(now, end) > 0).astype(np.int64)
        if self._log.amount is not None:
            yield SPEND, self._spend(now, end)


def snapshot_table(log: Transactions, moments: np.ndarray, horizon: int, labelled: bool) -> pd.DataFrame:
    """A row for each moment and each entity seen before it, in that order."""
    counts = log.rows_at(moments)
    owners, columns = np.empty(counts.sum(), dtype=np.intp), dict[str, np.ndarray]()
    filled, first_owner = counts.cumsum() - counts, 0
    for block in log.blocks():
        history = _History(block, horizon)
        for index, moment in enumerate(moments.tolist()):
            seen = history.seen(moment)
            rows = slice(filled[index], filled[index] + len(seen))
            owners[rows], filled[index] = seen + first_owner, rows.stop
            for name, values in (*history.features(moment, seen), *(history.labels(moment, seen) if labelled else ())):
                if name not in columns:
                    columns[name] = np.empty(len(owners), dtype=values.dtype)
                columns[name][rows] = values
        first_owner += len(block.entities)
    generated = {TIME: log.clock.times(moments.repeat(counts)), **columns}
    table = {log.entities.name: log.entities.array.take(owners), **{named(n, log): v for n, v in generated.items()}}
    return pd.DataFrame(table, copy=False)
