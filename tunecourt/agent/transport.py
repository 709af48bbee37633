"""Requests to an OpenAI-compatible server, with the one layer of retries."""

import json
import os
import time
from collections.abc import Callable
from email.utils import parsedate_to_datetime
from typing import Any

import openai
import tenacity

from tunecourt.agent.answers import NoAnswer, Refused
from tunecourt.core.errors import InputError

_ATTEMPTS, _LONGEST_WAIT = 3, 60.0
_BACK_OFF = tenacity.wait_exponential(multiplier=0.5)


class Unsupported(NoAnswer):
    """The server understood the request, and will not take it as it is."""


class Lasting(NoAnswer):
    """A fault that the next question would meet too."""


def _is_out_of_quota(error: BaseException) -> bool:
    return isinstance(error, openai.APIStatusError) and (
        "insufficient_quota" in (error.code, error.type) or error.status_code == 402
    )


def _asked_wait(error: BaseException | None) -> float:
    """The seconds that Retry-After asks for, in any of its spellings."""
    headers = error.response.headers if isinstance(error, openai.APIStatusError) else {}
    try:
        if "retry-after-ms" in headers:
            return float(headers["retry-after-ms"]) / 1000
        after = headers.get("retry-after", "0")
        return parsedate_to_datetime(after).timestamp() - time.time() if ":" in after else float(after)
    except ValueError:
        return 0.0


def _is_transient(error: BaseException) -> bool:
    """A model that was too slow once would be again, and a wait of minutes is not cut short but given up."""
    if isinstance(error, openai.APIStatusError):
        passing = error.status_code in (408, 409, 429) or error.status_code >= 500
        return passing and not _is_out_of_quota(error) and _asked_wait(error) <= _LONGEST_WAIT
    return isinstance(error, openai.APIConnectionError) and not isinstance(error, openai.APITimeoutError)


def _wait(state: tenacity.RetryCallState) -> float:
    return max(_BACK_OFF(state), _asked_wait(state.outcome.exception() if state.outcome else None))


def _is_a_refusal(error: openai.OpenAIError) -> bool:
    if isinstance(error, openai.BadRequestError):  # some servers answer 400 for a wrong model or key
        return error.param == "model" or error.code in ("model_not_found", "invalid_model", "invalid_api_key")
    return isinstance(error, openai.AuthenticationError | openai.PermissionDeniedError | openai.NotFoundError)


class Transport:
    """The key goes to the server and nowhere else."""

    def __init__(self, model: str, url: str | None, timeout: float) -> None:
        self._key, self._timeout = os.environ.get("OPENAI_API_KEY", "").strip(), timeout
        if not self._key and url is None:
            raise InputError(f"--llm {model} needs a key in OPENAI_API_KEY, or --llm-url for a server that needs none.")
        if not (self._key.isascii() and self._key.isprintable()):
            raise InputError("OPENAI_API_KEY holds a character that no key has. Copy the key again.")
        # Its own retries are off, or they would multiply with ours.
        self._openai = openai.OpenAI(api_key=self._key or "none", base_url=url, max_retries=0, timeout=timeout)

    def send(self, request: dict[str, Any], before: Callable[[], None], after: Callable[[dict[str, Any]], None]) -> Any:
        """The reply's JSON, or its text if it is none. Each attempt calls `before`, and `after` with its outcome."""

        def attempt() -> Any:
            before()
            try:
                text = self._openai.chat.completions.with_raw_response.create(**request).http_response.text
            except openai.OpenAIError as error:
                after({"request": request, "error": self._redacted(str(error))})
                raise
            try:
                reply = json.loads(self._redacted(text))
            except (ValueError, RecursionError):
                reply = self._redacted(text)
            after({"request": request, "reply": reply})
            return reply

        stop, retry = tenacity.stop_after_attempt(_ATTEMPTS), tenacity.retry_if_exception(_is_transient)
        try:
            return tenacity.Retrying(retry=retry, stop=stop, wait=_wait, reraise=True)(attempt)
        except openai.OpenAIError as error:
            raise self._explained(error, request["model"]) from None

    def _explained(self, error: openai.OpenAIError, model: str) -> NoAnswer:
        said = self._redacted(str(error))[:300].rstrip(".")
        if _is_a_refusal(error):
            advice = "Check the model's name, --llm-url and OPENAI_API_KEY."
            return Refused(f"The LLM server refused --llm {model}: {said}. {advice}")
        if _is_out_of_quota(error):
            return Lasting("the account's quota is exhausted")
        if isinstance(error, openai.APITimeoutError):
            return Lasting(f"the server was silent for {self._timeout:g} s (--llm-timeout)")
        if isinstance(error, openai.APIConnectionError):
            return NoAnswer("the server could not be reached")
        if isinstance(error, openai.BadRequestError | openai.UnprocessableEntityError):
            return NoAnswer(said) if error.code == "content_filter" else Unsupported(said)
        return NoAnswer(said)

    def _redacted(self, text: str) -> str:
        """Servers echo a rejected key. One as short as a word is a placeholder, and could be part of any text."""
        return text.replace(self._key, "[key]") if len(self._key) >= 8 else text
