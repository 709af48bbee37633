"""Row numbers and identifiers that predict: the file was sorted, or the keys were issued, by the outcome."""

from collections.abc import Iterator

import numpy as np

from tunecourt.audits.leakage.dependence import correlation
from tunecourt.audits.leakage.sheet import Column, Leak, Sheet
from tunecourt.data.identifiers import is_key

_STRETCHES, _LEAST_EXPLAINED = 50, 0.02


def check_keys(sheet: Sheet) -> Iterator[Leak]:
    in_file_order = np.argsort(sheet.rows)
    vouched = [
        column
        for column in sheet.having("feature")
        if column.kind == "number" and column.distinct > 0.9 * len(sheet.rows) and is_key(column.values[in_file_order])
    ]
    for column in (*sheet.having("identifier"), *vouched):
        if sheet.time and abs(correlation(column.ranks, sheet.time.ranks)) > 0.99:
            continue  # it only tells the time, and the split already answers for that
        if (explained := _explained(column, sheet.target)) >= _LEAST_EXPLAINED:
            evidence = (
                f"{column.name} names rows, yet its order explains {explained:.0%} of the variance of the target's "
                "ranks: the rows were sorted or numbered by something that the outcome depends on"
            )
            yield Leak("leak-identifier", (column.name,), False, evidence)


def _explained(key: Column, target: Column) -> float:
    """By stretches of the key, beyond chance; 0 unless far beyond it. One row stands for each repeated key."""
    rows = key.order[np.diff(key.codes[key.order], prepend=-1) != 0]
    ranks = target.ranks[rows]
    if (stretches := min(_STRETCHES, len(rows) // 20)) < 2 or not ranks.std():
        return 0.0
    stretch = np.arange(len(rows)) * stretches // len(rows)
    between = (np.bincount(stretch, ranks - ranks.mean()) ** 2 / np.bincount(stretch)).sum() / ranks.var()
    # Laurent and Massart's bound on a chi-square, at a chance of one in 20,000.
    freedom = stretches - 1
    return float((between - freedom) / len(rows)) if between > freedom + 2 * np.sqrt(10 * freedom) + 20 else 0.0
