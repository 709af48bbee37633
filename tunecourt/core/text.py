"""Text from users, tables and LLMs: made safe to show, short enough to read, or a digest."""

import hashlib
from collections.abc import Collection
from itertools import islice


def printable(text: str) -> str:
    """On one line, without control codes or the marks that reverse the direction of writing."""
    return text if text.isprintable() else "".join(char if char.isprintable() else " " for char in text)


def some(names: Collection[str], most: int | None = 8, separator: str = ", ") -> str:
    """The first few, and how many more there are."""
    shown = list(islice(names, most))
    return separator.join(shown) + f" and {len(names) - len(shown):,} more" * (len(names) > len(shown))


def digest(content: str | bytes) -> str:
    """SHA-256, in hexadecimal."""
    return hashlib.sha256(content.encode(errors="replace") if isinstance(content, str) else content).hexdigest()
