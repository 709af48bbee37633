"""H2O's XGBoost: rows uploaded once a fold, and the number of trees set by early stopping."""

import json
import threading
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from tunecourt.core.errors import InputError
from tunecourt.core.prior import Prior
from tunecourt.core.space import Params, SearchSpace
from tunecourt.core.text import digest
from tunecourt.models import h2o_jvm, h2o_space
from tunecourt.models.engine import Engine
from tunecourt.models.examples import Examples, with_level_means
from tunecourt.models.h2o_cluster import Cluster, Held, columns_of
from tunecourt.models.h2o_frames import LABEL, ROW, WEIGHT, Sheet, column_of, name_of
from tunecourt.models.h2o_model import About, Model
from tunecourt.models.h2o_space import VOCABULARY
from tunecourt.models.h2o_use import url_in_use, using
from tunecourt.models.learner import Learner
from tunecourt.models.xgboost_engine import LEAST_PROGRESS, MOST_TREES, rounds_between_checks

_FIXED = {
    "response_column": LABEL,
    "ignored_columns": [ROW],
    "tree_method": "hist",  # "auto" picks the slow exact method
    "dmatrix_type": "dense",  # a sparse matrix takes 0 for missing
    "backend": "cpu",
    "ignore_const_cols": False,
    "gainslift_bins": 0,
}
_FIRST_GUESS = 0.5
"""Where H2O starts boosting, whatever the label."""
_CHECKS_AVERAGED = 2
_HARMLESS_OVERSHOOT = 1e-3
_CELLS_FOR_ALL_CORES = 1_000_000
_FEATHERWEIGHT = 1e-9
_NO_QUANTILES = (
    "H2O's XGBoost has no quantile loss, which the metrics mae and pinball need. "
    "Use --metric rmse, or --engine xgboost."
)


@dataclass(frozen=True)
class _Frames:
    training: Held
    validation: Held | None
    digest: str


class Trainer:
    """Trains on one set of rows, again and again. Threads may share it."""

    def __init__(
        self, examples: Examples, learner: Learner, rows: np.ndarray, validation: np.ndarray, url: str | None
    ) -> None:
        self._examples, self._url, self.rows, self.validation = examples, url, rows, validation
        self._two_valued = learner.predicts == "probability"
        self._level_means = examples.level_means(rows)
        weight = None if examples.weight is None else examples.weight[rows]
        # Native XGBoost starts from the mean label; from 0.5, a large one would use up the first hundreds of trees.
        self._shift = 0.0 if self._two_valued else float(np.average(examples.label[rows], 0, weight)) - _FIRST_GUESS
        self._frames: _Frames | None = None
        self._uploading = threading.Lock()

    def fit(self, params: Params, trees: int, seed: int, threads: int) -> Model:
        with using(self._url) as use:
            model, _ = self._train(self._uploaded(use.cluster), params, seed, threads, trees)
            model.kept()
            return model

    def validate(self, params: Params, seed: int, threads: int) -> tuple[Model, np.ndarray]:
        """The model at about its lowest validation loss, and its predictions for the validation rows."""
        with using(self._url) as use:
            frames = self._uploaded(use.cluster)
            assert frames.validation
            loss = "logloss" if self._two_valued else "rmse"
            stopping = {
                "validation_frame": frames.validation.key,
                "score_tree_interval": rounds_between_checks(float((VOCABULARY.defaults | params)["learn_rate"] or 1)),
                "stopping_metric": loss,
                "stopping_rounds": _CHECKS_AVERAGED,
                "stopping_tolerance": LEAST_PROGRESS,
            }
            # H2O scores every tree again at each check. XGBoost's running loss does not, but fails with constraints.
            if not any(self._examples.monotone):
                stopping |= {"eval_metric": loss, "score_eval_metric_only": True, "stopping_metric": "custom"}
            model, history = self._train(frames, params, seed, threads, MOST_TREES, **stopping)
            losses = np.array(history[f"validation_{stopping['stopping_metric']}"][1:], dtype=float)
            if not np.isfinite(losses).all():
                raise ArithmeticError("the validation loss diverged")
            # H2O keeps the trees that it grew while its patience lasted.
            if losses[-1] > losses.min() * (1 + _HARMLESS_OVERSHOOT):
                model, _ = self._train(frames, params, seed, threads, history["number_of_trees"][1 + losses.argmin()])
            if use.users == 1:  # the cluster goes with this call
                model.kept()
            return model, model.predict_frame(frames.validation)

    def _uploaded(self, cluster: Cluster) -> _Frames:
        with self._uploading:
            if self._frames is None or self._frames.training.cluster is not cluster:
                examples, validation = self._examples, None
                sheet = self._sheet(examples.training_features(self.rows), self.rows, varied=True)
                if len(self.validation):
                    features = with_level_means(examples.features[self.validation], self._level_means)
                    validation = self._sheet(features, self.validation).on(cluster)
                self._frames = _Frames(sheet.on(cluster), validation, digest(sheet.text))
            return self._frames

    def _sheet(self, features: np.ndarray, rows: np.ndarray, varied: bool = False) -> Sheet:
        examples = self._examples
        label = examples.label[rows] > 0.5 if self._two_valued else examples.label[rows] - self._shift
        weight = np.ones(len(rows)) if examples.weight is None else examples.weight[rows]
        counted = label[weight > 0]
        if varied and (counted == counted[0]).all():
            # H2O refuses a constant label, which a small arm of an experiment can have.
            other = ~counted[0] if self._two_valued else counted[0] + 1
            features, label = np.vstack([features, features[:1]]), np.append(label, other)
            weight = np.append(weight, _FEATHERWEIGHT)
        return Sheet.of(features, examples.categorical, label, weight)

    def _train(
        self, frames: _Frames, params: Params, seed: int, threads: int, trees: int, **stopping: Any
    ) -> tuple[Model, dict[str, list[Any]]]:
        """Also its scoring history."""
        cluster, ends = frames.training.cluster, enumerate(self._examples.monotone)
        settings = {**VOCABULARY.defaults, **params, **_FIXED, "seed": seed, "weights_column": WEIGHT}
        if constraints := [{"key": name_of(column), "value": end} for column, end in ends if end]:
            settings["monotone_constraints"] = constraints
        held = cluster.hold()
        job = {"model_id": held.key, "training_frame": frames.training.key, "ntrees": int(trees)}
        # A user's cluster may have more cores than this machine, but on a small table they only wait for each other.
        spacious = not cluster.own and len(self.rows) * len(self._examples.levels) >= _CELLS_FOR_ALL_CORES
        job |= {"nthread": -1 if spacious else threads, "score_tree_interval": int(trees)} | stopping
        cluster.run("/3/ModelBuilders/xgboost", **settings, **job)

        output = cluster.call("GET", f"/3/Models/{held.key}")["models"][0]["output"]
        history = columns_of(output["scoring_history"])
        trees = history["number_of_trees"][-1]
        decisive = json.dumps([cluster.version, frames.digest, settings, trees, self._shift], sort_keys=True)
        about = About(
            h2o_version=cluster.version,
            key=held.key,
            identity=digest(decisive),
            trees=trees,
            categorical=tuple(self._examples.categorical),
            level_means=self._level_means,
            shift=self._shift,
            gains=_by_column(output["variable_importances"]),
            splits=round(sum(_by_column(output["variable_importances_frequency"]).values())),
        )
        return Model(about, held, retrain=partial(self.fit, params, seed=seed, threads=threads)), history


