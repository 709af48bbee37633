"""The moments at which a log's snapshots are taken, and what a user should know about them."""

import numpy as np

from tunecourt.core.errors import InputError
from tunecourt.data.clock import MONTHLY
from tunecourt.data.transactions import Transactions

MOST_DATES, MOST_ROWS = 20_000, 100_000_000


def labelled_moments(log: Transactions, horizon: int, every: str, start: object, end: object) -> np.ndarray:
    """Counted from the log's first day, so that a longer log keeps the earlier dates."""
    clock, first = log.clock, int(log.moments[0])
    last = _complete_until(log, end) - horizon
    given = None if start is None else clock.moment("--start", start)
    if every == MONTHLY and clock.dated:
        moments = clock.month_starts(first + 1 if given is None else max(given, first + 1), last)
    else:
        step = clock.span("--every", every)
        origin = clock.midnight(first) if given is None else given
        origin += max((first - origin) // step + 1, 0) * step  # nobody is seen until after the first row
        moments = np.array(range(origin, last + 1, step)[: MOST_DATES + 1], dtype=np.int64)
    if not moments.size:
        raise InputError(
            f"{_extent(log)}, which leaves no snapshot with a past and a whole horizon after it. "
            "Give a longer log, a shorter --horizon or --every, or an earlier --start."
        )
    if len(moments) > MOST_DATES or log.rows_at(moments).sum() > MOST_ROWS:
        raise InputError(
            f"{_extent(log)}: that makes more than {MOST_DATES:,} dates or {MOST_ROWS:,} rows. "
            "Give a longer --every, or bound the dates with --start and --end."
        )
    return moments


def labelled_notes(log: Transactions, moments: np.ndarray, horizon: int) -> list[str]:
    notes, text = [], log.clock.text
    if (silent := moments[log.moments.searchsorted(moments) == log.moments.searchsorted(moments + horizon)]).size:
        notes.append(
            f"The log has no row at all in the horizon after {len(silent):,} of the dates, the first being "
            f"{text(silent[0])}. If rows are missing there, or a time is wrong, bound the dates with --start and --end."
        )
    # Each of two cuts needs the labels before it to be known.
    validated = moments[moments >= moments[0] + horizon]
    if not validated.size or validated[0] + horizon > moments[-1]:
        notes.append(
            "These are too few dates to tune on: training, validation and the holdout must lie a horizon apart. "
            "Give a longer log, or a shorter --horizon or --every."
        )
    return notes


def unlabelled_moment(log: Transactions, as_of: object) -> tuple[int, list[str]]:
    moment = log.clock.moment("--as-of", as_of)
    if moment <= log.moments[0]:
        raise InputError(f"{_extent(log)}, so nobody was seen before {log.clock.text(moment)}. Give a later --as-of.")
    stale = f"{_extent(log)}. The time from then until --as-of counts as time without purchases."
    return moment, [stale] if moment > _end_of_last_day(log) else []


def _end_of_last_day(log: Transactions) -> int:
    return int(log.clock.midnight(log.moments[-1]) + log.clock.day)


def _complete_until(log: Transactions, end: object) -> int:
    """A log of dates holds all of its last day. One with times of day may have been cut off at its last row."""
    if end is None:
        return _end_of_last_day(log) if log.clock.whole_days else int(log.moments[-1])
    if (moment := log.clock.moment("--end", end)) > _end_of_last_day(log):
        raise InputError(f"{_extent(log)}, so --end can be {log.clock.text(_end_of_last_day(log))} at the latest.")
    return moment


def _extent(log: Transactions) -> str:
    return f"The log runs from {log.clock.text(log.moments[0])} to {log.clock.text(log.moments[-1])}"
