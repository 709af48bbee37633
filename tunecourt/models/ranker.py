"""The Ranker: fitted models, and the rule that combines them."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from tunecourt.core.frozen import Frozen
from tunecourt.core.outcomes import Outcomes
from tunecourt.core.schema import Schema
from tunecourt.data.roles import money
from tunecourt.models.engine import Engine, Model, engine_named
from tunecourt.models.learner import PRICEABLE, Predicts, expected_profit
from tunecourt.models.uplift import Uplift

_RECIPE_FILE, _MARGIN_FILE = "ranker.json", "margin.ubj"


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

    @property
    def amounts(self) -> list[str]:
        """The columns that price a row."""
        return [each for each in (None if self.predicts_margin else self.margin, self.cost) if isinstance(each, str)]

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

    def amounts(self, columns: Collection[str]) -> list[str]:
        """The margin and cost columns to read from a table with these columns. Only a score by profit needs them."""
        named = self.recipe.amounts
        return named if self.recipe.by_profit or set(named) <= set(columns) else []

    def outputs(self, rows: pd.DataFrame, features: np.ndarray) -> dict[str, np.ndarray]:
        """`score`, and where they apply `probability` and `expected_profit`."""
        recipe = self.recipe
        priced = (recipe.margin, recipe.cost) != (None, None) and recipe.predicts in PRICEABLE
        priced = priced and set(recipe.amounts) <= set(rows.columns)
        prediction, margin, cost = self.predict(features), None, None
        if priced:
            margin = self.known_margin(features, None if recipe.predicts_margin else money(rows, recipe.margin))
            cost = money(rows, recipe.cost)
        outputs = {"score": self.score(prediction, margin, cost)}
        outputs |= {"probability": prediction} if recipe.predicts == "probability" else {}
        return outputs | ({"expected_profit": expected_profit(prediction, margin, cost)} if priced else {})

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
