"""The finished trials of an Optuna study, as the bounded history that a strategy is shown."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from optuna.trial import FrozenTrial, TrialState

from tunecourt.core.space import Params
from tunecourt.core.trial import HUGE, Goal, Limit, Step, Trial
from tunecourt.optimizer.foreign import constraints_of

_BEST, _LATEST, _OTHERS = 40, 20, 40
"""A Gaussian process slows with the cube of its trials. These hold the leaders, the lessons just learned, and a map."""
_TRADE_OFFS = 16
_VIOLATION = "violation"


@dataclass(frozen=True)
class Recalled:
    """`costs` has a row for each trial and a column for each objective, lower being better; NaN marks a failure."""

    trials: Sequence[FrozenTrial]
    costs: np.ndarray
    violations: np.ndarray | None

    @property
    def goal(self) -> Goal:
        limits = () if self.violations is None else (Limit(measure=_VIOLATION, most=0),)
        return Goal(maximize=False, also_minimize=tuple(map(str, range(1, self.costs.shape[1]))), limits=limits)

    def trial(self, index: int, params: Params, origin: str) -> Trial:
        stored, (cost, *others) = self.trials[index], self.costs[index].tolist()
        if np.isnan(cost):
            return Trial(number=stored.number, origin=origin, state="failed", params=params)
        measures = {str(number): each for number, each in enumerate(others, 1)}
        measures |= {} if self.violations is None else {_VIOLATION: float(self.violations[index])}
        step, complete = Step(value=cost, measures=measures), stored.state == TrialState.COMPLETE
        return Trial(
            number=stored.number,
            origin=origin,
            state="complete" if complete else "stopped",
            params=params,
            value=cost,
            steps=(step,),
        )


def recalled(trials: Sequence[FrozenTrial], maximize: Sequence[bool]) -> Recalled:
    finished = [trial for trial in trials if trial.state.is_finished() and trial.params]
    costs, violations = _costs(finished, np.where(maximize, -1.0, 1.0)), _violations(finished)
    kept = np.arange(len(finished))
    if len(finished) > _BEST + _LATEST + _OTHERS:
        usable = costs if violations is None else np.where(violations[:, None] > 0, np.nan, costs)
        first = np.union1d(_leaders(usable), kept[-_LATEST:])
        rest = np.setdiff1d(kept, first)
        kept = np.union1d(first, rest[np.linspace(0, len(rest) - 1, _OTHERS).astype(int)])
    return Recalled([finished[index] for index in kept], costs[kept], None if violations is None else violations[kept])


def _costs(trials: Sequence[FrozenTrial], signs: np.ndarray) -> np.ndarray:
    """A pruned trial trails the best one by what it trailed at its last step, and is no better than the median."""
    lost = [np.nan] * len(signs)
    rows = [trial.values if trial.state == TrialState.COMPLETE else lost for trial in trials]
    costs = np.array(rows, dtype=float).reshape(len(trials), len(signs)) * signs
    costs[~(np.abs(costs) < HUGE).all(axis=1)] = np.nan
    complete = np.flatnonzero(~np.isnan(costs[:, 0]))
    if len(signs) > 1 or not complete.size:
        return costs
    best, median = complete[costs[complete, 0].argmin()], np.median(costs[complete, 0])
    curve = trials[best].intermediate_values
    for index, trial in enumerate(trials):
        if trial.state == TrialState.PRUNED and curve and (step := trial.last_step) is not None:
            # The best trial may have ended sooner, as with early stopping.
            gap = signs[0] * (trial.intermediate_values[step] - curve.get(step, curve[max(curve)]))
            costs[index] = max(costs[best, 0] + gap, median) if abs(gap) < HUGE else np.nan
    return costs


def _violations(trials: Sequence[FrozenTrial]) -> np.ndarray | None:
    """The worst constraint of each trial; None in a study with none. One that is unknown counts as the worst seen."""
    worst = np.array([np.max(values) if (values := constraints_of(trial)) else np.nan for trial in trials])
    known = np.abs(worst) < HUGE
    if not known.any():
        return None
    return np.where(known, worst, worst[known].max() if worst[known].max() > 0 else 1.0)


def _leaders(costs: np.ndarray) -> np.ndarray:
    """The best trials; with several objectives, the best at each of many trade-offs between their ranks."""
    ranks = costs.argsort(axis=0, kind="stable").argsort(axis=0)
    weights = np.random.default_rng(0).dirichlet(np.ones(costs.shape[1]), _TRADE_OFFS)
    places = (ranks[:, None] * weights).max(axis=2).argsort(axis=0, kind="stable").argsort(axis=0)
    return places.min(axis=1).argsort(kind="stable")[:_BEST]
