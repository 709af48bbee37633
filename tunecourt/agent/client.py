"""One typed question to an OpenAI-compatible server: Chat Completions, a JSON schema, and no tools."""

import os
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

import openai
import tenacity
from pydantic import BaseModel, ValidationError

from tunecourt.core.errors import InputError
from tunecourt.core.frozen import explain
from tunecourt.prompts import prompt

Answer = TypeVar("Answer", bound=BaseModel)
Log = Callable[[Mapping[str, Any]], None]

_TIMEOUT_SECONDS = 300
_MOST_TOKENS = 6000
_REQUESTS, _READINGS = 3, 2


class NoAnswer(Exception):
    """The server gave nothing usable. The work can go on without it."""


def _is_transient(error: BaseException) -> bool:
    if isinstance(error, openai.RateLimitError):
        return "insufficient_quota" not in (error.code, error.type)
    slow = isinstance(error, openai.APITimeoutError)
    return isinstance(error, openai.APIConnectionError | openai.InternalServerError) and not slow


class Client:
    """Every request and reply goes to `log`; the key never does."""

    def __init__(self, model: str, url: str | None, log: Log) -> None:
        self._model, self._log, self._key = model, log, os.environ.get("OPENAI_API_KEY", "").strip()
        if not self._key and url is None:
            raise InputError(f"--llm {model} needs a key in OPENAI_API_KEY, or --llm-url for a server that needs none.")
        # Its own retries are off, or they would multiply with ours.
        self._openai = openai.OpenAI(api_key=self._key or "none", base_url=url, max_retries=0, timeout=_TIMEOUT_SECONDS)

    def ask(self, instructions: str, question: str, kind: type[Answer]) -> Answer:
        """An unreadable answer is sent back once for repair; a request that fails in passing is retried."""
        messages = [{"role": "system", "content": instructions}, {"role": "user", "content": question}]
        for _ in range(_READINGS):
            text = self._complete(messages, kind)
            try:
                return kind.model_validate_json(text[text.find("{") : text.rfind("}") + 1])  # it may come fenced
            except ValidationError as error:
                fault = explain(error)
            repair = prompt("repair").format(fault=fault)
            messages = [*messages, {"role": "assistant", "content": text}, {"role": "user", "content": repair}]
        raise NoAnswer(f"its answer did not follow the schema ({fault})")

    def _complete(self, messages: list[dict[str, str]], kind: type[BaseModel]) -> str:
        schema = {"name": kind.__name__, "strict": True, "schema": kind.model_json_schema()}
        request: dict[str, Any] = {
            "model": self._model,
            "messages": messages,
            "response_format": {"type": "json_schema", "json_schema": schema},
            "max_completion_tokens": _MOST_TOKENS,
        }
        retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception(_is_transient),
            stop=tenacity.stop_after_attempt(_REQUESTS),
            wait=tenacity.wait_exponential(multiplier=0.5),
            reraise=True,
        )
        try:
            choice = retrying(self._send, request)["choices"][0]
            text, finish = choice["message"].get("content"), choice.get("finish_reason")
        except (openai.AuthenticationError, openai.PermissionDeniedError, openai.NotFoundError) as error:
            raise InputError(
                f"The LLM server refused --llm {self._model}: {self._redacted(error.message)[:300]} "
                "Check the model's name, --llm-url and OPENAI_API_KEY."
            ) from None
        except openai.OpenAIError as error:
            raise NoAnswer(self._redacted(str(error))[:300]) from None
        except (ValueError, LookupError, TypeError, AttributeError):
            raise NoAnswer("the server's reply was not a chat completion") from None
        if finish in ("length", "content_filter") or not isinstance(text, str) or not text.strip():
            raise NoAnswer(f"its answer was refused, empty or cut short (finish reason: {finish})")
        return self._redacted(text)

    def _send(self, request: dict[str, Any]) -> Any:
        try:
            response = self._openai.chat.completions.with_raw_response.create(**request).http_response
        except openai.OpenAIError as error:
            self._log({"request": request, "error": self._redacted(str(error))})
            raise
        self._log({"request": request, "reply": self._redacted(response.text)})
        return response.json()

    def _redacted(self, text: str) -> str:
        """Servers echo a rejected key. One as short as a word is a placeholder, and could be part of any text."""
        return text.replace(self._key, "[key]") if len(self._key) >= 8 else text
