"""The judge: the one opening of the holdout, and the verdict computed from it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from tunecourt.audits import slices, subgroups
from tunecourt.audits.baseline import RANDOM
from tunecourt.audits.benefit import benefit
from tunecourt.audits.calibration import check_calibration
from tunecourt.audits.campaign import check_margin, measure_profit, measure_uplift
from tunecourt.audits.decision import ALARM, EVERYONE, NO_ONE, decide, gain_claim, level_of, score_claim
from tunecourt.audits.dependence import Dependence
from tunecourt.audits.drift import check_drift
from tunecourt.audits.holdout import Rows, check_looks, check_overlap, check_periods, check_size, check_time, scope
from tunecourt.audits.perfection import check_perfection
from tunecourt.audits.randomisation import check_holdout_arms, is_refuted
from tunecourt.audits.segments import find_segments
from tunecourt.audits.stability import EarlierScore, check_gap, check_top
from tunecourt.audits.ties import ties, with_ties_broken
from tunecourt.audits.training import Training
from tunecourt.audits.uses import lead_over_chance, strongest, uses
from tunecourt.core.contract import Contract
from tunecourt.core.errors import InputError
from tunecourt.core.finding import Finding
from tunecourt.core.record import Target
from tunecourt.core.schema import Schema
from tunecourt.core.verdict import Estimate, Rival, Verdict
from tunecourt.data.margins import comes_with_the_sale
from tunecourt.metrics.figure import Figure
from tunecourt.metrics.kendall import pairs
from tunecourt.metrics.metric import Metric
from tunecourt.metrics.top import deciles
from tunecourt.models.learner import PRICEABLE, Predicts, expected_profit
from tunecourt.models.problem import Problem
from tunecourt.models.ranker import Ranker

UNTUNED = "the untuned model"


@dataclass(frozen=True)
class Hearing:
    """Rows opened for judging. An audit has no `development` rows, and of a score it knows no `training` either."""

    metric: Metric
    schema: Schema
    rows: Rows
    look: int
    training: Training | None = None
    development: Problem | None = None

    @property
    def level(self) -> float:
        return level_of(self.look)

    def scores(self, ranker: Ranker) -> np.ndarray:
        return ranker.scores(self.rows.features, self.rows.outcomes)

    @cached_property
    def dependence(self) -> Dependence:
        return Dependence(self.rows.outcomes)

    def figure(self, ranking: np.ndarray) -> Figure:
        if not (figure := self.metric.figure(self.rows.outcomes, ranking)).is_defined:
            name = self.metric.name
            raise InputError(f"{name} is undefined on the judged rows: its top lacks an arm. Choose a larger K.")
        return figure

    def score(self, figure: Figure) -> Estimate:
        return self.metric.bounded(self.dependence.estimate(figure, self.level))

    def rival(self, name: str, theirs: Figure, ours: Figure) -> Rival:
        gain = self.dependence.estimate((ours - theirs) * self.metric.sign, self.level)
        return Rival(name=name, score=self.score(theirs), gain=self.metric.bounded_gain(gain))

    def findings(self) -> list[Finding]:
        outcomes = self.rows.outcomes
        last_trained = self.training.last_time if self.training else None
        findings = [check_size(self.dependence), check_looks(self.look), check_time(last_trained, outcomes)]
        if self.development is not None:
            findings.append(check_overlap(self.development.examples.features, self.development.outcomes, self.rows))
            if self.rows.own_table or outcomes.time is not None:
                findings += check_holdout_arms(self.development, self.rows.features, outcomes)
        return findings + check_periods(self.dependence)


@dataclass(frozen=True)
class Evidence:
    """What is put before the judge: arrays over the judged rows, and all that was found before."""

    scores: np.ndarray
    baseline_name: str
    baseline: np.ndarray
    predicts: Predicts | None = None
    prediction: np.ndarray | None = None
    """Where the scores are not the prediction itself."""
    untuned: np.ndarray | None = None
    refits: Sequence[np.ndarray] = ()
    """One model's scores, and then those of its refits."""
    earlier_score: EarlierScore | None = None
    findings: Sequence[Finding] = ()
    importance: Mapping[str, float] | None = None
    """By column, where the model is ours."""
    predicted_margin: np.ndarray | None = None
    """For a margin that comes with the sale. The outcomes hold the realised one."""
    propensity: np.ndarray | None = None
    """In an experiment, a rival's: the outcome as a model of the development rows predicts it."""


