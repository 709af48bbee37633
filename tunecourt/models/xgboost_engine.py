"""Native XGBoost: matrices built once a fold, and the number of trees set by early stopping."""

import json
import math
import threading
import warnings
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import xgboost

from tunecourt.core.errors import InputError
from tunecourt.core.prior import Prior
from tunecourt.core.space import Params, SearchSpace
from tunecourt.models import xgboost_space
from tunecourt.models.engine import Engine
from tunecourt.models.examples import Examples, LevelMeans, with_level_means
from tunecourt.models.learner import Learner
from tunecourt.models.xgboost_space import DEFAULTS

MOST_TREES = 2000
_KEPT_MATRICES = 2
_CHECKS_OF_PATIENCE = 4
_CARD = threading.Lock()
LEAST_PROGRESS = 1e-4
"""A check that lowers the loss by less than this share of it does not renew the patience."""


def rounds_between_checks(learning_rate: float) -> int:
    """Slow learners move little in a round, so they are checked less often and waited for longer."""
    return math.ceil(0.3 / learning_rate) + 1


@cache
def _check_device(device: str) -> None:
    """XGBoost falls back to the CPU, or to another card, with a warning, which would make a run's record untrue."""
    if device == "cpu":
        return
    try:
        with warnings.catch_warnings(action="ignore"):
            booster = xgboost.train({"device": device}, xgboost.DMatrix(np.eye(2), label=[0, 1]), 1)
        used = json.loads(booster.save_config())["learner"]["generic_param"]["device"]
    except xgboost.core.XGBoostError:
        used = "cpu"
    if not used.startswith("cuda") or (":" in device and used != device):
        raise InputError(f"--device {device}: XGBoost finds no such GPU here. Drop --device to train on the CPU.")


@dataclass(frozen=True)
class Model:
    """A booster, with the level means that its inputs go through."""

    booster: xgboost.Booster
    level_means: LevelMeans

    @property
    def trees(self) -> int:
        return self.booster.num_boosted_rounds()

    def predict(self, features: np.ndarray) -> np.ndarray:
        return self.booster.inplace_predict(with_level_means(features, self.level_means)).astype(np.float64)

    def contributions(self, features: np.ndarray) -> np.ndarray:
        """TreeSHAP."""
        types = self.booster.feature_types
        matrix = xgboost.DMatrix(
            with_level_means(features, self.level_means), feature_types=types, enable_categorical=True
        )
        return self.booster.predict(matrix, pred_contribs=True, validate_features=False)[:, :-1].astype(np.float64)

    def first(self, trees: int) -> "Model":
        return Model(self.booster[:trees], self.level_means)

    def importance(self) -> dict[int, float]:
        """The loss that splits on each matrix column removed."""
        gains: dict[str, Any] = self.booster.get_score(importance_type="total_gain")
        return {int(name[1:]): gain for name, gain in gains.items()}

    def footprint(self) -> tuple[int, float]:
        """Its leaves, and the comparisons that scoring a typical row takes."""
        trees = json.loads(self.booster.save_raw("json"))["learner"]["gradient_booster"]["model"]["trees"]
        leaves, comparisons = 0, 0.0
        for tree in trees:
            splits, cover = np.array(tree["left_children"]) >= 0, np.array(tree["sum_hessian"])
            leaves += int(splits.sum()) + 1
            comparisons += cover[splits].sum() / max(cover[0], 1e-300)
        return leaves, float(comparisons)

    def to_bytes(self) -> bytes:
        booster = self.booster.copy()
        booster.set_attr(level_means=json.dumps(self.level_means))
        return bytes(booster.save_raw("ubj"))

    @classmethod
    def from_bytes(cls, saved: bytes) -> "Model":
        booster = xgboost.Booster(model_file=bytearray(saved))
        means = json.loads(booster.attr("level_means") or "{}")
        return cls(booster, {int(column): by_level for column, by_level in means.items()})


