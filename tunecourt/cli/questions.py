"""What only a person knows, asked where there is one."""

import sys
from collections.abc import Callable

from tunecourt.core.finding import Finding


def _is_known_in_time(column: str, finding: Finding) -> bool:
    from rich.console import Console
    from rich.prompt import Confirm

    from tunecourt.report.terminal import plain

    console = Console(stderr=True, highlight=False)
    console.print(plain(finding.message))
    try:
        return Confirm.ask(
            plain(f"Is {column} known when a row is ranked? Yes keeps it", "bold"), console=console, default=False
        )
    except EOFError:
        return False


def on_a_terminal() -> Callable[[str, Finding], bool] | None:
    return _is_known_in_time if sys.stdin.isatty() and sys.stderr.isatty() else None
