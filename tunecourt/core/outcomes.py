"""What is known about each row besides its features, by role."""

from dataclasses import dataclass, field, fields

import numpy as np


@dataclass(frozen=True)
class Outcomes:
    """Arrays with one entry a row. A higher `target` should rank first; a two-valued one is 0 or 1."""

    target: np.ndarray
    weight: np.ndarray | None = None
    treatment: np.ndarray | None = None
    """1 for a treated row, 0 for a control."""
    margin: np.ndarray | None = None
    cost: np.ndarray | None = None
    entity: np.ndarray | None = None
    """Integer codes."""
    time: np.ndarray | None = None
    groups: dict[str, np.ndarray] = field(default_factory=dict)
    """Labels, by column."""

    def __len__(self) -> int:
        return len(self.target)

    @property
    def weights(self) -> np.ndarray:
        """Row weights with mean 1."""
        if self.weight is None or not self.weight.any():
            return np.ones(len(self))
        return self.weight / self.weight.mean()

    @property
    def units(self) -> np.ndarray:
        return units_of(self.entity, len(self))

    def take(self, rows: np.ndarray) -> "Outcomes":
        arrays = {role.name: getattr(self, role.name) for role in fields(self) if role.name != "groups"}
        return Outcomes(
            **{name: values[rows] for name, values in arrays.items() if values is not None},
            groups={name: labels[rows] for name, labels in self.groups.items()},
        )


def units_of(entity: np.ndarray | None, rows: int) -> np.ndarray:
    """A code from 0 up for each row's entity. Without entities, each row is its own."""
    return np.arange(rows) if entity is None else np.unique(entity, return_inverse=True)[1]
