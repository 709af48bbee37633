"""What the benchmarks share: a task for the peers, saved results, and processes timed from outside."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.peers import Task
from tunecourt.models.examples import with_level_means
from tunecourt.models.xgboost_space import region_for
from tunecourt.workflows.experiment import prepare
from tunecourt.workflows.request import Table, read_request

WORK = Path(__file__).parent / "work"


def remembered(name: str, measure: Callable[[], Any]) -> Any:
    """Measured once and kept under `work/`, so that a long run can be interrupted. Delete that folder to start over."""
    file = WORK / f"{name}.json"
    if not file.exists():
        file.parent.mkdir(parents=True, exist_ok=True)
        file.with_suffix(".tmp").write_text(json.dumps(measure()))
        file.with_suffix(".tmp").replace(file)
    return json.loads(file.read_text())


def task_of(data: Table, **terms: Any) -> Task:
    """The rows as Tunecourt would tune on them; its holdout is the test set."""
    experiment = prepare(read_request(data, terms))
    problem, (test, _) = experiment.problem, experiment.holdout.open(lambda *_: 0)
    examples, everyone = problem.examples, np.arange(len(problem.outcomes))
    return {
        "features": examples.training_features(everyone),
        "types": ["c" if flag else "q" for flag in examples.categorical],
        "label": examples.label,
        "target": problem.outcomes.target,
        "two_valued": experiment.target.kind == "two-valued",
        "metric": problem.metric.name,
        "folds": list(problem.folds),
        "space": region_for(examples.levels).to_tables(),
        "test_features": with_level_means(test.features, examples.level_means(everyone)),
        "test_target": test.outcomes.target,
    }


def process(module: str, arguments: Sequence[object], folder: Path) -> dict[str, Any]:
    """Run `python -m module` in a folder: its wall time, CPU time, peak memory and output."""
    command, began = [sys.executable, "-m", module, *map(str, arguments)], time.perf_counter()
    environment = os.environ | {"PYTHONPATH": str(WORK.parent.parent)}
    with subprocess.Popen(command, cwd=folder, env=environment, stdout=subprocess.PIPE, text=True) as child:
        assert child.stdout
        output = child.stdout.read()
        _, status, usage = os.wait4(child.pid, 0)
    if status:
        raise RuntimeError(f"{' '.join(command)} failed")
    spent = {"seconds": time.perf_counter() - began, "cpu_seconds": usage.ru_utime + usage.ru_stime}
    return {**spent, "peak_gb": usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9, "output": output}


def repeated(call: Callable[[], Any], times: int) -> dict[str, Any]:
    """The median wall and CPU time of a call, the wall time of the first, and the output of the last."""
    spent = []
    for _ in range(times):
        output, began, began_cpu = None, time.perf_counter(), time.process_time()
        output = call()
        spent.append((time.perf_counter() - began, time.process_time() - began_cpu))
    seconds, cpu_seconds = np.median(spent, axis=0)
    return {"seconds": seconds, "cpu_seconds": cpu_seconds, "first_seconds": spent[0][0], "output": output}


def print_table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    for row in (header, ["---"] * len(header), *rows):
        print("|", " | ".join(map(str, row)), "|")
    print()
