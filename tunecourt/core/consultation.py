"""What an LLM is told about a table by its owner, and what consulting it cost."""

from tunecourt.core.frozen import Frozen


class Dictionary(Frozen):
    """The user's own words: on each column, and on the table as a whole."""

    columns: dict[str, str] = {}  # noqa: RUF012
    notes: str = ""


class Usage(Frozen):
    model: str
    calls: int
    tokens_read: int
    tokens_written: int
    most_calls: int
    most_tokens: int

    @property
    def tokens(self) -> int:
        return self.tokens_read + self.tokens_written

    def __str__(self) -> str:
        return f"{self.model}: {self.calls} of {self.most_calls} calls, {self.tokens:,} of {self.most_tokens:,} tokens."
