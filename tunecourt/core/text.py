"""Text from users, tables and LLMs, made safe to show."""


def printable(text: str) -> str:
    """On one line, without control codes or the marks that reverse the direction of writing."""
    return text if text.isprintable() else "".join(char if char.isprintable() else " " for char in text)
