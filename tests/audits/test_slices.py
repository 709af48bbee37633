import numpy as np
import pytest
from scipy.stats import binomtest

from tests.tables import audit, customers, finding, scored, tune


def shuffled(frame, where):
    frame.loc[where, "risk"] = np.random.default_rng(0).permutation(frame.loc[where, "risk"])
    return frame


def test_sizes_add_up_with_missing_as_a_group_and_pairs_are_crossed():
    frame = scored().assign(busy=lambda f: f["calls"].where(f["calls"].isna(), f["calls"] > 2))
    done = audit(frame, groups=["region", "busy"])
    verdict = done.record.verdict
    assert sum(group.rows for group in verdict.groups if group.column == "busy") == len(frame)
    assert (sum(pair.rows for pair in verdict.pairs), len(verdict.pairs)) == (len(frame), 12)
    assert "north & (missing)" in [pair.label for pair in verdict.pairs]
    statuses = {finding(done.findings, f"subgroup-{code}").status for code in ("floor", "weak", "pairs", "segments")}
    assert statuses == {"passed"}


def test_selection_and_miss_rates_are_those_at_the_top_of_the_whole_ranking():
    frame = scored()
    frame["top"] = frame["risk"].rank(ascending=False) <= 600
    verdict = audit(frame.drop(columns="top"), groups="region", metric="lift@600").record.verdict
    for group in verdict.groups:
        rows = frame[frame["region"] == group.label]
        assert group.selection_rate == pytest.approx(rows["top"].mean())
        assert group.miss_rate == pytest.approx(1 - rows["top"][rows["churn"] == "yes"].mean())
    assert verdict.benefit.champion.value == pytest.approx((frame["top"] & (frame["churn"] == "yes")).sum())


@pytest.mark.parametrize("cases", [100, 0])
def test_a_top_without_exceptions_gets_the_exact_binomial_interval(cases):
    frame = scored()
    frame.loc[frame["risk"].rank(ascending=False) <= 150, "churn"] = "yes" if cases else "no"
    found = audit(frame, metric="lift@100").record.verdict.benefit.champion
    assert (found.low, found.high) == pytest.approx(100 * np.array(binomtest(cases, 100).proportion_ci()), abs=0.01)


def test_a_group_ranked_at_chance_is_reported_though_the_baseline_does_no_better():
    frame = scored()
    done = audit(shuffled(frame, frame["region"] == "east")[["risk", "churn", "region"]], groups="region")
    assert [group.label for group in done.record.verdict.groups if group.weak] == ["east"]
    assert "region east" in finding(done.findings, "subgroup-weak").message
    assert done.verdict == "pass"


def test_groups_that_the_model_tells_apart_are_not_weak_for_scoring_below_the_whole():
    frame = scored(6000)
    frame["band"] = (frame["risk"] > frame["risk"].median()).map({True: "high", False: "low"})
    done = audit(frame, groups="band")
    assert all(group.concordance.high < done.holdout.low for group in done.record.verdict.groups)
    assert finding(done.findings, "subgroup-weak").status == "passed"


def test_a_weak_pair_is_reported_and_does_not_block():
    frame = scored(6000).assign(sex=np.tile(["f", "m", "m"], 2000))
    done = audit(shuffled(frame, (frame["region"] == "east") & (frame["sex"] == "f")), groups=["region", "sex"])
    assert [pair.label for pair in done.record.verdict.pairs if pair.weak] == ["east & f"]
    assert (finding(done.findings, "subgroup-pairs").status, done.verdict) == ("suspect", "pass")


def test_small_and_absent_groups_are_not_run():
    frame = customers()
    frame.loc[:200, "region"], frame.loc[1490:, "region"] = "closed", "opened"
    run = tune(frame, time="date", groups="region", budget=1)
    by_label = {group.label: group for group in run.record.verdict.groups}
    assert (by_label["closed"].status, by_label["closed"].rows) == ("absent", 0)
    assert (by_label["opened"].status, by_label["opened"].miss_rate) == ("small", None)
    assert [finding(run.findings, f"subgroup-{kind}").status for kind in ("absent", "small")] == ["not-run"] * 2


@pytest.mark.parametrize(
    ("where", "columns"),
    [
        ("region == 'west'", {"region"}),
        ("noise > 1.6", {"noise"}),
        ("noise < -0.85", {"noise"}),
        ("calls.isna()", {"calls"}),
        ("region == 'east' and noise < -0.65", {"region", "noise"}),
    ],
)
def test_a_weak_segment_that_nobody_named_is_found(where, columns):
    frame = scored(6000)
    done = audit(shuffled(frame, frame.eval(where)))
    [segment] = done.record.verdict.segments
    assert set(finding(done.findings, "subgroup-segments").columns) == columns
    assert segment.concordance.value < 0.62 < 0.8 < segment.elsewhere
    assert segment.rows == pytest.approx(frame.eval(where).sum(), rel=0.25)


def test_a_narrow_band_of_the_score_is_no_weak_segment():
    frame = scored(20_000)
    frame["driver"] = frame["tenure"] - frame["spend"] + frame["noise"] / 5
    assert audit(frame).record.verdict.segments == ()


def test_a_period_in_which_the_model_decays_is_reported():
    frame = scored()
    assert finding(audit(frame, time="date").findings, "time-periods").status == "passed"
    done = audit(shuffled(frame, frame.index >= 2500), time="date")
    assert [period.weak for period in done.record.verdict.periods] == [False] * 5 + [True]
    assert finding(done.findings, "time-periods").status == "suspect"
