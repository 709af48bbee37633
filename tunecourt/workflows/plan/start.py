"""Where a conversation starts: the flags, a contract file, and what an earlier sitting left."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from tunecourt.core.contract import Contract
from tunecourt.core.draft import ChatState, Draft, Source
from tunecourt.core.errors import InputError
from tunecourt.workflows.plan.bench import Bench
from tunecourt.workflows.plan.editing import FIXED, with_terms
from tunecourt.workflows.plan.phrases import term_named
from tunecourt.workflows.request import Request, Table, is_toml, read_request, read_toml

_ASKED = (
    *("positive", "first", "missing", "unit", "decision", "treatment", "moment", "time", "horizon", "entity"),
    *("exclude", "rule", "groups", "budget"),
)


@dataclass(frozen=True)
class Start:
    """`written` are the terms of a contract that it starts from, and `flags` those given beside it."""

    request: Request
    fixed: dict[str, Any]
    flags: dict[str, Any]
    written: dict[str, Any] | None

    def resume(self, bench: Bench, earlier: ChatState) -> tuple[ChatState, list[str]]:
        """A flag replaces an earlier answer only if it is new, so that the same command undoes nothing."""
        origin = None if self.written is None else json.dumps(self.written, sort_keys=True)
        notes = []
        if earlier.draft.sources and origin in (None, earlier.started_from):
            news = {name: value for name, value in self.flags.items() if earlier.given.get(name) != value}
            try:
                draft = with_terms(bench, earlier.draft, news, "flag")
            except InputError:
                notes = ["The earlier answers do not fit this table or these flags, so this is a new start."]
            else:
                resumed = earlier.model_copy(update={"draft": draft, "given": self.flags})
                return resumed, ["Resuming with your earlier answers; --fresh starts again."]
        # A contract has had its questions: what it leaves out, it means to.
        sources: dict[str, Source] = dict.fromkeys((*_ASKED, *self.written), "file") if self.written else {}
        draft = with_terms(bench, Draft(terms=self.written or {}, sources=sources), self.flags, "flag")
        parts = {"draft": draft, "given": self.flags, "started_from": origin, "history": ()}
        return earlier.model_copy(update=parts), notes


def read_start(source: Table | Contract, terms: Mapping[str, Any]) -> Start:
    named = {term_named(name) for name, value in terms.items() if value is not None}
    in_file = None
    if isinstance(source, Contract):
        in_file = set(source.model_fields_set)
    elif is_toml(source):
        in_file = set(map(term_named, read_toml(source)))
    has_target = "target" in named | (in_file or set())
    request = read_request(source, {**terms, **({} if has_target else {"target": ""})})
    known = request.contract.terms()
    fixed = {name: value for name, value in known.items() if name in FIXED}
    free = {name: value for name, value in known.items() if name not in FIXED}
    written = None if in_file is None else {name: value for name, value in free.items() if name in in_file - named}
    return Start(request, fixed, {name: value for name, value in free.items() if name in named}, written)
