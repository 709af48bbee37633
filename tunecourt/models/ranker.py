"""The Ranker: fitted models, the rule that combines them, and how new rows are read for them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from tunecourt.core.frozen import Frozen
from tunecourt.core.outcomes import Outcomes
from tunecourt.core.schema import Schema
from tunecourt.data.roles import money
from tunecourt.data.schema import encode
from tunecourt.data.values import blank_out, require_columns
from tunecourt.metrics.metric import top_share
from tunecourt.models.engine import Engine, Model, engine_named
from tunecourt.models.learner import PRICEABLE, Predicts, expected_profit
from tunecourt.models.uplift import Uplift

_RECIPE_FILE, _MARGIN_FILE = "ranker.json", "margin.ubj"
_OUTPUTS = ("score", "rank", "probability", "expected_profit", "selected")


def column_shares(schema: Schema, models: Sequence[Model]) -> dict[str, float]:
    """Each column's share of the training loss that the trees removed, largest first."""
    features = schema.features
    gains = dict.fromkeys((feature.column for feature in features), 0.0)
    for model in models:
        for index, gain in model.importance().items():
            gains[features[index].column] += gain
    total = sum(gains.values()) or 1
    return {column: round(gain / total, 4) for column, gain in sorted(gains.items(), key=lambda item: -item[1])}


class Recipe(Frozen):
    """All of a Ranker but its models."""

    inputs: Schema
    engine: str = "xgboost"
    predicts: Predicts
    by_profit: bool = False
    margin: float | str | None = None
    cost: float | str | None = None
    entity: str | None = None
    missing: dict[str, tuple[str, ...]] = {}  # noqa: RUF012
    models: int = 1
    composite: bool = False
    """Whether each model is an uplift learner's, with the engine's models as its parts."""
    predicts_margin: bool = False

    def reader(self) -> Engine:
        return Uplift(engine_named(self.engine)) if self.composite else engine_named(self.engine)


@dataclass(frozen=True)
class Ranker:
    """Its prediction is the mean of its models'. Its score is that, or the expected profit where profit is judged."""

    recipe: Recipe
    models: tuple[Model, ...]
    margin_model: Model | None = None
    """For a margin that is known only after a sale, and so is never read."""

    def predict(self, features: np.ndarray) -> np.ndarray:
        return np.mean([model.predict(features) for model in self.models], axis=0)

    def score(self, prediction: np.ndarray, margin: np.ndarray | None, cost: np.ndarray | None) -> np.ndarray:
        return expected_profit(prediction, margin, cost) if self.recipe.by_profit else prediction

    def known_margin(self, features: np.ndarray, given: np.ndarray | None) -> np.ndarray | None:
        return given if self.margin_model is None else self.margin_model.predict(features)

    def scores(self, features: np.ndarray, outcomes: Outcomes) -> np.ndarray:
        return self.score(self.predict(features), self.known_margin(features, outcomes.margin), outcomes.cost)

    def importance(self) -> dict[str, float]:
        return column_shares(self.recipe.inputs, self.models)

    def rank(self, frame: pd.DataFrame, carry: Sequence[str] = (), top: str | None = None) -> pd.DataFrame:
        """The rows in their order. Rank 1 is the highest score; of equal scores, the earlier row ranks first."""
        recipe = self.recipe
        read_margin = None if recipe.predicts_margin else recipe.margin
        amounts = [amount for amount in (read_margin, recipe.cost) if isinstance(amount, str)]
        needed = [*(column.name for column in recipe.inputs.columns), *carry, *(amounts if recipe.by_profit else ())]
        require_columns(frame, dict.fromkeys(needed))
        share = None if top is None else top_share(top, len(frame), "--top")
        carried = dict.fromkeys([*([recipe.entity] if recipe.entity in frame.columns else []), *carry])
        ranked = frame[list(carried)].rename(columns={name: f"{name}_input" for name in _OUTPUTS})

        frame = blank_out(frame, {name: codes for name, codes in recipe.missing.items() if name in frame.columns})
        prediction = self.predict(features := encode(frame, recipe.inputs))
        priced = (recipe.margin, recipe.cost) != (None, None) and recipe.predicts in PRICEABLE
        priced = priced and set(amounts) <= set(frame.columns)
        margin, cost = (money(frame, read_margin), money(frame, recipe.cost)) if priced else (None, None)
        margin = self.known_margin(features, margin)
        ranked["score"] = self.score(prediction, margin, cost)
        ranked["rank"] = ranked["score"].rank(ascending=False, method="first").astype(int)
        if recipe.predicts == "probability":
            ranked["probability"] = prediction
        if priced:
            ranked["expected_profit"] = expected_profit(prediction, margin, cost)
        if share is not None:
            ranked["selected"] = ranked["rank"] <= max(1, round(share * len(frame)))
        return ranked

    def to_files(self) -> dict[str, bytes]:
        engine = self.recipe.reader()
        saved = {_file_name(engine, index): model.to_bytes() for index, model in enumerate(self.models)}
        saved |= {} if self.margin_model is None else {_MARGIN_FILE: self.margin_model.to_bytes()}
        return {**saved, _RECIPE_FILE: self.recipe.model_dump_json(indent=1).encode()}

    @classmethod
    def from_files(cls, files: Mapping[str, bytes], trusted: bool = False) -> "Ranker":
        """Opening the files runs no code, unless they are `trusted`."""
        recipe = Recipe.model_validate_json(files[_RECIPE_FILE])
        engine = recipe.reader()
        models = tuple(engine.load(files[_file_name(engine, n)], trusted) for n in range(recipe.models))
        margin_model = engine_named("xgboost").load(files[_MARGIN_FILE]) if recipe.predicts_margin else None
        return cls(recipe, models, margin_model)


def _file_name(engine: Engine, index: int) -> str:
    return f"{engine.name}-{index}.{engine.suffix}"
