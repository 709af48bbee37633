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
_MOST_ATTEMPTS = 4


class _Resident(distributed.WorkerPlugin):
    """The work on one worker. It is unpacked by the first job, since its imports would stall the worker's heartbeat."""

    def __init__(self, payload: bytes) -> None:
        self._payload, self._version = payload, tunecourt.__version__

    def setup(self, worker: distributed.Worker) -> None:
        self._lock, self._children = Lock(), Children(self._payload)
        self._here: Here | None = None

    def executor(self, in_a_child: bool) -> Executor:
        if self._version != tunecourt.__version__:
            raise InputError(f"A Dask worker has Tunecourt {tunecourt.__version__}. Install {self._version} there.")
        if in_a_child:
            return self._children
        with self._lock:
            self._here = self._here or Here(unpacked(self._payload))
            return self._here

    def teardown(self, worker: distributed.Worker) -> None:
        self._children.close()


class _Sweeper(distributed.SchedulerPlugin):
    """Takes the table off the cluster when its client is gone, even if that was killed."""

    def __init__(self, name: str, client: str) -> None:
        self.name, self._client = name, client

    def remove_client(self, scheduler: distributed.Scheduler, client: str) -> None:
        if client == self._client:
            scheduler.remove_plugin(self.name)
            self._sweeping = asyncio.ensure_future(scheduler.unregister_worker_plugin(None, self.name))


def _do(name: str, job: Any, allowed: float | None, in_a_child: bool) -> tuple[list[Any], float]:
    if not isinstance(resident := distributed.get_worker().plugins.get(name), _Resident):
        raise InputError("A Dask worker could not take the objective. Install the same Tunecourt on every worker.")
    return resident.executor(in_a_child).run([job], allowed, 0)


class _OnCluster:
    def __init__(self, client: distributed.Client, payload: bytes) -> None:
        self._client, self._name = client, f"tunecourt-{uuid.uuid4().hex}"
        self._futures: set[distributed.Future] = set()
        try:
            client.register_plugin(_Sweeper(self._name, client.id), name=self._name)
            client.register_plugin(_Resident(payload), name=self._name)
        except ImportError as error:
            raise InputError(f"The Dask cluster lacks a package: {error}. Install Tunecourt on all of it.") from None
        except OSError:
            raise _lost() from None

    def run(self, jobs: Sequence[Any], allowed: float | None, turn: int) -> tuple[list[Any], float]:
        """Dask gives a dead worker's jobs to another, and after a few deaths blames them all, even those that queued.

        So they are then run in child processes, where only the guilty one dies.
        """
        for attempt in range(_MOST_ATTEMPTS):
            with suppress(distributed.KilledWorker):
                return self._attempt(jobs, (allowed, attempt > 0 or allowed is not None), turn)
        raise ChildProcessError("every Dask worker that ran it died")

    def _attempt(self, jobs: Sequence[Any], how: tuple[float | None, bool], turn: int) -> tuple[list[Any], float]:
        client, futures = self._client, []
        try:
            futures = [client.submit(_do, self._name, job, *how, pure=False, priority=-turn) for job in jobs]
            self._futures.update(futures)
            done = [future.result() for future in futures]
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

    def executor(self, payload: bytes) -> Executor:
        return _OnCluster(self._client, payload)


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
