"""Several ways of tuning, scored in one opening of the holdout."""

from collections.abc import Mapping, Sequence

import numpy as np

from tunecourt.audits.baseline import Baseline
from tunecourt.audits.dependence import Dependence, Spread
from tunecourt.audits.judge import UNTUNED, Hearing
from tunecourt.audits.ties import of_arm
from tunecourt.core.reviews import Arm, Contrast
from tunecourt.core.verdict import Estimate
from tunecourt.metrics.figure import Figure
from tunecourt.models.ranker import Ranker


def _over_seeds(by_seed: Sequence[Figure], dependence: Dependence, level: float) -> Estimate:
    """Of the mean. The rows' noise and the seeds' add."""
    count = len(by_seed)
    mean = sum(by_seed[1:], by_seed[0]) * (1 / count)
    spread = dependence.spread(mean)
    if count > 1:
        spread = spread.plus(Spread(float(np.std([each.value for each in by_seed], ddof=1)) / count**0.5, count - 1))
    return spread.around(mean.value, level)


def contest(
    hearing: Hearing,
    baseline: Baseline,
    untuned: Ranker,
    rankers: Mapping[str, Sequence[Ranker]],
    pairs: Sequence[tuple[str, str]],
) -> tuple[list[Arm], list[Contrast]]:
    """Each arm's score, and a contrast for each pair. The look's level is shared among the pairs."""
    metric = hearing.metric
    rankings = {
        baseline.name: [baseline.score(hearing.rows.features, hearing.rows.rule)],
        UNTUNED: [hearing.scores(untuned)],
        **{name: [hearing.scores(ranker) for ranker in repeated] for name, repeated in rankers.items()},
    }
    scores = {name: [hearing.figure(ranking) for ranking in repeated] for name, repeated in rankings.items()}
    arms = [
        Arm(
            name=name,
            score=metric.bounded(_over_seeds(by_seed, hearing.dependence, hearing.level)),
            by_seed=tuple(each.value for each in by_seed),
            **of_arm(metric, hearing.rows.outcomes, rankings[name]),
        )
        for name, by_seed in scores.items()
    ]
    contrasts = []
    # The first arm is also set against the untuned model and the baseline, as in a run of its own.
    for index, (arm, against) in enumerate([*pairs, (pairs[0][0], UNTUNED), (pairs[0][0], baseline.name)]):
        theirs = scores[against] * (len(scores[arm]) // len(scores[against]))
        gains = [(ours - other) * metric.sign for ours, other in zip(scores[arm], theirs, strict=True)]
        gain = _over_seeds(gains, hearing.dependence, hearing.level / (len(pairs) if index < len(pairs) else 1))
        contrasts.append(Contrast(arm=arm, against=against, gain=gain, sentence=sentence(arm, against, gain)))
    return arms, contrasts


def sentence(arm: str, against: str, gain: Estimate) -> str:
    if gain.low > 0:
        return f"{arm} beat {against} here: the gain, {gain:+}, exceeds the noise."
    if gain.high < 0:
        return f"{arm} did not beat {against} here: it lost, {gain:+}, by more than the noise."
    return f"{arm} did not beat {against} here: the difference, {gain:+}, is within the noise."