def _by_column(importances: dict[str, Any] | None) -> dict[int, float]:
    """A model that never split has no table."""
    sums: dict[Any, float] = defaultdict(float)
    if importances:
        table = columns_of(importances)
        for name, amount in sorted(zip(table["variable"], table["relative_importance"], strict=True)):
            sums[column_of(name)] += amount
    return sums


class H2O(Engine):
    name, suffix, libraries = "h2o", "zip", ("h2o",)
    vocabulary, legal, defaults, untuned_trees = VOCABULARY, VOCABULARY.legal, VOCABULARY.defaults, 50
    starts_slowly = True

    @property
    def _url(self) -> str | None:
        return self.contract.h2o_url if self.contract else url_in_use()

    def check(self) -> None:
        if contract := self.contract:
            if contract.device != "cpu":
                raise InputError("--engine h2o trains on the CPU. Drop --device, or use --engine xgboost.")
            if (contract.metric or "").lower().partition("@")[0] in ("mae", "pinball"):
                raise InputError(_NO_QUANTILES)
        h2o_jvm.installed_version()
        if self._url:
            Cluster(self._url, own=False)
        else:
            h2o_jvm.check_machine()

    @contextmanager
    def running(self) -> Iterator[None]:
        with using(self._url):
            yield

    def region_for(self, levels: tuple[int, ...]) -> SearchSpace:
        return VOCABULARY.region

    def prior(self) -> Prior:
        return h2o_space.prior()

    def trainer(self, examples: Examples, learner: Learner, rows: np.ndarray, validation: np.ndarray) -> Trainer:
        if learner.predicts == "quantile":
            raise InputError(_NO_QUANTILES)
        return Trainer(examples, learner, rows, validation, self._url)

    def load(self, saved: bytes, trusted: bool = False) -> Model:
        if not trusted:
            raise InputError(
                "This run holds a binary H2O model, and loading one can run code. "
                "If you trust where it came from, add --trust-model (in Python, trust_model=True)."
            )
        model = Model.from_bytes(saved)
        if self._url is None:
            model.check_version(h2o_jvm.installed_version())
        return model
