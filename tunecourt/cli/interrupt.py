"""Ctrl-C: a command ends within two seconds, even inside a library that runs on. Nothing that it stored can be torn."""

import os
import signal
import socket
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Event, Thread
from typing import Any

import typer

INTERRUPTED = 130
_SECONDS_TO_UNWIND = 1.3
_parting_words: list[str] = []
_heard = Event()


@contextmanager
def ending_soon_after_ctrl_c() -> Iterator[None]:
    """Python's handler waits for native code, and its exit for threads. The wakeup socket hears the signal at once."""
    listener, speaker = socket.socketpair()
    speaker.setblocking(False)
    earlier = signal.set_wakeup_fd(speaker.fileno(), warn_on_full_buffer=False)

    def watch() -> None:
        with listener:
            while heard := listener.recv(1):
                if heard[0] == signal.SIGINT:
                    _heard.set()
                    time.sleep(_SECONDS_TO_UNWIND)
                    _end_now()

    def on_swallowed(unraisable: Any) -> None:
        """In a callback from native code, which would go on with half of its input."""
        _end_now() if unraisable.exc_type is KeyboardInterrupt else usual_hook(unraisable)

    Thread(target=watch, daemon=True).start()
    usual_hook, sys.unraisablehook = sys.unraisablehook, on_swallowed
    with speaker:
        try:
            yield
        finally:
            signal.set_wakeup_fd(earlier)
            sys.unraisablehook = usual_hook


def _end_now() -> None:
    _say_parting_words()
    os._exit(INTERRUPTED)


def _say_parting_words(*notes: str) -> None:
    while _parting_words:
        print("\nStopped.", *notes, _parting_words.pop(), file=sys.stderr, flush=True)


@contextmanager
def resumable() -> Iterator[None]:
    """The command itself is not repeated, as it may hold a password."""
    _parting_words[:] = ["Give the same command again to resume."]
    try:
        yield
    except BaseException as interrupt:
        # Some libraries turn it into an error of their own, as when it comes during their import.
        if not (isinstance(interrupt, KeyboardInterrupt) or _heard.wait(0.05)):
            raise
        _say_parting_words(*getattr(interrupt, "__notes__", ()))
        raise typer.Exit(INTERRUPTED) from None
    finally:
        _parting_words.clear()
