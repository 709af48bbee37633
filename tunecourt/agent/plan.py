"""One turn of the planning chat: what the LLM is told, and what it may answer."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import Field

from tunecourt.agent.answers import Answer, at_most, no_longer_than
from tunecourt.agent.client import Client
from tunecourt.core.consultation import Dictionary
from tunecourt.core.draft import ColumnOutline, Draft, Objection, Outline, Question, Rejection, Remark, spelt
from tunecourt.prompts import prompt

PROPOSABLE = (
    *("target", "positive", "order", "first", "weight", "exclude", "categorical", "missing", "time", "horizon"),
    *("outcome_time", "entity", "treatment", "control", "treated", "margin", "cost", "metric", "rule", "groups"),
    *("budget", "unit", "decision", "moment"),
)
"""No file, server, threshold or vouching for a column. Other terms are neither sent nor taken."""
MOST_CHANGES = 8
_QUOTING = {"positive": "target", "order": "target", "control": "treatment", "treated": "treatment", "missing": ""}
_HIDDEN = "(not shown)"
# In bytes of UTF-8. Even at two a token they leave an 8,192-token model room for the instructions and an answer.
_COLUMNS, _NAMES, _NOTES, _HISTORY, _MESSAGE, _OBJECTIONS, _ENTRY = 4500, 1500, 700, 1500, 1000, 900, 200


class Proposed(Answer):
    name: Annotated[str, Field(json_schema_extra={"enum": list(PROPOSABLE)})]
    value: Annotated[str, no_longer_than(120)]


class PlanReply(Answer):
    changes: Annotated[list[Proposed], at_most(MOST_CHANGES)]
    concern: Annotated[str, no_longer_than(300)]
    reply: Annotated[str, no_longer_than(400)]


@dataclass(frozen=True)
class Situation:
    outline: Outline
    dictionary: Dictionary
    draft: Draft
    questions: Sequence[Question]
    objections: Sequence[Objection]
    rejections: Sequence[Rejection]
    history: Sequence[Remark]
    message: str


def reply_to(client: Client, situation: Situation) -> PlanReply:
    return client.ask(prompt("plan"), json.dumps(_briefing(situation), ensure_ascii=False), PlanReply, again=True)


def _briefing(at: Situation) -> dict[str, Any]:
    """What changes least comes first, so that a server can reuse its reading of it."""
    latest = ({remark.role: _cut(remark.text, 2 * _ENTRY)} for remark in reversed(at.history))
    rejected = (_cut(f"{each.name}={each.value}: {each.public_reason}", _ENTRY) for each in at.rejections)
    return {
        "rows": at.outline.rows,
        **_columns(at),
        "notes": _cut(at.dictionary.notes, _NOTES),
        "history": _fitting(latest, _HISTORY)[::-1],
        "draft": {name: _public(at, name, value) for name, value in at.draft.terms.items() if name in PROPOSABLE},
        "open": [_open(at, question, in_full=place < 2) for place, question in enumerate(at.questions)],
        "objections": _fitting((_cut(each.public_message, 2 * _ENTRY) for each in at.objections), _OBJECTIONS),
        "rejected": _fitting(rejected, 2 * _ENTRY),
        "message": _cut(at.message, _MESSAGE),
    }


def _open(at: Situation, question: Question, in_full: bool) -> dict[str, str]:
    """A question's hints list cells, so they stay here."""
    told = {"term": question.term} | ({"ask": _cut(question.text, _ENTRY)} if in_full else {})
    if in_full and question.suggestion is not None:
        told["suggestion"] = _public(at, question.term, question.suggestion, said=False) or "none"
    return told


def _public(at: Situation, name: str, value: Any, said: bool = True) -> str:
    """A term that quotes the table is sent only if someone said it, or if its values are common ones."""
    if name in _QUOTING and not (said and at.draft.sources.get(name) in ("flag", "user", "llm")):
        column = at.outline.columns.get(at.draft.terms.get(_QUOTING[name], ""))
        if column is None or not set(value if isinstance(value, list) else [value]) <= set(column.levels):
            return _HIDDEN
    return _cut(spelt(value), _ENTRY // 2 if name not in ("decision", "exclude") else _ENTRY)


def _columns(at: Situation) -> dict[str, Any]:
    """A wide table is told in part: first the columns that were spoken of, then those likeliest to have a role."""
    columns, meanings = at.outline.columns, at.dictionary.columns
    lines = {name: _describe(column, meanings.get(name, "")) for name, column in columns.items()}
    said = " ".join([at.message, *(remark.text for remark in at.history if remark.role == "user")]).casefold()
    roles = " ".join([*(spelt(value) for name, value in at.draft.terms.items() if name != "exclude"), *at.outline.keys])
    roles = f"{roles} {' '.join(at.outline.times)}"
    ends = {*list(columns)[:3], *list(columns)[-3:]}

    def standing(name: str) -> tuple[bool, ...]:
        wanted = (name.casefold() in said, name in roles, name in ends, name in meanings, bool(columns[name].levels))
        return tuple(not each for each in wanted)

    ranked = sorted((name for name in columns if _size(name) <= _ENTRY), key=standing)
    told = dict(_fitting(((name, lines[name]) for name in ranked), _COLUMNS))
    named = _fitting((name for name in ranked if name not in told), _NAMES)
    others: Mapping[str, Any] = {"more_columns": named, "columns_not_shown": len(columns) - len(told) - len(named)}
    return {"columns": {name: told[name] for name in columns if name in told}} | {k: v for k, v in others.items() if v}


def _describe(column: ColumnOutline, meaning: str) -> str:
    parts = [column.kind]
    if column.levels:
        parts.append("|".join(column.levels) + "|..." * (len(column.levels) < column.distinct))
    elif column.kind == "category" or (column.kind == "number" and column.distinct <= 20):
        parts.append(f"{column.distinct} values")
    if column.missing_share >= 0.01:
        parts.append(f"{column.missing_share:.0%} missing")
    return ", ".join(parts) + (f". {_cut(meaning, _ENTRY * 3 // 4)}" if meaning else "")


def _size(item: Any) -> int:
    return len(json.dumps(item, ensure_ascii=False).encode(errors="replace"))


def _cut(text: str, most: int) -> str:
    return text.encode(errors="replace")[:most].decode(errors="ignore")


def _fitting(items: Iterable[Any], room: int) -> list[Any]:
    taken = []
    for item in items:
        if (room := room - _size(item) - 2) < 0:
            break
        taken.append(item)
    return taken
