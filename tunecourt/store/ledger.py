"""The ledger that counts looks at a holdout, across runs."""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from filelock import FileLock

from tunecourt.core.errors import InputError
from tunecourt.core.record import FORMAT
from tunecourt.core.text import digest
from tunecourt.store.files import write_atomically

_SAMPLE_ROWS = 200
_OVERLAP = 0.1
_FEW_COLUMNS = 4
TIME = "\0time"
"""The mark of a row's moment, however its table spells it."""

Marks = Mapping[str, np.ndarray]
"""By column, a short hash for each row."""


def count_look(
    target: str, subject: bytes, marks: Marks, as_read: bytes = b"", folder: Path = Path(".tunecourt")
) -> int:
    """Record a look, and return its number among the looks at this target on overlapping rows.

    `subject` is all that could be shopped for: models, metric, baseline and thresholds. Repeating a look is free.
    `as_read` is a digest of the rows as the judge has them, by which a repeat is known in a file saved another way.
    """
    whole = np.sort(_row_keys(marks, marks))
    identity = digest(subject + target.encode() + whole.tobytes())
    meaning = digest(subject + target.encode() + as_read) if as_read else identity
    # A table of scores and labels has no other column by which to know its rows.
    labels = digest(marks[target].tobytes()) if len(marks) < _FEW_COLUMNS else ""
    file = folder / "ledger.json"
    try:
        folder.mkdir(exist_ok=True)
        with FileLock(folder / ".lock"):
            looks = json.loads(file.read_bytes())["looks"] if file.exists() else []
            if repeated := [look for look in looks if look["digest"] == identity or look.get("read") == meaning]:
                return int(repeated[0]["number"])
            number = 1 + sum(_is_of(look, target, labels, marks) for look in looks)
            rows = np.random.default_rng(0).permutation(len(whole))[:_SAMPLE_ROWS]
            sample = {name: values[rows].astype("<u2").tobytes().hex() for name, values in marks.items()}
            known_by = {"digest": identity, "read": meaning, "target": target, "labels": labels}
            looks.append({**known_by, "number": number, "rows": sample})
            write_atomically(file, json.dumps({"format": FORMAT, "looks": looks}))
            write_atomically(folder / ".gitignore", "*\n")
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(
            f"Cannot use the holdout ledger {file.absolute()} ({error}), so the holdout stays sealed. Restore it, or "
            "work in a folder that can be written; the same command then goes on from the finished search."
        ) from error
    return number


def _is_of(look: Mapping[str, Any], target: str, labels: str, marks: Marks) -> bool:
    same_labels = bool(labels) and look.get("labels") == labels
    return look["target"] == target and (same_labels or _overlaps(look["rows"], marks))


def _term(marks: Marks, column: str) -> np.ndarray:
    """A column's part of each row's key. Keys are sums, so a column can be taken out again."""
    multiplier = int(digest(column)[:16], 16) | 1
    return marks[column].astype(np.uint64) * np.uint64(multiplier)


def _row_keys(marks: Marks, columns: Iterable[str]) -> np.ndarray:
    keys = np.zeros(len(next(iter(marks.values()))), dtype=np.uint64)
    for column in columns:
        keys += _term(marks, column)
    return keys


def _share_among(few: np.ndarray, many: np.ndarray) -> float:
    """Only the few are put in a hash table."""
    return float(np.isin(few, many[pd.Index(many, copy=False).isin(few)]).mean())


def _overlaps(sample: Mapping[str, str], marks: Marks) -> bool:
    """On the columns that both have, so that adding, dropping or rescaling one does not make old rows new."""
    earlier = {name: np.frombuffer(bytes.fromhex(text), "<u2") for name, text in sample.items()}
    telling = [name for name in earlier if name in marks and len(np.unique(earlier[name])) > 1]
    shared = [name for name in telling if _share_among(earlier[name], marks[name]) >= _OVERLAP]
    if TIME in earlier and TIME in marks and _share_among(earlier[TIME], marks[TIME]) < _OVERLAP:
        return False  # the same people in another period have other labels
    then, now = _row_keys(earlier, shared), _row_keys(marks, shared)
    distinct = len(np.unique(_row_keys(earlier, earlier)))

    def match(columns: int, then: np.ndarray, now: np.ndarray) -> bool:
        # A few coarse columns match any rows, so most of them must agree, and enough to tell rows apart.
        enough = columns >= max(2, 0.75 * len(telling)) and len(np.unique(then)) >= 0.9 * distinct
        return enough and _share_among(then, now) >= _OVERLAP

    # A changed column can still share many values with its old self, so each is also left out in turn.
    return match(len(shared), then, now) or any(
        match(len(shared) - 1, then - _term(earlier, name), now - _term(marks, name)) for name in shared
    )
