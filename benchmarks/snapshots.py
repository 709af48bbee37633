"""How the cost of `snapshots` grows with the log: `python -m benchmarks.snapshots`. About a minute, and 3 GB."""

import multiprocessing
import resource
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import tunecourt
from benchmarks.harness import print_table, process, repeated
from tunecourt.data.writing import write_table

SIZES = (10_000, 100_000, 1_000_000, 10_000_000)
ROWS_AN_ENTITY, SECONDS = 20, 730 * 86_400
TERMS = {"entity": "customer", "time": "time", "amount": "amount"}


def generated_log(rows: int) -> pd.DataFrame:
    """Two years, unsorted, with text identifiers, times of day and some refunds."""
    rng = np.random.default_rng(0)
    customers = pd.array([f"C{number:07}" for number in range(rows // ROWS_AN_ENTITY)], "str")
    return pd.DataFrame(
        {
            "customer": customers.take(rng.integers(0, len(customers), rows)),
            "time": np.datetime64("2023-01-01", "us") + rng.integers(0, SECONDS, rows).astype("timedelta64[s]"),
            "amount": rng.normal(40, 20, rows).round(2),
        }
    )


def in_python(rows: int, file: Path) -> dict[str, Any]:
    """It also saves the log, for the commands."""
    tunecourt.snapshots(generated_log(1000), **TERMS)
    write_table(log := generated_log(rows), file)
    spent = repeated(lambda: len(tunecourt.snapshots(log, **TERMS).table), times=3)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9
    return spent | {"peak_gb": peak}


def measured(rows: int, folder: Path) -> list[str]:
    with multiprocessing.get_context("spawn").Pool(1) as pool:  # a process of its own, for a peak of its own
        spent = [pool.apply(in_python, [rows, folder / "log.csv"])]
    command = ["snapshots", "log.csv", *(f"--{name}={column}" for name, column in TERMS.items())]
    spent += [process("tunecourt", [*command, "--out", out], folder) for out in ("table.parquet", "table.csv")]
    return [
        f"{rows:,}",
        f"{spent[0]['first_seconds']:.2f} s",
        *("{seconds:.2f} s ({cpu_seconds:.2f} CPU), {peak_gb:.2f} GB".format(**each) for each in spent),
    ]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        header = (
            "Transactions",
            "Python, first call",
            "Python, median of 3",
            "Command, CSV to Parquet",
            "Command, CSV to CSV",
        )
        print_table(header, [measured(rows, Path(scratch)) for rows in SIZES])
