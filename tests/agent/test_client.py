import pytest

from tunecourt.agent.answers import NoAnswer
from tunecourt.agent.client import Client
from tunecourt.agent.propose import Proposal
from tunecourt.core.errors import InputError

EMPTY = '{"ranges": [], "warm_starts": [], "suspicions": []}'


def ask(llm, log=lambda exchange: None):
    return Client("model", llm.url, log).ask("instructions", "question", Proposal)


def test_the_request_is_one_that_strict_servers_and_reasoning_models_take(llm):
    llm.say(f"Here it is:\n```json\n{EMPTY}\n```")
    assert ask(llm).ranges == []
    [request] = llm.requests
    assert not {"temperature", "top_p", "max_tokens", "tools"} & set(request)
    schema = request["response_format"]["json_schema"]["schema"]
    for part in (schema, *schema["$defs"].values()):
        assert part["additionalProperties"] is False
        assert set(part["required"]) == set(part["properties"])


def test_an_unreadable_answer_is_sent_back_with_its_fault(llm):
    llm.say('{"ranges": []}')
    llm.say(EMPTY)
    assert ask(llm).suspicions == []
    assert "warm_starts: field required" in llm.requests[1]["messages"][-1]["content"]


def test_a_passing_fault_is_retried(llm):
    llm.replies.append((503, {}))
    llm.say(EMPTY)
    assert ask(llm).ranges == []
    assert len(llm.requests) == 2


@pytest.mark.parametrize(
    ("status", "body", "requests"),
    [
        (429, {"error": {"code": "rate_limit_exceeded"}}, 3),
        (429, {"error": {"code": "insufficient_quota"}}, 1),
        (429, {"error": {"type": "insufficient_quota"}}, 1),
        (400, {"error": {"message": "too long"}}, 1),
        (200, {"error": {"message": "overloaded"}}, 1),
        (200, [], 1),
    ],
)
def test_server_faults_end_in_no_answer(llm, status, body, requests):
    llm.replies.append((status, body))
    with pytest.raises(NoAnswer):
        ask(llm)
    assert len(llm.requests) == requests


@pytest.mark.parametrize(
    ("content", "finish"), [(EMPTY, "length"), (None, "stop"), ("", "content_filter"), ("no", "stop")]
)
def test_cut_refused_and_rambling_answers_are_no_answer(llm, content, finish):
    llm.say(content, finish)
    with pytest.raises(NoAnswer):
        ask(llm)


def test_a_refused_key_is_bad_input_and_is_never_repeated(llm, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-made-up-for-this-test")
    llm.replies.append((401, {"error": {"message": "Incorrect key sk-made-up-for-this-test"}}))
    log = []
    with pytest.raises(InputError, match="OPENAI_API_KEY") as error:
        ask(llm, log.append)
    assert llm.keys == ["Bearer sk-made-up-for-this-test"]
    assert "Incorrect key" in str(log)
    assert "made-up" not in f"{error.value}{log}"


def test_a_hosted_model_needs_a_key():
    with pytest.raises(InputError, match="needs a key"):
        Client("model", None, print)
