"""Any engine as a learner of effects. The kind of learner is one more parameter of its space."""

import threading
from collections.abc import Mapping
from contextlib import AbstractContextManager
from dataclasses import replace
from itertools import cycle
from typing import Any, cast, get_args

import numpy as np

from tunecourt.core.errors import InputError
from tunecourt.core.prior import Prior
from tunecourt.core.space import Parameter, Params, SearchSpace
from tunecourt.data.profile import sample_rows
from tunecourt.models.effect_model import Assembly, EffectModel, Kind
from tunecourt.models.engine import Engine, Model, Trainer
from tunecourt.models.examples import Examples
from tunecourt.models.learner import Learner

KIND = Parameter(name="uplift_learner", type="categorical", values=get_args(Kind))
_USUAL: Kind = "DR"
_EXPLAINED_ROWS = 200
_RESOLUTION = 1e-4
"""Of the outcome's standard deviation: far above single precision, and far below any effect that could be shown."""


def without_kind(named: Mapping[str, Any]) -> dict[str, Any]:
    """The engine's own parameters, or their tables."""
    return {name: value for name, value in named.items() if name != KIND.name}


class EffectTrainer:
    """Each kind's own trainers are made when a trial first asks for it."""

    def __init__(self, engine: Engine, examples: Examples, rows: np.ndarray, validation: np.ndarray) -> None:
        assert examples.arms
        self._engine, self._examples, self._arms = engine, examples, examples.arms
        self.rows, self.validation = rows, validation
        self._of_outcome = Learner.of_outcome(self._arms.outcome)
        self._trainers: dict[Kind, list[Trainer]] = {}
        self._building = threading.Lock()

    def fit(self, params: Params, trees: int, seed: int, threads: int) -> Model:
        kind, trainers = self._chosen(params)
        # More rows bear more trees, so the larger arm gets more of them.
        sizes = np.sqrt([len(trainer.rows) for trainer in trainers])
        parts = [
            trainer.fit(without_kind(params), max(1, round(trees * size / sizes.mean())), seed, threads)
            for trainer, size in zip(trainers, sizes, strict=True)
        ]
        return self._model(kind, parts).measured_on(self._examples.features[sample_rows(self.rows, _EXPLAINED_ROWS)])

    def validate(self, params: Params, seed: int, threads: int) -> tuple[Model, np.ndarray]:
        kind, trainers = self._chosen(params)
        parts, predictions = zip(*(t.validate(without_kind(params), seed, threads) for t in trainers), strict=True)
        model = self._model(kind, list(parts))
        return model, predictions[0] if kind == "DR" else model.predict(self._examples.features[self.validation])

    def _model(self, kind: Kind, parts: list[Model]) -> EffectModel:
        assembly = Assembly(
            kind=kind,
            columns=len(self._examples.levels),
            logistic=self._of_outcome.predicts == "probability",
            step=_RESOLUTION * float(self._arms.outcome.std()),
        )
        return EffectModel(assembly, tuple(parts))

    def _chosen(self, params: Params) -> tuple[Kind, list[Trainer]]:
        kind = cast(Kind, params.get(KIND.name, _USUAL))
        with self._building:
            if kind not in self._trainers:
                self._trainers[kind] = [self._engine.trainer(*lesson) for lesson in self._lessons(kind)]
        return kind, self._trainers[kind]

    def _lessons(self, kind: Kind) -> list[tuple[Examples, Learner, np.ndarray, np.ndarray]]:
        examples, rows, validation, arm = self._examples, self.rows, self.validation, self._arms.treatment
        if kind == "DR":
            return [(examples, Learner("mean"), rows, validation)]
        if kind == "S":
            return [(examples.with_arm, self._of_outcome, rows, validation)]
        return [
            (examples.of_outcome, self._of_outcome, rows[arm[rows] == side], validation[arm[validation] == side])
            for side in (1, 0)
        ]


class Uplift(Engine):
    """The engine's own prior stands: it has no word on the kind, which the trials alone settle."""

    def __init__(self, engine: Engine) -> None:
        super().__init__(engine.contract)
        self.engine = engine
        self.name, self.suffix, self.libraries = engine.name, f"{engine.suffix}.zip", engine.libraries
        self.legal, self.defaults = _with_kind(engine.legal), engine.defaults | {KIND.name: _USUAL}
        self.untuned_trees, self.quick, self.blends = engine.untuned_trees, engine.quick, engine.blends
        self.starts_slowly, own = engine.starts_slowly, engine.vocabulary
        self.vocabulary = replace(own, legal=self.legal, usual=_with_kind(own.usual), defaults=self.defaults)

    def check(self) -> None:
        self.engine.check()

    def running(self) -> AbstractContextManager[None]:  # type: ignore[override]
        return self.engine.running()

    def region_for(self, levels: tuple[int, ...]) -> SearchSpace:
        return _with_kind(self.engine.region_for(levels))

    def checked(self, space: SearchSpace) -> SearchSpace:
        """A space that does not list the kind searches all three."""
        kind = space[KIND.name] if KIND.name in space.names else KIND
        if kind.type != KIND.type or kind.when or not all(map(KIND.admits, kind.values)):
            raise InputError(f"The space's {KIND.name} must be categorical and unconditional: {KIND.describe()}.")
        if not (own := without_kind(space.to_tables())):
            return SearchSpace(parameters=(kind,))
        return _with_kind(self.engine.checked(SearchSpace.from_tables(own)), kind)

    def prior(self) -> Prior:
        """It opens with one configuration under every kind, so that a kind is not blamed for its parameters."""
        prior = self.engine.prior()
        first, *rest = prior.portfolio
        opening = zip([first] * len(KIND.values) + rest, cycle(KIND.values))
        return prior.model_copy(update={"portfolio": tuple(params | {KIND.name: kind} for params, kind in opening)})

    def trainer(self, examples: Examples, learner: Learner, rows: np.ndarray, validation: np.ndarray) -> Trainer:
        return EffectTrainer(self.engine, examples, rows, validation)

    def load(self, saved: bytes, trusted: bool = False) -> Model:
        return EffectModel.from_bytes(saved, self.engine, trusted)


def _with_kind(space: SearchSpace, kind: Parameter = KIND) -> SearchSpace:
    return SearchSpace(parameters=(kind, *space.parameters))
