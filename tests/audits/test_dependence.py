import numpy as np
import pytest

from benchmarks.judge import WORLDS, intervals
from tests.tables import audit, finding, scored
from tunecourt.audits.dependence import Dependence
from tunecourt.core.outcomes import Outcomes
from tunecourt.metrics.figure import mean
from tunecourt.metrics.metric import Metric


def errors(values, **roles):
    """Of the mean: as a whole, and as the only part."""
    dependence = Dependence(outcomes := Outcomes(values, **roles))
    figure = mean(values, outcomes.weights)
    [of_part] = dependence.spreads_by_part(figure.influence, np.zeros(len(values), dtype=int))
    return dependence.spread(figure).error, of_part.error


def test_errors_follow_entities_time_and_both():
    rng = np.random.default_rng(0)
    entity, day = np.arange(30).repeat(30), np.tile(np.arange(30), 30)
    of_entity, of_day = rng.normal(size=(2, 30))
    values, [by_entity, by_day] = of_entity[entity] + of_day[day], np.var([of_entity, of_day], axis=1, ddof=1) / 30
    assert errors(values) == pytest.approx([values.std() / 30] * 2, rel=0.12)
    assert errors(values, entity=entity) == pytest.approx([by_entity**0.5] * 2, rel=0.12)
    assert errors(values, time=day * 1.0)[1] == pytest.approx(by_day**0.5, rel=0.12)
    assert errors(values, entity=entity, time=day * 1.0)[1] == pytest.approx((by_entity + by_day) ** 0.5, rel=0.12)


def test_periods_that_come_in_runs_widen_the_interval():
    day = np.arange(30).repeat(20)
    wave = np.sin(np.arange(30) / 3)
    in_runs, alternating = (errors(shocks[day], time=day * 1.0)[0] for shocks in (wave, wave * (-1) ** np.arange(30)))
    assert in_runs > 2 * alternating


def test_runs_in_the_target_are_allowed_for_where_noise_hides_a_figures_own():
    day, wave, flip = np.arange(60).repeat(10), np.sin(np.arange(60) / 5), (-1) ** np.arange(60)
    figure = mean((wave + 0.8 * flip)[day], np.ones(600))
    drifting, steady = (Dependence(Outcomes(target[day], time=day * 1.0)) for target in (wave, wave * flip))
    assert drifting.spread(figure).error > 1.5 * steady.spread(figure).error


def test_a_top_of_few_rows_has_few_degrees_of_freedom():
    rng = np.random.default_rng(0)
    outcomes = Outcomes(rng.normal(size=1000), treatment=np.arange(1000) % 10 // 9 * 1.0)
    figure = Metric.parse("uplift@50", 1000).figure(outcomes, np.arange(1000.0))
    assert Dependence(outcomes).spread(figure).degrees == 4


def test_uneven_weights_widen_the_interval():
    rng = np.random.default_rng(0)
    values, weight = rng.normal(size=4000), rng.choice([1.0, 20.0], 4000, p=[0.9, 0.1])
    expected = np.sqrt((weight**2).sum()) / weight.sum()
    assert errors(values, weight=weight) == pytest.approx([expected] * 2, rel=0.15)


@pytest.mark.parametrize("name", ["AUC, 200 entities", "AUC, 60 days", "lift@10%, 200 entities"])
def test_intervals_cover_the_truth_and_are_no_wider_than_they_need_be(name, monkeypatch):
    monkeypatch.setattr("benchmarks.judge._TRUTH_SCALE", 200)
    counts = intervals(WORLDS[name], 60)
    assert min(counts["score covered"], counts["gain covered"]) >= 52
    assert counts["pass at 3 errors"] >= 38


def test_with_few_periods_the_interval_is_said_to_cover_only_those():
    frame = scored(1500)
    monthly = audit(frame.assign(date=frame["date"].dt.to_period("M").dt.start_time), time="date")
    assert "those 10 periods only" in monthly.record.verdict.scope
    assert finding(monthly.findings, "time-few-periods").status == "not-run"
    assert "stretches of time" in audit(frame, time="date").record.verdict.scope
