"""Writes that a kill cannot leave half done."""

import os
from pathlib import Path


def write_atomically(path: Path, content: str | bytes) -> None:
    """The caller holds a lock on the folder, so one temporary name will do, and the next write clears a leftover."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.tmp")
    with draft.open("wb") as file:
        file.write(content.encode() if isinstance(content, str) else content)
        file.flush()
        os.fsync(file.fileno())
    draft.replace(path)
