"""The LLM's commentary on a verdict, and its answers to questions about one."""

from collections.abc import Iterable
from typing import Annotated, Any

from tunecourt.agent.answers import Answer, NoAnswer, Refused, at_most, no_longer_than, tidy
from tunecourt.agent.client import Client, compact
from tunecourt.agent.digest import digest
from tunecourt.agent.figures import Figures
from tunecourt.core.audit import Audit
from tunecourt.core.commentary import Commentary, Remark
from tunecourt.core.consultation import Dictionary
from tunecourt.core.record import RunRecord
from tunecourt.prompts import prompt

_MOST_REMARKS, _LONGEST_REMARK, _LONGEST_ANSWER = 2, 300, 1200
_Remark = Annotated[str, no_longer_than(_LONGEST_REMARK)]


class Comments(Answer):
    suspicious_variables: list[_Remark] = at_most(_MOST_REMARKS)
    metric_fit: list[_Remark] = at_most(_MOST_REMARKS)
    fragile_explanations: list[_Remark] = at_most(_MOST_REMARKS)
    next_experiment: list[_Remark] = at_most(_MOST_REMARKS)


class Reply(Answer):
    answer: Annotated[str, no_longer_than(_LONGEST_ANSWER)]


def _sifted(
    model: str, facts: Any, aliases: dict[str, str], said: Iterable[tuple[Any, str]], question: str | None = None
) -> Commentary:
    figures, remarks, withheld = Figures.of(facts), [], 0
    for topic, text in said:
        sound, dropped = figures.sift(tidy(text, 2 * _LONGEST_ANSWER))
        for alias, label in aliases.items():
            sound = sound.replace(alias, label)
        remarks += [Remark(topic=topic, text=sound)] * bool(sound)
        withheld += dropped
    return Commentary(model=model, question=question, remarks=tuple(dict.fromkeys(remarks)), withheld=withheld)


def comment(client: Client, record: RunRecord | Audit, dictionary: Dictionary) -> Commentary:
    """An audit has asked nothing before, so there a wrong key or model name is bad input."""
    facts, aliases = digest(record, dictionary)
    try:
        comments = client.ask(prompt("comment"), compact(facts), Comments).model_dump()
    except NoAnswer as error:
        if isinstance(error, Refused) and isinstance(record, Audit):
            raise
        return Commentary(model=client.model, silence=str(error))
    return _sifted(
        client.model, facts, aliases, ((topic, text) for topic in comments for text in comments[topic][:_MOST_REMARKS])
    )


def answer(client: Client, record: RunRecord, dictionary: Dictionary, question: str) -> Commentary:
    """A figure in the question vouches for nothing."""
    facts, aliases = digest(record, dictionary, question)
    try:
        reply = client.ask(prompt("answer"), compact({"record": facts, "question": question}), Reply)
    except NoAnswer as error:
        return Commentary(model=client.model, question=question, silence=str(error))
    return _sifted(client.model, facts, aliases, [("answer", reply.answer)], question)
