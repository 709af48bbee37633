"""The arguments that commands share, and how a result is printed."""

import json
import sys
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

BAD_INPUT, NOT_A_PASS = 2, 3


def in_panel(panel: str, *flags: str, help: str, **settings: Any) -> Any:
    return typer.Option(*flags, help=help, rich_help_panel=panel, show_default=False, **settings)


running = partial(in_panel, "Running")


Source = Annotated[Path, typer.Argument(metavar="DATA|CONTRACT", help="A table (CSV, Excel, Parquet) or a .toml.")]
RunPath = Annotated[Path, typer.Argument(metavar="RUN", help="A run's folder.")]
Out = Annotated[Path | None, running(help="The folder to write. Default: under runs/.", metavar="DIR")]
AsJson = Annotated[bool, running("--json", help="Print the result as one JSON object.")]
Quiet = Annotated[bool, running("--quiet", help="Show no progress, and ask nothing.")]
TrustModel = Annotated[bool, running("--trust-model", help="Load the run's H2O model, which could run code.")]
Storage = Annotated[
    str | None,
    running(
        help="Keep the trials in a team's database: postgresql://USER@HOST/DATABASE.",
        metavar="URL",
        envvar="TUNECOURT_STORAGE",
    ),
]
Dask = Annotated[
    str | None, running(help="Run trials and folds on a Dask cluster: tcp://HOST:8786.", metavar="ADDRESS")
]
Check = Annotated[bool, running("--check", help="Exit with status 3 unless the verdict is a pass.")]


ShowPrompts = Annotated[
    bool,
    typer.Option("--show-prompts", help="Print what would go to the LLM, and send nothing.", rich_help_panel="Adviser"),
]
_LATER_PROMPTS = (
    "Nothing was sent. The questions at the checkpoints and after the verdict depend on the trials: "
    "`tunecourt audit RUN --show-prompts` prints them for any finished run."
)


def print_prompts(requests: Any, more_would_follow: bool = False) -> None:
    from tunecourt.workflows.adviser import print_request

    for request in requests:
        print_request(request)
    print(_LATER_PROMPTS if more_would_follow else "Nothing was sent.", file=sys.stderr)


def print_result(as_json: bool, result: dict[str, Any], summary: Callable[[Any], Iterable[Any]]) -> None:
    """`summary` is given the terminal module, which is loaded only if it is needed."""
    if as_json:
        print(json.dumps(result))
    else:
        from tunecourt.report import terminal

        terminal.show(summary(terminal))
