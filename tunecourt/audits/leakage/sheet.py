"""What the leakage checks read, a sample of rows with their columns side by side, and what they report."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np

from tunecourt.data.profile import profile_features, sample_rows, telling_rows
from tunecourt.models.problem import Problem

Role = Literal["feature", "excluded", "identifier", "context", "bystander"]
"""`context` is known by contract (the time, the weight). A `bystander` is unused, and can only name an entity."""

LEAST_ROWS = 30
"""With fewer rows, no pattern is told from chance."""


@dataclass(frozen=True)
class Leak:
    """`columns` are the accused. With a `remedy` the fault lies in the contract, and no column is left out for it."""

    code: str
    columns: tuple[str, ...]
    proven: bool
    evidence: str
    remedy: str = ""
    blocks: bool = False


@dataclass(frozen=True)
class NotRun:
    """With no `reason`, the check does not apply to such a table, and is not listed."""

    code: str
    reason: str | None = None


Result = Leak | NotRun


@dataclass(frozen=True, eq=False)
class Column:
    """Numbers, category codes or dates as days, NaN where missing."""

    name: str
    values: np.ndarray
    kind: Literal["number", "category", "date"] = "number"
    role: Role = "feature"

    @cached_property
    def present(self) -> np.ndarray:
        return ~np.isnan(self.values)

    @cached_property
    def codes(self) -> np.ndarray:
        """Each value's place among the distinct values; -1 where missing."""
        codes = np.full(len(self.values), -1, dtype=np.int32)
        codes[self.present] = np.unique(self.values[self.present], return_inverse=True)[1]
        return codes

    @cached_property
    def counts(self) -> np.ndarray:
        return np.bincount(self.codes[self.present])

    @cached_property
    def order(self) -> np.ndarray:
        """The rows that have a value, sorted by it. Ties keep the order of the rows."""
        codes = self.codes.astype(np.int16) if self.distinct < 2**15 else self.codes  # sorted in linear time
        return np.argsort(codes, kind="stable")[np.count_nonzero(~self.present) :]

    @cached_property
    def ranks(self) -> np.ndarray:
        """Mid-ranks from -0.5 to 0.5, with missing values in the middle."""
        middles = (np.cumsum(self.counts) - self.counts / 2) / max(self.counts.sum(), 1) - 0.5
        return np.append(middles, 0)[self.codes]

    @cached_property
    def unusual(self) -> np.ndarray:
        """The rows with a value other than the commonest."""
        return self.present & (self.codes != (self.counts.argmax() if self.distinct else -1))

    @property
    def distinct(self) -> int:
        return len(self.counts)

    @property
    def whole(self) -> bool:
        return not (self.values[self.present] % 1).any()

    def where(self, rows: np.ndarray) -> "Column":
        """Missing outside this mask."""
        return replace(self, values=np.where(rows, self.values, np.nan))


@dataclass(frozen=True)
class Sheet:
    """`rows` are positions in the problem, shuffled, so that neighbours owe nothing to the order of the file."""

    problem: Problem
    rows: np.ndarray
    columns: tuple[Column, ...]
    target: Column
    """In the target column's own units and direction."""
    time: Column | None = None

    def having(self, *roles: Role, besides: Collection[str] = ()) -> list[Column]:
        return [column for column in self.columns if column.role in roles and column.name not in besides]

    @cached_property
    def agreement(self) -> dict[str, float]:
        """By column, how well it orders the target where it is filled in: see `FeatureProfile.agreement`."""
        matrix = np.array([np.where(c.present, c.codes, np.nan) for c in self.columns]).T
        levels = tuple(column.distinct * (column.kind == "category") for column in self.columns)
        profiles = profile_features(matrix, levels, self.target.values)
        return {column.name: profile.agreement for column, profile in zip(self.columns, profiles, strict=True)}

    @cached_property
    def unbiased(self) -> np.ndarray:
        """The rows that were drawn without regard to their outcome."""
        return np.isin(self.rows, sample_rows(np.arange(len(self.problem.outcomes))))

    @cached_property
    def previous(self) -> Column:
        """The target of each row's forerunner: in its entity and in time where those are known, else in the file."""
        outcomes = self.problem.outcomes
        keys = [key for key in (outcomes.time, outcomes.entity) if key is not None]
        order = np.lexsort(keys) if keys else np.arange(len(outcomes))
        before = np.full(len(order), np.nan)
        before[order[1:]] = outcomes.target[order[:-1]]
        if outcomes.entity is not None:
            before[order[1:][outcomes.entity[order[1:]] != outcomes.entity[order[:-1]]]] = np.nan
        turned = self.target.ranks @ Column("", outcomes.target[self.rows]).ranks < 0
        return Column("", -before[self.rows] if turned else before[self.rows])


def choose_rows(problem: Problem) -> np.ndarray:
    """A shuffled sample. Where the target belongs to the entity, one row stands for all of its rows."""
    target, entity = problem.outcomes.target, problem.outcomes.entity
    rows = np.random.default_rng(0).permutation(telling_rows(np.arange(len(target)), target))
    if entity is None:
        return rows
    _, first, unit = np.unique(entity[rows], return_index=True, return_inverse=True)
    differing = np.count_nonzero(target[rows] != target[rows][first][unit])
    by_chance = np.mean(target[rows] != np.roll(target[rows], 1)) * (len(rows) - len(first))
    return rows[np.sort(first)] if differing < by_chance / 10 else rows


def feature_columns(problem: Problem, rows: np.ndarray) -> list[Column]:
    """The problem's columns as the model sees them. A date stands for its first part."""
    matrix, columns, position = np.array(problem.examples.features[rows].T, dtype=float, order="C"), [], 0
    for column in problem.schema.columns:
        columns.append(Column(column.name, matrix[position], "number" if column.kind == "boolean" else column.kind))
        position += len(column.features)
    return columns
