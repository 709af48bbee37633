"""The default strategy as an Optuna sampler."""

import threading
import zlib
from collections.abc import Mapping
from typing import Any

import numpy as np
from optuna import Study
from optuna.distributions import BaseDistribution, CategoricalDistribution
from optuna.samplers import BaseSampler
from optuna.study import StudyDirection
from optuna.trial import FrozenTrial, TrialState

from tunecourt.core.errors import InputError
from tunecourt.core.space import Params, SearchSpace
from tunecourt.integrations.ranges import axis_of, holds, key_of, ranges_of, within
from tunecourt.integrations.recall import Recalled, recalled
from tunecourt.integrations.restless import Restless
from tunecourt.optimizer.cube import Cube
from tunecourt.optimizer.designs import Random
from tunecourt.optimizer.foreign import conditioned
from tunecourt.optimizer.strategy import Proposal, Setting
from tunecourt.workflows.boosting import belief_by_names

_PROPOSAL = "tunecourt:proposal"
"""A system attribute. Optuna stores a parameter only when the objective asks for it, too late for other workers."""
_MOST_PENDING, _MOST_REDRAWS = 64, 20
_PROPOSING = threading.Lock()


class Sampler(BaseSampler):
    """Bayesian optimization for any Optuna study: `optuna.create_study(sampler=tunecourt.Sampler(seed=0))`.

    It keeps no state. A trial depends on the seed, its own number and the study's other trials, so a resumed study
    goes on as an uninterrupted one would, and workers may share a seed. A parameter is drawn at random the first
    time that the objective asks for it, and is modelled from then on.
    """

    def __init__(self, seed: int | None = None) -> None:
        if seed is not None and (not isinstance(seed, int | np.integer) or seed < 0):
            raise InputError(f"seed is a whole number of 0 or more, or None; got {seed!r:.60}.")
        self._seed = int(np.random.default_rng().integers(2**32) if seed is None else seed)

    def infer_relative_search_space(self, study: Study, trial: FrozenTrial) -> dict[str, BaseDistribution]:
        return ranges_of(_recalled(study).trials)

    def sample_relative(
        self, study: Study, trial: FrozenTrial, search_space: dict[str, BaseDistribution]
    ) -> dict[str, Any]:
        if not search_space:
            return {}
        reading, rng = _Reading(search_space), np.random.default_rng([self._seed, trial.number])
        with _PROPOSING:
            past = _recalled(study)
            history = [past.trial(index, *reading.tried(each)) for index, each in enumerate(past.trials)]
            space = SearchSpace(parameters=conditioned((axis.parameter for axis in reading.axes.values()), history))
            numeric = [name for name, axis in reading.axes.items() if axis.literal]
            belief = None if past.goal.also_minimize else belief_by_names(space, numeric)
            setting = Setting(seed=self._seed, goal=past.goal, belief=belief)
            pending = reading.pending(study, trial)
            proposal = Restless(setting).propose(space, history, pending, rng)
            # The strategy is shown neither all of a long study, nor what another process proposed meanwhile.
            for _ in range(_MOST_REDRAWS):
                if proposal:
                    _publish(study, trial, proposal)
                    if not reading.is_taken(proposal.params, study, trial):
                        break
                drawn = Random(setting).propose(space, history, pending, rng)
                proposal = drawn or Proposal(Cube(space).params(rng.random(len(space.parameters))), "random")
                if not drawn:  # every configuration has run, and Optuna wants one more
                    break
        assert proposal
        return reading.values(proposal.params)

    def sample_independent(
        self, study: Study, trial: FrozenTrial, param_name: str, param_distribution: BaseDistribution
    ) -> Any:
        """For a new parameter, or for one whose range has left out what was proposed."""
        axis = axis_of(param_name, param_distribution)
        key = _proposed(study._storage.get_trial(trial._trial_id)).params.get(param_name)
        if key is None or isinstance(param_distribution, CategoricalDistribution):
            rng = np.random.default_rng([self._seed, trial.number, zlib.crc32(ascii(param_name).encode())])
            key = axis.value(Cube.along(axis.parameter).params(rng.random(1))[param_name])
        return within(key, param_distribution)


class _Reading:
    """Trials and proposals, between Optuna's values and the keys of the axes."""

    def __init__(self, ranges: Mapping[str, BaseDistribution]) -> None:
        self._ranges = ranges
        self.axes = {name: axis_of(name, distribution) for name, distribution in ranges.items()}

    def values(self, params: Params) -> dict[str, Any]:
        return {name: within(self.axes[name].value(key), self._ranges[name]) for name, key in params.items()}

    def tried(self, trial: FrozenTrial) -> tuple[Params, str]:
        """Its configuration and origin.

        Where a range that rests on another parameter cut the proposal short, the proposal stands for the trial. The
        model would otherwise never learn of that ground, and return to it for ever.
        """
        proposal, params = _proposed(trial), self._keys(trial.params)
        for name, key in proposal.params.items():
            numeric = name in params and not isinstance(self._ranges[name], CategoricalDistribution)
            if numeric and self.axes[name].parameter.admits(key) and not holds(trial.distributions[name], key):
                params[name] = key
        return params, proposal.origin

    def pending(self, study: Study, own: FrozenTrial) -> list[Params]:
        running = study._storage.get_all_trials(study._study_id, deepcopy=False, states=(TrialState.RUNNING,))
        others = [trial for trial in running if trial.number != own.number][-_MOST_PENDING:]
        proposed = (
            {name: key for name, key in _proposed(trial).params.items() if name in self.axes} for trial in others
        )
        known = (planned | self._keys(trial.params) for planned, trial in zip(proposed, others, strict=True))
        return [params for params in known if params]

    def is_taken(self, params: Params, study: Study, own: FrozenTrial) -> bool:
        """Each worker publishes before it looks, so of two that clash, at least one sees the other."""
        values = self.values(params).items()
        return params in self.pending(study, own) or any(
            values <= trial.params.items() for trial in _trials(study) if trial.state.is_finished()
        )

    def _keys(self, values: Mapping[str, Any]) -> Params:
        keys = {name: key_of(values[name], self.axes[name], self._ranges[name]) for name in self.axes if name in values}
        return {name: key for name, key in keys.items() if key is not None}


def _trials(study: Study) -> list[FrozenTrial]:
    """From the storage, since Hyperband hands a sampler a study of one bracket only."""
    return study._storage.get_all_trials(study._study_id, deepcopy=False)


def _recalled(study: Study) -> Recalled:
    return recalled(_trials(study), [direction == StudyDirection.MAXIMIZE for direction in study.directions])


def _publish(study: Study, trial: FrozenTrial, proposal: Proposal) -> None:
    study._storage.set_trial_system_attr(trial._trial_id, _PROPOSAL, proposal._asdict())


def _proposed(trial: FrozenTrial) -> Proposal:
    return Proposal(**trial.system_attrs.get(_PROPOSAL, {"params": {}, "origin": "optuna"}))
