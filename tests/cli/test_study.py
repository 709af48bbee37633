import io
import json
import re
import subprocess
import sys
import threading
import time
import urllib.error
import urllib.request
from collections import Counter
from pathlib import Path

import optuna
import pytest

from tests.servers import PASSWORD
from tests.tables import tune
from tunecourt.optimizer.database import Database
from tunecourt.workflows.dashboard import dashboard

SPACE = json.dumps({name: {"type": "float", "low": -2, "high": 2} for name in "xy"})


class Client:
    """A study through its commands."""

    def __init__(self, cli, *flags, storage=None, space=SPACE, strategy="random"):
        self._cli, self._where = cli, ["net", *(["--storage", storage] if storage else [])]
        self.created = self("create", "--space", space, "--direction=minimize", f"--strategy={strategy}", *flags)

    def run(self, command, *flags):
        return self._cli("study", command, *self._where, *flags)

    def __call__(self, command, *flags):
        done = self.run(command, *flags)
        assert (done.status, done.err) == (0, "")
        return done.json

    def numbers(self, *flags):
        return [trial["number"] for trial in self("ask", *flags)["trials"]]

    def tell(self, trial, value, *flags):
        return self("tell", f"--trial={trial}", f"--value={value}", *flags)


@pytest.fixture
def later(monkeypatch):
    """Moves the study's clock on."""
    now, skipped = Database.now, []
    monkeypatch.setattr(Database, "now", lambda database: now(database) + sum(skipped))
    return skipped.append


def test_batches_of_suggestions_find_the_minimum_within_the_budget(cli):
    study = Client(cli, "--budget=20", "--start", '{"x": 2, "y": 2}', strategy="bo")
    while not (asked := study("ask", "--count=3"))["done"]:
        for trial in asked["trials"]:
            study.tell(trial["number"], (trial["params"]["x"] - 0.7) ** 2 + (trial["params"]["y"] + 0.4) ** 2)
    best = study("best")
    assert (best["complete"], best["trials"][0]["params"]) == (20, {"x": 2, "y": 2})
    assert best["best_params"] == pytest.approx({"x": 0.7, "y": -0.4}, abs=0.1)
    assert optuna.load_study(study_name=None, storage="sqlite:///net/study.db").best_value == best["best_value"]


def test_a_worker_gets_its_own_trials_back_and_a_repeated_tell_is_harmless(cli, storage, monkeypatch):
    study = Client(cli, "--budget=4", storage=storage)
    assert (study.created["created"], Client(cli, "--budget=4", storage=storage).created["created"]) == (True, False)
    assert study("best")["best_params"] is None
    first = study("ask", "--worker=a")
    assert (study.numbers(), study("ask", "--worker=a")) == ([1], first)
    assert study.numbers("--worker=a", "--count=9") == [0, 2, 3]
    assert [study.tell(0, value)["recorded"] for value in (-5, -5, -9)] == [True, False, False]
    monkeypatch.setattr(sys, "stdin", io.StringIO('{"trial": 2, "infeasible": "out of memory"}'))
    assert study("tell")["state"] == study.tell(3, "nan")["state"] == "failed"
    assert study("ask", "--worker=b") == {"format": 1, "worker": "b", "trials": [], "done": False}
    assert study.tell(1, 3)["done"]
    best = study("best")
    assert (best["best_trial"], best["best_value"], best["trials"][2]["error"]) == (0, -5, "infeasible: out of memory")


def test_an_abandoned_trial_is_rerun_under_its_number_and_no_late_result_is_lost(cli, later):
    study = Client(cli, "--budget=2", "--lease=10m")
    first = study("ask", "--worker=a", "--count=2")["trials"]
    later(400)
    assert study.tell(1, 2)["recorded"]
    later(400)
    assert study.numbers("--worker=b") == []
    assert not study.tell(0, 9, "--step=1")["stop"]
    later(400)
    assert study.numbers("--worker=b") == []
    later(400)
    assert study("ask", "--worker=b", "--count=2")["trials"] == first[:1]
    assert study.tell(0, 9, "--step=7", "--worker=a")["stop"]
    assert study("tell", "--trial=0", "--infeasible=preempted", "--worker=a")["state"] == "running"
    later(700)
    assert study.numbers("--worker=c") == [0]
    later(700)
    assert (study("ask")["done"], study("best")["failed"]) == (True, 1)
    assert study.tell(0, 1)["state"] == "complete"
    assert study("best")["best_trial"] == 0


