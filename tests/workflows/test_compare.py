import json

import pytest

import tunecourt
from tests.tables import finding


def test_all_arms_are_scored_in_one_look_at_one_budget(customers, llm, tmp_path):
    llm.advise(ranges=[("max_depth", 1, 2)])
    terms = {"target": "churn", "rule": "tenure", "budget": 3, "repeats": 2, "llm": "scripted", "llm_url": llm.url}
    compared = tunecourt.compare(customers, **terms)
    arms = compared.record.arms
    assert [arm.name for arm in arms] == ["the rule (tenure)", "the untuned model", "random", "BO", "LLM + BO"]
    assert {len(curve.best) for arm in arms[2:] for curve in arm.curves} == {3}
    assert [len(set(arm.by_seed)) for arm in arms] == [1, 1, 2, 2, 2]
    assert compared.sentences[0].startswith("BO did not beat random here")
    assert compared.sentences[-1].startswith("BO beat the rule (tenure) here")
    assert tunecourt.compare(customers, **terms).sentences == compared.sentences
    assert len(json.loads((tmp_path / ".tunecourt" / "ledger.json").read_text())["looks"]) == 1
    assert len(llm.asked("Proposal")) == 1
    with pytest.raises(tunecourt.InputError, match="holds 'compare"):
        tunecourt.tune(customers, out=compared.path, target="churn")


def test_review_does_the_arithmetic_and_leaves_no_trace(customers, tmp_path):
    space = {
        "max_depth": {"type": "int", "low": 1, "high": 2},
        "reg_lambda": {"type": "float", "low": 0.01, "high": 99},
    }
    review = tunecourt.review(customers, target="churn", space=space)
    budget = review.budget
    assert (budget.trials_for_95_percent, budget.grid_size) == (59, 6)
    assert budget.chance_of_top_5_percent == pytest.approx(0.785, abs=0.001)
    assert 0.03 < budget.smallest_gain < 0.15
    assert finding(review.findings, "space-scale").status == "suspect"
    assert not list(tmp_path.iterdir())
