"""What an LLM is told about a table by its owner, and what consulting it cost."""

from typing import Any

from tunecourt.core.contract import Contract
from tunecourt.core.frozen import Frozen
from tunecourt.core.text import digest


class Dictionary(Frozen):
    """The user's own words: on each column, and on the table as a whole."""

    columns: dict[str, str] = {}  # noqa: RUF012
    notes: str = ""

    def digest(self) -> str | None:
        return digest(self.model_dump_json())[:16] if self.columns or self.notes else None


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


def spent(usage: Usage | None) -> dict[str, Any]:
    """The key that a result has where an LLM was used."""
    return {"llm": usage.model_dump()} if usage else {}


class Task(Frozen):
    """What is ranked and why, in the contract's terms and the user's words."""

    target: str
    target_means: str | None
    ranked_first: str
    unit: str | None
    decision: str | None
    moment: str | None
    notes: str | None

    @classmethod
    def of(cls, contract: Contract, dictionary: Dictionary) -> "Task":
        return cls(
            target=contract.target,
            target_means=dictionary.columns.get(contract.target),
            ranked_first=f"{contract.first} values",
            notes=dictionary.notes or None,
            **contract.model_dump(include={"unit", "decision", "moment"}),
        )
