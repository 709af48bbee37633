"""A planning chat on disk: its state, its log, and the contract files that are its own."""

import itertools
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from tunecourt.core.draft import ChatState
from tunecourt.core.errors import InputError
from tunecourt.core.text import digest
from tunecourt.store.files import append_line, locked, read_lines, write_atomically


class ChatFolder:
    """There is one chat for each table and contract file. Nothing is made until something is written.

    `out` is the file, or a folder for `contract.toml`.
    """

    def __init__(self, out: Path | None, table: str) -> None:
        out = (out or Path()).expanduser()
        self.is_named = bool(out.suffix) and not out.is_dir()
        if self.is_named and out.suffix.lower() != ".toml":
            raise InputError(f"--out {out} is neither a folder nor a .toml file. Name one of the two.")
        self.wanted = out if self.is_named else out / "contract.toml"
        self.path = self.wanted.parent / ".tunecourt" / "plans" / f"{self.wanted.stem[:60]}-{digest(table)[:8]}"
        self.log_file, self._state = self.path / "llm.jsonl", self.path / "chat.json"

    def state(self, fresh: bool) -> ChatState:
        """A `fresh` chat still knows its own files, and adds to the same log."""
        try:
            state = ChatState.model_validate_json(self._state.read_bytes())
        except (FileNotFoundError, NotADirectoryError):
            state = ChatState()
        except (OSError, ValidationError):
            if not fresh:
                raise InputError(f"{self._state} is damaged. Start again with --fresh.") from None
            state = ChatState()
        return ChatState(written=state.written, log_start=len(self.exchanges())) if fresh else state

    def write_state(self, state: ChatState) -> None:
        with locked(self.path):
            write_atomically(self._state, state.model_dump_json(indent=1))

    def exchanges(self) -> list[dict[str, Any]]:
        return read_lines(self.log_file) if self.path.is_dir() else []

    def log(self, entry: Mapping[str, Any]) -> None:
        with locked(self.path):
            append_line(self.log_file, entry)

    def destination(self, state: ChatState) -> Path:
        """The file that was asked for or, if that is someone else's, the first numbered one that is not."""
        numbered = (self.wanted.with_stem(f"{self.wanted.stem}-{number}") for number in itertools.count(2))
        return next(path for path in itertools.chain([self.wanted], numbered) if _is_ours(path, state))

    def write_contract(self, text: str, state: ChatState) -> tuple[Path, ChatState]:
        """The digest goes first, beside the last one, so that a kill between the two writes disowns neither text."""
        path = self.destination(state)
        digests = (digest(path.read_bytes()), digest(text)) if path.exists() else (digest(text),)
        state = state.model_copy(update={"written": state.written | {path.name: digests}})
        self.write_state(state)
        with locked(self.path):
            write_atomically(path, text)
        return path, state


def _is_ours(path: Path, state: ChatState) -> bool:
    if path.is_symlink():
        return False
    try:
        return digest(path.read_bytes()) in state.written.get(path.name, ())
    except OSError:
        return not path.exists()
