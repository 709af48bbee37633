"""What every model family answers to."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any, Protocol

import numpy as np

from tunecourt.core.contract import Contract
from tunecourt.core.prior import Prior
from tunecourt.core.space import Params, SearchSpace
from tunecourt.models.examples import Examples
from tunecourt.models.learner import Learner
from tunecourt.models.vocabulary import Vocabulary

_HOMES = {"xgboost": "xgboost_engine.XGBoost", "ebm": "ebm_engine.EBM", "h2o": "h2o_engine.H2O"}


class Model(Protocol):
    """Features are the float32 matrix of a schema: NaN is missing, and a category is its code."""

    @property
    def trees(self) -> int:
        """Its boosting rounds."""

    def predict(self, features: np.ndarray) -> np.ndarray: ...

    def contributions(self, features: np.ndarray) -> np.ndarray:
        """Rows x matrix columns: what each adds to the row's prediction, before any link, against a typical row."""

    def first(self, trees: int) -> "Model":
        """A smaller model, for keeping a limit."""

    def importance(self) -> dict[int, float]:
        """By matrix column, in any unit."""

    def footprint(self) -> tuple[int, float]:
        """Its leaves, and the comparisons that scoring a typical row takes."""

    def to_bytes(self) -> bytes:
        """The same for the same model, unless it has an `identity()` for the ledger to know it by."""


def identity_of(model: Model) -> bytes:
    return bytes(getattr(model, "identity", model.to_bytes)())


class Trainer(Protocol):
    """Trains on `rows`, again and again. Threads may share it."""

    rows: np.ndarray
    validation: np.ndarray

    def fit(self, params: Params, trees: int, seed: int, threads: int) -> Model:
        """A model to ship."""

    def validate(self, params: Params, seed: int, threads: int) -> tuple[Model, np.ndarray]:
        """A model that stopped early, and its predictions for the validation rows."""


class Engine(ABC):
    """A family's space and prior, and how its models are trained and read back. Making one starts nothing."""

    name: str
    suffix: str
    """Of a saved model's file."""
    vocabulary: Vocabulary
    """What a space is held against."""
    legal: SearchSpace
    defaults: Params
    """For any parameter that a space leaves out."""
    untuned_trees: int
    quick: Params = {}  # noqa: RUF012
    """Settings that make `fit` cheaper, for the models that are only compared with the champion."""
    blends: bool = True
    """Whether the champion may be the mean of several trials."""
    libraries: tuple[str, ...] = ()
    starts_slowly: bool = False
    """Whether its first fit says little about how long the next will take."""

    def __init__(self, contract: Contract | None = None) -> None:
        """With no `contract`, it only reads saved models."""
        self.contract = contract

    def check(self) -> None:  # noqa: B027
        """Raise an InputError, with the way out, if it cannot train here."""

    @contextmanager
    def running(self) -> Iterator[None]:
        """Whatever its trainers and models start is stopped on leaving."""
        yield

    @abstractmethod
    def region_for(self, levels: tuple[int, ...]) -> SearchSpace:
        """Where a search looks by default, for columns with these counts of levels."""

    def checked(self, space: SearchSpace) -> SearchSpace:
        """A user's space under the engine's own names, or an InputError."""
        return self.vocabulary.checked(space)

    @abstractmethod
    def prior(self) -> Prior: ...

    @abstractmethod
    def trainer(self, examples: Examples, learner: Learner, rows: np.ndarray, validation: np.ndarray) -> Trainer: ...

    @abstractmethod
    def load(self, saved: bytes, trusted: bool = False) -> Model:
        """`trusted` allows a format whose loading could run code."""


def engine_named(name: str, contract: Contract | None = None) -> Engine:
    """Its library loads on first use."""
    module, _, kind = _HOMES[name].partition(".")
    engine: Any = getattr(import_module(f"{__package__}.{module}"), kind)
    return engine(contract)


def engine_of(contract: Contract) -> Engine:
    """In an experiment, it learns effects."""
    from tunecourt.models.uplift import Uplift  # late, since it builds on this module

    engine = engine_named(contract.engine, contract)
    return Uplift(engine) if contract.treatment else engine
