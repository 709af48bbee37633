"""A turn of the planning chat on a terminal."""

from collections.abc import Collection, Iterator, Mapping
from typing import Any

from rich.console import RenderableType
from rich.text import Text

from tunecourt.core.contract import LOOSE_TERMS, Contract
from tunecourt.core.draft import Question, Turn, spelt
from tunecourt.core.text import some
from tunecourt.report.terminal import plain
from tunecourt.report.wording import count

_MOST_OBJECTIONS, _LONGEST_VALUE = 4, 60


def _brief(value: Any) -> str:
    text = some(value, 5) if isinstance(value, list) else spelt(value)
    return text if len(text) <= _LONGEST_VALUE else f"{text[: _LONGEST_VALUE - 3]}..."


def draft_line(terms: Mapping[str, Any], changed: Collection[str] = ()) -> Text:
    """The whole draft, with a star on what this turn changed."""
    parts = [
        plain(
            f"{'*' * (name in changed)}{name}={_brief(terms.get(name, 'none'))}", "green" if name in changed else "dim"
        )
        for name in Contract.model_fields
        if (name in terms and name not in (*LOOSE_TERMS, "space")) or name in changed
    ]
    return plain("Draft: ", "dim") + plain(" | ", "dim").join(parts)


def _question(question: Question, in_other_words: bool) -> Iterator[RenderableType]:
    suggestion = question.suggestion and some(question.suggestion.split(", "), 12)
    if not in_other_words:
        yield plain(question.text, "bold") + plain("" if suggestion is None else f" [{suggestion or 'none'}]", "cyan")
        yield from (plain(f"  {hint}", "dim") for hint in question.hints)
    elif question.term == "save":
        yield plain("Enter saves the contract.", "dim")
    elif suggestion is not None:
        yield plain(f"Enter accepts {question.term}={suggestion or 'none'}; done accepts all and saves.", "dim")


def turn_lines(turn: Turn, terms: Mapping[str, Any]) -> Iterator[RenderableType]:
    yield from map(plain, turn.notes)
    for each in turn.rejections:
        yield plain(f"Not taken: {each.name}={_brief(each.value)}. ", "red") + plain(each.reason)
    for objection in turn.objections[:_MOST_OBJECTIONS]:
        yield plain("Caution: ", "bold yellow") + plain(objection.message)
    if rest := turn.objections[_MOST_OBJECTIONS:]:
        columns = some([name for objection in rest for name in objection.columns])
        yield plain(f"{count(len(rest), 'more caution')}{columns and f', on {columns}'}. Type show.")
    if turn.concern:
        yield plain("The LLM's caution: ", "bold yellow") + plain(turn.concern)
    if turn.changed:
        yield draft_line(terms, turn.changed)
    if turn.question:
        yield ""
        if turn.reply:
            yield plain("LLM: ", "cyan") + plain(turn.reply, "bold")
        yield from _question(turn.question, bool(turn.reply))
