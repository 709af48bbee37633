"""Columns that an adviser suspects: what each is worth, and whether the verdict must wait for a person."""

from collections.abc import Collection, Mapping, Sequence
from functools import partial

from tunecourt.audits.leakage.quick import score_without
from tunecourt.core.advice import Advice, ColumnProfile, Ruling
from tunecourt.core.finding import Finding
from tunecourt.models.problem import Problem

_RESTS_ALONE, _RESTS_TOGETHER = 0.1, 0.2
_MOST_COSTED = 12


def measure(rulings: Sequence[Ruling], problem: Problem, profiles: Sequence[ColumnProfile]) -> tuple[Ruling, ...]:
    """Each accepted suspicion with its evidence. Suspects are costed together too, since twins hide each other."""
    if not (suspects := [ruling.subject for ruling in rulings if ruling.accepted]):
        return tuple(rulings)
    shares = problem.probe_importance()
    agreement = {profile.name: profile.rank_correlation_with_target for profile in profiles}
    costed = sorted(suspects, key=lambda column: -shares[column])[:_MOST_COSTED]
    score = partial(score_without, problem)
    with_all, together = score(()), f"{score(suspects)} without all {len(suspects)} suspects" * (len(suspects) > 1)

    def evidence(column: str) -> str:
        without = [f"{score([column])} without it"] if column in costed else []
        return (
            f"Alone, its rank agreement with the target is {agreement[column]:.2f}. It has {shares[column]:.0%} of a "
            f"quick model's gain; that model's {problem.metric.name} goes from {with_all} to "
            f"{', and to '.join(filter(None, [*without, together]))}."
        )

    return tuple(r.model_copy(update={"evidence": evidence(r.subject)}) if r.accepted else r for r in rulings)


def weigh_suspicions(advice: Advice | None, importance: Mapping[str, float], kept: Collection[str]) -> list[Finding]:
    """An adviser's word removes nothing. But where the model rests on the column, the verdict waits for a person."""
    suspicions = [each for each in advice.suspicions if each.subject in importance] if advice else []
    shares = {each.subject: importance[each.subject] for each in suspicions if each.subject not in kept}
    small, findings = [share for share in shares.values() if share < _RESTS_ALONE], []
    for suspicion in sorted(suspicions, key=lambda each: -importance[each.subject]):
        column, share = suspicion.subject, shares.get(suspicion.subject, 0.0)
        # Many small suspects can carry a model between them; the largest then stands for the rest.
        notable = share >= _RESTS_ALONE / 4 or share == max(small, default=None)
        rests = share >= _RESTS_ALONE or (sum(small) >= _RESTS_TOGETHER and notable)
        if column in kept:
            action = "It is kept, as the contract asks."
        elif rests:
            action = f"The model rests on it ({share:.0%} of its gain). "
            action += f"Settle it with --keep {column} or --exclude {column}."
        else:
            action = f"The model hardly uses it ({share:.0%} of its gain)."
        message = f'The adviser suspects {column}: "{suspicion.rationale}" {suspicion.evidence} {action}'
        findings.append(
            Finding(code="leak-suspicion", status="suspect", columns=(column,), message=message, blocks=rests)
        )
    return findings
