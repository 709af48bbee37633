"""Runs that are killed, or interrupted, at random moments: `python -m benchmarks.faults [RUNS]`."""

import json
import random
import signal
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.harness import print_table, remembered

WIDTHS = (1, 3)


def table(folder: Path, rows: int) -> list[str]:
    """Generate one, and give its flags."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({f"x{column}": rng.standard_normal(rows) for column in range(20)})
    frame["label"] = np.sin(frame["x0"]) + frame["x1"] * frame["x2"] + rng.standard_normal(rows) > 0
    frame.to_parquet(file := folder / f"{rows}.parquet")
    return [str(file), "--target", "label"]


def start(flags: list[str], folder: Path) -> subprocess.Popen[str]:
    """In a folder of its own, and so with a ledger of its own."""
    folder.mkdir(exist_ok=True)
    command = [sys.executable, "-m", "tunecourt", "tune", *flags, "--out", "run", "--json", "--quiet"]
    return subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def finished(flags: list[str], folder: Path) -> dict[str, Any]:
    """All of the result but its timings."""
    out, err = start(flags, folder).communicate()
    if not out:
        return {"error": err}
    result = json.loads(out)
    for trial in result["trials"]:
        del trial["seconds"], trial["suggestion_seconds"]
    return {key: result[key] for key in ("trials", "champion", "holdout", "verdict", "look")}


def killed(flags: list[str], folder: Path, whole: dict[str, Any], seconds: float, seed: int) -> dict[str, Any]:
    """A run that ends before its moment comes is begun again."""
    rng = random.Random(seed)
    for attempt in range(100):
        with start(flags, run := folder / f"{seed}-{attempt}") as process:
            time.sleep(rng.uniform(0, seconds))
            process.kill()
        if process.returncode == -signal.SIGKILL:
            break
    marks = {"after the search": "model", "in the search": "study.db"}
    stage = next((stage for stage, file in marks.items() if (run / "run" / file).exists()), "before the search")
    return {"stage": stage, "same": finished(flags, run) == whole}


def interrupted(flags: list[str], folder: Path, after: float) -> tuple[float, bool]:
    with start(flags, folder) as process:
        time.sleep(after)
        began = time.perf_counter()
        process.send_signal(signal.SIGINT)
        said = process.communicate()[1]
    return (
        time.perf_counter() - began,
        process.returncode == 130 and "again to resume" in said and "Traceback" not in said,
    )


def main(runs: int, folder: Path) -> None:
    rows = []
    for width in WIDTHS:
        flags, began = [*table(folder, 3000), "--budget", "12", "--parallel", str(width)], time.perf_counter()
        whole = finished(flags, folder / f"whole-{width}")
        assert "error" not in whole, whole
        kill = partial(killed, flags, folder, whole, time.perf_counter() - began)
        kills = [remembered(f"faults/{seed}", partial(kill, seed)) for seed in range(WIDTHS.index(width), runs, 2)]
        for stage in ("before the search", "in the search", "after the search"):
            alike = [each["same"] for each in kills if each["stage"] == stage]
            rows.append((width, stage, len(alike), sum(alike)))
    print_table(("Trials at once", "Killed", "Runs", "Resumed to the same trials and verdict"), rows)

    flags = [*table(folder, 1_000_000), "--budget", "200", "--parallel", "2"]
    stops = [interrupted(flags, folder / "large", after) for after in np.linspace(1, 19, 10)]
    seconds = [stop[0] for stop in stops]
    print(f"Ctrl-C on 1,000,000 rows: median {np.median(seconds):.2f} s, longest {max(seconds):.2f} s;", end=" ")
    print(f"{sum(stop[1] for stop in stops)} of {len(stops)} said how to resume.")


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job's children would ignore it
    with tempfile.TemporaryDirectory() as scratch:
        main(int(sys.argv[1]) if sys.argv[1:] else 50, Path(scratch))
