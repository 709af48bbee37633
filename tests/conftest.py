import json
import signal
import sys
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from hypothesis import settings

from tests import servers, tables
from tunecourt.cli.app import main

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")
# A shell ignores Ctrl-C in its background jobs, and the commands that tests interrupt would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def scratch_folder(tmp_path, monkeypatch):
    """Each test has a ledger and a `runs/` of its own, and no way to a hosted LLM."""
    monkeypatch.chdir(tmp_path)
    for name in ("OPENAI_API_KEY", "OPENAI_BASE_URL", "TUNECOURT_STORAGE"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")


@pytest.fixture
def customers():
    return tables.customers()


@pytest.fixture(scope="session")
def postgres():
    with servers.postgres() as server:
        yield server


@pytest.fixture(params=["sqlite", "postgresql"])
def storage(request):
    """A database of this test's own."""
    return "sqlite:///team.db" if request.param == "sqlite" else request.getfixturevalue("postgres").new_database()


@pytest.fixture(scope="session")
def dask_cluster():
    with servers.dask_cluster(2) as cluster:
        yield cluster


@dataclass
class Finished:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def cli(monkeypatch, capsys):
    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["tunecourt", *map(str, arguments)])
        with pytest.raises(SystemExit) as exit:
            main()
        return Finished(exit.value.code, *capsys.readouterr())

    return run


def completion(content, finish="stop"):
    choice = {"index": 0, "finish_reason": finish, "message": {"role": "assistant", "content": content}}
    usage = {"prompt_tokens": 100, "completion_tokens": 20}
    return 200, {"id": "1", "object": "chat.completion", "choices": [choice], "usage": usage}


def kind_of(request):
    return request["response_format"]["json_schema"]["name"]


def nothing_to_say(request):
    """Empty lists and texts, in the shape that was asked for."""
    properties = request["response_format"]["json_schema"]["schema"]["properties"]
    return {
        name: {"array": [], "string": "", "boolean": False}.get(part.get("type")) for name, part in properties.items()
    }


class ScriptedLLM(HTTPServer):
    """An OpenAI-compatible server on loopback.

    A request for the answer named in `script` gets that one's next reply; any other gets the next of `replies`. The
    last reply repeats. A reply is (status, body), with headers as an optional third part, or a function of the request.
    """

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.replies, self.requests, self.keys, self.scripts = [], [], [], {}

    def say(self, content, finish="stop"):
        self.replies.append(completion(content, finish))

    def script(self, kind, *answers):
        """Answers to requests for the schema named `kind`: objects, whole replies, or functions giving either."""
        self.scripts[kind] = list(answers)

    def asked(self, kind):
        return [request for request in self.requests if kind_of(request) == kind]

    def reply_to(self, request):
        if (kind := kind_of(request)) in self.scripts:
            queue, count = self.scripts[kind], len(self.asked(kind))
        else:
            queue, count = self.replies, sum(kind_of(each) not in self.scripts for each in self.requests)
        reply = queue[min(count, len(queue)) - 1] if queue else completion(json.dumps(nothing_to_say(request)))
        reply = reply(request) if callable(reply) else reply
        return completion(json.dumps(reply)) if isinstance(reply, dict) else reply

    def advise(self, ranges=(), warm_starts=(), suspicions=()):
        starts = [[{"name": name, "value": value} for name, value in start.items()] for start in warm_starts]
        answer = {
            "ranges": [{"name": n, "low": a, "high": b, "log": False, "reason": "Why."} for n, a, b in ranges],
            "warm_starts": [{"params": params, "reason": "Why."} for params in starts],
        }
        self.script("Proposal", {"critique": [], "preferred": [], **answer})
        judged = [{"column": column, "verdict": "later", "reason": "Known only later."} for column in suspicions]
        self.script("ColumnReview", {"columns": judged})


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server = self.server
        server.requests.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        server.keys.append(self.headers["Authorization"])
        status, body, *headers = server.reply_to(server.requests[-1])
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", **dict(*headers)}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def llm():
    with ScriptedLLM() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()
