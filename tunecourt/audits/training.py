"""What is remembered of a model's training rows: enough to know them again, and to see later rows drift."""

import io
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from tunecourt.audits.drift import mean_target, take_histograms
from tunecourt.core.outcomes import Outcomes
from tunecourt.core.training import Census
from tunecourt.data.fingerprint import row_keys
from tunecourt.models.problem import Problem

_CENSUS_FILE, _HASHES_FILE = "training.json", "training.npz"
_CHANCE_REPEATS = 0.02


def _identities(features: np.ndarray, outcomes: Outcomes, dated: bool = True) -> tuple[np.ndarray, np.ndarray]:
    """Keys without the target, and with it."""
    who = (outcomes.entity, outcomes.time if dated else None)
    keys = row_keys(features, *who)
    return keys, row_keys(features[:, :0], keys, outcomes.target)


@dataclass(frozen=True)
class Training:
    """Rows and entities are held as hashes only."""

    census: Census
    keys: np.ndarray
    labelled_keys: np.ndarray
    entities: np.ndarray | None = None
    last_time: np.ndarray | None = None

    @classmethod
    def of(cls, problem: Problem) -> "Training":
        outcomes, examples = problem.outcomes, problem.examples
        entities = None if outcomes.entity is None else np.unique(outcomes.entity)
        mean, spread = mean_target(outcomes)
        census = Census(
            units=len(outcomes if entities is None else entities),
            target_mean=mean,
            target_error=spread.error,
            histograms=take_histograms(examples.features, examples.levels),
            groups={column: tuple(map(str, pd.unique(labels))) for column, labels in outcomes.groups.items()},
        )
        last_time = None if outcomes.time is None else np.array(outcomes.time.max())
        keys, labelled_keys = map(np.sort, _identities(examples.features, outcomes))
        return cls(census, keys, labelled_keys, entities, last_time)

    def recognise(self, features: np.ndarray, outcomes: Outcomes) -> np.ndarray:
        """For each of these rows, whether the model was trained on it."""
        keys, labelled = _identities(features, outcomes, self.last_time is not None)
        known, counts = np.unique(self.keys, return_counts=True)
        if counts[counts > 1].sum() <= _CHANCE_REPEATS * len(self.keys):
            # The label plays no part: dropping only the rows whose label stayed would leave a slanted rest.
            return np.isin(keys, known)
        # Coarse rows repeat by chance. Those seen once would come back at the rate that those seen twice imply.
        once = known[counts == 1]
        by_chance = 2 * np.count_nonzero(counts == 2) * len(keys) / len(self.keys)
        is_once = np.isin(keys, once)
        if is_once.sum() <= by_chance + 4 * np.sqrt(by_chance + 1) and not self._contained(labelled):
            return np.zeros(len(keys), dtype=bool)
        trained = np.subtract(*(np.searchsorted(self.labelled_keys, labelled, side) for side in ("right", "left")))
        return pd.Series(labelled).groupby(labelled).cumcount().to_numpy() < trained

    def _contained(self, labelled: np.ndarray) -> bool:
        """Whether these rows hold every training row, as often as it was trained on."""
        known, counts = np.unique(self.labelled_keys, return_counts=True)
        ordered = np.sort(labelled)
        return bool((np.searchsorted(ordered, known, "right") - np.searchsorted(ordered, known) >= counts).all())

    def to_files(self) -> dict[str, bytes]:
        arrays = {name: values for name, values in vars(self).items() if isinstance(values, np.ndarray)}
        np.savez(hashes := io.BytesIO(), allow_pickle=False, **arrays)
        return {_CENSUS_FILE: self.census.model_dump_json().encode(), _HASHES_FILE: hashes.getvalue()}

    @classmethod
    def from_files(cls, files: Mapping[str, bytes]) -> "Training":
        return cls(Census.model_validate_json(files[_CENSUS_FILE]), **np.load(io.BytesIO(files[_HASHES_FILE])))
