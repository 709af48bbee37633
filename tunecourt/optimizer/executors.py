"""Where a trial's work is done: in this process, in child processes that a time limit can end, or on Dask."""

import itertools
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from tunecourt.core.trial import Work


class Executor(Protocol):
    def run(self, jobs: Sequence[Any], allowed: float | None, turn: int) -> tuple[list[Any], float]:
        """The results, and the seconds they took once begun. Past `allowed` seconds it raises TimeoutError.

        Where jobs must queue, the lowest `turn` goes first: later trials wait for the earliest.
        """

    def close(self) -> None: ...


@dataclass(frozen=True)
class Here:
    """A thread cannot be ended from outside, so this one takes no time limit."""

    work: Work

    def run(self, jobs: Sequence[Any], allowed: float | None, turn: int) -> tuple[list[Any], float]:
        began = time.perf_counter()
        return self.work(jobs), time.perf_counter() - began

    def close(self) -> None:
        pass


@dataclass(frozen=True)
class Bench:
    """An executor, and the seconds that each trial may take on it."""

    executor: Executor
    timeout: float | None
    _turns: Iterator[int] = field(default_factory=itertools.count)

    def for_a_trial(self) -> Work:
        left, turn = self.timeout, next(self._turns)

        def work(jobs: Sequence[Any]) -> list[Any]:
            nonlocal left
            results, seconds = self.executor.run(jobs, left, turn)
            left = None if left is None else left - seconds
            return results

        return work
