"""From a transaction log to a table that can be tuned on, or ranked."""

import datetime as dt
import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from tunecourt.core.contract import Contract
from tunecourt.core.errors import InputError, suggest
from tunecourt.core.record import FORMAT
from tunecourt.core.schema import Reading
from tunecourt.data import schedule
from tunecourt.data.reading import Table, open_table
from tunecourt.data.roles import time_columns
from tunecourt.data.snapshots import PURCHASE, SPEND, TIME, named, recency_name, snapshot_table
from tunecourt.data.transactions import Transactions, read_transactions
from tunecourt.data.writing import write_table
from tunecourt.workflows.snapshot_files import check_destination, save_labelled

Moment: TypeAlias = str | float | dt.date | np.datetime64
_LABELS = {"purchase": PURCHASE, "spend": SPEND}


@dataclass(frozen=True, repr=False)
class Snapshots:
    """Unlabelled rows have no contract."""

    table: pd.DataFrame
    dates: tuple[str, ...]
    entities: int
    features: tuple[str, ...]
    labels: tuple[str, ...]
    notes: tuple[str, ...]
    contract: Contract | None = None
    path: Path | None = None
    contract_path: Path | None = None

    @property
    def terms(self) -> dict[str, Any]:
        """The contract as keyword arguments: `tunecourt.tune(made.table, **made.terms)`."""
        if self.contract is None:
            raise InputError("These rows have no labels to tune on. Rank them, or leave out as_of.")
        return {name: value for name, value in self.contract.terms().items() if name != "data"}

    @property
    def result(self) -> dict[str, Any]:
        """The object that `--json` prints."""
        files = {"out": self.path, "contract": self.contract_path}
        return {
            "format": FORMAT,
            "rows": len(self.table),
            "entities": self.entities,
            **{name: list(getattr(self, name)) for name in ("dates", "features", "labels", "notes")},
            "label_means": {label: float(self.table[label].mean()) for label in self.labels},
            **{name: str(path) for name, path in files.items() if path},
        }

    def __repr__(self) -> str:
        return f"<Snapshots: {len(self.table):,} rows, {self.dates[0]} to {self.dates[-1]}>"


def snapshots(
    log: Table,
    *,
    entity: str,
    time: str | Sequence[str],
    amount: str | None = None,
    horizon: str | float = "30d",
    every: str | float | None = None,
    start: Moment | None = None,
    end: Moment | None = None,
    label: str = "purchase",
    as_of: Moment | None = None,
    out: str | os.PathLike[str] | None = None,
    **reading: Any,
) -> Snapshots:
    """Each entity's recency, frequency and amounts before each date, and what it bought in the `horizon` from it on.

    Dates are `every` apart (default: one horizon; or "month"), from `start`, while a horizon fits before `end` or the
    log's own. `label`, "purchase" or "spend", is the contract's target. With `as_of` there is that one date and no
    label. With `out` the table is written there, and its contract beside it. `reading` takes the log's reading
    options, such as `dates`.
    """
    if label not in _LABELS:
        raise InputError(f"There is no --label {label!r}. {suggest(label, _LABELS)}")
    if label == "spend" and amount is None:
        raise InputError("--label spend needs --amount.")
    path, labelled = None if out is None else Path(out).expanduser(), as_of is None
    if path:
        check_destination(path, log, labelled)
    asked = Contract.from_terms({"target": _LABELS[label], "entity": entity, "time": time, "horizon": horizon})
    transactions, notes = _read(log, Reading.from_terms(reading), asked, amount)
    span = transactions.clock.span("--horizon", str(horizon))
    if labelled:
        moments = schedule.labelled_moments(transactions, span, str(horizon if every is None else every), start, end)
        cautions = schedule.labelled_notes(transactions, moments, span)
    else:
        moment, cautions = schedule.unlabelled_moment(transactions, as_of)
        moments = np.array([moment])
    table = snapshot_table(transactions, moments, span, labelled)
    labels = tuple(named(name, transactions) for name in _LABELS.values() if named(name, transactions) in table)
    made = Snapshots(
        table=table,
        dates=tuple(map(transactions.clock.text, moments.tolist())),
        entities=int(transactions.rows_at(moments)[-1]),
        features=tuple(name for name in table.columns[2:] if name not in labels),
        labels=labels,
        notes=(*notes, *cautions),
        path=path,
    )
    if not labelled:
        if path:
            write_table(table, path)
        return made
    contract = _contract(asked, made, transactions)
    if not path:
        return replace(made, contract=contract)
    contract_path, contract, kept = save_labelled(table, contract, path)
    return replace(made, contract=contract, contract_path=contract_path, notes=(*made.notes, *kept))


def _read(log: Table, reading: Reading, asked: Contract, amount: str | None) -> tuple[Transactions, list[str]]:
    table = open_table(log, reading)
    entity, time = str(asked.entity), time_columns(asked, pd.DataFrame(columns=table.columns))
    amount = None if amount is None else str(amount)
    columns = [entity, *time, *([] if amount is None else [amount])]
    if len(columns) > len(set(columns)):
        raise InputError(f"{max(columns, key=columns.count)!r} is named twice. Give each role a column of its own.")
    return read_transactions(table.read(columns), entity, time, amount)


def _contract(asked: Contract, made: Snapshots, log: Transactions) -> Contract:
    target = named(asked.target, log)
    terms = {
        "target": target,
        "exclude": tuple(label for label in made.labels if label != target),
        "keep": made.features,
        "time": named(TIME, log),
        "rule": (f"{named(recency_name(log), log)}:low",),
    }
    return asked.model_copy(update=terms)
