import json
import sys
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from hypothesis import settings

from tests import tables
from tunecourt.cli.app import main

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def scratch_folder(tmp_path, monkeypatch):
    """Each test has a ledger and a `runs/` of its own, and no way to a hosted LLM."""
    monkeypatch.chdir(tmp_path)
    for name in ("OPENAI_API_KEY", "OPENAI_BASE_URL"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")


@pytest.fixture
def customers():
    return tables.customers()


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


class ScriptedLLM(HTTPServer):
    """An OpenAI-compatible server on loopback. Each request takes the next reply; the last one repeats."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.replies, self.requests, self.keys = [], [], []

    def say(self, content, finish="stop"):
        choice = {"index": 0, "finish_reason": finish, "message": {"role": "assistant", "content": content}}
        self.replies.append((200, {"id": "1", "object": "chat.completion", "choices": [choice]}))

    def advise(self, ranges=(), warm_starts=(), suspicions=()):
        starts = [[{"name": name, "value": value} for name, value in start.items()] for start in warm_starts]
        answer = {
            "ranges": [{"name": n, "low": a, "high": b, "log": False, "reason": "Why."} for n, a, b in ranges],
            "warm_starts": [{"params": params, "reason": "Why."} for params in starts],
            "suspicions": [{"column": column, "reason": "Known only later."} for column in suspicions],
        }
        self.say(json.dumps(answer))


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server = self.server
        server.requests.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        server.keys.append(self.headers["Authorization"])
        status, body = server.replies[min(len(server.requests), len(server.replies)) - 1]
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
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
