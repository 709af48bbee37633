"""Against a small real model. It is weak, so these test the wiring and the guards, and not the advice."""

import json
import os
from pathlib import Path

import pytest

import tunecourt
from tests.tables import customers, finding, tune
from tunecourt.agent.figures import Figures

PORT = os.environ.get("TUNECOURT_TEST_LLM_PORT")
LLM = {"llm": "smol", "llm_url": f"http://127.0.0.1:{PORT}/v1"}
pytestmark = pytest.mark.skipif(not PORT, reason="no local model: .ci/run starts one")


def test_a_real_model_is_heard_at_every_stage_and_decides_nothing():
    frame = customers(800)[["tenure", "spend", "churn"]]
    run = tune(frame, budget=15, min_gain=0.9, **LLM)
    entries = [json.loads(line) for line in (run.path / "llm.jsonl").read_text().splitlines()]
    assert {entry["kind"] for entry in entries if "answer" in entry} == {
        "Proposal",
        "ColumnReview",
        "Checkpoint",
        "Comments",
    }
    assert finding(run.findings, "advice-proposal").status == "passed"
    assert (len(run.trials), run.verdict, run.result["features"]) == (15, "fail", ["tenure", "spend"])
    assert all(run.record.plan.space[name].admits(v) for trial in run.record.trials for name, v in trial.params.items())
    replies = [entry["reply"] for entry in entries if "reply" in entry]
    assert run.record.usage.tokens == sum(reply["usage"]["total_tokens"] for reply in replies)
    on_record = Figures.of(run.record.model_dump(mode="json", exclude={"commentary"}))
    assert all(on_record.vouch_for(remark.text) for remark in run.record.commentary.remarks)


def test_a_real_model_leaves_a_chat_with_a_valid_contract():
    customers(400)[["tenure", "spend", "churn"]].to_csv("table.csv", index=False)
    chat = tunecourt.plan("table.csv", target="churn", **LLM)
    chat.say("We phone the customers who are likeliest to leave. What do you need to know?")
    assert '"answer"' in next(Path().rglob("llm.jsonl")).read_text()
    assert tunecourt.review(chat.save(), llm_url=LLM["llm_url"], show_prompts=True)
    assert chat.draft["target"] == "churn"
