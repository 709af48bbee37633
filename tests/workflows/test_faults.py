"""Whatever ends a command, nothing is lost and the budget stays exact."""

import os
import random
import signal
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from pathlib import Path

import optuna
import pytest

import tunecourt
from tests import servers
from tests.tables import customers as generated
from tests.tables import timeless, tune
from tunecourt import InputError
from tunecourt.optimizer.address import Address
from tunecourt.optimizer.search import Search


@contextmanager
def tuning(*flags, until):
    """The command, once it has printed `until`."""
    command = [sys.executable, "-m", "tunecourt", "tune", "table.csv", "--target=churn", "--out=run", *flags]
    with subprocess.Popen(command, stderr=subprocess.PIPE, stdout=subprocess.DEVNULL, text=True) as process:
        try:
            assert any(until in line for line in process.stderr)
            yield process
        finally:
            process.kill()


@contextmanager
def at_trial(number, action):
    """Do something just before that trial's result is stored."""
    tell = Search.tell

    def telling(search, told, *outcome):
        if told == number:
            action()
        return tell(search, told, *outcome)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Search, "tell", telling)
        yield


def interrupt():
    raise KeyboardInterrupt


def test_parallel_trials_that_are_killed_at_random_moments_resume_alike(customers):
    customers.to_csv("table.csv", index=False)
    whole, rng = tune("table.csv", budget=10, parallel=3, out="whole"), random.Random(0)
    for moment in ("features.", "/10", "/10"):
        with tuning("--budget=10", "--parallel=3", until=moment):
            time.sleep(rng.random() / 2)
    resumed = tune("table.csv", budget=10, out="run")
    assert timeless(resumed.record.trials) == timeless(whole.record.trials)
    assert resumed.record.verdict == whole.record.verdict


def test_ctrl_c_waits_for_no_fit_and_a_second_command_is_turned_away():
    """The one fit here would take minutes."""
    generated(30_000).to_csv("table.csv", index=False)
    slow = {"learning_rate": 0.001, "max_depth": 12, "max_bin": 512}
    Path("space.toml").write_text("".join(f'[{k}]\ntype = "discrete"\nvalues = [{v}]\n' for k, v in slow.items()))
    with tuning("--space=space.toml", until="features.") as process:
        with pytest.raises(InputError, match="Another process is working in run"):
            tune("table.csv", space="space.toml", budget=30, out="run")
        while not Path("run/study.db-wal").exists():
            time.sleep(0.05)
        time.sleep(0.5)
        process.send_signal(signal.SIGINT)
        assert process.wait(timeout=60) == 130
        said = process.stderr.read()
    assert "Give the same command again to resume." in said
    assert "Traceback" not in said
    assert [t.state.name for t in optuna.load_study(study_name=None, storage="sqlite:///run/study.db").trials] in (
        [],
        ["RUNNING"],
    )


@pytest.fixture
def small_disk(tmp_path):
    (disk := tmp_path / "disk").mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=8m", "none", disk], capture_output=True).returncode:
        pytest.skip("only root can mount a small disk")
    yield disk
    subprocess.run(["umount", "--lazy", disk], check=True)


def test_the_disk_fills_at_any_stage(customers, small_disk, monkeypatch):
    whole, ballast = tune(customers, budget=4, out="whole"), small_disk / "ballast"

    def fill():
        room = os.statvfs(small_disk)
        ballast.write_bytes(bytes(room.f_bavail * room.f_frsize))

    monkeypatch.chdir(small_disk)
    fill()
    for stage in (None, 1, 3):
        with at_trial(stage, fill), pytest.raises(InputError, match=r"disk is full|No space left"):
            tune(customers, budget=4, out="run")
        ballast.unlink()
    tune(customers, budget=4, out="run", no_judge=True)
    fill()
    with pytest.raises(InputError, match="No space left"):
        tune(customers, budget=4, out="run")
    ballast.unlink()
    resumed = tune(customers, budget=4, out="run")
    assert timeless(resumed.record.trials) == timeless(whole.record.trials)
    assert resumed.record.verdict == whole.record.verdict


def test_a_run_moves_to_a_database_rides_out_its_restart_and_keeps_its_password(cli, customers, postgres):
    customers.to_csv("table.csv", index=False)
    whole, storage = tune("table.csv", budget=6, out="whole"), postgres.new_database()
    flags = ["tune", "table.csv", "--target=churn", "--budget=6", "--out=run"]
    with at_trial(1, interrupt):
        assert "Finished trials are kept in run. Give the same command" in cli(*flags).err
    with at_trial(3, interrupt):
        said = [cli(*flags, "--storage", storage), cli(*flags), cli(*flags, "--storage", postgres.new_database())]
    assert [done.status for done in said] == [130, 2, 2]
    assert "of postgresql://team:***@127.0.0.1" in said[1].err
    assert "Give that --storage" in cli("audit", "--storage=run").err
    assert "has no such study" in said[2].err

    with at_trial(4, lambda: (postgres.crash(), threading.Timer(0.5, postgres.start).start())):
        said.append(cli(*flags, "--storage", storage, "--json"))
    assert timeless(tunecourt.load("run").record.trials) == timeless(whole.record.trials)
    for place in (Address.of(storage).url.render_as_string(False), "sqlite:///run/study.db"):
        trials = optuna.load_study(study_name=None, storage=place).trials
        assert [(t.params, t.state.is_finished()) for t in trials] == [(t.params, True) for t in whole.record.trials]
    said.append(cli("audit", "--storage", storage))
    assert said[-1].status == 0
    written = b"".join(file.read_bytes() for file in Path().rglob("*") if file.is_file())
    assert b"Pa55" not in written + "".join(done.out + done.err for done in said).encode()


def test_a_database_that_is_not_there_is_an_error_before_any_work(customers):
    with pytest.raises(InputError, match="Connection refused") as raised:
        tune(customers, storage=f"postgresql://ann:Pa55@127.0.0.1:{servers.free_port()}/db?password=Pa55")
    assert ("Pa55" in str(raised.value), raised.value.__context__, Path("runs").exists()) == (False, None, False)
