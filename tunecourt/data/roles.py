"""The columns that have a role in the contract, read as outcomes."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from tunecourt.core.contract import Contract, duration, flag_of, seconds
from tunecourt.core.errors import InputError, suggest
from tunecourt.core.outcomes import Outcomes
from tunecourt.data.margins import comes_with_the_sale
from tunecourt.data.spellings import in_one_spelling, spelt_as, truth_of
from tunecourt.data.split import Timeline
from tunecourt.data.values import is_numeric, known_label, to_labels, to_levels, to_numbers, to_times

NO_GROUP = "(missing)"
_LONGEST_HORIZON = 1000 * 365 * 86_400


def time_columns(contract: Contract, frame: pd.DataFrame) -> list[str]:
    if contract.time is None:
        return []
    return [contract.time] if contract.time in frame.columns else [part.strip() for part in contract.time.split(",")]


def directed(term: str, frame: pd.DataFrame) -> tuple[str, int]:
    """`COL` or `COL:low` as the column, with 1 where high values come first and -1 where low ones do."""
    column, _, end = term.rpartition(":")
    if term in frame.columns or not column or end not in ("high", "low"):
        return term, 1
    return column, -1 if end == "low" else 1


def rule_columns(contract: Contract, frame: pd.DataFrame) -> list[tuple[str, int]]:
    return [directed(term, frame) for term in contract.rule]


def outcome_columns(contract: Contract, frame: pd.DataFrame) -> dict[str, list[str]]:
    """By term, the columns that the judge reads."""
    single = ("target", "weight", "outcome_time", "entity", "treatment", "margin", "cost")
    named = {term: [getattr(contract, term)] for term in single if isinstance(getattr(contract, term), str)}
    rule = [column for column, _ in rule_columns(contract, frame)]
    return named | {"time": time_columns(contract, frame), "groups": list(contract.groups), "rule": rule}


def check_columns(named: dict[str, list[str]], frame: pd.DataFrame, table: str) -> None:
    for term, columns in named.items():
        for column in columns:
            if column not in frame.columns:
                raise InputError(f"{flag_of(term)}: {table} has no column {column!r}. {suggest(column, frame.columns)}")


def settle_terms(contract: Contract, frame: pd.DataFrame) -> Contract:
    """The contract with money that names no column read as numbers, and the arms of an experiment spelt out."""
    settled: dict[str, object] = {}
    for term in ("margin", "cost"):
        value = getattr(contract, term)
        if isinstance(value, str) and value not in frame.columns and np.isfinite(pd.to_numeric(value, errors="coerce")):
            settled[term] = float(value)
    contract = contract.model_copy(update=settled)
    of_columns = ("exclude", "keep", "feature", "categorical", "missing", "monotone")
    choices = {term: list(getattr(contract, term)) for term in of_columns}
    named = outcome_columns(contract, frame)
    check_columns(named | choices, frame, "the table")
    for term, columns in (named | choices).items():
        if term not in ("target", "missing", "exclude", "categorical") and contract.target in columns:
            raise InputError(
                f"{flag_of(term)} names the target {contract.target!r}, which would leak it. Name another."
            )
    return contract if contract.treatment is None else _with_arms(contract, frame[contract.treatment])


def _with_arms(contract: Contract, column: pd.Series) -> Contract:
    arms = sorted(in_one_spelling(to_labels(column)).dropna().unique())
    is_no = truth_of(pd.Series(arms, dtype="str")) == 0
    obvious = [
        arm for arm, no in zip(arms, is_no, strict=True) if (no and len(arm) > 1) or arm.casefold() in ("0", "control")
    ]
    if contract.control is None and len(obvious) != 1:
        raise InputError(f"Say which arm of {column.name!r} was left alone, with --control. {suggest('', arms)}")
    control = obvious[0] if contract.control is None else known_label(contract.control, arms)
    treated = [known_label(arm, arms) for arm in contract.treated] or [arm for arm in arms if arm != control]
    for arm in (control, *treated):
        if arm not in arms:
            raise InputError(f"The treatment {column.name!r} never takes the value {arm!r}. {suggest(arm, arms)}")
    if not treated or control in treated or (len(treated) > 1 and not contract.treated):
        raise InputError(f"Name the arms to compare with the control {control!r}, with --treated. {suggest('', arms)}")
    return contract.model_copy(update={"control": control, "treated": tuple(treated)})


def _arms(column: pd.Series, contract: Contract) -> pd.Series:
    return spelt_as(to_labels(column), [str(contract.control), *contract.treated])


def _groups(frame: pd.DataFrame, name: str) -> pd.Series:
    return to_levels(frame[name]).fillna(NO_GROUP)


def money(frame: pd.DataFrame, amount: float | str | None, rows: np.ndarray | None = None) -> np.ndarray | None:
    """A margin or cost for each row."""
    if not isinstance(amount, str):
        return None if amount is None else np.full(len(frame) if rows is None else len(rows), amount)
    return _amounts(frame[amount] if rows is None else frame[amount].iloc[rows], -np.inf)


def _amounts(series: pd.Series, least: float) -> np.ndarray:
    values = to_numbers(series)
    if (bad := np.flatnonzero(~np.isfinite(values) | (values < least))).size:
        found = "no value" if np.isnan(values[bad[0]]) else f"the value {values[bad[0]]:g}"
        raise InputError(
            f"Column {series.name!r} has {found} in data row {series.index[bad[0]] + 1}, and its role needs a "
            f"{'number of 0 or more' if least == 0 else 'number'} in every row. Fill it in, or drop the row."
        )
    return values


def _is_present(series: pd.Series) -> np.ndarray:
    return ~np.isnan(to_numbers(series)) if is_numeric(series) else to_labels(series).notna().to_numpy()


@dataclass(frozen=True)
class Labelled:
    """The rows of a table that can be trained on or judged."""

    frame: pd.DataFrame
    rows: np.ndarray
    timeline: Timeline | None

    def take(self, positions: np.ndarray) -> "Labelled":
        return replace(self, rows=self.rows[positions], timeline=self.timeline and self.timeline.take(positions))

    def column(self, name: str) -> pd.Series:
        return self.frame[name].iloc[self.rows]

    def entities(self, contract: Contract) -> np.ndarray | None:
        """Codes that agree between tables. A row with no entity is one of its own."""
        if contract.entity is None:
            return None
        labels = to_levels(self.column(contract.entity))
        codes = pd.util.hash_pandas_object(labels, index=False).to_numpy()
        return np.where(labels.isna(), self.rows.astype(np.uint64) + np.uint64(len(self.frame)) * 2**32, codes)

    def _margin(self, margin: float | str | None, target: np.ndarray) -> np.ndarray | None:
        """One that comes with the sale may be empty where there was none."""
        if isinstance(margin, str) and comes_with_the_sale(values := to_numbers(self.column(margin)), target):
            filled = np.where(np.isnan(values) & (target == 0), 0, values)
            return _amounts(pd.Series(filled, self.column(margin).index, name=margin), -np.inf)
        return money(self.frame, margin, self.rows)

    def outcomes(self, contract: Contract, target: np.ndarray) -> Outcomes:
        treatment = None
        if contract.treatment is not None:
            treatment = _arms(self.column(contract.treatment), contract).isin(contract.treated).to_numpy(dtype=float)
        return Outcomes(
            target=target,
            weight=None if contract.weight is None else to_numbers(self.column(contract.weight)),
            treatment=treatment,
            margin=self._margin(contract.margin, target),
            cost=money(self.frame, contract.cost, self.rows),
            entity=self.entities(contract),
            time=None if self.timeline is None else self.timeline.time,
            groups={name: _groups(self.frame, name).iloc[self.rows].to_numpy() for name in contract.groups},
        )


def labelled_rows(frame: pd.DataFrame, contract: Contract, table: str) -> tuple[Labelled, list[str]]:
    """The usable rows, and a note for each kind that was dropped."""
    usable, notes = np.ones(len(frame), dtype=bool), []

    def drop(unusable: np.ndarray, why: str) -> None:
        if (lost := usable & unusable).any():
            notes.append(f"{lost.sum():,} rows of {table} {why} and were dropped{_by_group(frame, contract, lost)}.")
            usable[lost] = False

    drop(~_is_present(frame[contract.target]), f"have no {contract.target}")
    if contract.treatment is not None:
        arms = _arms(frame[contract.treatment], contract)
        drop(~arms.isin([contract.control, *contract.treated]).to_numpy(), "are in neither arm")
    times = None if contract.time is None else to_times(frame, time_columns(contract, frame)).to_numpy()
    if times is not None:
        drop(pd.isna(times), "have no time")
    if contract.weight is not None:
        weights = np.zeros(len(frame))
        weights[usable] = _amounts(frame[contract.weight][usable], 0)
        drop(weights == 0, "weigh nothing")
    if not (rows := np.flatnonzero(usable)).size:
        raise InputError(f"No row of {table} can be used: {' '.join(notes)}")
    return Labelled(frame, rows, None if times is None else _timeline(frame, contract, times[rows], rows)), notes


def _by_group(frame: pd.DataFrame, contract: Contract, lost: np.ndarray) -> str:
    """Rows that go missing unevenly change who the verdict speaks for."""
    parts = []
    for name in contract.groups:
        counts = pd.Series(lost).groupby(_groups(frame, name)).agg(["sum", "mean"])
        worst = counts[counts["sum"] > 0].sort_values("mean", ascending=False).head(8)
        parts.append(f"by {name}: " + ", ".join(f"{label} {n:,} ({part:.0%})" for label, n, part in worst.itertuples()))
    return f" ({'; '.join(parts)})" if parts else ""


def _timeline(frame: pd.DataFrame, contract: Contract, times: np.ndarray, rows: np.ndarray) -> Timeline:
    dated, known = times.dtype.kind == "M", times
    if contract.horizon is not None:
        if dated != contract.horizon[-1].isalpha():
            fix = "with a unit, such as 30d" if dated else "as a plain number, in the time column's own units"
            raise InputError(f"{contract.time!r} holds {'dates' if dated else 'numbers'}, so give --horizon {fix}.")
        if dated and (seconds(contract.horizon) or 0) > _LONGEST_HORIZON:
            raise InputError(
                f"--horizon {contract.horizon} is over a thousand years. Give the time that a label takes."
            )
        known = times + (np.timedelta64(duration(contract.horizon)) if dated else float(contract.horizon))
    if contract.outcome_time is not None:
        stated = to_times(frame, [contract.outcome_time]).to_numpy()[rows]
        if stated.dtype.kind != times.dtype.kind:
            raise InputError("--time and --outcome-time must both hold dates, or both hold numbers.")
        if (blank := pd.isna(stated)).any() and contract.horizon is None:
            raise InputError(
                f"{contract.outcome_time!r} is empty in {blank.sum():,} rows. Add --horizon, to say how long a row "
                "waits before no event counts as its label."
            )
        # A label dated at the cut may have come after the ranking that day, so it counts as unknown.
        just_after = stated + np.timedelta64(1, "us") if dated else np.nextafter(stated, np.inf)
        # Where no event is a label too, early events must wait with it, or the latest rows would all be events.
        known = np.where(blank, known, np.maximum(known, just_after)) if blank.any() else just_after
    return Timeline(times, known)
