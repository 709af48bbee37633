"""A proposal that a person or a chat assistant wrote down: the LLM's keys, fewer of them required, and no others."""

from collections.abc import Mapping
from typing import Any

from pydantic import ConfigDict, ValidationError, field_validator

from tunecourt.agent.answers import Answer
from tunecourt.agent.propose import Assignment, Proposal, Remark, WarmStart
from tunecourt.agent.rulings import Preference, Range
from tunecourt.core.errors import InputError

_ABOUT_COLUMNS = ("columns", "suspicions")
"""These keys answer another question, and may share the file."""


class _Written(Answer):
    model_config = ConfigDict(extra="forbid")


class _Remark(Remark, _Written):
    reason: str = ""


class _Preference(Preference, _Written):
    reason: str = ""


class _Range(Range, _Written):
    reason: str = ""
    log: bool | None = None  # type: ignore[assignment]


class _Assignment(Assignment, _Written):
    pass


class _WarmStart(WarmStart, _Written):
    params: list[_Assignment]  # type: ignore[assignment]
    reason: str = ""

    @field_validator("params", mode="before")
    @classmethod
    def _may_be_a_table(cls, given: Any) -> Any:
        return [{"name": name, "value": given[name]} for name in given] if isinstance(given, Mapping) else given


class _Proposal(Proposal, _Written):
    critique: list[_Remark] = []  # type: ignore[assignment]  # noqa: RUF012
    ranges: list[_Range] = []  # type: ignore[assignment]  # noqa: RUF012
    preferred: list[_Preference] = []  # type: ignore[assignment]  # noqa: RUF012
    warm_starts: list[_WarmStart] = []  # type: ignore[assignment]  # noqa: RUF012


def written_proposal(written: Mapping[str, Any]) -> Proposal:
    """A fault of form is an error. A well-formed item that code cannot use is rejected later, like an LLM's."""
    try:
        return _Proposal.model_validate({key: value for key, value in written.items() if key not in _ABOUT_COLUMNS})
    except ValidationError as error:
        # A misspelt key is also a missing one, and the misspelling is the better clue.
        fault = min(error.errors(), key=lambda each: each["type"] != "extra_forbidden")
    path = [part for part in fault["loc"] if part not in ("float", "str")]
    where = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in path).lstrip(".")
    if fault["type"] == "extra_forbidden":
        keys = f" Its keys are {', '.join([*Proposal.model_fields, *_ABOUT_COLUMNS])}." * (len(path) == 1)
        raise InputError(f"The advice has an unknown key, {where:.80}.{keys}")
    if fault["type"] == "missing":
        raise InputError(f"The advice lacks {where}.")
    problem = "it should be a table" if fault["type"] == "model_type" else fault["msg"].lower()
    raise InputError(f"In the advice, {where}: {problem} (got {fault['input']!r:.60}).")
