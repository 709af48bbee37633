"""Rows as an engine sees them, with many-level categories replaced by their mean label."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from tunecourt.core.outcomes import units_of
from tunecourt.data.profile import level_means, look_up

NATIVE_LEVELS = 256
"""A category with more levels is slow to split on, and overfits; it becomes one number instead."""
_INNER_FOLDS = 5

LevelMeans = dict[int, list[float]]
"""By matrix column: the mean label of each level, and last that of a missing or unseen one."""


@dataclass(frozen=True)
class Arms:
    """In an experiment the label stands for each row's effect. These are what was observed."""

    treatment: np.ndarray
    outcome: np.ndarray


@dataclass(frozen=True)
class Examples:
    """`features` is rows x columns; `levels` gives each column's number of category codes, 0 for a number."""

    features: np.ndarray
    levels: tuple[int, ...]
    label: np.ndarray
    weight: np.ndarray | None = None
    entity: np.ndarray | None = None
    time: np.ndarray | None = None
    monotone: tuple[int, ...] = ()
    """By column: 1 where the prediction may only rise with it, -1 where it may only fall. Empty for no constraint."""
    arms: Arms | None = None

    @cached_property
    def of_outcome(self) -> "Examples":
        """An experiment's rows, labelled by their outcome. An amount is centred: its level only costs precision."""
        assert self.arms
        outcome = self.arms.outcome
        return replace(self, label=outcome if np.isin(outcome, (0, 1)).all() else outcome - outcome.mean(), arms=None)

    @cached_property
    def with_arm(self) -> "Examples":
        """The same, with the arm as a last column."""
        assert self.arms
        features = np.column_stack([self.features, self.arms.treatment.astype(self.features.dtype)])
        return replace(self.of_outcome, features=features, levels=(*self.levels, 0))

    @property
    def categorical(self) -> list[bool]:
        return [2 < count <= NATIVE_LEVELS for count in self.levels]

    @property
    def _wide(self) -> list[int]:
        return [column for column, count in enumerate(self.levels) if count > NATIVE_LEVELS]

    def select(self, columns: list[int]) -> "Examples":
        levels, monotone = (tuple(each[c] for c in columns) if each else () for each in (self.levels, self.monotone))
        return replace(self, features=select(self.features, columns), levels=levels, monotone=monotone)

    def level_means(self, rows: np.ndarray) -> LevelMeans:
        return {column: self._means(column, rows).tolist() for column in self._wide}

    def training_features(self, rows: np.ndarray) -> np.ndarray:
        """The features of these rows. A row's level mean comes from other rows, and other entities, than its own."""
        if not self._wide:
            return self.features if len(rows) == len(self.label) else self.features[rows]
        features = self.features[rows]
        unit = units_of(None if self.entity is None else self.entity[rows], len(rows))
        inner = np.random.default_rng(0).permutation(unit.max() + 1)[unit] % _INNER_FOLDS
        for fold in range(_INNER_FOLDS):
            own, others = inner == fold, rows[inner != fold]
            for column in self._wide:
                features[own, column] = look_up(self._means(column, others), features[own, column])
        return features

    def _means(self, column: int, rows: np.ndarray) -> np.ndarray:
        weight = None if self.weight is None else self.weight[rows]
        return level_means(self.features[rows, column], self.label[rows], self.levels[column], weight)


def select(features: np.ndarray, columns: list[int]) -> np.ndarray:
    """These columns, given in rising order; no copy is made when they are all."""
    return features if len(columns) == features.shape[1] else features.take(columns, axis=1)


def with_level_means(features: np.ndarray, means: LevelMeans) -> np.ndarray:
    """The features of rows that took no part in computing `means`."""
    encoded = features.copy() if means else features
    for column, by_level in means.items():
        encoded[:, column] = look_up(np.asarray(by_level), features[:, column])
    return encoded
