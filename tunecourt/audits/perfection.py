"""The last net for a leak that no check named: a model that is all but never wrong."""

from collections.abc import Collection, Mapping

from tunecourt.audits.holdout import minority
from tunecourt.core.finding import Finding
from tunecourt.core.outcomes import Outcomes
from tunecourt.core.verdict import Estimate

_PERFECT, _LEAST_MINORITY, _RESTS = 0.999, 30, 0.15


def check_perfection(
    outcomes: Outcomes, lead: Estimate | None, importance: Mapping[str, float] | None, kept: Collection[str]
) -> list[Finding]:
    """`lead` is the concordance less a half. Some targets do follow from honest columns, so a person may vouch."""
    if not importance or lead is None or outcomes.treatment is not None or minority(outcomes.target) < _LEAST_MINORITY:
        return []
    if 0.5 + lead.value < _PERFECT:
        return [Finding(code="leak-perfect", status="passed", message="The model is not too good to be believed.")]
    columns = [column for column, share in importance.items() if share >= _RESTS] or list(importance)[:1]
    message = f"The model orders {0.5 + lead.value:.2%} of pairs rightly, resting on {', '.join(columns)}."
    if doubted := [column for column in columns if column not in kept]:
        flags = " ".join(f"--keep {column}" for column in doubted)
        message += f" That is more often a leak than skill: --exclude what is known too late, or vouch with {flags}."
    return [
        Finding(code="leak-perfect", status="suspect", columns=tuple(columns), message=message, blocks=bool(doubted))
    ]
