"""Trials, the steps that evaluate them, and what a search aims at."""

import math
from collections.abc import Callable, Generator, Sequence
from typing import Any, Literal

from tunecourt.core.frozen import Frozen
from tunecourt.core.space import Params

Acquisition = Literal["logei", "nei", "pi", "ucb"]
Ending = Literal["budget", "exhausted", "time-limit"]
NOT_FINITE = "the objective is not a finite number"
HUGE = 1e100
"""A value beyond this, such as the largest float, is an objective's penalty. Its square would overflow."""


class Step(Frozen):
    """Where a trial stands after one more piece of evaluation. Step k means the same rows in every trial."""

    value: float
    """The objective so far, in its own direction."""
    scores: tuple[float, ...] = ()
    """The fold scores behind the value, paired across trials."""
    measures: dict[str, float] = {}  # noqa: RUF012
    fits: int = 1
    """The models trained in this step."""
    share: float = 1.0
    """The share of the training rows that they saw."""
    final: bool = True
    at: float | None = None
    """The epoch or round, where an outside job reports its own steps."""


Work = Callable[[Sequence[Any]], list[Any]]
"""Does the jobs of one step, such as the fits of its folds. It may be pickled, and done in another process."""

Objective = Callable[[Params], Generator[Step, None, None]]
"""Evaluates a configuration step by step, so that the driver can stop it in between."""


class Trial(Frozen):
    """One configuration. A stopped trial's value covers its steps only; a failed one has none."""

    number: int
    origin: str
    state: Literal["running", "complete", "stopped", "failed"]
    params: Params
    value: float | None = None
    seconds: float = 0.0
    suggestion_seconds: float = 0.0
    fits: int = 0
    steps: tuple[Step, ...] = ()
    error: str | None = None

    @property
    def measures(self) -> dict[str, float]:
        return self.steps[-1].measures if self.steps else {}

    def projection(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude={"steps"}) | {"measures": self.measures}


class Lease(Frozen):
    """An outside worker's hold on a trial, last renewed at `seen`. `lapses` counts the workers that fell silent."""

    worker: str
    since: float
    seen: float
    lapses: int = 0


class Limit(Frozen):
    """A constraint: the named measure may not exceed `most`."""

    measure: str
    most: float


class Goal(Frozen):
    """The direction of the value, measures to minimise beside it, and limits that a winner must keep."""

    maximize: bool = True
    also_minimize: tuple[str, ...] = ()
    limits: tuple[Limit, ...] = ()

    @property
    def sign(self) -> int:
        return 1 if self.maximize else -1

    @property
    def _needed(self) -> tuple[str, ...]:
        return (*self.also_minimize, *(limit.measure for limit in self.limits))

    def unmeasured(self, step: Step) -> str | None:
        """A measure that it needs and the step lacks."""
        return next((name for name in self._needed if name not in step.measures), None)

    def finite(self, step: Step) -> Step | None:
        """The step without its idle measures that are no finite number. None if one that matters is not."""
        lost = {name for name, number in step.measures.items() if not math.isfinite(number)}
        if not math.isfinite(step.value) or lost & set(self._needed):
            return None
        return step.model_copy(update={"measures": {n: x for n, x in step.measures.items() if n not in lost}})

    def allows(self, measures: dict[str, float]) -> bool:
        return all(measures[limit.measure] <= limit.most for limit in self.limits)
