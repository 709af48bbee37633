"""SMAC's random-forest optimizer as a strategy. It needs the `smac` extra."""

import tempfile
import warnings
from pathlib import Path
from typing import Any

import ConfigSpace
import joblib
from smac import HyperparameterOptimizationFacade, Scenario
from smac.acquisition.maximizer import LocalAndSortedRandomSearch
from smac.main.exceptions import ConfigurationSpaceExhaustedException
from smac.runhistory import TrialInfo, TrialValue

from tunecourt.core.space import Parameter, Params, SearchSpace, Value
from tunecourt.optimizer.borrowed import Replayed
from tunecourt.optimizer.cube import Cube

_STEPS = 8
"""Of local search for a suggestion. More cost seconds, and a forest of so few trials has no finer detail."""


def _hyperparameter(parameter: Parameter) -> Any:
    if parameter.size == 1:
        return ConfigSpace.Constant(parameter.name, parameter.values[0] if parameter.listed else parameter.low)
    if parameter.listed:
        ordered = parameter.type == "discrete"
        values: Any = parameter.values
        return ConfigSpace.Categorical(parameter.name, sorted(values) if ordered else values, ordered=ordered)
    if parameter.type == "int":
        return ConfigSpace.Integer(parameter.name, (int(parameter.low), int(parameter.high)), log=parameter.log)
    return ConfigSpace.Float(parameter.name, (parameter.low, parameter.high), log=parameter.log)


def _plain(value: Any) -> Value:
    return value.item() if hasattr(value, "item") else value


class Smac(Replayed):
    def _start(self, space: SearchSpace) -> None:
        self._space = known = ConfigSpace.ConfigurationSpace(seed=self.setting.seed)
        known.add([_hyperparameter(parameter) for parameter in space.parameters])
        for child in space.parameters:
            rules = [ConfigSpace.InCondition(known[child.name], known[name], list(v)) for name, v in child.when.items()]
            if rules:
                known.add(rules[0] if len(rules) == 1 else ConfigSpace.AndConjunction(*rules))
        self._scratch = tempfile.TemporaryDirectory(prefix="tunecourt-smac-")
        scenario = Scenario(
            known,
            deterministic=True,
            n_trials=self.setting.budget + 1,
            seed=self.setting.seed,
            objectives=["value", *self.setting.goal.also_minimize] if self.setting.goal.also_minimize else "value",
            output_directory=Path(self._scratch.name),
        )
        facade = HyperparameterOptimizationFacade
        self._smac = facade(
            scenario,
            lambda config, seed=0: 0.0,  # required, but never called under ask and tell
            config_selector=facade.get_config_selector(scenario, retrain_after=1),
            acquisition_maximizer=LocalAndSortedRandomSearch(
                known, challengers=1000, local_search_iterations=4, max_steps=_STEPS, seed=scenario.seed
            ),
            intensifier=facade.get_intensifier(scenario, max_config_calls=1),
            logging_level=False,
            overwrite=True,
        )

    def _ask(self, space: SearchSpace) -> Params | None:
        try:
            # Its forest makes thousands of tiny predictions, and starting threads for each takes far longer.
            with joblib.parallel_config("sequential"), warnings.catch_warnings(action="ignore"):
                trial = self._smac.ask()
        except (ConfigurationSpaceExhaustedException, StopIteration, RuntimeError):
            return None
        self._seed = trial.seed
        return Cube(space).nearest({name: _plain(value) for name, value in trial.config.items()})

    def _tell(self, space: SearchSpace, params: Params, losses: list[float] | None) -> None:
        if losses is not None:
            # Told under a seed other than its own, SMAC seeks a comparable trial forever.
            trial = TrialInfo(ConfigSpace.Configuration(self._space, params), seed=self._seed)
            self._smac.tell(trial, TrialValue(losses if len(losses) > 1 else losses[0]), save=False)
