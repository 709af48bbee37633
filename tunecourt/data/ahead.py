"""Work on batches in other threads while the caller makes the next, in bounded memory."""

from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from itertools import count
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


def map_ahead(work: Callable[[Item], Result], items: Iterable[Item], workers: int) -> Generator[Result, None, None]:
    """The results in order. `Executor.map` would draw every item before it gave the first."""
    pool, pending = ThreadPoolExecutor(workers), deque[Future[Result]]()
    try:
        for item in items:
            pending.append(pool.submit(work, item))
            if len(pending) > workers:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def drawn_ahead(items: Generator[Item, None, None]) -> Iterator[Item]:
    """The next item is made on another core while this one is used. None of them may be None."""
    with closing(items), closing(map_ahead(lambda _: next(items, None), count(), workers=1)) as drawn:
        yield from iter(drawn.__next__, None)
