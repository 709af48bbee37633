"""`tunecourt review`."""

from pathlib import Path
from typing import Annotated, Any

import typer

import tunecourt
from tunecourt.cli.flags import given, with_terms
from tunecourt.cli.options import AsJson, print_result, running

_SOURCE = typer.Argument(
    metavar="[DATA|CONTRACT]",
    help="A table (CSV, Excel, Parquet) or a .toml. Optional with --space.",
    show_default=False,
)


@with_terms
def review(
    source: Annotated[Path | None, _SOURCE] = None,
    out: Annotated[Path | None, running(help="A folder for the better space.", metavar="DIR")] = None,
    as_json: AsJson = False,
    **terms: Any,
) -> None:
    """Review leakage, space and budget. Spends no trial."""
    record = tunecourt.review(source, out=out, **given(terms))

    def summary(_: Any) -> Any:
        from tunecourt.report.review import review_summary

        return review_summary(record)

    print_result(as_json, record.projection(), summary)
