"""Tau-b's ceiling and Somers' D, in words."""

from tunecourt.report import wording
from tunecourt.report.subject import Subject

_NOTABLE = 0.005


def ties_answer(subject: Subject) -> str:
    """Empty unless the verdict is on tau-b."""
    if not (verdict := subject.verdict) or not (ties := verdict.ties):
        return ""
    rival = verdict.baselines[0]
    other = subject.briefly(rival)

    def like(value: float) -> str:
        return wording.like(value, verdict.score)

    sentences = [
        f"The ceiling of tau-b on these labels is {like(ties.ceiling)}: a perfect order without ties earns that.",
        f"Somers' D, whose ceiling is 1, is {like(ties.somers_d)} for {subject.name} and "
        f"{like(ties.baseline_somers_d)} for {other}.",
    ]
    rankings = ((subject.name, verdict.score.value, ties.untied), (other, rival.score.value, ties.baseline_untied))
    sentences += [
        f"Tau-b flatters {name}, which is coarse: with its ties broken at random, {like(tau)} would be {like(untied)}."
        for name, tau, untied in rankings
        if tau - untied >= _NOTABLE
    ]
    if rival.gain.value * (ties.somers_d - ties.baseline_somers_d) < 0:
        sentences.append(f"Only its ties put {subject.name if rival.gain.value > 0 else other} ahead.")
    return " ".join(sentences)
