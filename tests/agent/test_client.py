import json
import socket
import threading
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import pytest

from tests.conftest import completion
from tunecourt.agent.answers import NoAnswer, Refused
from tunecourt.agent.client import Allowance, Client
from tunecourt.agent.columns import ColumnReview
from tunecourt.agent.narrate import Comments, Reply
from tunecourt.agent.propose import Proposal
from tunecourt.core.errors import InputError

FINE = '{"answer": "fine"}'


@pytest.fixture(autouse=True)
def waits(monkeypatch):
    """What would have been slept."""
    waited = []
    monkeypatch.setattr("tenacity.nap.time.sleep", waited.append)
    return waited


def client(llm, log=lambda entry: None, earlier=(), **caps):
    return Client("model", llm.url, log, earlier, Allowance(**caps))


def ask(asked, question="question"):
    return asked.ask("instructions", question, Reply).answer


@pytest.mark.parametrize("kind", [Proposal, ColumnReview, Comments, Reply])
def test_the_request_is_one_that_strict_servers_and_reasoning_models_take(llm, kind):
    client(llm).ask("instructions", "question", kind)
    [request] = llm.requests
    assert not {"temperature", "top_p", "max_tokens", "tools"} & set(request)
    schema = request["response_format"]["json_schema"]["schema"]
    for part in (schema, *schema.get("$defs", {}).values()):
        assert part["additionalProperties"] is False
        assert set(part["required"]) == set(part["properties"])


@pytest.mark.parametrize("text", [f"Here it is:\n```json\n{FINE}\n```", f"<think>{{maybe}}</think>{FINE}"])
def test_a_fenced_or_mused_answer_is_read(llm, text):
    llm.say(text)
    assert ask(client(llm)) == "fine"


def test_an_unreadable_answer_is_sent_back_once_with_its_fault(llm):
    llm.say("{}")
    with pytest.raises(NoAnswer, match="schema"):
        ask(client(llm))
    assert len(llm.requests) == 2
    assert "answer: field required" in llm.requests[1]["messages"][-1]["content"]
    llm.replies[:] = [completion("{}")] * 3 + [completion(FINE)]
    assert ask(client(llm)) == "fine"


@pytest.mark.parametrize(
    ("headers", "wait"),
    [
        ({}, 0.5),
        ({"Retry-After": "7"}, 7),
        ({"retry-after-ms": "2500"}, 2.5),
        ({"Retry-After": "soon"}, 0.5),
        ({"Retry-After": lambda: format_datetime(datetime.now(UTC) + timedelta(seconds=50), usegmt=True)}, 45),
    ],
)
def test_a_passing_fault_is_retried_when_the_server_asks(llm, waits, headers, wait):
    llm.replies.append((429, {}, {name: value() if callable(value) else value for name, value in headers.items()}))
    llm.say(FINE)
    assert ask(client(llm)) == "fine"
    assert waits == [pytest.approx(wait, rel=0.12)]


@pytest.mark.parametrize(
    ("reply", "requests"),
    [
        ((429, {"error": {"code": "rate_limit_exceeded"}}), 3),
        ((503, {}), 3),
        ((429, {}, {"Retry-After": "3600"}), 1),
        ((429, {"error": {"code": "insufficient_quota"}}), 1),
        ((429, {"error": {"type": "insufficient_quota"}}), 1),
        ((400, {"error": {"code": "content_filter"}}), 1),
        ((400, {"error": {"message": "too long"}}), 2),
        ((200, {"error": {"message": "overloaded"}}), 1),
        ((200, []), 1),
        ((200, "a proxy's page"), 1),
        (completion(FINE, "length"), 1),
        (completion(None), 1),
        (completion("", "content_filter"), 1),
    ],
)
def test_faults_end_in_no_answer_after_a_bounded_number_of_requests(llm, reply, requests):
    llm.replies.append(reply)
    with pytest.raises(NoAnswer) as error:
        ask(client(llm))
    assert len(llm.requests) == requests
    assert not isinstance(error.value, InputError)


def test_a_server_that_refuses_a_schema_s_bounds_is_asked_without_them(llm):
    llm.replies.append(lambda request: (400, {}) if "maxLength" in json.dumps(request) else completion(FINE))
    asked = client(llm)
    assert [ask(asked, "one"), ask(asked, "two")] == ["fine"] * 2
    assert len(llm.requests) == 3


def test_an_exhausted_quota_is_not_tried_again_by_later_questions(llm):
    llm.replies.append((429, {"error": {"code": "insufficient_quota"}}))
    asked = client(llm)
    for question in ("one", "two"):
        with pytest.raises(NoAnswer, match="quota"):
            ask(asked, question)
    assert len(llm.requests) == 1


def test_silence_times_out_once():
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url, log = f"http://127.0.0.1:{silent.getsockname()[1]}/v1", []
        asked = Client("model", url, log.append, allowance=Allowance(seconds=0.2))
        for question in ("one", "two"):
            with pytest.raises(NoAnswer, match="silent for 0"):
                ask(asked, question)
    assert asked.usage.calls == 1


def test_a_server_that_hangs_up_is_retried():
    with socket.create_server(("127.0.0.1", 0)) as rude:
        threading.Thread(target=lambda: [rude.accept()[0].close() for _ in range(3)], daemon=True).start()
        asked = Client("model", f"http://127.0.0.1:{rude.getsockname()[1]}/v1", lambda entry: None)
        with pytest.raises(NoAnswer, match="could not be reached"):
            ask(asked)
    assert asked.usage.calls == 3


@pytest.mark.parametrize("status", [401, 403, 404, 400])
def test_a_refused_key_or_model_is_bad_input_and_the_key_is_never_repeated(llm, monkeypatch, status):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-made-up-for-this-test")
    llm.replies.append((status, {"error": {"message": "Not sk-made-up-for-this-test", "code": "model_not_found"}}))
    log = []
    with pytest.raises(Refused, match="OPENAI_API_KEY") as error:
        ask(client(llm, log.append))
    assert llm.keys == ["Bearer sk-made-up-for-this-test"]
    assert "Not [key]" in str(log)
    assert "made-up" not in f"{error.value}{log}"


def test_a_hosted_model_needs_a_key():
    with pytest.raises(InputError, match="needs a key"):
        Client("model", None, print)


@pytest.mark.parametrize(("caps", "flag"), [({"calls": 2}, "--llm-calls"), ({"tokens": 400}, "--llm-tokens")])
def test_caps_hold_across_a_resumed_run(llm, caps, flag):
    llm.say(FINE)
    first = client(llm, (log := []).append, **caps)
    assert [ask(first, "one"), ask(first, "two")] == ["fine"] * 2
    resumed = client(llm, earlier=log, **caps)
    with pytest.raises(NoAnswer, match=flag):
        ask(resumed, "three")
    assert (len(llm.requests), resumed.usage.calls, resumed.usage.tokens) == (2, 2, 240)


def test_answers_and_outages_are_replayed(llm):
    llm.replies += [completion(FINE), completion(None), completion(FINE)]
    first = client(llm, (log := []).append)
    ask(first, "one")
    with pytest.raises(NoAnswer):
        ask(first, "two")
    resumed = client(llm, earlier=json.loads(json.dumps(log)))
    assert ask(resumed, "one") == "fine"
    with pytest.raises(NoAnswer):
        ask(resumed, "two")
    assert len(llm.requests) == 2


def test_half_a_surrogate_pair_in_a_bad_answer_does_not_break_its_repair(llm):
    llm.say("\ud800")
    llm.say(FINE)
    assert ask(client(llm), "\udc80") == "fine"
