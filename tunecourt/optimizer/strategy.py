"""What every strategy answers to."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

import numpy as np

from tunecourt.core.space import Params, SearchSpace
from tunecourt.core.trial import Acquisition, Goal, Trial
from tunecourt.optimizer.belief import Belief


class Proposal(NamedTuple):
    params: Params
    origin: str


@dataclass(frozen=True)
class Setting:
    """What stays fixed through a search. `belief` is None for a space that no prior covers."""

    budget: int = 30
    seed: int = 0
    goal: Goal = field(default_factory=Goal)
    acquisition: Acquisition = "logei"
    belief: Belief | None = None
    parallel: int = 1
    is_repeatable: bool = True
    """Whether a resumed search must repeat an uninterrupted one, which costs a stateful optimizer its whole past."""


class Strategy(Protocol):
    def propose(
        self, space: SearchSpace, history: Sequence[Trial], pending: Sequence[Params], rng: np.random.Generator
    ) -> Proposal | None:
        """A point of the space that depends on these arguments alone, or None when it has nothing new to offer.

        The search replaces None, or a duplicate, with a random configuration that has not been tried.
        """
