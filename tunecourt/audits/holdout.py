"""The sealed holdout, and the checks on how it was drawn."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from tunecourt.audits.decision import level_of
from tunecourt.audits.dependence import LEAST_PERIODS, Dependence
from tunecourt.core.finding import Finding
from tunecourt.core.outcomes import Outcomes
from tunecourt.core.text import digest
from tunecourt.data.division import span_of
from tunecourt.data.fingerprint import repeated_share, row_keys

_LEAST_CLUSTERS = _LEAST_MINORITY = 10
_COPIED_SHARE = 0.05


@dataclass(frozen=True)
class Rows:
    """Encoded rows: their features, the columns of the user's rule, and their outcomes."""

    features: np.ndarray
    rule: np.ndarray
    outcomes: Outcomes
    own_table: bool
    """Whether they came in a table apart from the development rows."""

    def digest(self) -> bytes:
        """Of all that a verdict rests on, however the file spelt it."""
        own = self.outcomes
        groups = (pd.factorize(labels)[0] for labels in own.groups.values())
        roles = (own.target, own.weight, own.treatment, own.margin, own.cost, own.entity, own.time, *groups)
        return digest(row_keys(self.features, *self.rule.T, *roles).tobytes()).encode()


@dataclass(frozen=True)
class SealedHoldout:
    """Holds the rows for the judge. Opening it counts a look first, so no score is ever seen uncounted."""

    _rows: Rows
    marks: dict[str, np.ndarray]
    """By which the ledger knows these rows again."""

    def open(self, count_look: Callable[[dict[str, np.ndarray], Rows], int]) -> tuple[Rows, int]:
        look = count_look(self.marks, self._rows)
        return self._rows, look


def minority(target: np.ndarray) -> int:
    """The rows whose target is not the commonest value: what a ranking metric really has to go on."""
    return len(target) - int(np.unique(target, return_counts=True)[1].max())


def check_size(dependence: Dependence) -> Finding:
    units, rare = dependence.units, minority(dependence.outcomes.target)
    counts = f"The holdout has {units:,} independent units, and {rare:,} rows outside its commonest outcome."
    if units >= _LEAST_CLUSTERS and rare >= _LEAST_MINORITY:
        return Finding(code="holdout-size", status="passed", message=counts)
    message = f"{counts} Intervals need {_LEAST_CLUSTERS} of each: give more rows, or raise --holdout-size."
    return Finding(code="holdout-size", status="failed", message=message, blocks=True)


def check_looks(look: int) -> Finding:
    if look == 1:
        return Finding(code="holdout-looks", status="passed", message="This is the first look at these rows.")
    message = (
        f"This is look {look} at these rows. To allow for the earlier ones, intervals are "
        f"{100 * (1 - 2 * level_of(look)):.4g}% rather than 95%. Newer rows start the count again."
    )
    return Finding(code="holdout-looks", status="suspect", message=message)


def _few_periods(time: np.ndarray) -> str:
    count = len(np.unique(time))
    periods = "that period" if count == 1 else f"those {count} periods"
    return f"The judged rows date from {span_of(time)}. Intervals cover {periods} only, not how another might differ."


def check_periods(dependence: Dependence) -> list[Finding]:
    if (time := dependence.outcomes.time) is None:
        return []
    if dependence.blocks is None:
        message = f"{_few_periods(time)} That takes {LEAST_PERIODS} timestamps."
        return [Finding(code="time-few-periods", status="not-run", message=message)]
    message = "There are enough timestamps for intervals to allow for good and bad stretches of time."
    return [Finding(code="time-few-periods", status="passed", message=message)]


def scope(dependence: Dependence) -> str:
    """What the intervals allow for."""
    outcomes = dependence.outcomes
    units = {"whole entities": dependence.entities, "stretches of time": dependence.blocks}
    independent = " and ".join(name for name, codes in units.items() if codes is not None) or "single rows"
    drawn = f"Intervals count {independent} as units{'' if outcomes.weight is None else ', with their weights'}."
    if outcomes.time is None:
        return f"{drawn} They speak of rows like these, and not of a later time."
    if dependence.blocks is None:
        return f"{drawn} {_few_periods(outcomes.time)}"
    return f"{drawn} They speak of periods like {span_of(outcomes.time)}, and not of a future unlike them."


def check_time(last_trained: np.ndarray | None, holdout: Outcomes) -> Finding:
    if holdout.time is None:
        message = "Time was not tested: the judged rows are not a later period. Give --time if rows have dates."
        return Finding(code="time-order", status="not-run", message=message)
    if last_trained is None:
        message = "Whether these rows are later than the model's training rows is not known."
        return Finding(code="time-order", status="not-run", message=message)
    if early := int((holdout.time <= last_trained).sum()):
        message = (
            f"{early:,} holdout rows are no later than the development rows. Give a later holdout, or drop --time."
        )
        return Finding(code="time-order", status="failed", message=message, blocks=True)
    return Finding(code="time-order", status="passed", message="Every holdout row is later than every development row.")


def _by_chance(features: np.ndarray, outcomes: Outcomes) -> float:
    """The share of rows that would repeat if the columns were unrelated."""
    rng = np.random.default_rng(0)
    return repeated_share(row_keys(rng.permuted(features, axis=0), outcomes.target, outcomes.time))


def check_overlap(features: np.ndarray, development: Outcomes, holdout: Rows) -> Finding:
    """Rows or entities on both sides are remembered, not predicted. But coarse rows also repeat by chance."""
    outcomes = holdout.outcomes
    ours, theirs = development.entity, outcomes.entity
    shared = 0 if ours is None or theirs is None or development.time is not None else pd.Index(theirs).isin(ours).sum()
    if shared:
        message = f"{shared:,} holdout rows belong to entities that were trained on. Keep each entity on one side."
        return Finding(code="holdout-overlap", status="failed", message=message, blocks=True)
    known = row_keys(features, development.target, development.time)
    copied = float(pd.Index(row_keys(holdout.features, outcomes.target, outcomes.time)).isin(known).mean())
    if holdout.own_table and copied > repeated_share(known) + _COPIED_SHARE + 2 / np.sqrt(len(outcomes)):
        message = f"{copied:.0%} of the holdout's rows are copies of development rows. Remove them from one table."
        return Finding(code="holdout-overlap", status="failed", message=message, blocks=True)
    if copied > _COPIED_SHARE:
        # With few distinct rows a repeat is one more draw of a common case; with precise columns it is a copy.
        precise = max(len(np.unique(column)) for column in features[:: max(1, len(known) // 5000)].T)
        is_copy = precise > 0.5 * min(len(pd.unique(known)), 5000) and copied > max(
            0.25, 2 * _by_chance(features, development)
        )
        message = f"{copied:.0%} of the holdout's rows equal a development row. " + (
            "They look like copies: remove them, or keep them together with --entity."
            if is_copy
            else "That is harmless if they are different cases, and flatters the score if they are copies."
        )
        return Finding(
            code="holdout-overlap", status="failed" if is_copy else "suspect", message=message, blocks=is_copy
        )
    return Finding(code="holdout-overlap", status="passed", message="The holdout's rows are new to the model.")
