"""The folder that an audit is written to."""

import itertools
import json
import os
import re
from collections.abc import Mapping
from pathlib import Path

from tunecourt.core.errors import InputError
from tunecourt.core.record import FORMAT
from tunecourt.store.files import locked, write_atomically

_CLAIM = "audit.json"
_BEFORE_THE_CLAIM = {".lock", f".{_CLAIM}.tmp", ".DS_Store"}


def folder_name(text: str) -> str:
    return re.sub(r"[^\w-]+", "-", text).strip("-")[:60] or "run"


def _claim(identity: str) -> str:
    return json.dumps({"format": FORMAT, "identity": identity})


def _is_open_to(path: Path, identity: str) -> bool:
    if not path.is_dir():
        return not path.exists()
    if (path / _CLAIM).is_file():
        return (path / _CLAIM).read_bytes() == _claim(identity).encode()
    return all(file.name in _BEFORE_THE_CLAIM for file in path.iterdir())


def audit_folder(out: str | os.PathLike[str] | None, subject: str, identity: str) -> Path:
    """`out`, else `runs/SUBJECT-audit` or its first numbered sibling that is free or holds this very audit.

    `identity` is a digest of all that the audit depends on. No other audit, run or file is ever overwritten.
    """
    if out is None:
        stem = f"{folder_name(subject)}-audit"
        paths = (Path("runs", stem if number == 1 else f"{stem}-{number}") for number in itertools.count(1))
        return next(path for path in paths if _is_open_to(path, identity))
    if not _is_open_to(path := Path(out).expanduser(), identity):
        raise InputError(f"{path} holds something other than this audit. Nothing was changed. Choose another --out.")
    return path


def write_audit(path: Path, identity: str, files: Mapping[str, str]) -> None:
    with locked(path):
        audit_folder(path, "", identity)  # another process may have taken it meanwhile
        for name, content in {_CLAIM: _claim(identity), **files}.items():
            write_atomically(path / name, content)