def test_by_default_a_long_training_is_not_taken_for_abandoned(cli, later):
    study = Client(cli, "--budget=3")
    study("ask")
    later(5 * 3600)
    assert study.numbers() == [1]
    study.tell(0, 1)
    later(14 * 3600)
    assert study.numbers() == [2]
    later(2 * 3600)
    assert study.numbers() == [1]


def test_a_poor_curve_is_told_to_stop_and_cannot_win(cli):
    study = Client(cli, "--budget=7", strategy="bo")
    for trial in study.numbers("--count=3"):
        assert not any(study.tell(trial, trial + 10 / step, f"--step={step}")["stop"] for step in (1, 5))
        study.tell(trial, trial + 1)
    good, poor, heedless = study.numbers("--count=3")
    assert [study.tell(good, value, f"--step={step}")["stop"] for step, value in ((1, 10.5), (5, -50))] == [False] * 2
    assert study.tell(poor, 12, "--step=1") == study.tell(poor, 12, "--step=1") | {"recorded": True}
    assert [study.tell(heedless, 12, "--step=2")[key] for key in ("stop", "state")] == [True, "stopped"]
    assert (study("best")["best_trial"], study("ask")["trials"][0]["origin"]) == (0, "bo")
    assert study.tell(heedless, 0.5)["recorded"]
    assert [study("best")[key] for key in ("best_trial", "stopped")] == [heedless, 1]


@pytest.mark.parametrize("strategy", ["bo", "gp", "tpe"])
def test_the_largest_float_and_an_idle_nan_do_no_harm(cli, strategy):
    study = Client(cli, "--budget=13", strategy=strategy)
    for trial in study.numbers("--count=12"):
        assert study.tell(trial, trial or sys.float_info.max, "--measure=idle=nan")["state"] == "complete"
    assert study("ask")["trials"][0]["origin"] == strategy


def test_limits_and_other_objectives(cli):
    study = Client(cli, "--budget=3", "--minimize=size", "--limit=size=50")
    study("ask", "--count=3")
    assert "--measure size=X" in study.run("tell", "--trial=0", "--value=1").err
    for trial, size in enumerate((99, 40, 10)):
        study.tell(trial, trial, f"--measure=size={size}")
    assert [study("best")[key] for key in ("best_trial", "pareto")] == [1, [1, 2]]


def test_an_exhausted_space_is_done(cli):
    study = Client(cli, space='{"k": {"type": "categorical", "values": ["a", null]}}')
    assert [study.tell(trial, 1)["done"] for trial in study.numbers("--count=5")] == [False, True]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["ask", "absent"], "no study"),
        (["ask", "net", "--count=0"], "--count"),
        (["ask", "postgresql://ann:secret@127.0.0.1/db"], "after --storage"),
        (["ask", "net", "postgresql://ann:secret@127.0.0.1/db"], "after --storage"),
        (["ask", "net", "--storage=host=127.0.0.1 password = secret"], "a study of its own"),
        (["ask", "other", "--storage=host=127.0.0.1 password = secret"], "not a URL"),
        (["tell", "net", "--trial=5", "--value=1"], "no trial 5"),
        (["tell", "net", "--trial=0"], "either a value"),
        (["tell", "net", "--trial=0", "--value=high"], "'high'"),
        (["tell", "net", "--value=1"], "--trial"),
        (["create", "net", "--space", SPACE, "--direction=maximize", "--strategy=random"], "another goal"),
        (["create", "new", "--space", SPACE, "--direction=up"], "'up'"),
        (["create", "new", "--space", SPACE, "--direction=maximize", "--lease=long"], "--lease"),
        (["create", "new", "--space", "{x", "--direction=maximize"], "not JSON"),
        (
            ["create", "new", "--space", SPACE, "--direction=maximize", "--storage=mysql://a:secret@127.0.0.1/b"],
            "neither",
        ),
        (["create", ".", "--space", SPACE, "--direction=maximize"], "neither a study nor an empty folder"),
    ],
)
def test_bad_input(cli, arguments, message):
    Client(cli)("ask")
    done = cli("study", *arguments)
    assert (done.status, done.out, "secret" in done.err) == (2, "", False)
    assert message in done.err
    assert [path.name for path in Path().iterdir()] == ["net"]


