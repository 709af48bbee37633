"""Writes that neither a kill nor another process can leave half done."""

import json
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from tunecourt.core.atomic import replacing
from tunecourt.core.errors import InputError


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    lock = FileLock(folder / ".lock", timeout=0)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except Timeout:
        raise InputError(f"Another process is working in {folder}. Wait, or choose another --out.") from None
    except OSError as error:
        raise InputError(f"Cannot write to {folder}: {error.strerror}. Choose another --out.") from None
    try:
        yield
    finally:
        lock.release()


@contextmanager
def writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"Cannot write {path}: {error.strerror}. Nothing is lost: mend that, and give the same command again."
        ) from None


def write_atomically(path: Path, content: str | bytes) -> None:
    """The caller holds a lock on the folder, so one temporary name will do, and the next write clears a leftover."""
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path, path.with_name(f".{path.name}.tmp")) as file:
            file.write(content.encode() if isinstance(content, str) else content)


def append_line(path: Path, entry: Mapping[str, Any]) -> None:
    """One JSON object a line. What a kill left of an earlier line is dropped."""
    with writing(path), path.open("a+b") as file:
        file.seek(0)
        file.truncate(file.read().rfind(b"\n") + 1)
        file.write(json.dumps(entry).encode() + b"\n")
        file.flush()
        os.fsync(file.fileno())


def read_lines(path: Path) -> list[dict[str, Any]]:
    try:
        return [json.loads(line) for line in path.read_bytes().split(b"\n")[:-1] if line.strip()]
    except (FileNotFoundError, NotADirectoryError):
        return []
    except (OSError, ValueError) as error:
        raise InputError(f"{path} is damaged, or was not written by Tunecourt. Restore it from a copy.") from error
