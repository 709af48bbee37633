"""The contract's terms as command-line options, generated from its fields."""

import inspect
from collections.abc import Callable, Iterable
from typing import Annotated, Any

import typer

from tunecourt.core.contract import Contract, flag_of, shown

Command = Callable[..., None]


def _option(name: str) -> inspect.Parameter:
    """Values stay text: the contract parses and checks them, as it does for every spelling."""
    field, term = Contract.model_fields[name], shown(name)
    repeats = term["metavar"].endswith("*")
    has_default = not field.is_required() and field.default not in (None, (), {})
    option = typer.Option(
        flag_of(name),
        metavar=term["metavar"].rstrip("*"),
        help=f"{field.description}{' Repeats.' * repeats}{f' Default: {field.default}.' * has_default}",
        rich_help_panel=term["panel"],
        show_default=False,
    )
    kind = list[str] | None if repeats else str | None
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=Annotated[kind, option])


def with_terms(command: Command, names: Iterable[str] = tuple(Contract.model_fields)) -> Command:
    """Give a command that takes `**terms` an option for each term that it does not declare itself."""
    signature = inspect.signature(command)
    own = [p for p in signature.parameters.values() if p.kind is not p.VAR_KEYWORD]
    terms = [_option(name) for name in names if shown(name) and name not in signature.parameters]
    first, *rest = (p.replace(kind=p.KEYWORD_ONLY) for p in own)
    command.__signature__ = signature.replace(parameters=[first, *terms, *rest])  # type: ignore[attr-defined]
    command.__annotations__ = {p.name: p.annotation for p in (*own, *terms)}
    return command


def given(terms: dict[str, Any]) -> dict[str, Any]:
    """Only the flags that were typed, so that they replace no other term of a contract file."""
    return {name: value for name, value in terms.items() if value not in (None, [], ())}
