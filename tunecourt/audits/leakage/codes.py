"""Codes for "no answer" among the numbers of a target, which a model would learn to rank as extreme values."""

import re
import shlex
from collections.abc import Iterator

import numpy as np

from tunecourt.audits.leakage.sheet import Leak, NotRun, Result

_CUSTOMARY = re.compile(r"9+[6-9]|[89]|77+|88+|-(9*[1-9]|77+|88+)")
_MOST_CODES, _LEAST_ROWS, _NEAREST = 4, 5, 10


def check_codes(name: str, values: np.ndarray | None) -> Iterator[Result]:
    """`values` is the target of every row as it was written, or None if it is not a column of numbers."""
    if values is None:
        yield NotRun("leak-no-answer")
        return
    distinct, counts = np.unique(values, return_counts=True)
    codes = sorted([*_at_end(distinct, counts), *_at_end(distinct[::-1], counts[::-1])])
    if codes:
        share = counts[np.isin(distinct, codes)].sum() / len(values)
        evidence = (
            f"{name} is {' or '.join(f'{code:.0f}' for code in codes)} in {share:.1%} of the rows, apart from its "
            'other values: that looks like a code for "no answer"'
        )
        flags = " ".join(f"--missing {shlex.quote(f'{name}={code:.0f}')}" for code in codes)
        yield Leak("leak-no-answer", (name,), False, evidence, f"If it is, give {flags}.")


def _at_end(distinct: np.ndarray, counts: np.ndarray) -> list[float]:
    """The codes among the last values, which run outwards."""
    for size in range(min(_MOST_CODES, len(distinct) - 2), 0, -1):
        codes, rest, rows = distinct[-size:], distinct[:-size], counts[-size:].sum()
        # Zero is an amount, however far it lies from the others.
        if rows < _LEAST_ROWS or (codes % 1).any() or not codes.all():
            continue
        steps = np.abs(np.diff(rest))
        gap = abs(codes[0] - rest[-1]) / steps[-_NEAREST:].max()
        usual = counts[:-size][-_NEAREST:].mean()
        if all(_CUSTOMARY.fullmatch(f"{code:.0f}") for code in codes):
            only_negatives = (
                codes.max() < 0 <= rest.min() and len(rest) > 5 and (size == 1 or gap > 1 or steps.min() < 1)
            )
            heaped = size == 1 and abs(codes[0]) > 90 and gap >= 1 and rows > 10 * usual
            # In a thinning tail, gaps open by chance.
            apart = gap >= 3 or (gap >= 2 and counts[-size - 1] >= _LEAST_ROWS and rows >= 0.005 * counts.sum())
            if only_negatives or heaped or apart:
                return codes.tolist()
        elif size == 1 and rows >= max(2 * _LEAST_ROWS, 0.01 * counts.sum()):
            # A scale with every step in use, then a hole, then a heap; or a heap further off than the rest is wide.
            scale = len(rest) >= 4 and (steps == 1).all() and gap >= 2 and counts[-2] >= 2 * _LEAST_ROWS
            if scale or (len(rest) >= _NEAREST and abs(codes[0] - rest[-1]) > np.ptp(rest)):
                return codes.tolist()
    return []