def judge(hearing: Hearing, contract: Contract, target: Target, evidence: Evidence) -> tuple[Verdict, list[Finding]]:
    """The verdict, and the findings made on the judged rows. An earlier finding may block a pass."""
    metric, outcomes, level, ours = hearing.metric, hearing.rows.outcomes, hearing.level, evidence.scores
    dependence, rankings = hearing.dependence, (ours, evidence.baseline)
    counts = [pairs(outcomes, ranking) for ranking in rankings] if metric.family == "kendall" else []
    figure, theirs = [each.tau_b for each in counts] or map(hearing.figure, rankings)
    score, baselines = hearing.score(figure), _baselines(hearing, evidence.baseline_name, theirs, figure)
    untuned = None if evidence.untuned is None else hearing.rival(UNTUNED, hearing.figure(evidence.untuned), figure)
    slicer = slices.Slicer(metric, dependence, *rankings)
    sliced, of_slices = judge_slices(hearing, slicer, contract.group_floor)
    prediction = ours if evidence.prediction is None else evidence.prediction
    calibration, of_calibration = check_calibration(dependence, prediction, evidence.predicts)
    census = hearing.training.census if hearing.training else None
    drift, of_drift = check_drift(census, hearing.rows.features, hearing.schema, outcomes, target)
    top_overlap, of_top = check_top(outcomes, evidence.refits, metric.top_share)
    of_gap = check_gap(evidence.earlier_score, figure.value, dependence.spread(figure), len(outcomes), metric)
    findings = [*hearing.findings(), *of_slices, of_calibration, *of_drift, of_top, of_gap]

    findings += check_margin(outcomes, evidence.predicted_margin)
    lead = lead_over_chance(slicer.evenness, level)
    findings += check_perfection(outcomes, lead, evidence.importance, contract.keep)
    claims = [gain_claim(rival, contract.min_gain) for rival in baselines]
    if counts:
        claims = [with_ties_broken(claims[0], counts[0], counts[1], dependence, level)]
    if contract.min_score is not None:
        claims.append(score_claim(score, contract.min_score, metric.sign))
    outcome, reasons = decide(claims, [*evidence.findings, *findings], len(outcomes))
    # Between arms that were not randomised, a difference is no gain from acting.
    acting = {} if is_refuted([*evidence.findings, *findings]) else _of_acting(hearing, target, evidence, prediction)
    if (uplift := acting.get("uplift")) and uplift.at_top and uplift.at_top.score.high < 0:
        reasons += (f"Treating even the top does harm, {uplift.at_top.score:+} a row: treating no one is better.",)
    readings = uses(outcomes, evidence.predicts, lead, [*evidence.findings, *findings])
    verdict = Verdict(
        outcome=outcome,
        reasons=reasons,
        rows=len(outcomes),
        look=hearing.look,
        level=level,
        score=score,
        baselines=baselines,
        untuned=untuned,
        tuning=untuned and _tuning_line(untuned.gain),
        scope=scope(dependence),
        claims=readings,
        claim=strongest(readings),
        top_share=metric.top_share,
        calibration=calibration,
        ties=ties(*counts) if counts else None,
        drift=drift,
        top_overlap=top_overlap,
        earlier_score=evidence.earlier_score and evidence.earlier_score.value,
        deciles={"champion": deciles(outcomes, ours), "baseline": deciles(outcomes, evidence.baseline)},
        **sliced,
        **acting,
    )
    return verdict, findings


def _of_acting(hearing: Hearing, target: Target, evidence: Evidence, prediction: np.ndarray) -> dict[str, Any]:
    """What acting on the ranking brings."""
    outcomes, share, level = hearing.rows.outcomes, hearing.metric.top_share, hearing.level
    margin, ours, propensity = evidence.predicted_margin, evidence.scores, evidence.propensity
    expected = by_propensity = None
    if margin is not None or not comes_with_the_sale(outcomes.margin, outcomes.target):
        margin = outcomes.margin if margin is None else margin
        expected = expected_profit(prediction, margin, outcomes.cost) if evidence.predicts in PRICEABLE else None
        by_propensity = None if propensity is None else expected_profit(propensity, margin, outcomes.cost)
    return {
        "benefit": benefit(hearing.dependence, target, share, (ours, evidence.baseline), evidence.baseline_name, level),
        "uplift": measure_uplift(hearing.dependence, ours, propensity, share, level),
        "profit": measure_profit(hearing.dependence, ours, expected, by_propensity, share, level),
    }


def _baselines(hearing: Hearing, name: str, theirs: Figure, ours: Figure) -> tuple[Rival, ...]:
    """The named one, and the blanket policies that must be beaten too; the hardest first."""
    metric, outcomes, figures = hearing.metric, hearing.rows.outcomes, {name: theirs}
    if metric.family == "profit":
        everyone = replace(metric, argument=1.0).figure(outcomes, np.zeros(len(outcomes)))
        figures |= {EVERYONE: everyone, NO_ONE: Figure.fixed(0, len(outcomes))}
    elif outcomes.treatment is not None and name != RANDOM:  # a rule can be worse than chance
        figures[RANDOM] = hearing.figure(np.zeros(len(outcomes)))
    rivals = (hearing.rival(name, figure, ours) for name, figure in figures.items())
    return tuple(sorted(rivals, key=lambda rival: rival.gain.low))


def judge_slices(hearing: Hearing, slicer: slices.Slicer, floor: float | None) -> tuple[dict[str, Any], list[Finding]]:
    """The four kinds of subgroup alarm share 5%: half for the floor, then a quarter, an eighth and an eighth."""
    outcomes, training = hearing.rows.outcomes, hearing.training
    named = slices.group_cuts(outcomes)
    groups = slicer.judge(named, hearing.level, ALARM / 2, floor)
    groups = slices.with_absent(groups, training.census.groups if training else {})
    crossed = slicer.judge(slices.pair_cuts(named), ALARM / 8, ALARM / 8)
    segments, of_segments = find_segments(slicer, hearing.rows.features, hearing.schema, ALARM / 4, groups)
    periods = slicer.judge(slices.period_cuts(outcomes), ALARM, ALARM)
    entities = slicer.judge(slices.entity_cuts(outcomes, training.entities if training else None), ALARM, ALARM)
    findings = [
        *subgroups.check_groups(groups, floor),
        *subgroups.check_slices("subgroup-pairs", "pairs of groups", crossed),
        of_segments,
        *subgroups.check_slices("time-periods", "periods", periods),
        *subgroups.check_slices("subgroup-entities", "kinds of entity (seen and new)", entities),
    ]
    return {
        "groups": groups,
        "pairs": crossed,
        "segments": segments,
        "periods": periods,
        "entities": entities,
    }, findings


def _tuning_line(gain: Estimate) -> str:
    if gain.low > 0:
        found = "Tuning beat the untuned model"
    elif gain.high < 0:
        found = "Tuning did worse than the untuned model"
    else:
        found = "Tuning is not shown to beat the untuned model"
    return f"{found}: {gain:+}. It was not tested against random search; `tunecourt compare` does that."
