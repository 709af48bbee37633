"""Training rows that come back altered: rounded, recoded, or with a column brought up to date.

No exact hash finds them. But among rows that agree in most columns, or in their entity, old ones all keep their label,
and a later month's do not.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from tunecourt.core.finding import Finding
from tunecourt.core.outcomes import Outcomes
from tunecourt.data.fingerprint import row_keys
from tunecourt.data.profile import sample_rows

_PROBES, _VIEWS = 1000, 6
_LEAST_HITS, _SAME_LABELS = 10, 0.98
_DROPPED_BITS = 14
"""Of a float's 23: what is left is about three digits."""


def _views(features: np.ndarray, levels: Sequence[int], outcomes: Outcomes, dated: bool) -> Iterator[np.ndarray]:
    """Each row's key by its entity, by its numbers, and by all but one sixth of its columns in turn."""
    time, count = outcomes.time if dated else None, features.shape[1]
    yield row_keys(features[:, :0], outcomes.entity, time)
    terms, numbers = np.zeros((_VIEWS, len(features)), dtype=np.uint64), np.zeros(len(features), dtype=np.uint64)
    for index in range(count):
        bits = np.ascontiguousarray(features[:, index]).view(np.uint32)
        rounded = ((bits + np.uint32(1 << _DROPPED_BITS - 1)) >> _DROPPED_BITS << _DROPPED_BITS).view(np.float32)
        term = row_keys((features[:, index] if levels[index] else rounded)[:, None], np.full(1, index))
        terms[index % _VIEWS] += term
        numbers += term * np.uint64(not levels[index])
    for keys in (numbers, *(terms.sum(axis=0) - terms)):
        yield row_keys(features[:, :0], keys, time)


@dataclass(frozen=True)
class Probes:
    """Views x (the commonest outcome, the others) x rows: hashes of a sample of the rows that a view tells apart."""

    keys: np.ndarray
    labelled: np.ndarray
    return_rates: np.ndarray
    """By view, the chance that one such row is matched by one fresh row."""
    levels: np.ndarray

    @classmethod
    def of(cls, features: np.ndarray, levels: Sequence[int], outcomes: Outcomes) -> "Probes":
        values, counts = np.unique(outcomes.target, return_counts=True)
        is_usual, rates = outcomes.target == values[counts.argmax()], []
        keys, labelled = np.zeros((2, _VIEWS + 2, 2, _PROBES), dtype=np.uint64)
        for view, every in enumerate(_views(features, levels, outcomes, dated=True)):
            _, first, counts = np.unique(every, return_index=True, return_counts=True)
            single = first[counts == 1]
            rates.append(2 * np.count_nonzero(counts == 2) / max(len(single), 1) / len(every))
            for side, mask in enumerate((is_usual, ~is_usual)):
                rows = sample_rows(single[mask[single]], _PROBES)
                keys[view, side, : len(rows)] = every[rows]
                labelled[view, side, : len(rows)] = row_keys(features[rows, :0], every[rows], outcomes.target[rows])
        return cls(keys, labelled, np.array(rates), np.array(levels))

    def check(self, features: np.ndarray, outcomes: Outcomes, dated: bool) -> Finding:
        for view, every in enumerate(_views(features, self.levels.tolist(), outcomes, dated)):
            held, matched = self.keys[view] != 0, pd.Index(every).isin(self.keys[view].ravel())
            labelled = row_keys(features[:, :0][matched], every[matched], outcomes.target[matched])
            hits = (held & np.isin(self.keys[view], every[matched])).sum(axis=1)
            same = (held & np.isin(self.labelled[view], labelled)).sum(axis=1)
            by_chance = held.sum() * -np.expm1(-self.return_rates[view] * len(every))
            if (
                hits[1] >= _LEAST_HITS
                and hits.sum() > 2 * by_chance + _LEAST_HITS
                and (same >= _SAME_LABELS * hits).all()
            ):
                message = (
                    f"About {hits.sum() / held.sum():.0%} of the training rows are among these, altered but with the "
                    "same labels, so the score is flattered. Remove them, or give the rows as they were trained on."
                )
                return Finding(code="holdout-overlap", status="failed", message=message, blocks=True)
        return Finding(code="holdout-overlap", status="passed", message="The judged rows are new to the model.")
