"""The conversation: the user's messages in, turns out, and a contract at the end."""

import json
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tunecourt.agent.answers import NoAnswer, Refused, tidy
from tunecourt.agent.client import Log
from tunecourt.agent.plan import Situation, reply_to
from tunecourt.core.consultation import Usage
from tunecourt.core.contract import Contract
from tunecourt.core.draft import Draft, Objection, Question, Rejection, Remark, Turn, spelt
from tunecourt.core.errors import InputError
from tunecourt.core.record import FORMAT
from tunecourt.data.dictionary import read_dictionary
from tunecourt.store.chat import ChatFolder
from tunecourt.workflows.adviser import open_client
from tunecourt.workflows.plan import interview, phrases, proposals
from tunecourt.workflows.plan.bench import Bench, Checked
from tunecourt.workflows.plan.editing import WORDS, as_typed, revise
from tunecourt.workflows.plan.objections import objections
from tunecourt.workflows.plan.reasons import reason
from tunecourt.workflows.plan.saving import contract_text, facts
from tunecourt.workflows.plan.start import Start, read_start
from tunecourt.workflows.request import Table

if TYPE_CHECKING:
    from tunecourt.workflows.run import Run

_HELP = "Enter accepts a [suggestion]. At any time: term=value, 20 trials, why, show, done (to save), quit."
_REMEMBERED, _MOST_MEANINGS = 40, 4


def plan(
    data: Table | Contract,
    *,
    out: str | os.PathLike[str] | None = None,
    fresh: bool = False,
    show_prompts: Log | None = None,
    busy: Callable[[str], None] = lambda _: None,
    **terms: Any,
) -> "Conversation":
    """Start a conversation that ends in a contract, or resume the one about this table and `out`.

    `data` is a DataFrame, a table's path or a contract to start from. `terms` are the contract's, and are not asked.
    `out` is the file, or a folder for `contract.toml`. `fresh` forgets the earlier answers. With `show_prompts`,
    requests go to that function in place of a server, and nothing is written. `busy` is told before slow work.
    """
    return Conversation(read_start(data, terms), None if out is None else Path(out), fresh, show_prompts, busy)


