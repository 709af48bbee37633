"""Explainable boosting machines: a sum of one shape for each column, and a few for pairs."""

from importlib.util import find_spec

import numpy as np

from tunecourt.core.errors import InputError
from tunecourt.core.prior import Prior
from tunecourt.core.space import SearchSpace
from tunecourt.models import ebm_space
from tunecourt.models.ebm_model import Model
from tunecourt.models.ebm_training import Trainer
from tunecourt.models.engine import Engine
from tunecourt.models.examples import Examples
from tunecourt.models.learner import Learner

_NO_QUANTILES = (
    "An EBM has no quantile loss, which mae and pinball need. Use --metric rmse or kendall, or --engine xgboost."
)


class EBM(Engine):
    name, suffix, libraries = "ebm", "json", ("interpret-core",)
    legal, defaults, untuned_trees = ebm_space.LEGAL, ebm_space.DEFAULTS, ebm_space.MOST_ROUNDS
    vocabulary = ebm_space.VOCABULARY
    quick = {"outer_bags": 4}  # noqa: RUF012
    blends = False  # one model, so that there is one shape to draw for each term

    def check(self) -> None:
        if find_spec("interpret") is None:
            raise InputError("--engine ebm trains with interpret, which is missing: pip install interpret-core")
        if self.contract and self.contract.device != "cpu":
            raise InputError("An EBM trains on the CPU only. Drop --device, or use --engine xgboost.")
        if self.contract and (self.contract.metric or "").lower().startswith(("mae", "pinball")):
            raise InputError(_NO_QUANTILES)

    def region_for(self, levels: tuple[int, ...]) -> SearchSpace:
        """One column has no pairs."""
        kept = (p for p in ebm_space.REGION.parameters if len(levels) > 1 or "interaction" not in p.name)
        return SearchSpace(parameters=tuple(kept))

    def prior(self) -> Prior:
        return ebm_space.prior()

    def trainer(self, examples: Examples, learner: Learner, rows: np.ndarray, validation: np.ndarray) -> Trainer:
        if learner.predicts == "quantile":
            raise InputError(_NO_QUANTILES)
        return Trainer(examples, learner.predicts == "probability", rows, validation)

    def load(self, saved: bytes, trusted: bool = False) -> Model:
        return Model.from_bytes(saved)
