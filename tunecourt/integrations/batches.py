"""Calls from several threads, gathered for a function that takes a list and cannot be entered twice."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future
from threading import Condition
from typing import Any

_PATIENCE = 5.0
"""Seconds. A search may end sooner than it said, and leave a batch short."""


class Batches:
    """`total` calls are expected, `width` at a time. The last of a batch to arrive does the work of all."""

    def __init__(self, work: Callable[[list[Any]], Sequence[Any]], width: int, total: int) -> None:
        self._work, self._width, self._left = work, width, total
        self._waiting: list[tuple[Any, Future[Any]]] = []
        self._changed = Condition()

    def __call__(self, item: Any) -> Any:
        own = Future[Any]()
        with self._changed:
            self._waiting.append((item, own))
            self._changed.wait_for(lambda: own.done() or len(self._waiting) >= min(self._width, self._left), _PATIENCE)
            if not own.done():
                self._flush()
        return own.result()

    def _flush(self) -> None:
        items, futures = zip(*self._waiting, strict=True)
        self._waiting, self._left = [], self._left - len(items)
        try:
            for future, result in zip(futures, self._work(list(items)), strict=True):
                future.set_result(result)
        except BaseException as error:
            for future in futures:
                future.set_exception(error)
        self._changed.notify_all()
