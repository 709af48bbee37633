"""The building blocks of an answer's schema."""

from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field

from tunecourt.core.errors import InputError
from tunecourt.core.text import printable

_BOUNDS = ("maxLength", "maxItems")


class NoAnswer(Exception):
    """The server gave nothing usable. The work can go on without it."""


class Refused(NoAnswer, InputError):
    """A wrong key or model name: bad input before a run starts, and one more outage once it has."""


class Answer(BaseModel):
    """Strict schemas allow no optional field and no open dict. Servers drop bounds, so code checks them again."""

    model_config = ConfigDict(json_schema_extra={"additionalProperties": False})


def at_most(items: int) -> Any:
    """Small models go on until the schema stops them, so every list and text has an end."""
    return Field(json_schema_extra={"maxItems": items})


def no_longer_than(characters: int) -> Any:
    return Field(json_schema_extra={"maxLength": characters})


Sentence = Annotated[str, no_longer_than(160)]
Name = Annotated[str, no_longer_than(40)]


def unbounded(schema: Any) -> Any:
    """The schema without the bounds that some servers refuse."""
    if isinstance(schema, dict):
        return {key: unbounded(value) for key, value in schema.items() if key not in _BOUNDS}
    return [unbounded(each) for each in schema] if isinstance(schema, list) else schema


def tidy(text: str, longest: int = 300) -> str:
    """The LLM's own words, on one line and of bounded length."""
    return " ".join(printable(text).split())[:longest]
