"""The checks of a finished search, for Tunecourt's own runs and for anyone's study."""

from collections.abc import Sequence
from dataclasses import dataclass

from tunecourt.audits.search import check_trials
from tunecourt.core.effect import Effect
from tunecourt.core.finding import Finding
from tunecourt.core.record import Plan
from tunecourt.core.space import SearchSpace
from tunecourt.core.trial import Ending, Goal, Trial
from tunecourt.optimizer.effects import effects


@dataclass(frozen=True)
class Scrutiny:
    findings: tuple[Finding, ...]
    effects: tuple[Effect, ...]
    better_space: SearchSpace


def scrutinise(space: SearchSpace, trials: Sequence[Trial], goal: Goal) -> Scrutiny:
    return Scrutiny((), effects(space, trials, goal), space)


def scrutinise_run(plan: Plan, trials: Sequence[Trial], ended: Ending) -> Scrutiny:
    """Of one of Tunecourt's own searches."""
    found = scrutinise(plan.regions[-1], trials, plan.goal)
    return Scrutiny(tuple(check_trials(trials, ended, plan.contract.budget)), found.effects, found.better_space)
