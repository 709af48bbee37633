"""A search space as a commented TOML file."""

import textwrap
from collections.abc import Sequence
from typing import Any

import tomli_w

from tunecourt.core.amendment import Amendment
from tunecourt.core.space import SearchSpace
from tunecourt.core.text import printable

SPACE_FILE = "space.toml"
_NULL = 'TOML has no null, so None is written as "None". Turn it back in the objective.'


def comment(text: str, bullet: str = "") -> list[str]:
    """TOML's comment lines. Only printable characters, so that no name can end one."""
    indents: dict[str, Any] = {"initial_indent": f"# {bullet}", "subsequent_indent": "# " + " " * len(bullet)}
    return textwrap.wrap(printable(text), 100, break_long_words=False, break_on_hyphens=False, **indents)


def _without_null(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _without_null(each) for name, each in value.items()}
    if isinstance(value, list):
        return [*dict.fromkeys(map(_without_null, value))]  # None and "None" become one
    return "None" if value is None else value


def space_file(space: SearchSpace, title: str, amendments: Sequence[Amendment]) -> str:
    """Each change is explained above its table, and each removal at the top."""
    removals = (f"{each.parameter}: {each.reason}" for each in amendments if each.terms is None)
    blocks = [[line for text in (title, *removals) for line in comment(text)]]
    for name, table in space.to_tables().items():
        reasons = [each.reason for each in amendments if each.parameter == name and each.terms is not None]
        reasons += [_NULL] * (None in space[name].values)
        if table["type"] == "int":
            table |= {end: int(table[end]) for end in ("low", "high")}
        terms = {term: value for term, value in table.items() if (term, value) != ("log", False)}
        toml = tomli_w.dumps({name: _without_null(terms)}).rstrip("\n")
        blocks.append([*(line for reason in reasons for line in comment(reason)), toml])
    return "\n\n".join("\n".join(block) for block in blocks) + "\n"
