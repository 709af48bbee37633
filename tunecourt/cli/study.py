"""`tunecourt study`: ask and tell, with JSON in and out."""

import json
import sys
from typing import Annotated, Any

import typer

from tunecourt.cli.flags import given, with_terms
from tunecourt.cli.options import Storage
from tunecourt.core.contract import named_values
from tunecourt.core.errors import InputError

app = typer.Typer(
    no_args_is_help=True,
    help="""Tune a training job in any language, by ask and tell. Each command prints one JSON object.

    \b
    tunecourt study create runs/net --space space.toml --direction maximize
    tunecourt study ask runs/net --worker gpu-1
    tunecourt study tell runs/net --trial 0 --value 0.91
    tunecourt study best runs/net
    """,
)

Name = Annotated[str, typer.Argument(metavar="STUDY", help="A folder; with --storage, a name in that database.")]
Worker = Annotated[str | None, typer.Option(metavar="NAME", help="This worker's name, which no other may have.")]
_Always = Annotated[bool, typer.Option("--json", hidden=True)]


def _pairs(texts: list[str] | None, flag: str) -> dict[str, str]:
    try:
        return dict(named_values(texts or ()))
    except ValueError as error:
        raise InputError(f"{flag}: {error}.") from None


def _create(
    study: Name,
    space: Annotated[str, typer.Option(metavar="FILE", help="In TOML or JSON; - reads JSON from standard input.")],
    direction: Annotated[str, typer.Option(metavar="minimize|maximize", help="Which way the value is better.")],
    minimize: Annotated[
        list[str] | None, typer.Option(metavar="MEASURE", help="Trade the value against a measure. Repeats.")
    ] = None,
    limit: Annotated[
        list[str] | None, typer.Option(metavar="MEASURE=X", help="The most that the best trial may measure. Repeats.")
    ] = None,
    start: Annotated[
        list[str] | None, typer.Option(metavar="JSON", help="A configuration to try first. Repeats.")
    ] = None,
    lease: Annotated[
        str | None,
        typer.Option(
            metavar="10m",
            help="Give a silent worker's trial to another after this long. Default: three times the longest trial, "
            "and at least 1h; 1d until a trial is complete.",
        ),
    ] = None,
    storage: Storage = None,
    as_json: _Always = True,
    **terms: Any,
) -> None:
    """Create a study. The same command again is harmless.

    \b
    tunecourt study create runs/net --space space.toml --direction maximize --budget 40
    tunecourt study create net --space space.json --direction minimize --storage postgresql://ann@db/tuning
    """
    from tunecourt.workflows.study import create, read_json, space_from

    goal: dict[str, Any] = {"direction": direction, "minimize": minimize or (), "limit": _pairs(limit, "--limit")}
    starts = [read_json(each, "--start") for each in start or ()]
    searched = space_from(space, sys.stdin)
    print(json.dumps(create(study, storage, searched, starts=starts, lease=lease, **goal, **given(terms))))


app.command("create")(with_terms(_create, ("budget", "seed", "strategy", "acquisition")))


@app.command()
def ask(
    study: Name,
    worker: Worker = None,
    count: Annotated[int, typer.Option(metavar="N", help="How many trials to take.")] = 1,
    storage: Storage = None,
    as_json: _Always = True,
) -> None:
    """Take trials to run. A named worker first gets its own unfinished ones back.

    \b
    tunecourt study ask runs/net --worker gpu-1
    tunecourt study ask runs/net --count 4
    """
    from tunecourt.workflows.study import ask

    print(json.dumps(ask(study, storage, worker, count)))


@app.command()
def tell(
    study: Name,
    trial: Annotated[
        str | None, typer.Option(metavar="N", help="Without it, JSON is read from standard input.")
    ] = None,
    value: Annotated[str | None, typer.Option(metavar="X", help="The result.")] = None,
    step: Annotated[str | None, typer.Option(metavar="N", help="The epoch of a value that is not final.")] = None,
    measure: Annotated[list[str] | None, typer.Option(metavar="NAME=X", help="Another measure. Repeats.")] = None,
    infeasible: Annotated[str | None, typer.Option(metavar="REASON", help="It cannot be trained.")] = None,
    worker: Worker = None,
    storage: Storage = None,
    as_json: _Always = True,
) -> None:
    """Tell a trial's result, or a value on the way to learn whether to stop. Repeating it is harmless.

    \b
    tunecourt study tell runs/net --trial 0 --step 5 --value 0.84
    tunecourt study tell runs/net --trial 0 --value 0.91
    echo '{"trial": 1, "infeasible": "out of memory"}' | tunecourt study tell runs/net
    """
    from tunecourt.workflows.study import read_json, tell

    flags = {"trial": trial, "value": value, "step": step, "infeasible": infeasible, "worker": worker}
    told = given(flags) | ({"measures": _pairs(measure, "--measure")} if measure else {})
    if trial is None:
        if set(told) - {"worker"} or sys.stdin.isatty():
            raise InputError("Name the trial with --trial, or give the whole result as JSON on standard input.")
        read = read_json(sys.stdin.read(), "Standard input")
        told = told | read if isinstance(read, dict) else read
    print(json.dumps(tell(study, storage, told)))


@app.command()
def best(study: Name, storage: Storage = None, as_json: _Always = True) -> None:
    """Show the best trial so far, and all the others.

    \b
    tunecourt study best runs/net
    """
    from tunecourt.workflows.study import best

    print(json.dumps(best(study, storage)))


@app.command()
def dashboard(
    study: Annotated[str, typer.Argument(metavar="RUN|STUDY", help="Any run's folder, or a study.")],
    port: Annotated[int, typer.Option(metavar="N", help="Default: any free port.", show_default=False)] = 0,
    storage: Storage = None,
    as_json: _Always = True,
) -> None:
    """Show a run or a study in optuna-dashboard, on this machine only. Ctrl-C ends it.

    \b
    tunecourt study dashboard runs/churn --port 8080
    """
    from tunecourt.workflows.dashboard import dashboard

    with dashboard(study, storage, port) as (server, url):
        print(json.dumps({"url": url}), flush=True)
        if sys.stdout.isatty():
            typer.launch(url)
        server.serve_forever()
