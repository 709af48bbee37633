"""`tunecourt plan`."""

import json
import shlex
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import tunecourt
from tunecourt.cli.flags import given, with_terms
from tunecourt.cli.interrupt import INTERRUPTED
from tunecourt.cli.options import AsJson, Source, running

if TYPE_CHECKING:
    from tunecourt.workflows.plan.conversation import Conversation


class _Screen:
    """With `--json`, standard output is kept for the result."""

    def __init__(self, as_json: bool) -> None:
        from rich.console import Console

        self._stream = sys.stderr if as_json else sys.stdout
        self._console = Console(stderr=as_json, highlight=False)
        self._is_typed = sys.stdin is not None and sys.stdin.isatty()
        with suppress(AttributeError):  # a stray byte is a bad answer, not a crash
            sys.stdin.reconfigure(errors="replace")  # type: ignore[union-attr]
        if self._is_typed and self._stream.isatty() and not as_json:
            with suppress(ImportError):
                import readline  # noqa: F401  (gives `input` its arrow keys)

    def show(self, parts: Iterable[Any]) -> None:
        for part in parts:
            self._console.print(part, soft_wrap=not self._console.is_terminal)

    def tell(self, text: str, style: str = "") -> None:
        from tunecourt.report.terminal import plain

        self.show([plain(text, style)])

    def busy(self, what: str) -> None:
        if self._console.is_terminal:
            self.tell(f"{what}...", "dim")

    def read(self) -> str | None:
        """None at the end of input. Piped lines are echoed, so that the output reads as a dialogue."""
        if not self._is_typed:
            if line := sys.stdin and sys.stdin.readline():
                self.tell(f"> {line.strip()}")
            return line or None
        try:
            if self._stream is sys.stdout:
                return input("> ")
            print("> ", end="", file=self._stream, flush=True)
            return input()
        except EOFError:
            self.tell("")
            return None


def _talk(conversation: "Conversation", screen: _Screen) -> bool:
    """Whether the user asked for the contract to be run."""
    from tunecourt.report.plan import turn_lines
    from tunecourt.workflows.plan.phrases import is_yes

    turn, line = conversation.opening, None
    while turn.question:
        screen.show(turn_lines(turn, conversation.draft))
        if (line := screen.read()) is None:
            screen.tell("End of input: taking the suggestions for what is left.", "dim")
        turn = conversation.finish() if line is None else conversation.say(line)
    screen.show(turn_lines(turn, conversation.result["contract"]))
    if not turn.saved:
        return False
    screen.tell(f"Saved {turn.saved}. To run it: tunecourt tune {shlex.quote(turn.saved)}", "bold green")
    if line is None:
        return False
    screen.tell("Run it now? [no]", "bold")
    return is_yes(screen.read() or "")


@with_terms
def plan(
    source: Source,
    out: Annotated[
        Path | None, running(help="The file to write, or a folder for it. Default: contract.toml.", metavar="FILE")
    ] = None,
    fresh: Annotated[bool, running("--fresh", help="Forget the answers of an earlier chat.")] = False,
    show_prompts: Annotated[
        bool, running("--show-prompts", help="Print the request that would go to the LLM. Send and write nothing.")
    ] = False,
    as_json: AsJson = False,
    **terms: Any,
) -> None:
    """Work out a contract in a chat, or without --llm in a short interview. The same command resumes it.

    \b
    tunecourt plan customers.csv
    tunecourt plan customers.csv --target churn --llm MODEL --out churn.toml
    """
    if show_prompts:
        from tunecourt.workflows.adviser import print_request

        tunecourt.plan(source, out=out, fresh=fresh, show_prompts=print_request, **given(terms))
        print("Nothing was sent. Later requests add what you type, and the draft.", file=sys.stderr)
        return
    screen, conversation = _Screen(as_json), None
    try:
        conversation = tunecourt.plan(source, out=out, fresh=fresh, busy=screen.busy, **given(terms))
        wants_a_run = _talk(conversation, screen)
    except KeyboardInterrupt:
        screen.tell("")
        screen.tell("Stopped. The same command resumes from here.")
        raise typer.Exit(INTERRUPTED) from None
    finally:
        if conversation and conversation.usage:
            screen.tell(f"LLM use, {conversation.usage} The log is in {conversation.result['chat']}.", "dim")
    result = conversation.result
    run = tunecourt.tune(result["path"]) if wants_a_run else None
    if as_json:
        print(json.dumps(result | {"run": run and run.result}))
    elif run:
        from tunecourt.report import terminal

        terminal.show(terminal.run_summary(run.record, run.path))
