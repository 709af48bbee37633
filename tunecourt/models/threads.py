"""Sharing the cores among fits."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

_CELLS_A_THREAD = 25_000

Job = TypeVar("Job")
Result = TypeVar("Result")


def cores() -> int:
    """Those that this process may use, and no more than OMP_NUM_THREADS."""
    available = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    asked = os.environ.get("OMP_NUM_THREADS", "")
    return max(1, min(available, int(asked))) if asked.isdigit() else available


def side_by_side(work: Callable[[Job, int], Result], jobs: Sequence[Job], cells: int) -> list[Result]:
    """`work(job, threads)` for each job. On small tables, whole fits use the cores better than XGBoost's threads do."""
    workers = min(len(jobs), cores())
    threads = max(1, min(cores() // workers, cells // _CELLS_A_THREAD))
    if workers == 1:
        return [work(job, threads) for job in jobs]
    with ThreadPoolExecutor(workers) as pool:
        return list(pool.map(work, jobs, [threads] * len(jobs)))
