"""A model that H2O holds, and its saved form."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from pydantic import Field

from tunecourt.core.errors import InputError
from tunecourt.core.frozen import Frozen
from tunecourt.models.archive import unzipped, zipped
from tunecourt.models.examples import LevelMeans, with_level_means
from tunecourt.models.h2o_cluster import H2OError, Held, columns_of
from tunecourt.models.h2o_frames import Sheet, column_of, download
from tunecourt.models.h2o_use import url_in_use, using

_ABOUT, _BINARY = "about.json", "model.bin"


class About(Frozen):
    """All of a model but H2O's binary."""

    h2o_version: str
    key: str = Field(pattern=r"^tunecourt_[0-9a-f]{32}$")
    identity: str
    """A digest of the training rows and the settings, which decide the model. The binary holds dates and keys."""
    trees: int
    categorical: tuple[bool, ...]
    level_means: LevelMeans
    shift: float
    """To add to H2O's prediction."""
    gains: dict[int, float]
    splits: int


@dataclass(eq=False)
class Model:
    about: About
    held: Held | None = None
    binary: bytes | None = None
    """With it, the model outlives the cluster that trained it."""
    retrain: Callable[[int], "Model"] | None = None

    @property
    def trees(self) -> int:
        return self.about.trees

    def predict(self, features: np.ndarray) -> np.ndarray:
        if not len(features):
            return np.empty(0)
        with self._scoring(features) as frame:
            return self.predict_frame(frame)

    def predict_frame(self, frame: Held) -> np.ndarray:
        columns = self._scored(frame)
        return columns.get("p1", columns["predict"]).astype(np.float64) + self.about.shift

    def contributions(self, features: np.ndarray) -> np.ndarray:
        """TreeSHAP, with a category's levels added up."""
        parts = np.zeros(features.shape)
        if len(features):
            with self._scoring(features) as frame:
                columns = self._scored(frame, predict_contributions=True, predict_contributions_output_format="Compact")
            for name, values in columns.items():
                if (column := column_of(name)) is not None:
                    parts[:, column] += values
        return parts

    def first(self, trees: int) -> "Model":
        """H2O cannot cut a model short, but trains the same first trees again."""
        if self.retrain is None:
            raise InputError("A saved H2O model cannot shed trees. Tune again with --limit.")
        return self.retrain(trees)

    def importance(self) -> dict[int, float]:
        """The loss that splits on each matrix column removed."""
        return self.about.gains

    def footprint(self) -> tuple[int, float]:
        return self.about.splits + self.trees, self._comparisons

    @cached_property
    def _comparisons(self) -> float:
        if not self.about.splits:
            return 0.0
        with self._loaded() as held:
            depths = {"max_interaction_depth": 0, "max_tree_depth": 100, "max_deepening": -1}
            tables = held.cluster.call("POST", "/3/FeatureInteraction", model_id=held.key, **depths)
        # A feature's weighted F score is its splits, each counted by the chance of reaching it.
        return round(sum(columns_of(tables["feature_interaction"][0])["wfscore"]), 6)

    def identity(self) -> bytes:
        return self.about.identity.encode()

    def kept(self) -> bytes:
        """The binary, fetched on first use."""
        if self.binary is None:
            assert self.held
            self.binary = self.held.cluster.fetch("GET", f"/3/Models.fetch.bin/{self.held.key}")
        return self.binary

    def to_bytes(self) -> bytes:
        return zipped({_ABOUT: self.about.model_dump_json().encode(), _BINARY: self.kept()})

    @classmethod
    def from_bytes(cls, saved: bytes) -> "Model":
        """Nothing goes to Java until it is asked to score."""
        files = unzipped(saved)
        return cls(About.model_validate_json(files[_ABOUT]), binary=files[_BINARY])

    def check_version(self, version: str) -> None:
        if version != (own := self.about.h2o_version):
            raise InputError(
                f"This model was saved by H2O {own}, and H2O {version} cannot load it. "
                f"Run `pip install h2o=={own}`, or train it anew with `tunecourt refit RUN`."
            )

    @contextmanager
    def _loaded(self) -> Iterator[Held]:
        with using(url_in_use()) as use:
            if self.held is None or self.held.cluster is not use.cluster:
                self.check_version(use.cluster.version)
                try:
                    self.held = use.cluster.model(self.about.key, self.kept())
                except H2OError as error:
                    raise InputError(f"H2O cannot load this model ({error}). Restore the run's model.") from None
            yield self.held

    @contextmanager
    def _scoring(self, features: np.ndarray) -> Iterator[Held]:
        sheet = Sheet.of(with_level_means(features, self.about.level_means), self.about.categorical)
        with self._loaded() as held:
            frame = held.cluster.last_scored = sheet.on(held.cluster)
            yield frame

    def _scored(self, frame: Held, **how: Any) -> dict[str, np.ndarray]:
        scores = frame.cluster.hold()
        path = f"/4/Predictions/models/{self.about.key}/frames/{frame.key}"
        frame.cluster.run(path, predictions_frame=scores.key, **how)
        return download(scores)
