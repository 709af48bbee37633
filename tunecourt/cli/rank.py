"""`tunecourt rank`."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from tunecourt.cli.flags import given, with_terms
from tunecourt.cli.options import AsJson, RunPath, TrustModel, print_result
from tunecourt.core.contract import READING_TERMS
from tunecourt.core.text import some

if TYPE_CHECKING:
    from tunecourt.workflows.ranking import Written
    from tunecourt.workflows.run import Run


def rank(
    run: RunPath,
    data: Annotated[Path, typer.Argument(metavar="DATA", help="The rows to rank.")],
    out: Annotated[Path, typer.Option(metavar="FILE", help="A .csv, .tsv or .parquet file to write.")],
    carry: Annotated[list[str] | None, typer.Option(metavar="COL", help="Copy a column along. Repeats.")] = None,
    top: Annotated[str | None, typer.Option(metavar="K", help="Mark the top 500, or 10%, as selected.")] = None,
    explain: Annotated[bool, typer.Option("--explain", help="Add each row's three main reasons.")] = False,
    bom: Annotated[bool, typer.Option("--bom", help="Mark a .csv as UTF-8, so that Excel shows accents.")] = False,
    trust_model: TrustModel = False,
    as_json: AsJson = False,
    **reading: Any,
) -> None:
    """Score and rank new rows with a run's model.

    \b
    tunecourt rank runs/churn new.csv --out ranked.csv
    tunecourt rank runs/churn new.csv --carry phone --top 500 --explain --out calls.csv
    """
    from tunecourt.workflows.run import load, rank_to_file

    loaded = load(run, trust_model)
    written = rank_to_file(loaded, data, out, carry or (), top, explain, bom, **given(reading))
    model = "a refit" if loaded.record.refit_rows else "the judged model" if loaded.verdict else "an unjudged model"
    verdict = f" (verdict: {loaded.verdict})" if loaded.verdict else ""
    lines = [
        f"Ranked {written.rows:,} row{'s' * (written.rows != 1)} with {model}{verdict} into {out}.",
        *_notes(written),
        *([] if carry or loaded.contract.entity else [_order(loaded)]),
    ]
    result = {"format": loaded.record.format, "rows": written.rows, "out": str(out), "model": model}
    print_result(as_json, result | {"unseen": written.unseen}, lambda terminal: map(terminal.plain, lines))


with_terms(rank, READING_TERMS)


def _order(run: "Run") -> str:
    keys = [item.column for item in run.record.plan.excluded if item.reason == "identifier"]
    return f"The rows are in the table's order. To name them, add --carry {shlex.quote(keys[0]) if keys else 'COL'}."


def _notes(written: "Written") -> list[str]:
    counts = [f"{name} ({count:,})" for name, count in sorted(written.unseen.items(), key=lambda item: -item[1])]
    unseen = f"Rows with a category that training never saw, which counts as missing: {some(counts)}."
    excel = "Some of its text is not ASCII. If it is for Excel, add --bom."
    return [unseen] * bool(counts) + [excel] * written.needs_bom
