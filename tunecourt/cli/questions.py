"""What only a person knows, asked where there is one."""

import sys
from collections.abc import Callable

from tunecourt.core.finding import Finding


def _is_known_in_time(column: str, finding: Finding) -> bool | None:
    from rich.console import Console
    from rich.prompt import Prompt

    from tunecourt.report.terminal import plain

    console = Console(stderr=True, highlight=False)
    console.print(plain(finding.message))
    question = plain(f"Is {column} known when a row is ranked? Yes keeps it, no leaves it out", "bold")
    try:
        choices = ["y", "yes", "n", "no", "unsure"]
        said = Prompt.ask(question, console=console, choices=choices, case_sensitive=False, default="unsure")
    except EOFError:
        return None
    return {"y": True, "n": False}.get(said[0].lower())


def on_a_terminal() -> Callable[[str, Finding], bool | None] | None:
    return _is_known_in_time if sys.stdin.isatty() and sys.stderr.isatty() else None
