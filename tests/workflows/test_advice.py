import numpy as np
import pandas as pd
import pytest

from tests.tables import advised, finding, timeless, tune


def test_code_rules_on_every_item_and_the_search_follows_what_it_accepts(customers, llm):
    llm.advise(
        ranges=[("max_depth", 2, 3), ("gamma", 0, 2), ("subsample", 0.5, 7), ("max_dept", 1, 2), ("reg_lambda", 5, 1)],
        warm_starts=[{"max_depth": 2, "learning_rate": 0.1}, {"max_depth": 19}, {"budget": 500}, {"max_depth": "deep"}],
        suspicions=["noise", "noise", "churn", "id", "nonsense"],
    )
    run = advised(customers, llm, budget=7)
    accepted = [ruling.accepted for ruling in run.record.plan.advice.rulings]
    assert accepted[:9] == [True, True, False, False, False, True, False, False, False]
    assert [ruling.subject for ruling in run.record.plan.advice.suspicions] == ["noise"]
    trials = run.trials
    assert len(trials) == 7
    assert trials.loc[0, ["origin", "max_depth", "learning_rate"]].tolist() == ["llm", 2, 0.1]
    assert trials["max_depth"].between(1, 10).all()
    assert trials["gamma"].dropna().between(0, 2).all()
    assert [(span.name, span.low, span.high) for span in run.record.plan.advice.preferred] == [("max_depth", 2, 3)]
    assert "noise" in run.result["features"]
    assert run.verdict == "pass"


def test_a_suspicion_that_the_score_rests_on_holds_the_verdict_until_it_is_settled(customers, llm):
    llm.advise(suspicions=["tenure"])
    waiting = advised(customers, llm)
    assert waiting.verdict == "inconclusive"
    assert "--keep tenure" in waiting.record.verdict.reasons[0]
    assert advised(customers, llm, keep="tenure").verdict == "pass"


def test_a_useless_llm_costs_nothing_and_is_reported(customers, llm):
    llm.say("I would rather not.")
    run = advised(customers, llm)
    assert finding(run.findings, "advice-proposal").status == "not-run"
    assert timeless(run.record.trials) == timeless(tune(customers).record.trials)


def scrambled(rows):
    """Labels, features, types and missing values all change; only the dates stay."""
    rng = np.random.default_rng(1)
    return rows.assign(
        churn=rng.choice(["yes", "no"], len(rows)),
        region=rng.choice(["moon", "north", ""], len(rows)),
        tenure=rng.integers(100, 900, len(rows)),
        spend=rng.permutation(rows["spend"]),
        calls=np.nan,
        id="same",
        flag=rng.integers(0, 9, len(rows)),
    )


@pytest.mark.parametrize("own_file", [False, True])
def test_scrambling_the_holdout_moves_nothing_but_its_own_figures(customers, llm, own_file):
    llm.advise(ranges=[("max_depth", 2, 5)], warm_starts=[{"max_depth": 3}])
    customers["flag"] = 1
    customers["date"] = pd.Timestamp("2024-01-01") + pd.to_timedelta(customers.index // 5, unit="D")
    early, late = customers[:1200], customers[1200:]
    runs = []
    for name, holdout in (("honest", late), ("scrambled", scrambled(late))):
        (early if own_file else pd.concat([early, holdout])).to_csv(f"{name}.csv", index=False)
        holdout.to_csv(f"{name}-holdout.csv", index=False)
        split = {"holdout": f"{name}-holdout.csv"} if own_file else {"time": "date", "horizon": "3d"}
        runs.append(advised(f"{name}.csv", llm, out=name, budget=8, groups="region", **split))
    honest, other = runs
    before_the_verdict = [request for request in llm.requests if request not in llm.asked("Comments")]
    assert before_the_verdict == before_the_verdict[: len(before_the_verdict) // 2] * 2
    assert "bo" in honest.trials["origin"].tolist()
    assert timeless(honest.record.trials) == timeless(other.record.trials)
    files = [{file.name: file.read_bytes() for file in (run.path / "model").iterdir()} for run in runs]
    assert files[0] == files[1]
    assert honest.record.verdict.baselines[0].name == other.record.verdict.baselines[0].name
    assert honest.holdout.value > 0.8 > 0.62 > other.holdout.value
