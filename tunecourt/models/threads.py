"""Sharing the cores among fits."""

import math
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


def side_by_side(work: Callable[[Job, int], Result], jobs: Sequence[Job], cells: int, among: int = 1) -> list[Result]:
    """`work(job, threads)` for each job. On small tables, whole fits use the cores better than XGBoost's threads do.

    The cores are shared `among` this many such calls at once.
    """
    share = math.ceil(cores() / among)
    workers = max(1, min(len(jobs), share))
    threads = max(1, min(share // workers, cells // _CELLS_A_THREAD))
    # Never in the caller's thread, where XGBoost's callbacks could swallow Ctrl-C and make it a failed trial.
    pool = ThreadPoolExecutor(workers)
    try:
        results = list(pool.map(work, jobs, [threads] * len(jobs)))
    except BaseException as error:
        pool.shutdown(wait=isinstance(error, Exception), cancel_futures=True)  # Ctrl-C waits for no fit
        raise
    pool.shutdown()
    return results
