"""A model of a treatment's effect, made of one or two models of any engine."""

import math
from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np

from tunecourt.core.frozen import Frozen
from tunecourt.models.archive import unzipped, zipped
from tunecourt.models.engine import Engine, Model, identity_of

Kind = Literal["DR", "S", "T"]
"""One model of the doubly robust score; one of the outcome with the arm as a column; one for each arm."""
_MANIFEST = "effect.json"


class Assembly(Frozen):
    """How the parts make an effect."""

    kind: Kind
    columns: int
    logistic: bool = False
    step: float = 0.0
    """A difference of two predictions is rounded to this, or their float noise would order rows whose effects tie."""
    spread: dict[int, float] = {}  # noqa: RUF012
    """By column, the mean square of its contributions over some training rows."""


@dataclass(frozen=True)
class EffectModel:
    """The parts of a T-learner are the treated arm's and then the control's."""

    assembly: Assembly
    parts: tuple[Model, ...]

    @property
    def trees(self) -> int:
        return math.ceil(sum(part.trees for part in self.parts) / len(self.parts))

    def _arms(self, features: np.ndarray) -> list[tuple[Model, np.ndarray]]:
        """For the treated and the control, the model of its outcome and what that model reads."""
        if self.assembly.kind == "T":
            return [(part, features) for part in self.parts]
        return [(self.parts[0], np.insert(features, features.shape[1], arm, axis=1)) for arm in (1, 0)]

    def predict(self, features: np.ndarray) -> np.ndarray:
        if self.assembly.kind == "DR":
            return self.parts[0].predict(features)
        treated, control = (part.predict(inputs) for part, inputs in self._arms(features))
        return np.round((treated - control) / self.assembly.step) * self.assembly.step

    def contributions(self, features: np.ndarray) -> np.ndarray:
        """In the effect's own units: treated less control, each taken from log odds to a probability first."""
        if self.assembly.kind == "DR":
            return self.parts[0].contributions(features)
        arms = self._arms(features)
        shares = [part.contributions(inputs)[:, : self.assembly.columns] for part, inputs in arms]
        if self.assembly.kind == "S":
            # The arm's column was given half of each interaction, and an interaction with the arm is the effect.
            half = (shares[0] - shares[1]) / 2
            shares = [shares[0] + half, shares[1] - half]
        if self.assembly.logistic:
            shares = [_in_chances(own, part.predict(inputs)) for own, (part, inputs) in zip(shares, arms, strict=True)]
        return shares[0] - shares[1]

    def measured_on(self, features: np.ndarray) -> Self:
        """The splits of an outcome model say what moves the outcome. What moves the effect shows in contributions."""
        if self.assembly.kind == "DR":
            return self
        spread = dict(enumerate(np.mean(self.contributions(features) ** 2, axis=0).tolist()))
        return replace(self, assembly=self.assembly.model_copy(update={"spread": spread}))

    def importance(self) -> dict[int, float]:
        """Shares of one, so that the kinds in a blend count alike."""
        gains: dict[int, float] = {}
        for part in self.parts:
            for column, gain in part.importance().items():
                if column < self.assembly.columns:
                    gains[column] = self.assembly.spread.get(column, gains.get(column, 0.0) + gain)
        total = sum(gains.values()) or 1
        return {column: gain / total for column, gain in gains.items()}

    def first(self, trees: int) -> Self:
        return replace(self, parts=tuple(part.first(max(1, part.trees * trees // self.trees)) for part in self.parts))

    def footprint(self) -> tuple[int, float]:
        leaves, comparisons = zip(*(part.footprint() for part in self.parts), strict=True)
        return sum(leaves), sum(comparisons) * (2 if self.assembly.kind == "S" else 1)

    def identity(self) -> bytes:
        return b"".join([self.assembly.kind.encode(), *map(identity_of, self.parts)])

    def to_bytes(self) -> bytes:
        """A zip of the parts, each in its engine's own format."""
        parts = {f"part-{index}": part.to_bytes() for index, part in enumerate(self.parts)}
        return zipped({_MANIFEST: self.assembly.model_dump_json().encode(), **parts})

    @classmethod
    def from_bytes(cls, saved: bytes, engine: Engine, trusted: bool) -> Self:
        assembly = Assembly.model_validate_json((files := unzipped(saved))[_MANIFEST])
        parts = [files[f"part-{index}"] for index in range(2 if assembly.kind == "T" else 1)]
        return cls(assembly, tuple(engine.load(part, trusted) for part in parts))


def _in_chances(log_odds: np.ndarray, chance: np.ndarray) -> np.ndarray:
    """Scaled by the sigmoid's mean slope between a typical row and this one, so that they still add up."""
    total, chance = log_odds.sum(axis=1), np.clip(chance, 1e-9, 1 - 1e-9)
    typical = (1 + np.tanh((np.log(chance / (1 - chance)) - total) / 2)) / 2
    slope = np.divide(chance - typical, total, out=chance * (1 - chance), where=np.abs(total) > 1e-6)
    return log_odds * slope[:, None]
