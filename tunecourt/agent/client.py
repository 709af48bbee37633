"""Typed questions to an LLM: Chat Completions, a JSON schema, and no tools. Each is logged, and can be replayed."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from pydantic import ValidationError

from tunecourt.agent.answers import Answer, NoAnswer, Refused, unbounded
from tunecourt.core.consultation import Usage
from tunecourt.core.frozen import explain
from tunecourt.core.text import digest
from tunecourt.prompts import prompt

Kind = TypeVar("Kind", bound=Answer)
Entry = Mapping[str, Any]
Log = Callable[[Entry], None]

_LONGEST_ANSWER, _SHORTEST_ANSWER = 6000, 200
_CHARACTERS_A_TOKEN = 4


@dataclass(frozen=True)
class Allowance:
    """`calls` counts every request, retries and repairs too."""

    calls: int = 60
    tokens: int = 400_000
    seconds: float = 300.0


def compact(content: Any) -> str:
    """A question as JSON, in as few tokens as it can take."""
    return json.dumps(content, ensure_ascii=False, separators=(",", ":"))


def _estimate(content: Any) -> int:
    return len(json.dumps(content, ensure_ascii=False)) // _CHARACTERS_A_TOKEN


def _tokens(entry: Entry) -> tuple[int, int]:
    """Those read and written: as the server counted them, else estimated. A refused request costs none."""
    if "reply" not in entry:
        return 0, 0
    usage = entry["reply"].get("usage") if isinstance(entry["reply"], dict) else None
    read, written = (
        usage.get(f"{kind}_tokens") if isinstance(usage, dict) else None for kind in ("prompt", "completion")
    )
    if isinstance(read, int) and isinstance(written, int) and min(read, written) >= 0:
        return read, written
    return _estimate(entry["request"]["messages"]), _estimate(entry["reply"])


def replayable(entries: Sequence[Entry]) -> list[Entry]:
    """Without the outages, for where no trial has followed them and the questions can be put again."""
    return [entry for entry in entries if "answer" in entry or "reply" in entry]


class Client:
    """Every request, and every question's outcome, goes to `log`.

    A question that `earlier` entries settled is answered from them, and their use counts against the allowance.
    With `show`, each request goes there instead of to a server, and gets no answer.
    """

    def __init__(
        self,
        model: str,
        url: str | None,
        log: Log,
        earlier: Sequence[Entry] = (),
        allowance: Allowance = Allowance(),
        show: Log | None = None,
    ) -> None:
        self.model, self._log, self._allowance, self._show = model, log, allowance, show
        self._settled = {entry["question"]: entry for entry in earlier if "question" in entry}
        self._spent = [_tokens(entry) for entry in earlier if "request" in entry]
        self._given_up: NoAnswer | None = None
        self._plain = False
        if show is None:
            from tunecourt.agent.transport import Transport  # late, since openai is slow to load

            self._transport = Transport(model, url, allowance.seconds)

    @property
    def usage(self) -> Usage:
        read, written = (sum(tokens[side] for tokens in self._spent) for side in (0, 1))
        caps = {"most_calls": self._allowance.calls, "most_tokens": self._allowance.tokens}
        return Usage(model=self.model, calls=len(self._spent), tokens_read=read, tokens_written=written, **caps)

    def ask(self, instructions: str, question: str, kind: type[Kind], again: bool = False) -> Kind:
        """The answer, or NoAnswer. An outage is replayed too, as trials may have followed it, unless asked `again`."""
        messages = [{"role": "system", "content": instructions}, {"role": "user", "content": _encodable(question)}]
        if self._show:
            self._show(self._request(messages, kind))
            raise NoAnswer("nothing was sent")
        key = digest(json.dumps([self.model, messages, kind.model_json_schema()]))
        if settled := self._settled.get(key):
            if "answer" in settled:
                return kind.model_validate(settled["answer"])
            if not again:
                raise NoAnswer(settled["no_answer"])
        try:
            answer = self._read(messages, kind)
        except NoAnswer as error:
            self._settle({"question": key, "kind": kind.__name__, "no_answer": str(error)})
            raise
        self._settle({"question": key, "kind": kind.__name__, "answer": answer.model_dump(mode="json")})
        return answer

    def _settle(self, entry: Entry) -> None:
        self._settled[entry["question"]] = entry
        self._log(entry)

    def _read(self, messages: list[dict[str, str]], kind: type[Kind]) -> Kind:
        """An unreadable answer is sent back once, with its fault."""
        for _ in range(2):
            text = self._complete(messages, kind)
            try:
                return kind.model_validate_json(json_in(text))
            except ValidationError as error:
                fault = explain(error)
            repair = prompt("repair").format(fault=fault)
            messages = [*messages, {"role": "assistant", "content": text}, {"role": "user", "content": repair}]
        raise NoAnswer(f"its answer did not follow the schema ({fault.rstrip('.')})")

    def _request(self, messages: list[dict[str, str]], kind: type[Answer]) -> dict[str, Any]:
        schema = unbounded(kind.model_json_schema()) if self._plain else kind.model_json_schema()
        named = {"name": kind.__name__, "strict": True, "schema": schema}
        request = {"model": self.model, "messages": messages}
        room = self._allowance.tokens - self.usage.tokens - _estimate(messages)
        limit = {} if self._plain else {"max_completion_tokens": min(_LONGEST_ANSWER, room)}
        return {**request, "response_format": {"type": "json_schema", "json_schema": named}, **limit}

    def _complete(self, messages: list[dict[str, str]], kind: type[Answer]) -> str:
        from tunecourt.agent.transport import Lasting, Unsupported

        def within_allowance() -> None:
            if self._given_up:
                raise self._given_up
            if len(self._spent) >= self._allowance.calls:
                raise NoAnswer(f"the cap of {self._allowance.calls} calls is reached (--llm-calls)")
            if self.usage.tokens + _estimate(messages) + _SHORTEST_ANSWER > self._allowance.tokens:
                raise NoAnswer(f"the cap of {self._allowance.tokens:,} tokens is reached (--llm-tokens)")

        def count(entry: dict[str, Any]) -> None:
            self._spent.append(_tokens(entry))
            self._log(entry)

        try:
            return _text_of(self._transport.send(self._request(messages, kind), within_allowance, count))
        except (Lasting, Refused) as error:
            self._given_up = error
            raise
        except Unsupported:
            if self._plain:
                raise
            self._plain = True  # some servers refuse a schema's bounds, or a limit beyond their context
            return self._complete(messages, kind)


def json_in(text: str) -> str:
    """The object in an answer that may come fenced, or after the model's thoughts."""
    text = text.rpartition("</think>")[2]
    return text[text.find("{") : text.rfind("}") + 1]


def _text_of(reply: Any) -> str:
    try:
        choice = reply["choices"][0]
        text, finish = choice["message"].get("content"), choice.get("finish_reason")
    except (LookupError, TypeError, AttributeError):
        raise NoAnswer("the server's reply was not a chat completion") from None
    if finish in ("length", "content_filter") or not isinstance(text, str) or not text.strip():
        raise NoAnswer(f"its answer was refused, empty or cut short (finish reason: {str(finish)[:40]})")
    return _encodable(text)


def _encodable(text: str) -> str:
    """JSON and file names can hold half of a surrogate pair, which no request can carry."""
    return text.encode(errors="replace").decode()
