"""The ranks of more scores than memory holds: a sample sort on a scratch file."""

from collections.abc import Iterator
from itertools import pairwise
from typing import IO

import numpy as np

RUN = 1 << 19
"""How many scores are sorted at a time."""
_SAMPLES_A_RUN = 1 << 10
_KEYS, _ORDER, _RANKS = range(3)
_BYTES = 8


class Standings:
    """`add` the scores in the rows' order, `settle` once, then ask for the `ranks` of any rows.

    Rank 1 is the highest score; of equal scores, the earlier row ranks first. For each run of rows the file holds three
    arrays: the negated scores in rising order, the rows that they came from, and the ranks.
    """

    def __init__(self, scratch: IO[bytes], run: int = RUN) -> None:
        self._file, self._run, self.rows = scratch, run, 0

    def add(self, scores: np.ndarray) -> None:
        for start, count in self._pieces(self.rows, len(scores)):
            self._write(_KEYS, start, -scores[start - self.rows :][:count].astype(np.float64))
        self.rows += len(scores)

    def settle(self) -> None:
        if not (runs := list(self._pieces(0, self.rows))):
            return
        keys, places = self._splitters(runs)
        cuts = np.array([self._cuts(start, count, keys, places) for start, count in runs])
        ranked = 0
        for starts, ends in pairwise(cuts.T.tolist()):
            ranked += self._rank_bucket([(start, end - start) for start, end in zip(starts, ends, strict=True)], ranked)
        for start, count in runs:
            ranks = np.empty(count, dtype=np.int64)
            ranks[self._read(_ORDER, start, count)] = self._read(_RANKS, start, count)
            self._write(_RANKS, start, ranks)

    def ranks(self, start: int, count: int) -> np.ndarray:
        return np.concatenate([np.arange(0), *(self._read(_RANKS, *piece) for piece in self._pieces(start, count))])

    def _splitters(self, runs: list[tuple[int, int]]) -> tuple[np.ndarray, np.ndarray]:
        """Sort each run, and choose the keys, with their places, that cut all the rows into buckets of about a run."""
        stride, samples, places = max(1, self._run // _SAMPLES_A_RUN), [], []
        for start, count in runs:
            keys = self._read(_KEYS, start, count)
            order = _stable_order(keys)
            self._write(_KEYS, start, keys[order])
            self._write(_ORDER, start, order)
            samples.append(keys[order[::stride]])
            places.append(np.arange(start, start + count, stride))
        keys = np.concatenate(samples)
        chosen = keys.argsort(kind="stable")[:: self._run // stride][1:]
        return keys[chosen], np.concatenate(places)[chosen]

    def _cuts(self, start: int, count: int, splitters: np.ndarray, places: np.ndarray) -> list[int]:
        """Where each bucket begins in a run. A splitter's place divides its ties, so no bucket outgrows memory."""
        keys = self._read(_KEYS, start, count)
        first, last = (start + keys.searchsorted(splitters, side) for side in ("left", "right"))
        return [start, *np.clip(places, first, last), start + count]

    def _rank_bucket(self, pieces: list[tuple[int, int]], ranked: int) -> int:
        keys = np.concatenate([self._read(_KEYS, *piece) for piece in pieces])
        ranks = np.empty(len(keys), dtype=np.int64)
        ranks[keys.argsort(kind="stable")] = np.arange(ranked + 1, ranked + 1 + len(keys))
        for start, count in pieces:
            self._write(_RANKS, start, ranks[:count])
            ranks = ranks[count:]
        return len(keys)

    def _pieces(self, start: int, count: int) -> Iterator[tuple[int, int]]:
        """The start and the length of these rows' part of each run."""
        end = start + count
        while start < end:
            yield start, (length := min(end - start, self._run - start % self._run))
            start += length

    def _seek(self, array: int, row: int) -> None:
        run, place = divmod(row, self._run)
        self._file.seek(((3 * run + array) * self._run + place) * _BYTES)

    def _write(self, array: int, start: int, values: np.ndarray) -> None:
        self._seek(array, start)
        self._file.write(values.data)

    def _read(self, array: int, start: int, count: int) -> np.ndarray:
        self._seek(array, start)
        return np.frombuffer(self._file.read(count * _BYTES), np.float64 if array == _KEYS else np.int64)


def _stable_order(keys: np.ndarray) -> np.ndarray:
    """Two of NumPy's vectorised sorts take a third as long as its stable one."""
    order = keys.argsort()
    ordered = keys[order]
    ties = np.append(0, np.cumsum(ordered[1:] != ordered[:-1]))
    return np.sort(ties * len(keys) + order) - ties * len(keys)
