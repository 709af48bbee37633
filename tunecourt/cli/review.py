"""`tunecourt review`."""

from pathlib import Path
from typing import Annotated, Any

import typer

import tunecourt
from tunecourt.cli.flags import given, with_terms
from tunecourt.cli.options import AsJson, ShowPrompts, print_prompts, print_result, running

_SOURCE = typer.Argument(
    metavar="[DATA|CONTRACT]",
    help="A table (CSV, Excel, Parquet) or a .toml. Optional with --space.",
    show_default=False,
)


@with_terms
def review(
    source: Annotated[Path | None, _SOURCE] = None,
    out: Annotated[
        Path | None,
        running(help="A folder for the better space. Default, with an adviser: under runs/.", metavar="DIR"),
    ] = None,
    as_json: AsJson = False,
    show_prompts: ShowPrompts = False,
    **terms: Any,
) -> None:
    """Review leakage, space and budget. Spends no trial.

    \b
    tunecourt review customers.csv --target churn --time date
    tunecourt review --space space.toml --budget 30
    """
    if show_prompts:
        return print_prompts(tunecourt.review(source, show_prompts=True, **given(terms)))
    record = tunecourt.review(source, out=out, **given(terms))

    def summary(_: Any) -> Any:
        from tunecourt.report.review import review_summary

        return review_summary(record)

    print_result(as_json, record.projection(), summary)
