"""The Ranker: fitted models, the rule that combines them, and how new rows are read for them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from tunecourt.core.frozen import Frozen
from tunecourt.core.schema import Schema
from tunecourt.data.roles import money
from tunecourt.data.schema import encode
from tunecourt.data.values import blank_out, require_columns
from tunecourt.metrics.metric import top_share
from tunecourt.models.engine import Engine, Model, engine_named
from tunecourt.models.learner import Predicts, expected_profit

_RECIPE_FILE = "ranker.json"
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


@dataclass(frozen=True)
class Ranker:
    """Its prediction is the mean of its models'. Its score is that, or the expected profit where profit is judged."""

    recipe: Recipe
    models: tuple[Model, ...]

    def predict(self, features: np.ndarray) -> np.ndarray:
        return np.mean([model.predict(features) for model in self.models], axis=0)

    def score(self, prediction: np.ndarray, margin: np.ndarray | None, cost: np.ndarray | None) -> np.ndarray:
        return expected_profit(prediction, margin, cost) if self.recipe.by_profit else prediction

    def importance(self) -> dict[str, float]:
        return column_shares(self.recipe.inputs, self.models)

    def rank(self, frame: pd.DataFrame, carry: Sequence[str] = (), top: str | None = None) -> pd.DataFrame:
        """The rows in their order. Rank 1 is the highest score; of equal scores, the earlier row ranks first."""
        recipe = self.recipe
        amounts = [amount for amount in (recipe.margin, recipe.cost) if isinstance(amount, str)]
        needed = [*(column.name for column in recipe.inputs.columns), *carry, *(amounts if recipe.by_profit else ())]
        require_columns(frame, dict.fromkeys(needed))
        share = None if top is None else top_share(top, len(frame), "--top")
        carried = dict.fromkeys([*([recipe.entity] if recipe.entity in frame.columns else []), *carry])
        ranked = frame[list(carried)].rename(columns={name: f"{name}_input" for name in _OUTPUTS})

        frame = blank_out(frame, {name: codes for name, codes in recipe.missing.items() if name in frame.columns})
        prediction = self.predict(encode(frame, recipe.inputs))
        priced = (recipe.margin, recipe.cost) != (None, None) and recipe.predicts in ("probability", "mean", "effect")
        priced = priced and set(amounts) <= set(frame.columns)
        margin, cost = (money(frame, recipe.margin), money(frame, recipe.cost)) if priced else (None, None)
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
        engine = engine_named(self.recipe.engine)
        saved = {_file_name(engine, index): model.to_bytes() for index, model in enumerate(self.models)}
        return {**saved, _RECIPE_FILE: self.recipe.model_dump_json(indent=1).encode()}

    @classmethod
    def from_files(cls, files: Mapping[str, bytes], trusted: bool = False) -> "Ranker":
        """Opening the files runs no code, unless they are `trusted`."""
        recipe = Recipe.model_validate_json(files[_RECIPE_FILE])
        engine = engine_named(recipe.engine)
        return cls(recipe, tuple(engine.load(files[_file_name(engine, n)], trusted) for n in range(recipe.models)))


def _file_name(engine: Engine, index: int) -> str:
    return f"{engine.name}-{index}.{engine.suffix}"