class Trainer:
    """Trains on one set of rows, again and again. Threads may share it.

    On a GPU, XGBoost copies a binned matrix to the card on its first use, and keeps it there for every trial.
    That copy is not safe among threads, and one fit fills a card, so fits take turns.
    """

    def __init__(
        self, examples: Examples, learner: Learner, rows: np.ndarray, validation: np.ndarray, device: str = "cpu"
    ) -> None:
        _check_device(device)  # a worker's machine may have no card
        self._turn: AbstractContextManager[Any] = nullcontext() if device == "cpu" else _CARD
        self._examples, self._learner, self._device = examples, learner, device
        self.rows, self.validation = rows, validation
        self._level_means = examples.level_means(rows)
        self._binned: dict[int, xgboost.DMatrix] = {}
        self._held_out: list[xgboost.DMatrix] = []
        self._building = threading.Lock()

    def fit(self, params: Params, trees: int, seed: int, threads: int) -> Model:
        booster, [training, *_] = self._start(params, seed, threads)
        with self._turn:
            for tree in range(trees):
                booster.update(training, tree)
        booster.set_param({"device": "cpu", "nthread": 0})  # as it will be when loaded
        return Model(booster.reset(), self._level_means)

    def validate(self, params: Params, seed: int, threads: int) -> tuple[Model, np.ndarray]:
        """The model at its lowest validation loss, and its predictions for the validation rows."""
        with self._turn:
            return self._validate(params, seed, threads)

    def _validate(self, params: Params, seed: int, threads: int) -> tuple[Model, np.ndarray]:
        booster, [training, validation] = self._start(params, seed, threads)
        stride = rounds_between_checks(float(params.get("learning_rate") or 0.3))
        lowest, best_trees, waited, trees = math.inf, 0, 0, 0
        prediction = np.empty(0)
        while waited < _CHECKS_OF_PATIENCE and trees < MOST_TREES:
            for _ in range(stride):
                booster.update(training, trees)
                trees += 1
            loss = float(booster.eval(validation).rpartition(":")[2])
            if not math.isfinite(loss):
                raise ArithmeticError("the validation loss diverged")
            waited = 0 if loss < lowest * (1 - LEAST_PROGRESS) else waited + 1
            if loss < lowest:
                lowest, best_trees = loss, trees
                prediction = booster.predict(validation, validate_features=False)
        booster.set_param({"device": "cpu"})
        return Model(booster, self._level_means).first(best_trees), prediction.astype(np.float64)

    def _start(self, params: Params, seed: int, threads: int) -> tuple[xgboost.Booster, list[xgboost.DMatrix]]:
        settings = {**DEFAULTS, **params, **self._loss(), "seed": seed, "nthread": threads, "device": self._device}
        with self._building:
            matrices = self._prepare(params, threads)
        if any(self._examples.monotone):
            settings["monotone_constraints"] = f"({','.join(map(str, self._examples.monotone))})"
        return xgboost.Booster(settings, matrices), matrices

    def _loss(self) -> Params:
        if self._learner.predicts == "probability":
            return {"objective": "binary:logistic"}
        if self._learner.predicts == "quantile":
            return {"objective": "reg:quantileerror", "quantile_alpha": self._learner.quantile}
        return {"objective": "reg:squarederror"}

    def _prepare(self, params: Params, threads: int) -> list[xgboost.DMatrix]:
        """The training rows, binned once for each number of bins, and any validation rows.

        Those stay unbinned: they give the same predictions, up to ten times as fast where cells are missing.
        """
        examples, bins = self._examples, int({**DEFAULTS, **params}["max_bin"] or 0)

        def described(rows: np.ndarray) -> dict[str, Any]:
            return {
                "label": examples.label[rows],
                "weight": None if examples.weight is None else examples.weight[rows],
                "feature_types": ["c" if flag else "q" for flag in examples.categorical],
                "enable_categorical": True,
                "nthread": threads,
            }

        if bins not in self._binned:
            if len(self._binned) == _KEPT_MATRICES:
                del self._binned[next(iter(self._binned))]
            features = examples.training_features(self.rows)
            self._binned[bins] = xgboost.QuantileDMatrix(features, max_bin=bins, **described(self.rows))
        if len(self.validation) and not self._held_out:
            features = with_level_means(examples.features[self.validation], self._level_means)
            self._held_out = [xgboost.DMatrix(features, **described(self.validation))]
        return [self._binned[bins], *self._held_out]


class XGBoost(Engine):
    name, suffix, libraries = "xgboost", "ubj", ("xgboost",)
    legal, defaults, untuned_trees = xgboost_space.LEGAL, DEFAULTS, xgboost_space.UNTUNED_TREES
    vocabulary = xgboost_space.VOCABULARY

    @property
    def _device(self) -> str:
        return self.contract.device if self.contract else "cpu"

    def check(self) -> None:
        _check_device(self._device)

    def region_for(self, levels: tuple[int, ...]) -> SearchSpace:
        return xgboost_space.region_for(levels)

    def prior(self) -> Prior:
        return xgboost_space.prior()

    def trainer(self, examples: Examples, learner: Learner, rows: np.ndarray, validation: np.ndarray) -> Trainer:
        return Trainer(examples, learner, rows, validation, self._device)

    def load(self, saved: bytes, trusted: bool = False) -> Model:
        return Model.from_bytes(saved)
