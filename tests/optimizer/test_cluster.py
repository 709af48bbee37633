"""On a real cluster of two worker processes."""

import os
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest
from distributed import Client

import tunecourt
from tests import servers
from tests.tables import timeless, tune

LINE = {"x": {"type": "int", "low": 0, "high": 5}}


def ours(cluster):
    """What Tunecourt has left on the scheduler."""
    return [name for name in (*cluster.scheduler.worker_plugins, *cluster.scheduler.plugins) if "tunecourt" in name]


def eventually(condition):
    for _ in range(400):
        if condition():
            return True
        time.sleep(0.05)
    return False


def test_a_run_on_the_cluster_is_the_local_run(cli, customers, dask_cluster):
    customers.to_csv("table.csv", index=False)
    flags = ["table.csv", "--target=churn", "--budget=6", "--out=far"]
    done = cli("tune", *flags, "--dask", dask_cluster.scheduler_address)
    assert "2 trials will run at once" in done.err
    far, near = tunecourt.load("far"), tune("table.csv", budget=6, parallel=2, out="near")
    assert timeless(far.record.trials) == timeless(near.record.trials)
    assert (far.contract.parallel, far.holdout) == (2, near.holdout)
    assert not ours(dask_cluster)


def test_each_worker_gets_the_objective_once(dask_cluster, tmp_path):
    class Table:
        def __getstate__(self):
            return {"log": tmp_path / "arrivals"}

        def __setstate__(self, state):
            with state["log"].open("a") as log:
                print(os.getpid(), file=log)

        def __call__(self, params):
            time.sleep(0.2)
            return os.getpid()

    with Client(dask_cluster, set_as_default=False) as client:
        found = tunecourt.optimize(Table(), LINE, budget=6, strategy="random", parallel=6, dask=client)
        assert client.status == "running"
    arrivals = sorted(map(int, Path("arrivals").read_text().split()))
    assert arrivals == sorted(set(found.trials["value"]))
    assert len(arrivals) == 2


@pytest.mark.parametrize("always", [False, True])
def test_a_dead_worker_costs_no_trial_and_a_trial_that_kills_every_worker_costs_one(dask_cluster, tmp_path, always):
    def fatal(params):
        time.sleep(0.1)
        if params["x"] == 4 and (always or not (tmp_path / "died").exists()):
            (tmp_path / "died").touch()
            os.kill(os.getpid(), 9)
        return params["x"]

    found = tunecourt.optimize(fatal, LINE, budget=6, strategy="grid", parallel=6, dask=dask_cluster.scheduler_address)
    outcomes = {trial.params["x"]: trial.error or trial.value for trial in found.history}
    crash = "ChildProcessError: its process died with status -9"
    assert outcomes == {0: 0, 1: 1, 2: 2, 3: 3, 4: crash if always else 4, 5: 5}
    assert Path("died").exists()
    dask_cluster.wait_for_workers(2)


def test_a_trial_that_hangs_on_a_worker_is_ended(dask_cluster):
    def slow(params):
        time.sleep(100 * (params["x"] == 2))
        return 1 / params["x"]

    found = tunecourt.optimize(slow, LINE, budget=6, strategy="grid", trial_timeout=1, dask=dask_cluster)
    errors = {trial.params["x"]: trial.error.split(":")[0] for trial in found.history if trial.error}
    assert (errors, len(found.history)) == ({0: "ZeroDivisionError", 2: "TimeoutError"}, 6)


def test_a_killed_command_leaves_no_table_on_the_cluster(dask_cluster):
    program = f"""
import time, tunecourt
tunecourt.optimize(lambda p: time.sleep(1) or 1, {LINE}, strategy="grid", dask={dask_cluster.scheduler_address!r})
"""
    with subprocess.Popen([sys.executable, "-c", program]) as search:
        assert eventually(lambda: len(ours(dask_cluster)) == 2)
        search.kill()
    with Client(dask_cluster, set_as_default=False) as client:
        assert eventually(lambda: "tunecourt" not in str(client.run(lambda dask_worker: list(dask_worker.plugins))))
    assert not ours(dask_cluster)


def test_a_lost_cluster_fails_no_trial(tmp_path):
    def slow(params):
        if params["x"] == 3:
            (tmp_path / "reached").touch()
            time.sleep(3)
        return params["x"]

    terms = {"budget": 6, "strategy": "grid", "out": "search"}
    with servers.dask_cluster(1) as cluster:
        closing = threading.Thread(target=lambda: eventually(Path("reached").exists) and cluster.close())
        closing.start()
        with pytest.raises(tunecourt.InputError, match="cluster was lost"):
            tunecourt.optimize(slow, LINE, dask=cluster.scheduler_address, **terms)
        closing.join()
    assert sorted(tunecourt.optimize(lambda params: params["x"], LINE, **terms).trials["value"]) == list(range(6))


def test_no_scheduler_is_bad_input(cli, customers, monkeypatch):
    monkeypatch.setattr("tunecourt.optimizer.cluster._CONNECT_SECONDS", 0.3)
    customers.to_csv("table.csv", index=False)
    done = cli("tune", "table.csv", "--target=churn", f"--dask=tcp://127.0.0.1:{servers.free_port()}")
    assert (done.status, "no Dask scheduler answers" in done.err, Path("runs").exists()) == (2, True, False)
