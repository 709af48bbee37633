"""The base of every type that crosses a package boundary."""

from collections.abc import Iterable

from pydantic import BaseModel, ConfigDict, ValidationError

from tunecourt.core.errors import InputError, suggest


class Frozen(BaseModel):
    """Immutable, and strict about unknown fields so that a misspelt key is an error."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    @classmethod
    def check_names(cls, terms: Iterable[str]) -> None:
        for name in terms:
            if name not in cls.model_fields:
                raise InputError(f"There is no term {name!r}. {suggest(name, cls.model_fields)}")


def explain(error: ValidationError) -> str:
    """The first fault that pydantic found, as one sentence."""
    fault = error.errors()[0]
    where = f"{fault['loc'][0]}: " if fault["loc"] else ""
    if fault["type"] == "value_error":
        return f"{where}{fault['ctx']['error']}".rstrip(".") + "."
    given = "" if fault["type"] in ("missing", "extra_forbidden") else f" (got {fault['input']!r:.60})"
    return f"{where}{fault['msg'][0].lower()}{fault['msg'][1:]}{given}."
