"""Errors that reach the user as a message, not a traceback."""

import difflib
from collections.abc import Iterable


class InputError(ValueError):
    """Bad input. The message names the cause and the fix; the command line exits with status 2."""


def suggest(name: str, known: Iterable[str]) -> str:
    """A sentence offering the nearest of the known names, or listing them when none is near."""
    names = list(known)
    by_folded = {candidate.casefold(): candidate for candidate in names}
    if near := difflib.get_close_matches(name.casefold(), by_folded, n=1):
        return f"Did you mean {by_folded[near[0]]!r}?"
    return f"Choose from: {', '.join(names[:20])}{', ...' if len(names) > 20 else ''}."


def missing_extra(need: str, extra: str) -> InputError:
    return InputError(f'{need} needs an extra. In Tunecourt\'s folder, install it with: pip install ".[{extra}]"')
