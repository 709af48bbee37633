"""`tunecourt rank`."""

from pathlib import Path
from typing import Annotated

import typer

from tunecourt.cli.options import AsJson, RunPath, TrustModel, print_result


def rank(
    run: RunPath,
    data: Annotated[Path, typer.Argument(metavar="DATA", help="The rows to rank.")],
    out: Annotated[Path, typer.Option(metavar="FILE", help="A .csv, .tsv or .parquet file to write.")],
    carry: Annotated[list[str] | None, typer.Option(metavar="COL", help="Copy a column along. Repeats.")] = None,
    top: Annotated[str | None, typer.Option(metavar="K", help="Mark the top 500, or 10%, as selected.")] = None,
    explain: Annotated[bool, typer.Option("--explain", help="Add each row's three main reasons.")] = False,
    trust_model: TrustModel = False,
    as_json: AsJson = False,
) -> None:
    """Score and rank new rows with a run's model."""
    from tunecourt.workflows.run import load, rank_to_file

    loaded = load(run, trust_model)
    rows = len(rank_to_file(loaded, data, out, carry or (), top, explain))
    model = "a refit" if loaded.record.refit_rows else "the judged model" if loaded.verdict else "an unjudged model"
    line = f"Ranked {rows:,} rows with {model}{f' (verdict: {loaded.verdict})' if loaded.verdict else ''} into {out}."
    result = {"format": loaded.record.format, "rows": rows, "out": str(out), "model": model}
    print_result(as_json, result, lambda terminal: [terminal.plain(line)])
