"""Cold commands beside a plain Optuna TPE script: `python -m benchmarks.commands FOLDER`.

FOLDER holds UCI's `bike_hour.csv` and `bank-additional.csv`.
"""

import json
import pickle
import statistics
import sys
import tempfile
from pathlib import Path
from typing import Any

from benchmarks.harness import print_table, process, task_of
from tunecourt.core.contract import flag_of

REPEATS = 3
CASES: dict[str, dict[str, Any]] = {
    "bike_hour.csv": {"target": "cnt", "time": "dteday", "groups": ["season"], "exclude": ["casual", "registered"]},
    "bank-additional.csv": {"target": "y", "exclude": ["duration"], "groups": ["job"], "metric": "lift@10%"},
}


def flags(terms: dict[str, Any]) -> list[str]:
    listed = {name: value if isinstance(value, list) else [value] for name, value in terms.items()}
    return [word for name, values in listed.items() for value in values for word in (flag_of(name), str(value))]


def timed(module: str, arguments: list[Any], folder: Path, fresh: bool = False) -> tuple[str, str]:
    """The median seconds and the output. A `fresh` command gets a new --out each time, or it would resume."""
    outs = [["--out", tempfile.mkdtemp(dir=folder)] * fresh for _ in range(REPEATS)]
    runs = [process(module, [*arguments, *out], folder) for out in outs]
    return f"{statistics.median(run['seconds'] for run in runs):.2f}", runs[0]["output"]


def main(tables: Path, folder: Path) -> None:
    rows = [("`--help`", timed("tunecourt", ["--help"], folder)[0], "", "")]
    for name, terms in CASES.items():
        if not (table := tables / name).exists():
            print(f"{table} is absent, and skipped.", file=sys.stderr)
            continue
        (folder / "task").write_bytes(pickle.dumps(task_of(table, **terms)))
        seconds, output = timed("benchmarks.peers", ["task", "Optuna TPE"], folder)
        peer = json.loads(output)
        rows.append((f"{name}: Optuna TPE, 30", seconds, f"{peer['seconds']:.2f}", f"{peer['score']:.3f}"))
        for budget in (30, 10):
            command = ["tune", table, *flags(terms), "--budget", budget, "--json", "--quiet"]
            seconds, output = timed("tunecourt", command, folder, fresh=True)
            result = json.loads(output)
            figures = f"{result['search_seconds']:.2f}", f"{result['holdout']['value']:.3f}"
            rows.append((f"{name}: `tune`, {budget}", seconds, *figures))
        run = max(folder.glob("*/record.json"), key=lambda file: file.stat().st_mtime).parent
        rows.append((f"{name}: `rank`", timed("tunecourt", ["rank", run, table, "--out", "r.csv"], folder)[0], "", ""))
        rows.append((f"{name}: `review`", timed("tunecourt", ["review", table, *flags(terms)], folder)[0], "", ""))
    print_table(("Command", "Seconds", "Of which the search", "Holdout score"), rows)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1]).resolve(), Path(scratch))
