"""What is remembered of a model's training rows: enough to know them again, and to see later rows drift."""

import io
from collections.abc import Mapping
from dataclasses import dataclass, fields

import numpy as np
import pandas as pd

from tunecourt.audits.drift import mean_target, take_histograms
from tunecourt.audits.lookalikes import Probes
from tunecourt.core.finding import Finding
from tunecourt.core.outcomes import Outcomes
from tunecourt.core.training import Census
from tunecourt.data.fingerprint import repeated_share, row_keys
from tunecourt.models.problem import Problem

_CENSUS_FILE, _HASHES_FILE = "training.json", "training.npz"
_CHANCE_REPEATS, _SPLITS = 0.02, 50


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
    probes: Probes
    entities: np.ndarray | None = None
    last_time: np.ndarray | None = None

    @classmethod
    def of(cls, problem: Problem) -> "Training":
        outcomes, examples = problem.outcomes, problem.examples
        entities = None if outcomes.entity is None else np.sort(pd.unique(outcomes.entity))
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
        return cls(
            census, keys, labelled_keys, Probes.of(examples.features, examples.levels, outcomes), entities, last_time
        )

    @property
    def _is_coarse(self) -> bool:
        return repeated_share(self.keys) > _CHANCE_REPEATS

    def recognise(self, features: np.ndarray, outcomes: Outcomes) -> np.ndarray:
        """For each of these rows, whether the model was trained on it."""
        keys, labelled = _identities(features, outcomes, self.last_time is not None)
        if not self._is_coarse:
            # The label plays no part: dropping only the rows whose label stayed would leave a slanted rest.
            return pd.Index(keys).isin(self.keys)
        if not self._come_back_too_often(labelled):
            return np.zeros(len(keys), dtype=bool)
        trained = np.subtract(*(np.searchsorted(self.labelled_keys, labelled, side) for side in ("right", "left")))
        return pd.Series(labelled).groupby(labelled).cumcount().to_numpy() < trained

    def _come_back_too_often(self, labelled: np.ndarray) -> bool:
        """Coarse rows repeat by chance. Were these fresh, each kind's total would split at random between tables."""
        kinds = np.unique(np.concatenate([self.labelled_keys, labelled]), return_inverse=True)[1]
        totals = np.bincount(kinds)
        ours = np.bincount(kinds[: len(self.labelled_keys)], minlength=len(totals))[totals > 1]
        totals, rng = totals[totals > 1], np.random.default_rng(0)
        splits = (rng.binomial(totals, len(self.labelled_keys) / len(kinds)) for _ in range(_SPLITS))

        def signs(trained: np.ndarray) -> tuple[int, int]:
            """The rows that are matched, and the kinds that are matched in full."""
            return int(np.minimum(trained, totals - trained).sum()), int(np.count_nonzero(2 * trained <= totals))

        by_chance = np.array([signs(split) for split in splits])
        return bool((signs(ours) > by_chance.mean(axis=0) + 3.5 * by_chance.std(axis=0)).any())

    def check(self, features: np.ndarray, outcomes: Outcomes) -> Finding:
        """Of the rows that were not recognised."""
        finding = self.probes.check(features, outcomes, self.last_time is not None)
        if finding.status == "passed" and self._is_coarse:
            message = "The rows are so coarse that some trained ones could pass for new. Give only newer rows."
            return Finding(code=finding.code, status="not-run", message=message)
        return finding

    def to_files(self) -> dict[str, bytes]:
        arrays = {name: values for name, values in vars(self).items() if isinstance(values, np.ndarray)}
        arrays |= {f"probes.{name}": values for name, values in vars(self.probes).items()}
        np.savez_compressed(hashes := io.BytesIO(), allow_pickle=False, **arrays)
        return {_CENSUS_FILE: self.census.model_dump_json().encode(), _HASHES_FILE: hashes.getvalue()}

    @classmethod
    def from_files(cls, files: Mapping[str, bytes]) -> "Training":
        arrays = dict(np.load(io.BytesIO(files[_HASHES_FILE])))
        probes = Probes(**{field.name: arrays.pop(f"probes.{field.name}") for field in fields(Probes)})
        return cls(Census.model_validate_json(files[_CENSUS_FILE]), probes=probes, **arrays)
