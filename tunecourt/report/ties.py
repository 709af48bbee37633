"""Tau-b's ceiling and Somers' D, in words."""

from collections.abc import Sequence

from tunecourt.core.reviews import Arm
from tunecourt.core.verdict import Estimate
from tunecourt.report import wording
from tunecourt.report.subject import Subject

_NOTABLE = 0.005


def _beside(score: Estimate, ceiling: float, somers_d: Sequence[tuple[str, float]]) -> str:
    each = wording.listed([f"{wording.like(value, score)} for {name}" for name, value in somers_d])
    return (
        f"The ceiling of tau-b on these labels is {wording.like(ceiling, score)}: a perfect order without ties earns "
        f"that. Somers' D, whose ceiling is 1 and which does not reward a coarse score, is {each}."
    )


def ties_of_arms(arms: Sequence[Arm]) -> str:
    """Empty unless the comparison is on tau-b."""
    if (ceiling := arms[0].ceiling) is None:
        return ""
    return _beside(arms[0].score, ceiling, [(arm.name, arm.somers_d) for arm in arms if arm.somers_d is not None])


def ties_answer(subject: Subject) -> str:
    """Empty unless the verdict is on tau-b."""
    if not (verdict := subject.verdict) or not (ties := verdict.ties):
        return ""
    rival = verdict.baselines[0]
    other = subject.briefly(rival)

    def like(value: float) -> str:
        return wording.like(value, verdict.score)

    sentences = [_beside(verdict.score, ties.ceiling, [(subject.name, ties.somers_d), (other, ties.baseline_somers_d)])]
    rankings = ((subject.name, verdict.score.value, ties.untied), (other, rival.score.value, ties.baseline_untied))
    sentences += [
        f"Tau-b flatters {name}, which is coarse: with its ties broken at random, {like(tau)} would be {like(untied)}."
        for name, tau, untied in rankings
        if tau - untied >= _NOTABLE
    ]
    if rival.gain.value * (ties.somers_d - ties.baseline_somers_d) < 0:
        sentences.append(f"Only its ties put {subject.name if rival.gain.value > 0 else other} ahead.")
    return " ".join(sentences)
