"""Other libraries' optimizers as strategies."""

import copy
import threading
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np
import optuna

from tunecourt.core.space import Params, SearchSpace
from tunecourt.core.trial import Trial
from tunecourt.optimizer.distributions import distributions
from tunecourt.optimizer.standings import measured, merits
from tunecourt.optimizer.strategy import Proposal, Setting
from tunecourt.optimizer.study import quiet_optuna


class Replayed(ABC):
    """Makes a stateful optimizer answer from the history alone.

    It is asked once before each trial and told each result, whoever proposed that trial. A fresh one that replays a
    history therefore reaches the state of the one that lived through it, and a resumed search goes on alike.
    """

    def __init__(self, setting: Setting, origin: str) -> None:
        self.setting, self._origin = setting, origin
        self._told: tuple[SearchSpace, list[Trial]] | None = None
        self._asked: Params | None = None

    def propose(
        self, space: SearchSpace, history: Sequence[Trial], pending: Sequence[Params], rng: np.random.Generator
    ) -> Proposal | None:
        history = [trial for trial in history if not space.objection(trial.params)]  # they refuse any other
        if self._told is None or self._told != (space, list(history[: len(self._told[1])])):
            self._start(space)
            self._told, self._asked = (space, []), self._ask(space)
        told, goal = self._told[1], self.setting.goal
        for trial in history[len(told) :]:
            told.append(trial)
            # They would ignore a failure, or a broken limit, and return to it. They are told it was the worst yet.
            scores = merits(told, goal)
            lost = trial.state == "failed" or not goal.allows(trial.measures)
            others = [measured(told, name)[-1] for name in goal.also_minimize]
            usable = any(earlier.state != "failed" for earlier in told)
            self._tell(space, trial.params, [-(scores.min() if lost else scores[-1]), *others] if usable else None)
            if self.setting.is_repeatable or trial is history[-1]:
                self._asked = self._ask(space)
        return Proposal(self._asked, self._origin) if self._asked else None

    @abstractmethod
    def _start(self, space: SearchSpace) -> None: ...

    @abstractmethod
    def _ask(self, space: SearchSpace) -> Params | None: ...

    @abstractmethod
    def _tell(self, space: SearchSpace, params: Params, losses: list[float] | None) -> None:
        """`params` may differ from what was asked. `losses` are to be minimised; None when nothing has worked yet."""


def _locks(sampler: optuna.samplers.BaseSampler) -> dict[int, Any]:
    """New locks for a copy of the sampler, by the identity of its own: a lock cannot be copied."""
    locks: dict[int, Any] = {}
    for value in vars(sampler).values():
        if isinstance(value, optuna.samplers.BaseSampler):
            locks |= _locks(value)
        elif isinstance(value, type(threading.Lock())):
            locks[id(value)] = threading.Lock()
    return locks


class OptunaSampler(Replayed):
    """Any Optuna sampler, on a private study in memory."""

    def __init__(self, setting: Setting, sampler: optuna.samplers.BaseSampler, origin: str) -> None:
        super().__init__(setting, origin)
        self._sampler = sampler

    def _start(self, space: SearchSpace) -> None:
        directions: list[Any] = ["minimize"] * (1 + len(self.setting.goal.also_minimize))
        sampler = copy.deepcopy(self._sampler, _locks(self._sampler))
        with quiet_optuna():
            self._study = optuna.create_study(directions=directions, sampler=sampler)

    def _ask(self, space: SearchSpace) -> Params:
        with quiet_optuna():
            self._trial, self._is_open = self._study.ask(), True
            for p in space.parameters:
                if not p.is_active(self._trial.params):
                    continue
                if p.listed:
                    self._trial.suggest_categorical(p.name, p.values)
                elif p.type == "int":
                    self._trial.suggest_int(p.name, int(p.low), int(p.high), log=p.log)
                else:
                    self._trial.suggest_float(p.name, p.low, p.high, log=p.log)
        return self._trial.params

    def _tell(self, space: SearchSpace, params: Params, losses: list[float] | None) -> None:
        is_open, self._is_open = self._is_open, False
        own = is_open and losses is not None and params == self._trial.params
        state = optuna.trial.TrialState.COMPLETE if own else optuna.trial.TrialState.FAIL
        try:
            with quiet_optuna():
                self._study.tell(self._trial, losses if own else None, state, skip_if_finished=True)
        except RuntimeError as error:
            if "Study.stop" not in str(error):  # how a grid or brute-force sampler says that it is done
                raise
        if losses is not None and not own:
            known = optuna.trial.create_trial(params=params, distributions=distributions(space, params), values=losses)
            self._study.add_trial(known)
