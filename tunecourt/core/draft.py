"""A contract in the making, and the chat that makes it."""

from typing import Any, Literal

from tunecourt.core.frozen import Frozen

Source = Literal["flag", "file", "user", "llm", "suggested", "inferred"]


class ColumnOutline(Frozen):
    """What may be told of a column. `kind` is its type, or why no model would see it."""

    name: str
    kind: str
    missing_share: float
    distinct: int
    """Among the rows sampled."""
    levels: tuple[str, ...] = ()
    """Only the common, short values of a column that has few."""


class Outline(Frozen):
    """`times` could each serve as the `time` term, the likeliest first. `keys` name something that has several rows."""

    rows: int
    columns: dict[str, ColumnOutline]
    times: tuple[str, ...] = ()
    keys: tuple[str, ...] = ()


class Draft(Frozen):
    """A term is settled once it has a source, even where the answer was "none" and it has no value."""

    terms: dict[str, Any] = {}  # noqa: RUF012
    sources: dict[str, Source] = {}  # noqa: RUF012
    screened: tuple[str, ...] = ()
    """The columns of `exclude` that are there for the leakage screen's findings on this target."""


class Change(Frozen):
    """A value as it is typed. An empty one unsets the term."""

    name: str
    value: str


class Rejection(Change):
    """`reason` may quote cells, so it is for the user. `public_reason` never does."""

    reason: str
    public_reason: str


class Objection(Frozen):
    """Why the question may be badly posed. `message` may quote cells, and `public_message` never does."""

    code: str
    message: str
    public_message: str
    columns: tuple[str, ...] = ()


class Question(Frozen):
    """An empty `suggestion` stands for "none". With None, there is nothing that Enter could accept."""

    term: str
    text: str
    suggestion: str | None = None
    hints: tuple[str, ...] = ()


class Remark(Frozen):
    role: Literal["user", "assistant"]
    text: str


class ChatState(Frozen):
    """All that resuming needs. `written` has, by file name, the digests of what this chat wrote there."""

    draft: Draft = Draft()
    given: dict[str, Any] = {}  # noqa: RUF012
    started_from: str | None = None
    history: tuple[Remark, ...] = ()
    written: dict[str, tuple[str, ...]] = {}  # noqa: RUF012
    log_start: int = 0


class Turn(Frozen):
    """The answer to one message. `reply` and `concern` are the LLM's words; the rest comes from code."""

    reply: str = ""
    concern: str = ""
    notes: tuple[str, ...] = ()
    changed: tuple[str, ...] = ()
    rejections: tuple[Rejection, ...] = ()
    objections: tuple[Objection, ...] = ()
    question: Question | None = None
    """None once the user has ended the chat."""
    saved: str | None = None


def spelt(value: Any) -> str:
    """A term's value as it would be typed."""
    if isinstance(value, dict):
        pairs = ((name, each if isinstance(each, list) else [each]) for name, each in value.items())
        return ", ".join(f"{name}={each}" for name, values in pairs for each in values)
    return ", ".join(map(str, value)) if isinstance(value, list | tuple) else "" if value is None else str(value)
