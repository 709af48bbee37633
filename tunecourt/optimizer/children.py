"""Work in child processes, which alone can be ended when it hangs.

The pools of the standard library and of joblib cannot end one job, and a Dask worker may not start them.
"""

import os
import pickle
import signal
import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from queue import SimpleQueue
from threading import Lock, Thread, Timer
from typing import IO, Any

import cloudpickle

from tunecourt.core.errors import InputError
from tunecourt.core.trial import Work

_START = "import sys; sys.path[:] = sys.argv[1:]; from tunecourt.optimizer.children import serve; serve()"


def packed(work: Work) -> bytes:
    try:
        return bytes(cloudpickle.dumps(work))
    except Exception as error:
        raise InputError(
            f"The objective cannot be sent to another process, as --trial-timeout and --dask need: {error}. "
            "Open files, locks and connections inside it, not around it."
        ) from None


def unpacked(payload: bytes) -> Work:
    try:
        return pickle.loads(payload)
    except Exception as error:
        raise InputError(f"A worker cannot load the objective: {error}. Install the same packages for it.") from None


def _send(pipe: Any, message: Any) -> None:
    pipe.write(cloudpickle.dumps(message))
    pipe.flush()


class _Child:
    def __init__(self) -> None:
        # In a session of its own, Ctrl-C reaches the parent alone, and is not taken for a failed trial.
        command, pipe = [sys.executable, "-c", _START, *map(str, sys.path)], subprocess.PIPE
        self._process = subprocess.Popen(command, stdin=pipe, stdout=pipe, start_new_session=True)

    @property
    def is_alive(self) -> bool:
        return self._process.poll() is None

    def answer(self, request: Any, allowed: float | None = None) -> Any:
        began, alarm = time.perf_counter(), Timer(allowed or 0, self.kill)
        if allowed is not None:
            alarm.daemon = True
            alarm.start()
        try:
            _send(self._process.stdin, (request, allowed))
            succeeded, reply = pickle.load(self._process.stdout)  # type: ignore[arg-type]
        except (EOFError, BrokenPipeError, pickle.UnpicklingError):
            self._kill_group()
            if allowed is not None and time.perf_counter() - began >= allowed:
                raise TimeoutError("it ran past --trial-timeout") from None
            raise ChildProcessError(f"its process died with status {self._process.wait()}") from None
        finally:
            alarm.cancel()
            if alarm.is_alive():
                alarm.join()  # or it could yet kill the next job
        if not succeeded:
            raise reply
        return reply

    def _kill_group(self) -> None:
        """Whatever it started. Until it is waited for, its id can be no other process's."""
        if self._process.returncode is None and hasattr(os, "killpg"):
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._process.pid, signal.SIGKILL)

    def kill(self) -> None:
        self._kill_group()
        self._process.kill()
        self._process.wait()


class Children:
    """A child for each job in hand. It is kept for the next, and its start-up counts against no trial."""

    def __init__(self, payload: bytes) -> None:
        self._payload, self._lock = payload, Lock()
        self._all: list[_Child] = []
        self._idle: list[_Child] = []
        self._is_closed = False

    def run(self, jobs: Sequence[Any], allowed: float | None, turn: int) -> tuple[list[Any], float]:
        child = self._ready_child()
        began = time.perf_counter()
        try:
            return child.answer(jobs, allowed), time.perf_counter() - began
        finally:
            with self._lock:
                self._idle.append(child)

    def _ready_child(self) -> _Child:
        with self._lock:
            if self._is_closed:
                raise InputError("The search has ended.")
            self._all, self._idle = ([child for child in each if child.is_alive] for each in (self._all, self._idle))
            if self._idle:
                return self._idle.pop()
            self._all.append(child := _Child())
        try:
            child.answer(self._payload)
        except ChildProcessError as error:
            raise InputError(f"A trial could not start: {error}. Check the free memory, and start again.") from None
        return child

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
            for child in self._all:
                child.kill()


def serve() -> None:
    """The child's side. The first request is the work, and each later one a list of jobs."""
    incoming, outgoing = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    requests: SimpleQueue[Any] = SimpleQueue()
    Thread(target=_listen, args=(incoming, requests), daemon=True).start()
    if hasattr(os, "register_at_fork"):  # a helper that held the pipe open would hide this process's death
        os.register_at_fork(after_in_child=lambda: os.dup2(2, outgoing.fileno()))
    work = None
    while True:
        _end_in(None)
        request, allowed = requests.get()
        _end_in(allowed)
        try:
            if work is None:
                work, results = unpacked(request), None
            else:
                results = work(request)
            sys.stdout.flush()
            _send(outgoing, (True, results))
        except Exception as error:
            _send(outgoing, (False, _portable(error)))


def _end_in(seconds: float | None) -> None:
    """By the kernel's alarm, should the parent be gone: native code can keep `_listen` from ever running."""
    if hasattr(signal, "alarm"):
        signal.alarm(0 if seconds is None else min(max(int(seconds), 0) + 2, 10**8))


def _listen(incoming: IO[bytes], requests: SimpleQueue[Any]) -> None:
    """The pipe closes when the parent dies, however it dies, and no child may outlive it."""
    with suppress(Exception):
        while True:
            requests.put(pickle.load(incoming))
    if hasattr(os, "killpg"):
        os.killpg(0, signal.SIGKILL)
    os._exit(1)


def _portable(error: Exception) -> Exception:
    try:
        return pickle.loads(cloudpickle.dumps(error))
    except Exception:
        return RuntimeError(f"{type(error).__name__}: {error}")
