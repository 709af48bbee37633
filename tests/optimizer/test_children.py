import errno
import os
import subprocess
import sys
import threading
import time
from pathlib import Path

import psutil
import pytest

import tunecourt
from tests.tables import timeless, tune

FATES = {"fate": {"type": "categorical", "values": ["fine", "raises", "nan", "hangs", "crashes", "prints"]}}


def test_an_objective_that_raises_returns_nan_hangs_or_crashes_costs_one_trial():
    def fated(params):
        if params["fate"] == "hangs":
            Path("pid").write_text(str(os.getpid()))
            while True:
                pass
        if params["fate"] == "crashes":
            if not os.fork():  # a helper that lives on
                time.sleep(100)
            os._exit(7)
        if params["fate"] == "raises":
            raise KeyError("lost")
        print("to standard output")
        return {"fine": 1.0, "nan": float("nan"), "prints": 2.0}[params["fate"]]

    found = tunecourt.optimize(fated, FATES, budget=6, trial_timeout="1s", parallel=2, strategy="grid")
    assert {trial.params["fate"]: trial.error or trial.value for trial in found.history} == {
        "fine": 1.0,
        "prints": 2.0,
        "raises": "KeyError: 'lost'",
        "nan": "ArithmeticError: the objective is not a finite number",
        "hangs": "TimeoutError: it ran past --trial-timeout",
        "crashes": "ChildProcessError: its process died with status 7",
    }
    assert not psutil.pid_exists(int(Path("pid").read_text()))


def test_a_hanging_trial_does_not_outlive_a_killed_search():
    program = f"""
import os, time, tunecourt
def hang(params):
    print(os.getpid(), flush=True)
    time.sleep(100)
tunecourt.optimize(hang, {FATES}, trial_timeout=200, strategy="random")
"""
    with subprocess.Popen([sys.executable, "-c", program], stderr=subprocess.PIPE) as search:
        child = psutil.Process(int(search.stderr.readline()))
        search.kill()
    for _ in range(200):
        if not child.is_running() or child.status() == psutil.STATUS_ZOMBIE:
            return
        time.sleep(0.05)
    child.kill()
    pytest.fail("the child lived on")


def test_a_timeout_that_no_trial_reaches_changes_no_trial(customers):
    plain, guarded = (tune(customers, no_judge=True, out=f"run-{limit}", trial_timeout=limit) for limit in (None, "5m"))
    assert timeless(guarded.record.trials) == timeless(plain.record.trials)


def test_an_objective_that_cannot_be_sent_is_refused():
    lock = threading.Lock()
    with pytest.raises(tunecourt.InputError, match="cannot be sent to another process"):
        tunecourt.optimize(lambda params: lock.locked(), FATES, trial_timeout=5)


def test_an_objective_that_finds_the_disk_full_spends_no_budget():
    def saving(params):
        raise OSError(errno.ENOSPC, "No space left on device")

    with pytest.raises(tunecourt.InputError, match="disk full"):
        tunecourt.optimize(saving, FATES, budget=2, strategy="random", out="search")
    resumed = tunecourt.optimize(lambda params: 1, FATES, budget=2, strategy="random", out="search")
    assert list(resumed.trials["state"]) == ["complete"] * 2
