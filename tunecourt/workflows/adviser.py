"""Who advises a run: an LLM, a file of written advice, both or neither."""

import json
import os
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from tunecourt.agent.client import Allowance, Client, Entry, Log
from tunecourt.core.advice import ADVICE_FILE
from tunecourt.core.consultation import Dictionary
from tunecourt.core.contract import Contract, seconds
from tunecourt.core.errors import InputError
from tunecourt.core.text import digest
from tunecourt.data.reading import read_text
from tunecourt.workflows.request import read_toml


@dataclass(frozen=True)
class Adviser:
    """`written` answers the opening questions in the LLM's place."""

    client: Client | None = None
    written: Mapping[str, Any] | None = None
    dictionary: Dictionary = field(default_factory=Dictionary)

    @property
    def name(self) -> str:
        return self.client.model if self.client and self.written is None else ADVICE_FILE


def print_request(request: Entry) -> None:
    """One JSON object a line: the body, exactly as it would be sent."""
    print(json.dumps(request, ensure_ascii=not sys.stdout.encoding.lower().startswith("utf")), flush=True)


def open_client(contract: Contract, log: Log, earlier: Sequence[Entry] = (), show: Log | None = None) -> Client | None:
    """None where no model is named. With `show`, nothing is sent, and neither a model nor a key is needed."""
    if contract.llm is None and show is None:
        return None
    wait = seconds(contract.llm_timeout)
    caps: dict[str, Any] = {"calls": contract.llm_calls, "tokens": contract.llm_tokens, "seconds": wait}
    allowance = replace(Allowance(), **{name: cap for name, cap in caps.items() if cap is not None})
    return Client(contract.llm or "MODEL", contract.llm_url, log, earlier, allowance, show)


def digest_of(written: Mapping[str, Any]) -> str:
    return digest(json.dumps(written, sort_keys=True, default=str))[:16]


def read_advice(source: str | os.PathLike[str] | Mapping[str, Any]) -> Mapping[str, Any]:
    """A mapping, a TOML file, or a file with JSON as a chat assistant gives it: fenced, or as several objects."""
    if isinstance(source, Mapping):
        return source
    if not isinstance(source, str | os.PathLike):
        raise InputError(f"Advice is a JSON or TOML file, or a dict; got {source!r:.60}.")
    if (path := Path(source).expanduser()).suffix.lower() == ".toml":
        return read_toml(path)
    text, advice = read_text(path), dict[str, Any]()
    if (start := text.find("{")) < 0:
        raise InputError(f"--advice: {path} holds no JSON object. Save the assistant's whole answer in it.")
    while start >= 0:
        try:
            part, end = json.JSONDecoder().raw_decode(text, start)
        except (ValueError, RecursionError) as error:
            raise InputError(f"--advice: {path} is not valid JSON: {error}.") from None
        for key, value in part.items():
            advice[key] = (
                advice[key] + value if isinstance(advice.get(key), list) and isinstance(value, list) else value
            )
        start = text.find("{", end)
    return advice
