"""Columns that the LLM suspects, weighed by how much the champion rests on them."""

from collections.abc import Collection

from tunecourt.core.advice import Ruling
from tunecourt.core.finding import Finding

_RESTS_ALONE, _RESTS_TOGETHER = 0.1, 0.2


def weigh_suspicions(
    suspicions: list[Ruling], importance: dict[str, float] | None, kept: Collection[str]
) -> list[Finding]:
    """The LLM's word removes nothing. But where the champion rests on the column, the verdict waits for a person."""
    shares = {s.subject: (importance or {}).get(s.subject, 0.0) for s in suspicions if s.subject not in kept}
    findings = []
    for suspicion in suspicions:
        column, share = suspicion.subject, shares.get(suspicion.subject, 0.0)
        rests = share >= _RESTS_ALONE or (sum(shares.values()) >= _RESTS_TOGETHER and share >= _RESTS_ALONE / 4)
        if column in kept:
            action = "It is kept, as the contract asks."
        elif importance is None or rests:
            weight = "" if importance is None else f"The model rests on it ({share:.0%} of its gain). "
            action = f"{weight}Settle it with --keep {column} or --exclude {column}."
        else:
            action = f"The model hardly uses it ({share:.0%} of its gain)."
        message = f'The LLM suspects {column}: "{suspicion.rationale}" {action}'
        findings.append(
            Finding(code="leak-suspicion", status="suspect", columns=(column,), message=message, blocks=rests)
        )
    return findings
