"""Jobs on a Dask cluster. The work, which holds the table, goes to each worker once, and to any that joins later.

It travels as a worker plugin: scattered data would be dropped from idle workers, and lost with a dead one.
"""

import asyncio
import uuid
from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager, nullcontext, suppress
from threading import Lock
from typing import Any

import distributed

import tunecourt
from tunecourt.core.errors import InputError
from tunecourt.optimizer.children import Children, unpacked
from tunecourt.optimizer.executors import Executor, Here

_CONNECT_SECONDS = 10


class _Resident(distributed.WorkerPlugin):
    """The work on one worker. It is unpacked by the first job, since its imports would stall the worker's heartbeat."""

    def __init__(self, payload: bytes, in_children: bool) -> None:
        self._payload, self._in_children, self._version = payload, in_children, tunecourt.__version__

    def setup(self, worker: distributed.Worker) -> None:
        self._lock, self._executor = Lock(), None  # type: tuple[Lock, Executor | None]

    def executor(self) -> Executor:
        if self._version != tunecourt.__version__:
            raise InputError(f"A Dask worker has Tunecourt {tunecourt.__version__}. Install {self._version} there.")
        with self._lock:
            if self._executor is None:
                self._executor = Children(self._payload) if self._in_children else Here(unpacked(self._payload))
                self._payload = b""
            return self._executor

    def teardown(self, worker: distributed.Worker) -> None:
        if self._executor:
            self._executor.close()


class _Sweeper(distributed.SchedulerPlugin):
    """Takes the table off the cluster when its client is gone, even if that was killed."""

    def __init__(self, name: str, client: str) -> None:
        self.name, self._client = name, client

    def remove_client(self, scheduler: distributed.Scheduler, client: str) -> None:
        if client == self._client:
            scheduler.remove_plugin(self.name)
            self._sweeping = asyncio.ensure_future(scheduler.unregister_worker_plugin(None, self.name))


def _do(name: str, job: Any, allowed: float | None) -> tuple[list[Any], float]:
    if not isinstance(resident := distributed.get_worker().plugins.get(name), _Resident):
        raise InputError("A Dask worker could not take the objective. Install the same Tunecourt on every worker.")
    return resident.executor().run([job], allowed, 0)


class _OnCluster:
    def __init__(self, client: distributed.Client, payload: bytes, in_children: bool) -> None:
        self._client, self._name = client, f"tunecourt-{uuid.uuid4().hex}"
        self._futures: set[distributed.Future] = set()
        try:
            client.register_plugin(_Sweeper(self._name, client.id), name=self._name)
            client.register_plugin(_Resident(payload, in_children), name=self._name)
        except ImportError as error:
            raise InputError(f"The Dask cluster lacks a package: {error}. Install Tunecourt on all of it.") from None
        except OSError:
            raise _lost() from None

    def run(self, jobs: Sequence[Any], allowed: float | None, turn: int) -> tuple[list[Any], float]:
        """Dask itself gives a dead worker's job to another."""
        client, futures = self._client, []
        try:
            futures = [client.submit(_do, self._name, job, allowed, pure=False, priority=-turn) for job in jobs]
            self._futures.update(futures)
            done = [future.result() for future in futures]
        except distributed.KilledWorker:
            raise ChildProcessError("every Dask worker that ran it died") from None
        except Exception as error:
            # Only what a job itself raised may count against the trial.
            if isinstance(error, CancelledError) or not any(future.status == "error" for future in futures):
                raise _lost() from None
            raise
        finally:
            self._futures.difference_update(futures)
        return [result for (result,), _ in done], max(seconds for _, seconds in done)

    def close(self) -> None:
        if self._client.status == "running":
            with suppress(OSError, ValueError):
                self._client.cancel(list(self._futures))
                self._client.unregister_worker_plugin(self._name)
                self._client.unregister_scheduler_plugin(self._name)


def _lost() -> InputError:
    return InputError("The Dask cluster was lost. Finished trials are kept: give the same command again to resume.")


class Cluster:
    def __init__(self, client: distributed.Client) -> None:
        self._client = client

    @property
    def threads(self) -> int:
        return sum(self._client.nthreads().values())

    def executor(self, payload: bytes, in_children: bool) -> Executor:
        return _OnCluster(self._client, payload, in_children)


@contextmanager
def connected(address: Any) -> Iterator[Cluster]:
    """To a scheduler's address, a cluster object, or through the user's own Client, which stays open."""
    if isinstance(address, distributed.Client):
        client: Any = nullcontext(address)
    else:
        try:
            client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError, TypeError) as error:
            raise InputError(
                f"--dask: no Dask scheduler answers at {address}: {error}. Give one such as tcp://HOST:8786."
            ) from None
    with client as open_client:
        yield Cluster(open_client)
