"""The `tunecourt` command. Workflows are imported inside their commands, so that help is instant."""

import atexit
import gc
import itertools
import re
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import tunecourt
from tunecourt.cli import study
from tunecourt.cli.audit import audit
from tunecourt.cli.flags import given, with_terms
from tunecourt.cli.interrupt import ending_soon_after_ctrl_c, resumable
from tunecourt.cli.options import (
    BAD_INPUT,
    NOT_A_PASS,
    AsJson,
    Check,
    Dask,
    Out,
    Quiet,
    RunPath,
    ShowPrompts,
    Source,
    Storage,
    TrustModel,
    print_prompts,
    print_result,
    running,
)
from tunecourt.cli.plan import plan
from tunecourt.cli.questions import on_a_terminal
from tunecourt.cli.rank import rank
from tunecourt.cli.review import review
from tunecourt.cli.snapshots import snapshots
from tunecourt.core.contract import READING_TERMS
from tunecourt.core.errors import InputError
from tunecourt.core.text import printable

if TYPE_CHECKING:
    from tunecourt.workflows.run import Run

_OBJECTS_BETWEEN_SWEEPS = 50_000

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)


def _print_run(run: "Run", as_json: bool, check: bool = False) -> None:
    print_result(as_json, run.result, lambda terminal: terminal.run_summary(run.record, run.path))
    if check and run.verdict != "pass":
        raise typer.Exit(NOT_A_PASS)


def _version(asked: bool) -> None:
    if asked:
        print(f"tunecourt {tunecourt.__version__}")
        raise typer.Exit


@app.callback()
def about(
    version: Annotated[bool, typer.Option("--version", callback=_version, help="Show the version and exit.")] = False,
) -> None:
    """Tune a tabular ranking model on a fixed budget, and learn whether the result can be trusted.

    \b
    tunecourt demo
    tunecourt tune customers.csv --target churn --time date --out runs/churn
    tunecourt rank runs/churn new.csv --out ranked.csv
    """


@app.command()
@with_terms
def tune(
    source: Source,
    no_judge: Annotated[
        bool, typer.Option("--no-judge", help="Keep the holdout sealed.", rich_help_panel="Verdict")
    ] = False,
    storage: Storage = None,
    dask: Dask = None,
    out: Out = None,
    as_json: AsJson = False,
    check: Check = False,
    quiet: Quiet = False,
    trust_model: TrustModel = False,
    show_prompts: ShowPrompts = False,
    **terms: Any,
) -> None:
    """Tune a model and judge it. The same command again resumes the run.

    \b
    tunecourt tune customers.csv --target churn
    tunecourt tune sales.csv --target bought --time date --horizon 30d --group region --rule last_spend
    tunecourt tune mailing.csv --target bought --treatment arm --control none --metric uplift@30%
    tunecourt tune contract.toml --dask tcp://scheduler:8786
    """
    if show_prompts:
        return print_prompts(tunecourt.tune(source, show_prompts=True, **given(terms)), more_would_follow=True)
    ask = None if quiet or as_json else on_a_terminal()
    options: dict[str, Any] = {"storage": storage, "dask": dask, "out": out, "quiet": quiet, **given(terms)}
    with resumable():
        run = tunecourt.tune(source, no_judge=no_judge, ask=ask, trust_model=trust_model, **options)
    _print_run(run, as_json, check)


app.command()(plan)
app.command()(review)
app.command("audit")(audit)
app.command()(snapshots)


@app.command()
@with_terms
def compare(
    source: Source,
    strategy: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME", help="An arm to set against random. Repeats. Default: bo.", rich_help_panel="Search"
        ),
    ] = None,
    repeats: Annotated[int, typer.Option(metavar="N", help="Seeds for each arm.", rich_help_panel="Search")] = 3,
    storage: Storage = None,
    dask: Dask = None,
    out: Out = None,
    as_json: AsJson = False,
    quiet: Quiet = False,
    show_prompts: ShowPrompts = False,
    **terms: Any,
) -> None:
    """Compare the rule, the untuned model, random search, BO and LLM + BO at one budget.

    \b
    tunecourt compare sales.csv --target bought --budget 20 --repeats 5
    tunecourt compare contract.toml --strategy tpe --strategy sobol
    """
    if show_prompts:
        return print_prompts(tunecourt.compare(source, show_prompts=True, **given(terms)), more_would_follow=True)
    options: dict[str, Any] = {"storage": storage, "dask": dask, "out": out, "quiet": quiet, **given(terms)}
    with resumable():
        done = tunecourt.compare(source, strategy=strategy, repeats=repeats, **options)
    print_result(as_json, done.result, lambda terminal: terminal.comparison_summary(done.record, done.path))


app.command()(rank)


def _refit(
    run: RunPath,
    data: Annotated[Path | None, typer.Argument(metavar="[DATA]", help="Default: the run's own tables.")] = None,
    out: Annotated[Path | None, running(help="The folder to write. Default: RUN/refit.", metavar="DIR")] = None,
    as_json: AsJson = False,
    **terms: Any,
) -> None:
    """Train the judged configuration on all rows, beside the judged model.

    \b
    tunecourt refit runs/churn
    tunecourt refit runs/churn all-months.csv --out runs/churn-june
    """
    from tunecourt.report import wording

    done = tunecourt.refit(run, data, out=out, **given(terms))
    lines = [wording.refit(done.record), f"Rank with it: tunecourt rank {done.path} DATA --out FILE"]
    print_result(as_json, done.result, lambda terminal: map(terminal.plain, lines))


app.command("refit")(with_terms(_refit, READING_TERMS))


@app.command()
def demo(
    case: Annotated[str, typer.Argument(metavar="[CASE]", help="ecommerce, households or uplift.")] = "ecommerce",
    budget: Annotated[int, typer.Option(metavar="N", help="How many trials to spend.")] = 30,
    out: Out = None,
    as_json: AsJson = False,
    check: Check = False,
) -> None:
    """Run the main job on generated data.

    \b
    tunecourt demo
    tunecourt demo uplift --budget 10
    """
    with resumable():
        from tunecourt.workflows.demo import demo

        _print_run(demo(case, out, budget=budget), as_json, check)


app.add_typer(study.app, name="study")


def _refuse_a_stray_password(words: list[str]) -> None:
    """Anywhere else it would be taken for a name, and be repeated in a message or a path."""
    for before, word in itertools.pairwise(["", *words]):
        flag, _, url = word.partition("=") if word.startswith("--") else (before, "", word)
        if re.match(r"[\w+]+://[^/]*:.*@", url) and not flag.endswith(("--storage", "-url")):
            raise InputError("A URL with a password stands in the wrong place. A database's URL goes after --storage.")


def main() -> None:
    # Imports make a million objects and no garbage; sweeping them again and again, and at exit, takes seconds.
    gc.set_threshold(_OBJECTS_BETWEEN_SWEEPS)
    atexit.register(gc.freeze)
    try:
        _refuse_a_stray_password(sys.argv[1:])
        with ending_soon_after_ctrl_c():
            app(prog_name="tunecourt")
    except InputError as error:
        print("Error:", printable(str(error)), file=sys.stderr)
        sys.exit(BAD_INPUT)
