"""`tunecourt snapshots`."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import tunecourt
from tunecourt.cli.flags import given, with_terms
from tunecourt.cli.options import AsJson, in_panel, print_result, running
from tunecourt.core.contract import READING_TERMS

if TYPE_CHECKING:
    from tunecourt.workflows.snapshots import Snapshots


def _option(panel: str, metavar: str, help: str) -> Any:
    return in_panel(panel, metavar=metavar, help=help)


def snapshots(
    log: Annotated[Path, typer.Argument(metavar="LOG", help="A table with a row for each transaction.")],
    entity: Annotated[str, _option("The log", "COL", "Who bought.")],
    time: Annotated[str, _option("The log", "COL", "When; or YEAR,MONTH,DAY columns.")],
    out: Annotated[Path, running(help="A .csv, .tsv or .parquet file. The contract goes beside it.", metavar="FILE")],
    amount: Annotated[str | None, _option("The log", "COL", "For how much. A negative amount is a refund.")] = None,
    horizon: Annotated[str, _option("Labels", "30d", "How far the labels look ahead. Default: 30d.")] = "30d",
    label: Annotated[
        str, _option("Labels", "purchase|spend", "The contract's target. Default: purchase.")
    ] = "purchase",
    every: Annotated[str | None, _option("Dates", "30d|month", "The step between dates. Default: the horizon.")] = None,
    start: Annotated[str | None, _option("Dates", "DATE", "The first date. Default: one step into the log.")] = None,
    end: Annotated[str | None, _option("Dates", "DATE", "The log is complete only before this date.")] = None,
    as_of: Annotated[str | None, _option("Dates", "DATE", "Only this date, with no labels: rows to rank.")] = None,
    as_json: AsJson = False,
    **reading: Any,
) -> None:
    """Turn a transaction log into an as-of table, and write the contract to tune on it.

    \b
    tunecourt snapshots orders.csv --entity customer --time date --amount total --out table.csv
    tunecourt snapshots orders.csv --entity customer --time date --as-of 2025-01-01 --out next.csv
    """
    dates = {"every": every, "start": start, "end": end, "as_of": as_of}
    made = tunecourt.snapshots(
        log, entity=entity, time=time, amount=amount, horizon=horizon, label=label, out=out, **dates, **given(reading)
    )
    print_result(as_json, made.result, lambda terminal: map(terminal.plain, _summary(made)))


with_terms(snapshots, READING_TERMS)


def _summary(made: "Snapshots") -> list[str]:
    dates = made.dates
    when = f"{len(dates):,} dates from {dates[0]} to {dates[-1]}" if len(dates) > 1 else dates[0]
    lines = [f"Wrote {made.path}: {len(made.table):,} rows, for {made.entities:,} entities as of {when}."]
    lines.append(f"Features: {', '.join(made.features)}.")
    if made.contract_path is None:
        return [*lines, *made.notes, f"Rank them: tunecourt rank RUN {shlex.quote(str(made.path))} --out FILE"]
    means = ", ".join(f"{label} (mean {mean:.4g})" for label, mean in made.result["label_means"].items())
    tune = f"Tune on them: tunecourt tune {shlex.quote(str(made.contract_path))}"
    return [*lines, f"Labels: {means}.", *made.notes, tune]
