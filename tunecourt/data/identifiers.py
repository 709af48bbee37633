"""Columns that name a row rather than describe it. Judged by their values, never by their name."""

import numpy as np

from tunecourt.data.cells import Cells


def unique_text(labels: Cells) -> str | None:
    """Why labels are of no use as categories, if they hardly repeat; else None."""
    counts = labels.counts
    single = counts == 1
    mostly_single = single.sum() >= 5 and single.sum() > counts.sum() / 2
    barely_repeated = counts.size > 2000 and counts.mean() < 4  # a customer's key in a table of orders
    if not (mostly_single or barely_repeated):
        return None
    return "free text" if labels.texts.str.count(r"\s+").mean() >= 2 else "identifier"


def is_key(values: np.ndarray) -> bool:
    """Whether these numbers, in row order and with none missing, are a row counter or a key.

    Being all distinct is not enough: prices and incomes can be.
    """
    if values.size < 10 or not np.isfinite(values).all() or (values != np.round(values)).any():
        return False
    distinct = np.unique(values)
    ties = values.size - distinct.size
    if ties > 0.05 * values.size or np.abs(distinct).max() >= 2**53:
        return False
    gaps = np.diff(distinct).astype(np.int64)
    # Independent measurements tie about half as often as they land one step apart. Keys do the second only.
    neighbours = np.count_nonzero(gaps == np.gcd.reduce(gaps))
    if neighbours >= min(30, 0.7 * values.size) and ties <= neighbours / 15:
        return True
    # Sparse keys are spread evenly (by the Kolmogorov distance), and either run in row order or are long.
    spread = (distinct - distinct[0]) / (distinct[-1] - distinct[0])
    even = np.abs(spread - np.linspace(0, 1, distinct.size)).max() < min(0.1, 0.02 + 2 / np.sqrt(distinct.size))
    steps = np.diff(values)
    ordered = (steps > 0).all() or (steps < 0).all()
    return bool(not ties and even and (ordered or np.median(distinct) >= 1e7))
