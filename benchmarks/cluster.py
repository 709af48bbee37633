"""One Dask worker against two, and ask and tell beside Optuna's commands: `python -m benchmarks.cluster`."""

import json
import statistics
import tempfile
from pathlib import Path
from typing import Any

import optuna
from distributed import LocalCluster
from optuna.distributions import FloatDistribution, distribution_to_json

from benchmarks.harness import print_table, process
from benchmarks.tables import Table

TABLES = (
    Table("modeldata/hotel_rates", "avg_price_per_room", 15_000, "arrival_date"),
    Table("stevedata/TV16", "votetrump", 8000, "uid"),
)
NAMES, TRIALS = "abcde", 20


def on_cluster(flags: list[Any], workers: int, folder: Path) -> dict[str, Any]:
    """The cluster is new each time, so its workers' imports count."""
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "worker_dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=workers, threads_per_worker=1, **loopback) as cluster:
        command = ["tune", *flags, "--parallel", 2, "--dask", cluster.scheduler_address, "--json", "--quiet"]
        spent = process("tunecourt", [*command, "--out", "run"], here := Path(tempfile.mkdtemp(dir=folder)))
    trials = optuna.load_study(study_name="tunecourt", storage=f"sqlite:///{here}/run/study.db").trials
    span = max(trial.datetime_complete for trial in trials) - trials[0].datetime_start
    return spent | {"trials_seconds": span.total_seconds()} | json.loads(spent["output"])


def speed_up(table: Table, folder: Path) -> tuple[Any, ...]:
    (rows := table.load()[: table.rows]).to_parquet(file := folder / "table.parquet")
    one, two = (on_cluster([file, "--target", table.target], workers, folder) for workers in (1, 2))
    assert [trial["params"] for trial in one["trials"]] == [trial["params"] for trial in two["trials"]]
    times = (
        f"{one[key]:.1f} / {two[key]:.1f} = {one[key] / two[key]:.2f}"
        for key in ("trials_seconds", "search_seconds", "seconds")
    )
    return (f"{table.source}, {len(rows):,} rows", *times)


def our_round(folder: Path) -> tuple[float, float]:
    asked = process("tunecourt", ["study", "ask", "ours"], folder)
    [trial] = json.loads(asked["output"])["trials"]
    result = ["--trial", trial["number"], "--value", sum(x**2 for x in trial["params"].values())]
    return asked["seconds"], process("tunecourt", ["study", "tell", "ours", *result], folder)["seconds"]


def optuna_round(sampler: str, folder: Path) -> tuple[float, float]:
    where = ["--storage", "sqlite:///optuna.db", "--study-name", sampler, "-q"]
    space = json.dumps({name: json.loads(distribution_to_json(FloatDistribution(-1, 2))) for name in NAMES})
    asked = process("benchmarks.optuna_command", ["ask", *where, "--sampler", sampler, "--search-space", space], folder)
    trial = json.loads(asked["output"])
    result = ["--trial-number", trial["number"], "--values", sum(x**2 for x in trial["params"].values())]
    return asked["seconds"], process("benchmarks.optuna_command", ["tell", *where, *result], folder)["seconds"]


def main(folder: Path) -> None:
    header = ("30 trials", "Trials, s: one worker / two", "With the final fit", "Whole command")
    print_table(header, [speed_up(table, folder) for table in TABLES])

    space = json.dumps({name: {"type": "float", "low": -1, "high": 2} for name in NAMES})
    process("tunecourt", ["study", "create", "ours", "--space", space, "--direction", "minimize"], folder)
    rounds = {"`tunecourt study`": [our_round(folder) for _ in range(TRIALS)]}
    for sampler in ("TPESampler", "GPSampler"):
        creation = ["create-study", "--storage", "sqlite:///optuna.db", "--study-name", sampler, "-q"]
        process("benchmarks.optuna_command", creation, folder)
        rounds[f"`optuna`, {sampler}"] = [optuna_round(sampler, folder) for _ in range(TRIALS)]
    rows = [
        (name, *(f"{statistics.median(s):.2f}" for s in zip(*each[10:], strict=True))) for name, each in rounds.items()
    ]
    print_table(("A cold command, from trial 10", "Ask, s", "Tell, s"), rows)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