class Conversation:
    """`opening` is the first turn. Each answer is stored at once, so the conversation can be dropped at any point."""

    def __init__(
        self, start: Start, out: Path | None, fresh: bool, show: Log | None, busy: Callable[[str], None]
    ) -> None:
        self._start, self._busy, self._is_dry = start, busy, show is not None
        self._bench = bench = Bench(start.request, start.fixed, busy)
        self._dictionary = read_dictionary(start.request.describe, list(bench.outline.columns))
        table = start.fixed.get("data") or json.dumps([bench.outline.rows, *bench.outline.columns])
        self._folder = folder = ChatFolder(out, table)
        earlier = folder.state(fresh)
        described = f", {len(self._dictionary.columns)} of them described" * bool(self._dictionary.columns)
        notes = [f"{bench.outline.rows:,} rows and {len(bench.outline.columns)} columns{described}.", _HELP]
        if (destination := folder.destination(earlier)) != folder.wanted:
            foreign = f"{folder.wanted} was written or edited outside this chat, and is left as it is."
            if folder.is_named and show is None:
                raise InputError(f"{foreign} Choose another --out.")
            notes.append(f"{foreign} The contract will be {destination}.")
        self._state, told = start.resume(bench, earlier)
        exchanges = folder.exchanges()[self._state.log_start :]
        self._client = open_client(start.request.contract, folder.log, exchanges, show)
        self._is_chatting, self._was_answered = self._client is not None, False
        self._llm_spoke_last = False
        self._rejections: Sequence[Rejection] = ()
        self._heard: set[tuple[str, tuple[str, ...]]] = set()
        self._saved: tuple[Path, Draft, list[Objection]] | None = None
        self._question: Question = interview.SAVE
        turn = self._consult("") if self._is_chatting else Turn()
        self.opening = self._closed(turn.model_copy(update={"notes": (*notes, *told, *turn.notes)}), Draft(), "")

    @property
    def draft(self) -> dict[str, Any]:
        """The terms so far, but for files and the LLM."""
        return self._state.draft.model_copy(deep=True).terms

    @property
    def contract(self) -> Contract:
        """What `save` would write: the draft, with the suggestions for whatever is still open."""
        return self._bench.contract(interview.completed(self._bench, self._state.draft).terms)

    @property
    def usage(self) -> Usage | None:
        return None if self._client is None else self._client.usage

    @property
    def result(self) -> dict[str, Any]:
        """What `--json` prints: the contract as last saved, else the draft."""
        path, draft, cautions = self._saved or (None, self._state.draft, [])
        return {
            "format": FORMAT,
            "path": path and str(path),
            "contract": self._start.fixed | draft.terms,
            "objections": [each.model_dump(mode="json", exclude={"public_message"}) for each in cautions],
            "chat": str(self._folder.path),
            "usage": self.usage and self.usage.model_dump(),
        }

    def say(self, text: str) -> Turn:
        """An empty message accepts the suggestion. A bad one changes nothing, and the turn says why."""
        text, before = tidy(text, 2000), self._state.draft
        if phrases.bare(text) in phrases.QUIT and not self._is_a_value(text):
            return Turn(notes=("No contract was written. The same command resumes from here.",))
        try:
            turn = self._respond(text)
        except Refused:
            raise
        except InputError as error:
            turn = Turn(notes=(as_typed(str(error)),))
        return turn if turn.saved else self._closed(turn, before, text)

    def finish(self) -> Turn:
        """Save, with the suggestions for whatever is still open. Those stay open for a resumed conversation."""
        if self._is_dry:
            raise InputError("Nothing is written while prompts are only shown.")
        draft = interview.completed(self._bench, self._state.draft)
        checked = self._bench.check(draft.terms)
        cautions = objections(self._bench, draft, checked)
        text = contract_text(draft, self._start.fixed, checked, cautions, self._folder.wanted.parent)
        path, self._state = self._folder.write_contract(text, self._state)
        self._saved = path, draft, cautions
        changed = _differing(self._state.draft, draft)
        return Turn(notes=tuple(facts(checked)), changed=changed, objections=self._unheard(cautions), saved=str(path))

    def save(self) -> Path:
        """Write the contract, and return its path. Raises InputError, naming it, if a needed term is missing."""
        return Path(self.finish().saved or "")

    def run(self, **options: Any) -> "Run":
        """Save the contract and tune by it. `options` are those of `tunecourt.tune`."""
        from tunecourt.workflows.tune import tune  # late, since it loads the optimizer

        self.save()
        request = self._start.request
        files = {name: getattr(request, name) for name in ("holdout", "describe", "advice")}
        terms = self.result["contract"] | files | options
        return tune(request.data, **{name: value for name, value in terms.items() if name != "data"})

    def _is_a_value(self, text: str) -> bool:
        """A column or a level may be called "exit" or "done". It is one where the question asks for such a name."""
        return interview.is_literal(self._bench, self._state.draft, self._question, text)

    def _respond(self, text: str) -> Turn:
        word, at_the_end = "" if self._is_a_value(text) else phrases.bare(text), self._question is interview.SAVE
        # A yes to the LLM's own question is for the LLM.
        agrees = not text or (word in phrases.YES and not self._llm_spoke_last)
        if word in phrases.DONE or (at_the_end and agrees):
            return self.finish()
        if word in phrases.HELP:
            return Turn(notes=(_HELP,))
        if word in phrases.SHOW:
            standing = objections(self._bench, self._state.draft, self._screen())
            terms = [f"{name} = {spelt(value)}" for name, value in self._state.draft.terms.items()]
            return Turn(notes=(*(terms or ["The draft is empty."]), *(f"Caution: {o.message}" for o in standing)))
        if word == "chat" and self._client:
            self._is_chatting = True
            return self._consult("")
        changes = [] if self._is_a_value(text) else phrases.assignments(text) or phrases.trials(text)
        is_prose = self._is_chatting or self._question.term in (*WORDS, "missing")
        if changes and (changes[0].name in Contract.model_fields or not is_prose):
            self._remember("user", text)
            return self._taken(*revise(self._bench, self._state.draft, changes, "user"))
        if self._is_chatting and text:
            return self._consult(text)
        turn = self._answer(text)
        return self._consult("") if self._is_chatting and not turn.rejections else turn

    def _answer(self, text: str) -> Turn:
        """As the interview takes it."""
        draft, question = self._state.draft, self._question
        if phrases.asks_why(text):
            named = phrases.mentioned(text.replace("group", "groups").replace("split", "time"), Contract.model_fields)
            asked = "metric" if question is interview.SAVE else question.term
            names = named or [name for name, value in draft.terms.items() if phrases.mentioned(text, [spelt(value)])]
            return Turn(notes=tuple(f"{name}: {reason(name, draft)}" for name in names or [asked]))
        if question is interview.SAVE:
            return Turn(notes=("Change a term with term=value, or type quit to leave without saving.",))
        if text.endswith("?") and not self._is_a_value(text):
            return Turn(notes=(f"{question.term}: {reason(question.term, draft)}",))
        return self._taken(*interview.answer(self._bench, draft, question, text))

    def _consult(self, text: str) -> Turn:
        assert self._client is not None
        bench, draft = self._bench, self._state.draft
        standing = objections(bench, draft, interview.screened(bench, draft), text)
        open_ = list(interview.questions(bench, draft))
        past = self._rejections, self._state.history
        situation = Situation(bench.outline, self._dictionary, draft, open_, standing, *past, text)
        self._remember("user", text)
        self._busy(f"Waiting for {self._client.model}")
        try:
            answer = reply_to(self._client, situation)
        except NoAnswer as error:
            if isinstance(error, Refused) and not self._was_answered:
                raise
            return self._without_the_llm(text, error)
        self._was_answered = True
        turn = self._taken(*proposals.take(bench, draft, answer.changes, text))
        reply, concern = tidy(answer.reply, 600), tidy(answer.concern, 400)
        self._rejections = turn.rejections
        self._remember("assistant", f"{reply} {concern}".strip())
        return turn.model_copy(update={"reply": reply, "concern": concern})

    def _without_the_llm(self, text: str, error: NoAnswer) -> Turn:
        """The message that got no answer is the interview's first."""
        self._is_chatting = False
        note = f"The LLM gave no answer: {str(error).rstrip('.')}. The interview goes on; type chat to try it again."
        try:
            turn = self._answer(text) if text else Turn()
        except InputError as fault:
            turn = Turn(notes=(str(fault),))
        return turn.model_copy(update={"notes": (note, *turn.notes)})

    def _taken(self, draft: Draft, rejections: Sequence[Rejection]) -> Turn:
        self._keep(draft=draft)
        return Turn(rejections=tuple(rejections))

    def _remember(self, role: Any, text: str) -> None:
        if text:
            self._keep(history=(*self._state.history, Remark(role=role, text=text))[-_REMEMBERED:])

    def _keep(self, **parts: Any) -> None:
        self._state = self._state.model_copy(update=parts)
        if not self._is_dry:
            self._folder.write_state(self._state)

    def _screen(self) -> Checked | None:
        """The interview waits until the split is settled. A chat has no order, so it does not."""
        draft = self._state.draft
        due = self._is_chatting or self._question.term in interview.AFTER_THE_SCREEN
        return interview.screened(self._bench, draft) if due else None

    def _unheard(self, standing: Sequence[Objection]) -> tuple[Objection, ...]:
        new = tuple(each for each in standing if (each.code, each.columns) not in self._heard)
        self._heard |= {(each.code, each.columns) for each in new}
        return new

    def _meanings(self, question: Question) -> list[str]:
        """What the data dictionary says of the columns that are suggested."""
        described = self._dictionary.columns
        suggested = [name for name in (question.suggestion or "").split(", ") if name in described]
        return [f"{name}: {tidy(described[name], 110)}" for name in suggested[:_MOST_MEANINGS]]

    def _closed(self, turn: Turn, before: Draft, said: str) -> Turn:
        """With what changed, what is newly objected to, and the next question."""
        self._keep()
        self._llm_spoke_last = bool(turn.reply)
        draft = self._state.draft
        last, self._question = self._question, next(interview.questions(self._bench, draft), interview.SAVE)
        # The hints are still on the screen when a question is asked again.
        hints = (*self._question.hints, *self._meanings(self._question)) if self._question != last else ()
        standing = objections(self._bench, draft, self._screen(), said)
        parts = {"changed": _differing(before, draft), "objections": self._unheard(standing)}
        return turn.model_copy(update=parts | {"question": self._question.model_copy(update={"hints": hints})})


def _differing(before: Draft, after: Draft) -> tuple[str, ...]:
    return tuple(name for name in Contract.model_fields if before.terms.get(name) != after.terms.get(name))
