"""Who advises a run: an LLM, a file of written advice, both or neither."""

import json
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from tunecourt.agent.client import Allowance, Client, Entry, Log
from tunecourt.core.consultation import Dictionary
from tunecourt.core.contract import Contract, duration


@dataclass(frozen=True)
class Adviser:
    """`written` answers the opening questions in the LLM's place."""

    client: Client | None = None
    written: Mapping[str, Any] | None = None
    dictionary: Dictionary = field(default_factory=Dictionary)

    @property
    def name(self) -> str:
        return self.client.model if self.client and self.written is None else "the advice file"


def print_request(request: Entry) -> None:
    """One JSON object a line: the body, exactly as it would be sent."""
    print(json.dumps(request, ensure_ascii=not sys.stdout.encoding.lower().startswith("utf")), flush=True)


def open_client(contract: Contract, log: Log, earlier: Sequence[Entry] = (), show: Log | None = None) -> Client | None:
    """None where no model is named. With `show`, nothing is sent, and neither a model nor a key is needed."""
    if contract.llm is None and show is None:
        return None
    seconds = None if contract.llm_timeout is None else duration(contract.llm_timeout).total_seconds()
    caps: dict[str, Any] = {"calls": contract.llm_calls, "tokens": contract.llm_tokens, "seconds": seconds}
    allowance = replace(Allowance(), **{name: cap for name, cap in caps.items() if cap is not None})
    return Client(contract.llm or "MODEL", contract.llm_url, log, earlier, allowance, show)
