"""500,000 x 120 beside Optuna TPE, each a process of its own: `python -m benchmarks.large [cuda]`."""

import json
import multiprocessing
import pickle
import sys
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.harness import WORK, print_table, process, remembered, task_of

ROWS, COLUMNS = 500_000, 120
TABLE, TASK = WORK / "large.parquet", WORK / "large.pickle"


def generate() -> None:
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({f"x{column}": rng.standard_normal(ROWS) for column in range(COLUMNS)})
    signal = np.sin(frame["x0"]) + np.cos(frame["x1"]) + frame["x2"] ** 2
    frame = frame.copy().assign(label=(signal + 0.5 * rng.standard_normal(ROWS) > 0).astype(int))
    WORK.mkdir(exist_ok=True)
    frame.to_parquet(TABLE)
    TASK.write_bytes(pickle.dumps(task_of(frame, target="label")))


def peer(device: str) -> dict[str, Any]:
    spent = process("benchmarks.peers", [TASK, "Optuna TPE", device], WORK)
    return spent | {"score": json.loads(spent.pop("output"))["score"]}


def ours(device: str) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as folder:
        spent = process("tunecourt", ["tune", TABLE, "--target", "label", "--device", device, "--json"], Path(folder))
    result = json.loads(spent.pop("output"))
    return spent | {"score": result["holdout"]["value"], "search_seconds": result["search_seconds"]}


def main(device: str) -> None:
    if not TASK.exists():
        # In a process of its own: a child's peak memory starts from its parent's.
        maker = multiprocessing.get_context("spawn").Process(target=generate)
        maker.start()
        maker.join()
    results = {
        name: remembered(f"large/{arm.__name__}-{device}", partial(arm, device))
        for name, arm in (("Tunecourt", ours), ("Optuna TPE", peer))  # ours first: it refuses a card that is absent
    }
    rows = [
        (name, f"{r['score']:.4f}", f"{r['seconds']:.0f}", f"{r['cpu_seconds']:.0f}", f"{r['peak_gb']:.2f}")
        for name, r in results.items()
    ]
    print_table(("30 trials", "Test AUC", "Seconds", "CPU seconds", "Peak GB"), rows)
    print(f"Tunecourt's search and final fit alone: {results['Tunecourt']['search_seconds']:.0f} s")


if __name__ == "__main__":
    main(sys.argv[1] if sys.argv[1:] else "cpu")
