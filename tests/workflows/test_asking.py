import json
from pathlib import Path

import pytest

import tunecourt
from tests.conftest import completion
from tests.tables import advised, audit, scored, tune
from tunecourt import InputError

NOTHING = {"suspicious_variables": [], "metric_fit": [], "fragile_explanations": [], "next_experiment": []}


def read(request):
    return json.loads(request["messages"][1]["content"])


def remarking(request):
    true = f"AUC {read(request)['score']['value']:.2f} says little about the top."
    return NOTHING | {
        "metric_fit": [f"{true} It would earn 4321 more."],
        "next_experiment": ["<b>Try</b> a later month."],
    }


def test_the_commentary_is_labelled_holds_no_invented_figure_and_changes_nothing(cli, customers, llm):
    customers.to_csv("table.csv", index=False)
    llm.script("Comments", remarking)
    done = cli("tune", "table.csv", "--target", "churn", "--budget", 3, "--llm", "scripted", "--llm-url", llm.url)
    run = tunecourt.load("runs/churn")
    for text in (done.out, *((run.path / name).read_text() for name in ("report.html", "report.md"))):
        assert "says little about the top" in text
        assert "Written by the language model scripted" in text
        assert "would earn" not in text
    assert run.result["commentary"]["withheld"] == 1
    assert "<b>Try" not in (run.path / "report.html").read_text()
    assert run.record.verdict == tune("table.csv").record.verdict


def test_a_sealed_run_gets_no_commentary_and_a_finished_one_asks_nothing_again(customers, llm):
    assert advised(customers, llm, no_judge=True).record.commentary is None
    first, asked = advised(customers, llm), len(llm.requests)
    assert (advised(customers, llm).record, len(llm.requests)) == (first.record, asked)
    assert first.record.usage.calls == asked


def test_a_question_is_answered_from_the_record_and_the_run_stays_as_it_is(cli, customers, llm):
    run = tune(customers, groups="region")
    before = (run.path / "record.json").read_bytes()
    llm.script(
        "Reply", lambda r: {"answer": f"It has {read(r)['record']['slices'][0]['rows']} rows. Its AUC is 0.4321."}
    )
    done = cli(
        "audit", run.path, "--ask", "Why is west at 0.4321?", "--llm", "scripted", "--llm-url", llm.url, "--json"
    )
    [west] = [group for group in run.record.verdict.groups if group.label == "west"]
    assert done.json["answer"] == f"It has {west.rows} rows."
    assert (run.path / "record.json").read_bytes() == before
    assert "Why is west" in (run.path / "llm.jsonl").read_text()


def test_a_question_with_no_model_or_no_answer_is_an_error(customers, llm):
    run = tune(customers)
    with pytest.raises(InputError, match="--llm"):
        tunecourt.audit(run, ask="Why?")
    llm.replies.append(completion(None))
    with pytest.raises(InputError, match="No answer"):
        tunecourt.audit(run, ask="Why?", llm="scripted", llm_url=llm.url)


def test_a_run_s_folder_cannot_direct_the_key_to_its_own_server(customers, llm, monkeypatch):
    run = advised(customers, llm)
    monkeypatch.setenv("OPENAI_API_KEY", "sk-made-up-for-this-test")
    monkeypatch.setattr("tunecourt.workflows.asking._THIS_MACHINE", ())
    with pytest.raises(InputError, match="--llm-url"):
        tunecourt.audit(run, ask="Why?")
    assert not any("made-up" in key for key in llm.keys)


def test_the_audit_of_a_score_takes_a_commentary_too(llm):
    llm.script("Comments", remarking)
    done = audit(scored(600), llm="scripted", llm_url=llm.url, decision="Call the top 50")
    assert read(llm.requests[0])["task"]["decision"] == "Call the top 50"
    assert "says little" in Path(done.path, "report.md").read_text()
    assert Path(done.path, "llm.jsonl").exists()


def test_free_text_labels_stay_here_and_are_put_back_in_what_is_printed(llm):
    frame, secret = scored(), "MARKER rang about her late husband's debt"
    frame["note"] = frame["region"].replace("west", secret)
    frame.loc[frame["region"] == "west", "risk"] = 0.5
    llm.script("Comments", NOTHING | {"next_experiment": ["Look into <label A>."]})
    done = audit(frame.drop(columns="region"), llm="scripted", llm_url=llm.url)
    assert "MARKER" not in json.dumps(llm.requests)
    assert done.record.commentary.remarks[0].text == f"Look into {secret}."


def test_a_wrong_key_stops_an_audit(llm):
    llm.replies.append((401, {}))
    with pytest.raises(InputError, match="refused"):
        audit(scored(300), llm="scripted", llm_url=llm.url)
