"""A contract as TOML that explains itself."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import tomli_w

from tunecourt.core.contract import Contract, shown
from tunecourt.core.space_file import comment


def _listed(title: str, items: Iterable[str]) -> list[str]:
    lines = [line for item in items for line in comment(item, "- ")]
    return ["#", *comment(title), *lines] if lines else []


def commented_contract(
    terms: Mapping[str, Any], reasons: Mapping[str, str], facts: Sequence[str], cautions: Sequence[str]
) -> str:
    """Each term under its reason. A reason with no term is kept too: it says what leaving the term out means."""
    lines = comment("A Tunecourt contract. Run it with `tunecourt tune FILE`; change it with `tunecourt plan FILE`.")
    lines += [*_listed("As checked when it was written:", facts), *_listed("Cautions:", cautions)]
    panel = None
    # Whatever follows a TOML table belongs to it, so tables go last.
    for name in sorted(Contract.model_fields, key=lambda name: isinstance(terms.get(name), dict)):
        if name not in terms and name not in reasons:
            continue
        if panel != (panel := shown(name).get("panel", "")) or isinstance(terms.get(name), dict):
            lines.append("")
        if name in terms:
            lines += [*comment(reasons.get(name, "")), tomli_w.dumps({name: terms[name]}).rstrip("\n")]
        else:
            lines += comment(f"No {name}. {reasons[name]}")
    return "\n".join(lines) + "\n"
