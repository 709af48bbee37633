"""A search space as a commented TOML file."""

import json
import re
import textwrap
from collections.abc import Iterable, Sequence
from typing import Any

from tunecourt.core.amendment import Amendment
from tunecourt.core.space import SearchSpace
from tunecourt.core.text import printable

SPACE_FILE = "space.toml"
_NULL = 'TOML has no null, so None is written as "None". Turn it back in the objective.'


def _toml(value: Any) -> str:
    if isinstance(value, list):
        return f"[{', '.join(dict.fromkeys(map(_toml, value)))}]"  # None and "None" become one
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{_key(name)} = {_toml(each)}" for name, each in value.items()) + " }"
    # JSON spells numbers, booleans and strings as TOML does, but leaves DEL unescaped.
    return json.dumps("None" if value is None else value, ensure_ascii=False).replace("\x7f", "\\u007f")


def _key(name: str) -> str:
    return name if re.fullmatch(r"[A-Za-z0-9_-]+", name) else _toml(name)


def _comments(sentences: Iterable[str]) -> list[str]:
    return [f"# {line}" for text in sentences for line in textwrap.wrap(printable(text), 98, break_on_hyphens=False)]


def space_file(space: SearchSpace, title: str, amendments: Sequence[Amendment]) -> str:
    """Each change is explained above its table, and each removal at the top."""
    removals = (f"{each.parameter}: {each.reason}" for each in amendments if each.terms is None)
    blocks = [_comments([title, *removals])]
    for name, table in space.to_tables().items():
        reasons = [each.reason for each in amendments if each.parameter == name and each.terms is not None]
        reasons += [_NULL] * (None in space[name].values)
        if table["type"] == "int":
            table |= {end: int(table[end]) for end in ("low", "high")}
        terms = [f"{term} = {_toml(value)}" for term, value in table.items() if (term, value) != ("log", False)]
        blocks.append([*_comments(reasons), f"[{_key(name)}]", *terms])
    return "\n\n".join("\n".join(block) for block in blocks) + "\n"