WORKER = """
import json, sys
from tunecourt.core.space import SearchSpace
from tunecourt.workflows import study

storage, name, space = sys.argv[1:]
print(flush=True)
input()
space = SearchSpace.from_tables(json.loads(space))
study.create("net", storage, space, direction="minimize", budget=32, strategy="grid")
while trials := study.ask("net", storage, name, 2)["trials"]:
    for trial in trials:
        told = study.tell("net", storage, {"trial": trial["number"], "value": trial["params"]["x"]})
        print(json.dumps(trial | {"recorded": told["recorded"]}), flush=True)
"""


def eight_workers(storage):
    """All loaded, and then let go at once."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    workers = [subprocess.Popen([sys.executable, "-c", WORKER, storage, f"w{n}", SPACE], **pipes) for n in range(8)]
    for worker in workers:
        worker.stdout.readline()
    for worker in workers:
        print(file=worker.stdin, flush=True)
    return workers


def results_of(workers, cli, storage):
    shares = [[json.loads(line) for line in worker.communicate(timeout=200)[0].splitlines()] for worker in workers]
    assert [worker.returncode for worker in workers] == [0] * 8
    assert sum(map(bool, shares)) > 1
    told = sorted((trial for share in shares for trial in share), key=lambda trial: trial["number"])
    stored = cli("study", "best", "net", "--storage", storage).json["trials"]
    assert [trial["number"] for trial in told] == list(range(32))
    assert [(t["params"], t["value"]) for t in stored] == [(t["params"], t["params"]["x"]) for t in told]
    assert max(Counter(str(trial["params"]) for trial in told).values()) == 1
    return told


def test_eight_processes_double_lose_and_overspend_nothing(cli, storage):
    assert all(trial["recorded"] for trial in results_of(eight_workers(storage), cli, storage))


def test_they_ride_out_a_crash_of_the_database(cli, postgres):
    storage = postgres.new_database()
    workers = eight_workers(storage)
    while cli("study", "best", "net", "--storage", storage).status or not has_a_result(cli, storage):
        time.sleep(0.05)
    postgres.crash()
    time.sleep(0.5)
    assert any(worker.poll() is None for worker in workers)
    postgres.start()
    results_of(workers, cli, storage)


def has_a_result(cli, storage):
    return cli("study", "best", "net", "--storage", storage).json["complete"] > 8


def test_a_wrong_password_is_named_but_not_shown(cli, postgres):
    for command in (["ask"], ["create", "--space", SPACE, "--direction=minimize"]):
        done = cli("study", *command, "net", "--storage", postgres.url("postgres", f"not-{PASSWORD}"))
        assert (done.status, "password authentication failed" in done.err, "Pa55" in done.err) == (2, True, False)


def test_the_dashboard_shows_any_run_on_loopback_and_changes_nothing(customers):
    run = tune(customers, no_judge=True)

    def status(path, **request):
        try:
            return urllib.request.urlopen(urllib.request.Request(root + path, **request)).status
        except urllib.error.HTTPError as error:
            return error.code

    with dashboard(str(run.path), None, 0) as (server, url):
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        root, study = re.fullmatch(r"(http://127\.0\.0\.1:\d+)/dashboard(/studies/\d+)", url).groups()
        assert server.server_address[0] == "127.0.0.1"
        assert status(f"/dashboard{study}") == 200
        assert status(f"/api{study}", method="DELETE") == status("/api/studies", headers={"Host": "a.example"}) == 403
        assert len(json.load(urllib.request.urlopen(f"{root}/api{study}"))["trials"]) == 3
        server.shutdown()
