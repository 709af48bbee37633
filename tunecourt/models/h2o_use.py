"""How long a cluster is in use: from the first request inside the outermost `using` to its end."""

import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from tunecourt.models.h2o_cluster import Cluster
from tunecourt.models.h2o_jvm import own_server


class Use:
    """Of the cluster at `url`, or with none of a server of our own."""

    def __init__(self, url: str | None) -> None:
        self.url, self.users, self.ending = url, 0, ExitStack()
        self._cluster: Cluster | None = None
        self._starting = threading.Lock()

    @property
    def cluster(self) -> Cluster:
        with self._starting:
            if self._cluster is None:
                self._cluster = Cluster(self.url or self.ending.enter_context(own_server()), own=self.url is None)
                if self.url:
                    self.ending.callback(self._cluster.clear)
            return self._cluster


_uses: dict[str | None, Use] = {}
_counting = threading.Lock()


def url_in_use() -> str | None:
    """A saved model has no cluster of its own, and goes to the one that the command works with."""
    with _counting:
        return next(reversed(_uses), None)


@contextmanager
def using(url: str | None) -> Iterator[Use]:
    """Nested and concurrent uses share one server."""
    with _counting:
        use = _uses.setdefault(url, Use(url))
        use.users += 1
    with _unwinding_on_sigterm():
        try:
            yield use
        finally:
            with _counting:
                use.users -= 1
                if last := not use.users:
                    del _uses[url]
            if last:
                use.ending.close()


@contextmanager
def _unwinding_on_sigterm() -> Iterator[None]:
    """By default Python dies on the spot, which would leave our frames on a user's cluster."""
    if threading.current_thread() is not threading.main_thread() or signal.getsignal(signal.SIGTERM) != signal.SIG_DFL:
        yield
        return
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
