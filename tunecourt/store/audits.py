"""The folder that an audit or a review is written to."""

import itertools
import json
import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from tunecourt.core.errors import InputError
from tunecourt.core.record import FORMAT
from tunecourt.core.text import digest
from tunecourt.store.files import locked, write_atomically

_CLAIM = "audit.json"
_BEFORE_THE_CLAIM = {".lock", f".{_CLAIM}.tmp", ".DS_Store"}


def folder_name(text: str) -> str:
    return re.sub(r"[^\w-]+", "-", text).strip("-")[:60] or "run"


def usual_folders(stem: str) -> Iterator[Path]:
    """`runs/STEM`, and then its numbered siblings."""
    return (Path("runs", stem if number == 1 else f"{stem}-{number}") for number in itertools.count(1))


def _is_as_written(path: Path, identity: str) -> bool:
    """A file that someone has since edited is theirs."""
    try:
        claim = json.loads((path / _CLAIM).read_bytes())
        present = {file: known for name, known in claim["files"].items() if (file := path / name).is_file()}
        return claim["identity"] == identity and all(digest(f.read_bytes()) == known for f, known in present.items())
    except (OSError, ValueError, KeyError, TypeError, AttributeError):
        return False


def _is_open_to(path: Path, identity: str) -> bool:
    if not path.is_dir():
        return not path.exists()
    if (path / _CLAIM).is_file():
        return _is_as_written(path, identity)
    return all(file.name in _BEFORE_THE_CLAIM for file in path.iterdir())


def audit_folder(out: str | os.PathLike[str] | None, subject: str, identity: str, kind: str = "audit") -> Path:
    """`out`, else `runs/SUBJECT-KIND` or its first numbered sibling that is free or holds this very audit.

    `identity` is a digest of all that the audit depends on. No other audit, run or file is ever overwritten.
    """
    if out is None:
        return next(path for path in usual_folders(f"{folder_name(subject)}-{kind}") if _is_open_to(path, identity))
    if not _is_open_to(path := Path(out).expanduser(), identity):
        raise InputError(
            f"{path} holds something other than this {kind}, or edits to it. Nothing was changed. Choose another --out."
        )
    return path


def write_audit(path: Path, identity: str, files: Mapping[str, str]) -> None:
    with locked(path):
        audit_folder(path, "", identity)  # another process may have taken it meanwhile
        digests = {name: digest(content) for name, content in files.items()}
        claim = json.dumps({"format": FORMAT, "identity": identity, "files": digests})
        for name, content in {_CLAIM: claim, **files}.items():
            write_atomically(path / name, content)
