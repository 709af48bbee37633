"""The LLM's judgement of each column: is it known when a row is ranked, and does it restate the target?"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from pydantic import ValidationError

from tunecourt.agent.answers import Answer, NoAnswer, Refused, Sentence, at_most, no_longer_than, tidy
from tunecourt.agent.client import Client, compact
from tunecourt.core.advice import ColumnProfile, Ruling
from tunecourt.core.consultation import Dictionary, Task
from tunecourt.core.errors import InputError
from tunecourt.core.frozen import explain
from tunecourt.prompts import prompt

_BATCH_COLUMNS, _BATCH_CHARACTERS = 40, 9000
"""A batch and its answer fit a local model's context of 8,192 tokens."""
_LONGEST_NAME, _MOST_REJECTIONS = 100, 12
_SAYS = {"later": "It is not known when a row is ranked.", "restates": "It restates the target."}


class Judgement(Answer):
    column: Annotated[str, no_longer_than(_LONGEST_NAME)]
    verdict: Literal["known", "later", "restates", "unsure"]
    reason: Sentence


class ColumnReview(Answer):
    columns: list[Judgement] = at_most(_BATCH_COLUMNS)


@dataclass(frozen=True)
class Judged:
    """`judged` counts the features that got any verdict. `faults` say why others got none."""

    rulings: tuple[Ruling, ...]
    judged: int
    faults: tuple[str, ...] = ()


def _batches(columns: Sequence[ColumnProfile], dictionary: Dictionary) -> Iterator[list[dict[str, Any]]]:
    batch: list[dict[str, Any]] = []
    for column in columns:
        described = {"means": dictionary.columns[column.name]} if column.name in dictionary.columns else {}
        entry = column.model_dump() | {"name": column.name[:_LONGEST_NAME]} | described
        if batch and (len(batch) == _BATCH_COLUMNS or len(compact([*batch, entry])) > _BATCH_CHARACTERS):
            yield batch
            batch = []
        batch.append(entry)
    yield batch


def ask_about(client: Client, task: Task, columns: Sequence[ColumnProfile], dictionary: Dictionary) -> Judged:
    """The most telling columns go first. At most half of the calls are spent here, so that later advice has some."""
    ordered = sorted(columns, key=lambda column: -abs(column.rank_correlation_with_target))
    batches, room = list(_batches(ordered, dictionary)), max(1, client.usage.most_calls // 2)
    judgements, faults = [], ["half of --llm-calls is spent"] * (len(batches) > room)
    for batch in batches[:room]:
        question = compact(task.model_dump(exclude_none=True) | {"columns": batch})
        try:
            judgements += client.ask(prompt("columns"), question, ColumnReview).columns[: 2 * _BATCH_COLUMNS]
        except Refused:
            raise
        except NoAnswer as error:
            faults.append(str(error))
    rulings, judged = _rule_on(judgements, [column.name for column in columns])
    return Judged(rulings, judged, tuple(dict.fromkeys(faults)))


def read_written(written: Mapping[str, Any], features: Sequence[str]) -> Judged:
    """`columns` as the LLM gives them, or `suspicions`: names, or objects of `column` and `reason`."""
    judgements = []
    for key in ("columns", "suspicions"):
        if not isinstance(items := written.get(key, []), list):
            raise InputError(f"--advice: {key} must be a list.")
        for item in items:
            given = item if isinstance(item, Mapping) else {"column": item}
            try:
                judgements.append(Judgement.model_validate({"verdict": "later", "reason": "", **given}, extra="forbid"))
            except ValidationError as error:
                raise InputError(f"--advice: in {key}, {explain(error)}") from None
    return Judged(*_rule_on(judgements, features))


def _rule_on(judgements: Sequence[Judgement], features: Collection[str]) -> tuple[tuple[Ruling, ...], int]:
    named = {name[:_LONGEST_NAME]: name for name in features} | {name: name for name in features}
    accepted: dict[str, Ruling] = {}
    rejected: dict[str, Ruling] = {}
    for item in judgements:
        if item.verdict in _SAYS:
            column, said = named.get(item.column), tidy(item.reason) or _SAYS[item.verdict]
            subject, reason = column or tidy(item.column), "valid" if column else "no feature has this name"
            ruling = Ruling(kind="suspicion", subject=subject, rationale=said, accepted=bool(column), reason=reason)
            (accepted if column else rejected).setdefault(subject, ruling)
    judged = {named[item.column] for item in judgements if item.column in named}
    return (*accepted.values(), *list(rejected.values())[:_MOST_REJECTIONS]), len(judged)
