"""Several ways of tuning, scored in one opening of the holdout."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from tunecourt.audits.baseline import Baseline
from tunecourt.audits.dependence import Spread
from tunecourt.audits.judge import UNTUNED, Hearing
from tunecourt.audits.resampling import Resampled
from tunecourt.audits.ties import of_arm
from tunecourt.core.reviews import Arm, Contrast
from tunecourt.core.verdict import Estimate
from tunecourt.models.ranker import Ranker


@dataclass(frozen=True)
class _Repeated:
    """A statistic under each seed."""

    by_seed: Sequence[Resampled]

    def estimate(self, level: float) -> Estimate:
        """Of the mean. The rows' noise and the seeds' add."""
        values = np.array([each.value for each in self.by_seed])
        draws = np.mean([each.draws for each in self.by_seed], axis=0)
        mean = replace(self.by_seed[0], value=float(values.mean()), draws=draws)
        if len(values) == 1:
            return mean.estimate(level)
        of_seeds = Spread(float(values.std(ddof=1)) / len(values) ** 0.5, len(values) - 1)
        return mean.spread.plus(of_seeds).around(mean.value, level)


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
    resampled = iter(hearing.resample([ranking for repeated in rankings.values() for ranking in repeated]))
    scores = {name: [next(resampled) for _ in repeated] for name, repeated in rankings.items()}
    arms = [
        Arm(
            name=name,
            score=metric.bounded(_Repeated(by_seed).estimate(hearing.level)),
            by_seed=tuple(each.value for each in by_seed),
            **of_arm(metric, hearing.rows.outcomes, rankings[name]),
        )
        for name, by_seed in scores.items()
    ]
    contrasts = []
    # The first arm is also set against the untuned model and the baseline, as in a run of its own.
    for index, (arm, against) in enumerate([*pairs, (pairs[0][0], UNTUNED), (pairs[0][0], baseline.name)]):
        theirs = scores[against] * (len(scores[arm]) // len(scores[against]))
        gains = [ours.gain_over(other, metric.sign) for ours, other in zip(scores[arm], theirs, strict=True)]
        gain = _Repeated(gains).estimate(hearing.level / (len(pairs) if index < len(pairs) else 1))
        contrasts.append(Contrast(arm=arm, against=against, gain=gain, sentence=sentence(arm, against, gain)))
    return arms, contrasts


def sentence(arm: str, against: str, gain: Estimate) -> str:
    if gain.low > 0:
        return f"{arm} beat {against} here: the gain, {gain:+}, exceeds the noise."
    if gain.high < 0:
        return f"{arm} did not beat {against} here: it lost, {gain:+}, by more than the noise."
    return f"{arm} did not beat {against} here: the difference, {gain:+}, is within the noise."
