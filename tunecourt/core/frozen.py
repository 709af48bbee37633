"""The base of every type that crosses a package boundary."""

from pydantic import BaseModel, ConfigDict, ValidationError


class Frozen(BaseModel):
    """Immutable, and strict about unknown fields so that a misspelt key is an error."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)


def explain(error: ValidationError) -> str:
    """The first fault that pydantic found, as one sentence."""
    fault = error.errors()[0]
    where = f"{fault['loc'][0]}: " if fault["loc"] else ""
    if fault["type"] == "value_error":
        return f"{where}{fault['ctx']['error']}".rstrip(".") + "."
    given = "" if fault["type"] in ("missing", "extra_forbidden") else f" (got {fault['input']!r:.60})"
    return f"{where}{fault['msg'][0].lower()}{fault['msg'][1:]}{given}."
