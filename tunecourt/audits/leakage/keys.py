"""Row numbers and identifiers that predict: the file was sorted, or the keys were issued, by the outcome."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from tunecourt.audits.leakage.dependence import correlation, explained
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
        if (share := _explained(column, sheet.target)) >= _LEAST_EXPLAINED:
            evidence = (
                f"{column.name} names rows, yet its order explains {share:.0%} of the variance of the target's "
                "ranks: the rows were sorted or numbered by something that the outcome depends on"
            )
            yield Leak("leak-identifier", (column.name,), False, evidence)


def _explained(key: Column, target: Column) -> float:
    """One row stands for each repeated key, whose rows are alike for another reason."""
    first = np.zeros(len(key.values), dtype=bool)
    first[key.order[np.diff(key.codes[key.order], prepend=-1) != 0]] = True
    ordered = replace(key.where(first), kind="number")
    return explained(ordered, target, int(np.clip(key.distinct // 20, 2, _STRETCHES)))
