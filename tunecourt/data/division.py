"""A table divided by its contract into development rows, their folds, and a holdout."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from tunecourt.core.contract import Contract
from tunecourt.core.errors import InputError
from tunecourt.core.outcomes import Outcomes
from tunecourt.core.record import SplitSummary
from tunecourt.data import split
from tunecourt.data.roles import Labelled, check_columns, labelled_rows, outcome_columns
from tunecourt.data.spellings import in_one_case, in_one_spelling
from tunecourt.data.values import blank_out, is_numeric, to_labels, to_numbers

LEAST_DEVELOPMENT_ROWS, LEAST_HOLDOUT_ROWS = 40, 10
_HOLDOUT_SEED = 0
"""Fixed, so that trying seeds cannot shop for a kinder holdout."""


@dataclass(frozen=True)
class Division:
    development: Labelled
    holdout: Labelled
    notes: list[str]


def divide(frame: pd.DataFrame, holdout_frame: pd.DataFrame | None, contract: Contract) -> Division:
    whole, notes = labelled_rows(blank_out(frame, contract.missing), contract, "the table")
    if len(whole.rows) < LEAST_DEVELOPMENT_ROWS + (LEAST_HOLDOUT_ROWS if holdout_frame is None else 0):
        raise InputError(
            f"The table has too few usable rows ({len(whole.rows)}): tuning needs {LEAST_DEVELOPMENT_ROWS} and the "
            f"judge {LEAST_HOLDOUT_ROWS} more. {' '.join(notes)} Give more rows.".replace("  ", " ")
        )
    if holdout_frame is not None:
        check_columns(outcome_columns(contract, frame), holdout_frame, "the holdout")
        holdout, holdout_notes = labelled_rows(blank_out(holdout_frame, contract.missing), contract, "the holdout")
        notes, kept = notes + holdout_notes, _known_before(whole, holdout)
    else:
        if whole.timeline:
            kept, sealed = split.latest_period(whole.timeline, contract.holdout_size)
        else:
            strata, entities = _strata(whole.column(contract.target)), whole.entities(contract)
            kept, sealed = split.stratified_share(strata, entities, contract.holdout_size, _HOLDOUT_SEED)
        holdout = whole.take(sealed)
    if gap := len(whole.rows) - len(kept) - (len(holdout.rows) if holdout_frame is None else 0):
        notes.append(f"{gap:,} rows lie in the gap: their labels were not known when the holdout began.")
    if len(kept) < LEAST_DEVELOPMENT_ROWS or len(holdout.rows) < LEAST_HOLDOUT_ROWS:
        raise InputError(
            f"The split leaves too few rows: {len(kept):,} to develop on ({LEAST_DEVELOPMENT_ROWS} are needed) and "
            f"{len(holdout.rows):,} to judge ({LEAST_HOLDOUT_ROWS}). Give more rows, or check --holdout-size, "
            "--horizon and --entity."
        )
    return Division(whole.take(kept), holdout, notes)


def _strata(target: pd.Series) -> np.ndarray:
    values = to_numbers(target) if is_numeric(target) else in_one_case(in_one_spelling(to_labels(target)))
    return pd.factorize(values, sort=True)[0].astype(float)


def _known_before(whole: Labelled, holdout: Labelled) -> np.ndarray:
    """Of a table with a later holdout file, the rows whose labels were known when that file begins."""
    if whole.timeline and holdout.timeline:
        if whole.timeline.time.dtype.kind != holdout.timeline.time.dtype.kind:
            raise InputError("--time holds dates in one of the table and the holdout, and numbers in the other.")
        if (start := holdout.timeline.time.min()) > whole.timeline.time.max():
            return whole.timeline.before(start)
    return np.arange(len(whole.rows))


def make_folds(timeline: split.Timeline | None, outcomes: Outcomes, count: int, seed: int) -> list[split.Fold]:
    if timeline:
        return split.forward_folds(timeline, count)
    return split.stratified_folds(outcomes.target, outcomes.entity, count, seed)


def stamp(time: np.generic) -> str:
    return np.datetime_as_string(time, unit="auto") if time.dtype.kind == "M" else f"{time:.10g}"  # type: ignore[call-overload]


def span_of(times: np.ndarray) -> str:
    return " to ".join(dict.fromkeys((stamp(times.min()), stamp(times.max()))))


def summarize(division: Division, contract: Contract, folds: int) -> SplitSummary:
    timeline = division.holdout.timeline
    if division.holdout.frame is not division.development.frame:
        kind, description = "file", "a table of its own"
    elif timeline:
        kind, description = "time", f"the latest period, {stamp(timeline.time.min())} to {stamp(timeline.time.max())}"
    elif contract.entity:
        kind, description = "entity", f"whole entities of {contract.entity}, drawn at random"
    else:
        kind, description = "stratified", "rows drawn at random, stratified by the target"
    return SplitSummary(
        kind=kind,
        description=description,
        development_rows=len(division.development.rows),
        holdout_rows=len(division.holdout.rows),
        folds=folds,
    )
