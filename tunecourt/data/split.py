"""Which rows train, validate and judge. Positions in, positions out: nothing here reads a feature."""

from dataclasses import dataclass

import numpy as np

from tunecourt.core.errors import InputError
from tunecourt.core.outcomes import units_of

Fold = tuple[np.ndarray, np.ndarray]
"""Training rows and validation rows."""

LARGE_ROWS = 100_000
"""From here on one validation set is precise enough, and more folds only cost time."""
_SINGLE_FOLD_SHARE = 0.2
_STRATA = 10


def default_folds(rows: int) -> int:
    return 1 if rows >= LARGE_ROWS else 4


@dataclass(frozen=True)
class Timeline:
    """When each row was ranked, and when its label became known."""

    time: np.ndarray
    known: np.ndarray

    def take(self, rows: np.ndarray) -> "Timeline":
        return Timeline(self.time[rows], self.known[rows])

    def before(self, cut: np.generic) -> np.ndarray:
        """The rows that could have trained a model at `cut`."""
        return np.flatnonzero((self.time < cut) & (self.known <= cut))

    def cuts(self, shares: np.ndarray) -> np.ndarray:
        """The distinct timestamps that come nearest to having these shares of the rows before them."""
        stamps, counts = np.unique(self.time, return_counts=True)
        if len(stamps) < 2:
            raise InputError(
                "The --time column has too few distinct values: a temporal split needs at least three periods "
                "(to train, to validate and to judge). Give a finer time column, or drop --time."
            )
        earlier = np.cumsum(counts)[:-1] / len(self.time)
        return np.unique([stamps[1:][np.abs(earlier - share).argmin()] for share in shares])


def latest_period(timeline: Timeline, share: float) -> Fold:
    """The rows before the latest `share` whose labels were known by then, and that period's rows."""
    [cut] = timeline.cuts(np.array([1 - share]))
    return timeline.before(cut), np.flatnonzero(timeline.time >= cut)


def forward_folds(timeline: Timeline, count: int) -> list[Fold]:
    """Consecutive blocks of the later half, each trained on its past; the latest first.

    Coarse timestamps, or a horizon that leaves a block no past, give fewer folds than `count`.
    """
    if count == 1:
        return [latest_period(timeline, _SINGLE_FOLD_SHARE)]
    cuts = timeline.cuts(np.linspace(0.5, 1, count + 1)[:-1])
    block = np.searchsorted(cuts, timeline.time, side="right") - 1
    folds = [(timeline.before(cut), np.flatnonzero(block == index)) for index, cut in enumerate(cuts)][::-1]
    return [fold for fold in folds if len(fold[0])] or folds[:1]


def _dealing_order(target: np.ndarray, entity: np.ndarray | None, rng: np.random.Generator) -> np.ndarray:
    """Each row's place in an order that is random within strata of the target. An entity's rows share a place."""
    unit = units_of(entity, len(target))
    level: np.ndarray = np.bincount(unit, target) / np.bincount(unit)
    if len(np.unique(level)) > 2 * _STRATA:
        level = np.searchsorted(np.quantile(level, np.linspace(0, 1, _STRATA + 1)[1:-1]), level)
    return np.argsort(np.lexsort((rng.random(len(level)), level)))[unit]


def stratified_share(target: np.ndarray, entity: np.ndarray | None, share: float, seed: int) -> Fold:
    """The rest, and `share` of the rows (or of the entities, whole) with the target's mix."""
    place = _dealing_order(target, entity, np.random.default_rng(seed))
    chosen = np.floor((place + 1) * share + 0.5) > np.floor(place * share + 0.5)
    return np.flatnonzero(~chosen), np.flatnonzero(chosen)


def stratified_folds(target: np.ndarray, entity: np.ndarray | None, count: int, seed: int) -> list[Fold]:
    if count == 1:
        return [stratified_share(target, entity, _SINGLE_FOLD_SHARE, seed)]
    fold = _dealing_order(target, entity, np.random.default_rng(seed)) % count
    return [(np.flatnonzero(fold != index), np.flatnonzero(fold == index)) for index in range(count)]
