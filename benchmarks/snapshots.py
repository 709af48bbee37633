"""Snapshots of generated logs, to show how the cost grows: `python -m benchmarks.snapshots`."""

import resource
import time

import numpy as np
import pandas as pd

import tunecourt
from benchmarks.harness import print_table

SIZES = (1_000_000, 10_000_000)
ROWS_AN_ENTITY, SECONDS = 20, 730 * 86_400


def generated_log(rows: int) -> pd.DataFrame:
    """Two years, unsorted, with times of day and some refunds."""
    rng = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "customer": rng.integers(0, rows // ROWS_AN_ENTITY, rows),
            "time": np.datetime64("2023-01-01", "us") + rng.integers(0, SECONDS, rows).astype("timedelta64[s]"),
            "amount": rng.normal(40, 20, rows).round(2),
        }
    )


def measured(rows: int) -> list[str]:
    log, snapshots = generated_log(rows), tunecourt.snapshots
    began = time.process_time()
    table = snapshots(log, entity="customer", time="time", amount="amount").table
    seconds = time.process_time() - began
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    return [f"{rows:,}", f"{len(table):,}", f"{seconds:.1f}", f"{peak:.1f}"]


def main() -> None:
    print_table(("Transactions", "Snapshot rows", "CPU seconds", "Peak GB"), [measured(rows) for rows in SIZES])


if __name__ == "__main__":
    main()
