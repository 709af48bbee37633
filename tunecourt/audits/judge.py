"""The judge: the one opening of the holdout, and the verdict computed from it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from tunecourt.audits import slices
from tunecourt.audits.baseline import Baseline
from tunecourt.audits.holdout import Rows, check_overlap, check_size, check_time
from tunecourt.audits.resampling import DRAWS, Resampled, clusters, resample
from tunecourt.core.contract import Contract
from tunecourt.core.errors import InputError
from tunecourt.core.finding import Finding
from tunecourt.core.verdict import Estimate, Rival, Verdict
from tunecourt.metrics.concordance import Weighted
from tunecourt.metrics.top import deciles
from tunecourt.models.problem import Problem
from tunecourt.models.ranker import Ranker

_POWER = (1.96 + 0.84) / 1.96
"""From an interval's half-width to the gain that has an 80% chance of lying clear of zero."""


def level_of(look: int) -> float:
    """One-sided. Over any number of looks these sum to 5%."""
    return 0.05 / (look * (look + 1))


@dataclass(frozen=True)
class Hearing:
    """An opened holdout."""

    problem: Problem
    rows: Rows
    look: int

    @property
    def level(self) -> float:
        return level_of(self.look)

    def scores(self, ranker: Ranker) -> np.ndarray:
        return ranker.score(ranker.predict(self.rows.features), self.rows.outcomes.margin, self.rows.outcomes.cost)

    def resample(self, rankings: Sequence[np.ndarray], others: Sequence[Weighted] = ()) -> list[Resampled]:
        outcomes, metric = self.rows.outcomes, self.problem.metric
        statistics = [*(metric.prepare(outcomes, ranking) for ranking in rankings), *others]
        draws = DRAWS if len(outcomes) * len(rankings) <= 60_000 else DRAWS // 2
        resampled = resample(statistics, outcomes.weights, clusters(outcomes), draws)
        if not np.isfinite([[each.value, each.error] for each in resampled]).all():
            raise InputError(f"{metric.name} is undefined on the holdout: its top lacks an arm. Choose a larger K.")
        return resampled

    def findings(self) -> list[Finding]:
        development = self.problem.outcomes
        return [
            check_size(self.rows.outcomes),
            check_time(development, self.rows.outcomes),
            check_overlap(self.problem.examples.features, development, self.rows),
        ]


def judge(
    hearing: Hearing,
    contract: Contract,
    champion: Ranker,
    untuned: Ranker,
    baseline: Baseline,
    earlier: Sequence[Finding],
) -> tuple[Verdict, list[Finding]]:
    """The verdict, and the findings made on the holdout. An `earlier` finding may block a pass."""
    metric, outcomes, level = hearing.problem.metric, hearing.rows.outcomes, hearing.level
    ours, theirs = hearing.scores(champion), baseline.score(hearing.rows.features, hearing.rows.rule)
    blanket: dict[str, Weighted] = {}
    if metric.family == "profit":
        everyone = replace(metric, argument=1.0).prepare(outcomes, np.zeros(len(outcomes)))
        blanket = {"selecting everyone": everyone, "selecting no one": lambda weights: 0.0}
    score, *others = hearing.resample([ours, hearing.scores(untuned), theirs], list(blanket.values()))
    plain, *baselines = (
        Rival(name=name, score=metric.bounded(o.estimate(level)), gain=score.gain_over(o, metric.sign).estimate(level))
        for name, o in zip(["the untuned model", baseline.name, *blanket], others, strict=True)
    )
    baselines.sort(key=lambda rival: rival.gain.low)

    slicer = slices.Slicer(metric, outcomes, ours, theirs, level)
    groups = slicer.judge(slices.group_parts(outcomes), contract.group_floor)
    periods = slicer.judge(slices.period_parts(outcomes))
    findings = [
        *hearing.findings(),
        *slices.check_groups(groups, contract.group_floor),
        *slices.check_periods(periods),
    ]
    claims = [_gain_claim(rival, contract.min_gain) for rival in baselines]
    if contract.min_score is not None:
        claims.append(_score_claim(score.estimate(level), contract.min_score, metric.sign))
    outcome, reasons = decide(claims, [*earlier, *findings], len(outcomes))
    verdict = Verdict(
        outcome=outcome,
        reasons=reasons,
        rows=len(outcomes),
        look=hearing.look,
        level=level,
        score=metric.bounded(score.estimate(level)),
        baselines=tuple(baselines),
        untuned=plain,
        tuning=_tuning_line(plain.gain),
        groups=groups,
        periods=periods,
        entities=slicer.judge(slices.entity_parts(outcomes, hearing.problem.outcomes)),
        deciles={"champion": deciles(outcomes, ours), "baseline": deciles(outcomes, theirs)},
    )
    return verdict, findings


@dataclass(frozen=True)
class Claim:
    """Something that a pass must show: that `margin` is above zero."""

    subject: str
    bar: str
    margin: Estimate


def _beyond(estimate: Estimate, bar: float, sign: int) -> Estimate:
    low, high = sorted((sign * (estimate.low - bar), sign * (estimate.high - bar)))
    return Estimate(value=sign * (estimate.value - bar), low=low, high=high)


def _gain_claim(rival: Rival, least: float) -> Claim:
    return Claim(f"The gain over {rival.name}, {rival.gain:+},", f"{least:g}", _beyond(rival.gain, least, 1))


def _score_claim(score: Estimate, least: float, sign: int) -> Claim:
    return Claim(f"The score, {score},", f"the required {least:g}", _beyond(score, least, sign))


def decide(
    claims: Sequence[Claim], findings: Sequence[Finding], rows: int
) -> tuple[Literal["pass", "fail", "inconclusive"], tuple[str, ...]]:
    blocking = [finding for finding in findings if finding.blocks]
    failures = [f"{c.subject} is shown to fall short of {c.bar}." for c in claims if c.margin.high < 0]
    failures += [finding.message for finding in blocking if finding.code == "subgroup-floor"]
    # Intervals from too few rows can no more show a failure than a pass.
    if failures and all(finding.code != "holdout-size" for finding in blocking):
        return "fail", tuple(failures)
    doubts = [finding.message for finding in blocking]
    doubts += [
        f"{c.subject} is not shown to beat {c.bar}. {_remedy(c.margin, rows)}" for c in claims if c.margin.low <= 0
    ]
    if doubts:
        return "inconclusive", tuple(doubts)
    return "pass", tuple(f"{claim.subject} is shown to beat {claim.bar}." for claim in claims)


def showable_gain(estimate: Estimate) -> float:
    """The true gain that an interval this wide would show four times in five."""
    return (estimate.value - estimate.low) * _POWER


def _remedy(margin: Estimate, rows: int) -> str:
    if margin.value <= 0 or (needed := rows * (showable_gain(margin) / margin.value) ** 2) > 1000 * rows:
        return "More rows are unlikely to change that; more telling columns might."
    return f"If it is real, about {float(f'{needed:.2g}'):,.0f} holdout rows would show it (there are {rows:,})."


def _tuning_line(gain: Estimate) -> str:
    if gain.low > 0:
        found = "Tuning beat the untuned model"
    elif gain.high < 0:
        found = "Tuning did worse than the untuned model"
    else:
        found = "Tuning is not shown to beat the untuned model"
    return f"{found}: {gain:+}. It was not tested against random search; `tunecourt compare` does that."
