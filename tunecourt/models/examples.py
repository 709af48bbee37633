"""Rows as an engine sees them, with many-level categories replaced by their mean label."""

from dataclasses import dataclass

import numpy as np

NATIVE_LEVELS = 256
"""A category with more levels is slow to split on, and overfits; it becomes one number instead."""
_INNER_FOLDS = 5
_SHRINKAGE_ROWS = 10.0

LevelMeans = dict[int, list[float]]
"""By matrix column: the mean label of each level, and last that of a missing or unseen one."""


@dataclass(frozen=True)
class Examples:
    """`features` is rows x columns; `levels` gives each column's number of category codes, 0 for a number."""

    features: np.ndarray
    levels: tuple[int, ...]
    label: np.ndarray
    weight: np.ndarray | None = None
    entity: np.ndarray | None = None

    @property
    def categorical(self) -> list[bool]:
        return [2 < count <= NATIVE_LEVELS for count in self.levels]

    def level_means(self, rows: np.ndarray) -> LevelMeans:
        return {
            column: self._means(column, rows).tolist()
            for column, count in enumerate(self.levels)
            if count > NATIVE_LEVELS
        }

    def training_features(self, rows: np.ndarray) -> np.ndarray:
        """The features of these rows. A row's level mean comes from other rows, and other entities, than its own."""
        wide = [column for column, count in enumerate(self.levels) if count > NATIVE_LEVELS]
        if not wide:
            return self.features[rows]
        features = self.features[rows]
        unit = np.arange(len(rows)) if self.entity is None else np.unique(self.entity[rows], return_inverse=True)[1]
        inner = np.random.default_rng(0).permutation(unit.max() + 1)[unit] % _INNER_FOLDS
        for fold in range(_INNER_FOLDS):
            own, others = inner == fold, rows[inner != fold]
            for column in wide:
                features[own, column] = self._means(column, others)[_codes(features[own, column])]
        return features

    def _means(self, column: int, rows: np.ndarray) -> np.ndarray:
        """As distances from the overall mean, shrunk towards it for rare levels."""
        slots = self.levels[column] + 1
        codes = _codes(self.features[rows, column]) % slots
        weight = np.ones(len(rows)) if self.weight is None else self.weight[rows]
        centred = weight * (self.label[rows] - (weight * self.label[rows]).sum() / max(weight.sum(), 1e-300))
        return np.bincount(codes, centred, slots) / (np.bincount(codes, weight, slots) + _SHRINKAGE_ROWS)


def with_level_means(features: np.ndarray, means: LevelMeans) -> np.ndarray:
    """The features of rows that took no part in computing `means`."""
    encoded = features.copy() if means else features
    for column, by_level in means.items():
        encoded[:, column] = np.asarray(by_level)[_codes(features[:, column])]
    return encoded


def _codes(column: np.ndarray) -> np.ndarray:
    return np.nan_to_num(column, nan=-1).astype(np.intp)
