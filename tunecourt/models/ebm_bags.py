"""Which rows each bag of an EBM learns from (1), and which stop it (-1). interpret would draw single rows."""

import numpy as np

from tunecourt.core.outcomes import units_of

PARTS = 7
"""A bag holds out one part in seven, close to interpret's 15%."""


def random_bags(label: np.ndarray, entity: np.ndarray | None, count: int, seed: int) -> np.ndarray:
    """Rows x bags. Whole entities are held out, evenly over the label; seven bags in a row hold each out once."""
    unit = units_of(entity, len(label))
    if unit.max() < 2:  # too few to spare one
        unit = np.arange(len(label))
    means = np.bincount(unit, label) / np.bincount(unit)
    rng, parts = np.random.default_rng(seed), min(PARTS, max(1, len(means) - 2))
    bags: list[np.ndarray] = []
    while len(bags) < count:
        # The two extremes always train, so that no bag is left with a single outcome.
        order = np.lexsort((rng.random(len(means)), means))[1:-1]
        dealt = rng.random((len(order) // parts + 1, parts)).argsort(axis=1).ravel()
        part = np.full(len(means), -1)
        part[order] = dealt[: len(order)]
        bags += [np.where(part[unit] == held, -1, 1) for held in range(parts)]
    return np.column_stack(bags[:count]).astype(np.int8)


def forward_bag(label: np.ndarray, time: np.ndarray | None) -> np.ndarray | None:
    """Rows x 1: the latest moments are held out, whole. None with no time, or no earlier rows to learn from."""
    if time is None:
        return None
    moment, counts = np.unique(time, return_inverse=True, return_counts=True)[1:]
    if len(counts) < 2:
        return None
    last = np.abs(np.cumsum(counts)[:-1] / len(label) - (1 - 1 / PARTS)).argmin()
    earlier = moment <= last
    return np.where(earlier, 1, -1).astype(np.int8)[:, None] if np.ptp(label[earlier]) else None
