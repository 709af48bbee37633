"""An LLM's commentary on a stored run, and its answers to questions. The run itself stays as it is."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from tunecourt.agent.client import Client, Entry, Log
from tunecourt.agent.narrate import answer, comment
from tunecourt.core.commentary import Commentary
from tunecourt.core.consultation import Dictionary, Usage, spent
from tunecourt.core.contract import LLM_TERMS, Contract
from tunecourt.core.errors import InputError
from tunecourt.core.record import FORMAT
from tunecourt.data.dictionary import read_dictionary
from tunecourt.store.folder import RunFolder
from tunecourt.workflows.adviser import open_client
from tunecourt.workflows.run import Run

_THIS_MACHINE = ("localhost", "127.0.0.1", "::1")


@dataclass(frozen=True, repr=False)
class Said:
    commentary: Commentary
    usage: Usage

    @property
    def text(self) -> str:
        return " ".join(remark.text for remark in self.commentary.remarks)

    @property
    def result(self) -> dict[str, Any]:
        answered = {} if self.commentary.question is None else {"answer": self.text}
        return {
            "format": FORMAT,
            **answered,
            "commentary": self.commentary.model_dump(mode="json"),
            **spent(self.usage),
        }

    def __repr__(self) -> str:
        return f"<{self.commentary.model} says: {self.text}>"


def _terms_for(run: Run, terms: Mapping[str, Any], sending: bool) -> Contract:
    """The run's own model, unless another is named. A folder can come from anyone, so it never directs a key."""
    stored = run.contract.model_dump(include=set(LLM_TERMS), exclude_none=True)
    inherited = stored if terms.get("llm", run.contract.llm) == run.contract.llm else {}
    url = None if "llm_url" in terms else inherited.get("llm_url")
    if sending and url and os.environ.get("OPENAI_API_KEY") and urlsplit(url).hostname not in _THIS_MACHINE:
        raise InputError(f"The run names the server {url}. To send your key there, say so with --llm-url.")
    return Contract.from_terms({"target": run.contract.target, **inherited, **terms, "describe": None})


def _consulted(run: Run, terms: Mapping[str, Any], log: Log, show: Log | None) -> tuple[Client, Dictionary]:
    if (client := open_client(_terms_for(run, terms, show is None), log, show=show)) is None:
        raise InputError("A question in words needs a language model, and this run had none. Name one with --llm.")
    source = terms.get("describe")
    if source is None and run.contract.describe and _is_unchanged(run):
        source = run.contract.describe
    columns = list(run.record.plan.tables["the table"].columns)
    return client, read_dictionary(os.fspath(source) if isinstance(source, os.PathLike) else source, columns)


def _is_unchanged(run: Run) -> bool:
    """Only the very dictionary that the run had is read again from the path that it stored."""
    plan = run.record.plan
    try:
        dictionary = read_dictionary(run.contract.describe, list(plan.tables["the table"].columns))
    except InputError:
        return False
    return dictionary.digest() == plan.readings.get("--describe")


def _say(client: Client, run: Run, dictionary: Dictionary, question: str | None) -> Commentary:
    if question is None:
        return comment(client, run.record, dictionary)
    if not question.strip():
        raise InputError('--ask needs a question, as in --ask "why did region 4 fail?".')
    return answer(client, run.record, dictionary, question)


def ask_about_run(run: Run, question: str | None, terms: Mapping[str, Any]) -> Said:
    folder = RunFolder(run.path)
    with folder.locked():
        client, dictionary = _consulted(run, terms, lambda entry: folder.log_exchange({**entry, "later": True}), None)
        commentary = _say(client, run, dictionary, question)
    if commentary.silence:
        raise InputError(f"No answer from {client.model}: {commentary.silence.rstrip('.')}. The run is as it was.")
    return Said(commentary, client.usage)


def prompts_about_run(run: Run, question: str | None, terms: Mapping[str, Any]) -> list[Entry]:
    """The question's request; or those of the run's checkpoints and of its commentary."""
    from tunecourt.workflows.steering import checkpoint_questions  # late, since it loads the optimizer

    shown: list[Entry] = []
    client, dictionary = _consulted(run, terms, lambda entry: None, shown.append)
    if question is None:
        checkpoint_questions(client, run.record)
    _say(client, run, dictionary, question)
    return shown
