"""The ledger that counts looks at a holdout, across runs."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np
from filelock import FileLock

from tunecourt.core.errors import InputError
from tunecourt.core.record import FORMAT
from tunecourt.store.files import write_atomically

_SAMPLE_ROWS = 200
_OVERLAP = 0.1

Marks = Mapping[str, np.ndarray]
"""By column, a short hash for each row."""


def count_look(target: str, subject: bytes, marks: Marks, folder: Path = Path(".tunecourt")) -> int:
    """Record a look, and return its number among the looks at this target on overlapping rows.

    `subject` is all that could be shopped for: models, metric, baseline and thresholds. Repeating a look is free.
    """
    whole = np.sort(_row_keys(marks, sorted(marks)))
    digest = hashlib.sha256(subject + target.encode() + whole.tobytes()).hexdigest()
    file = folder / "ledger.json"
    try:
        folder.mkdir(exist_ok=True)
        with FileLock(folder / ".lock"):
            looks = json.loads(file.read_bytes())["looks"] if file.exists() else []
            if repeated := [look for look in looks if look["digest"] == digest]:
                return int(repeated[0]["number"])
            number = 1 + sum(look["target"] == target and _overlaps(look["rows"], marks) for look in looks)
            rows = np.random.default_rng(0).permutation(len(whole))[:_SAMPLE_ROWS]
            sample = {name: values[rows].astype("<u2").tobytes().hex() for name, values in marks.items()}
            looks.append({"digest": digest, "target": target, "number": number, "rows": sample})
            write_atomically(file, json.dumps({"format": FORMAT, "looks": looks}))
            write_atomically(folder / ".gitignore", "*\n")
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(
            f"Cannot use the holdout ledger {file.absolute()} ({error}), so the holdout stays sealed. Restore it, or "
            "work in a folder that can be written; the same command then goes on from the finished search."
        ) from error
    return number


def _row_keys(marks: Marks, columns: Iterable[str]) -> np.ndarray:
    keys = np.zeros(len(next(iter(marks.values()))), dtype=np.uint64)
    for column in columns:
        keys = keys * np.uint64(1_000_003) + marks[column]
    return keys


def _overlaps(sample: Mapping[str, str], marks: Marks) -> bool:
    """On the columns that both have, so that adding, dropping or rescaling one does not make old rows new."""
    earlier = {name: np.frombuffer(bytes.fromhex(text), "<u2") for name, text in sample.items()}
    shared = [name for name in earlier if name in marks and np.isin(earlier[name], marks[name]).mean() >= _OVERLAP]
    telling = {name for name in earlier if name in marks and len(np.unique(earlier[name])) > 1}
    # A few coarse columns match any rows, so most of them must agree, and enough to tell rows apart.
    if len(telling & set(shared)) < max(2, 0.75 * len(telling)):
        return False
    keys = _row_keys(earlier, shared)
    if len(np.unique(keys)) < 0.9 * len(np.unique(_row_keys(earlier, earlier))):
        return False
    return bool(np.isin(keys, _row_keys(marks, shared)).mean() >= _OVERLAP)
