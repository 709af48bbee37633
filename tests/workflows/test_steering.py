"""Checkpoints and written advice, through `tune`."""

import json

import pytest

from tests.tables import advised, finding, timeless, tune
from tunecourt.agent.client import Client
from tunecourt.optimizer.search import Search
from tunecourt.workflows.steering import checkpoint_questions, second_stage

TERMS = {"budget": 15, "folds": 2, "no_judge": True}


def moves(reason, *ranges):
    items = [{"name": name, "low": low, "high": high, "log": False, "reason": "Why."} for name, low, high in ranges]
    return {"reason": reason, "ranges": items}


@pytest.fixture
def few(customers):
    return customers[:500]


def test_checkpoints_are_recorded_reported_and_replayed_after_a_kill(few, llm, monkeypatch):
    def answer(request):
        early = json.loads(request["messages"][1]["content"])["trials_run"] == 5
        return moves("<b>Prune.</b>", ("gamma", 0, 1), ("max_depth", 1, 99)) if early else moves("It has settled.")

    llm.script("Checkpoint", answer)
    whole = advised(few, llm, out="whole", **TERMS)
    first, second = whole.result["revisions"]
    assert (first["after_trials"], first["region"]["gamma"]["high"], second["reason"]) == (5, 1, "It has settled.")
    assert [ruling["accepted"] for ruling in first["rulings"]] == [True, False]
    assert ["gamma" in trial.params for trial in whole.record.trials[:6]] == [False] * 5 + [True]
    assert finding(whole.findings, "advice-checkpoints").status == "passed"
    assert whole.record.effects
    page = (whole.path / "report.html").read_text()
    assert "After 5 trials." in page
    assert "&lt;b&gt;Prune." in page

    tell, deaths = Search.tell, [5, 11]

    def dying(search, number, *outcome):
        if deaths and number == deaths[0]:
            deaths.pop(0)
            raise KeyboardInterrupt
        return tell(search, number, *outcome)

    monkeypatch.setattr(Search, "tell", dying)
    for _ in range(2):
        with pytest.raises(KeyboardInterrupt):
            advised(few, llm, out="killed", **TERMS)
    resumed = advised(few, llm, out="killed", **TERMS)
    assert timeless(resumed.record.trials) == timeless(whole.record.trials)
    assert resumed.record.revisions == whole.record.revisions
    asked, shown = llm.asked("Checkpoint"), []
    assert asked[2:] == asked[:2]
    checkpoint_questions(Client("scripted", None, shown.append, show=shown.append), whole.record)
    assert [request["messages"] for request in shown] == [request["messages"] for request in asked[:2]]


def test_a_refusal_at_a_checkpoint_loses_no_trial(few, llm):
    llm.script("Checkpoint", (401, {"error": {"message": "The key was revoked."}}))
    run = advised(few, llm, **TERMS)
    missed = finding(run.findings, "advice-checkpoints")
    assert missed.status == "not-run"
    assert "after 5 or 10 trials" in missed.message
    assert timeless(run.record.trials) == timeless(tune(few, **TERMS).record.trials)


def test_ruinous_written_advice_costs_one_trial_and_is_reported(few):
    spans = [{"name": "gamma", "low": 1000, "high": 9000}, {"name": "learning_rate", "low": 0.9, "high": 1}]
    critique = [{"about": "omission", "name": "gamma", "reason": "Nothing prunes."}]
    advice = {"critique": critique, "ranges": spans, "warm_starts": [{"params": {"gamma": g}} for g in (2000, 3000)]}
    run, plain = tune(few, advice=advice, **TERMS | {"budget": 7}), tune(few, **TERMS | {"budget": 6})
    assert [t.params for t in run.record.trials[1:]] == [t.params for t in plain.record.trials]
    assert [m.params for m in run.record.champion] == [m.params for m in plain.record.champion]
    assert finding(run.findings, "advice-followed").message.startswith("Advice led 1 of 7 trials. It was set aside")
    assert second_stage(run.record).names == plain.record.plan.regions[0].names
    page = (run.path / "report.html").read_text()
    assert not [text for text in ("The advice file offered", "Nothing prunes.", "1000 to 9000") if text not in page]
    assert "language model" not in page
