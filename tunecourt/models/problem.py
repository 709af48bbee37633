"""The development rows, and how a model of them is trained and scored."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from tunecourt.core.outcomes import Outcomes
from tunecourt.core.record import Member
from tunecourt.core.schema import Schema
from tunecourt.core.space import Params
from tunecourt.data.margins import comes_with_the_sale
from tunecourt.data.profile import sample_rows
from tunecourt.data.split import Fold
from tunecourt.metrics.metric import Metric
from tunecourt.models.engine import Engine, Model, Trainer
from tunecourt.models.examples import Arms, Examples
from tunecourt.models.learner import PRICEABLE, Learner, expected_profit
from tunecourt.models.plain import doubly_robust_label, margin_model
from tunecourt.models.ranker import column_shares
from tunecourt.models.threads import side_by_side
from tunecourt.models.xgboost_engine import XGBoost
from tunecourt.models.xgboost_space import PROBE

_PROBE_ROWS = 20_000


@dataclass(frozen=True)
class Problem:
    schema: Schema
    examples: Examples
    outcomes: Outcomes
    learner: Learner
    metric: Metric
    folds: Sequence[Fold]
    seed: int = 0
    engine: Engine = field(default_factory=XGBoost)

    @classmethod
    def of(
        cls, schema: Schema, features: np.ndarray, outcomes: Outcomes, learner: Learner, metric: Metric
    ) -> "Problem":
        """With no folds yet."""
        levels = tuple(feature.levels for feature in schema.features)
        weight = None if outcomes.weight is None else outcomes.weights
        examples = Examples(features, levels, learner.label(outcomes), weight, outcomes.entity, outcomes.time)
        if outcomes.treatment is not None:
            examples = replace(examples, arms=Arms(outcomes.treatment, outcomes.target))
        return cls(schema, examples, outcomes, learner, metric, folds=())

    def adjusted(self) -> "Problem":
        """An experiment's, with the doubly robust label. Leaks must be out first: what the arm moves would bias it."""
        if self.examples.arms is None:
            return self
        return replace(self, examples=replace(self.examples, label=doubly_robust_label(self.examples, self.outcomes)))

    @cached_property
    def has_late_margin(self) -> bool:
        return comes_with_the_sale(self.outcomes.margin, self.outcomes.target)

    @cached_property
    def _known_margin(self) -> np.ndarray | None:
        """The margin as a ranking may know it: a late one is predicted, for each fold from its training rows."""
        outcomes = self.outcomes
        if outcomes.margin is None or not self.has_late_margin:
            return outcomes.margin
        sold = outcomes.weights * np.maximum(outcomes.target, 0)
        margin = np.full(len(outcomes), np.average(outcomes.margin, weights=sold))
        for training, validation in (fold for fold in self.folds if sold[fold[0]].any()):
            model = margin_model(self.examples, outcomes, training)
            margin[validation] = model.predict(self.examples.features[validation])
        return margin

    @cached_property
    def traits(self) -> dict[str, float]:
        """What a prior is told of the table. A probe that learns for many rounds marks one that rewards deep trees."""
        rows, columns = self.examples.features.shape
        validation, prediction, model = self._usual_probe
        label = self.examples.label[validation]
        return {
            "log_rows": float(np.log(rows)),
            "log_columns": float(np.log(columns)),
            "two_valued": float(self.learner.predicts == "probability"),
            "log_rounds": float(np.log(model.trees)),
            "explained": float(1 - np.mean((label - prediction) ** 2) / (label.var() or 1)),
        }

    @cached_property
    def margin_model(self) -> Model | None:
        """From all the buyers, where the margin is late and the predictions can be priced."""
        if not self.has_late_margin or self.learner.predicts not in PRICEABLE:
            return None
        return margin_model(self.examples, self.outcomes, np.arange(len(self.outcomes)))

    def features_outside(self, columns: Collection[str]) -> list[int]:
        return [index for index, feature in enumerate(self.schema.features) if feature.column not in columns]

    def without(self, columns: Collection[str]) -> "Problem":
        examples = self.examples.select(self.features_outside(columns))
        return replace(self, schema=self.schema.without(columns), examples=examples)

    def ranking(self, rows: np.ndarray, prediction: np.ndarray) -> np.ndarray:
        if self.metric.family != "profit":
            return prediction
        margin, cost = (None if each is None else each[rows] for each in (self._known_margin, self.outcomes.cost))
        return expected_profit(prediction, margin, cost)

    def score(self, rows: np.ndarray, prediction: np.ndarray) -> float:
        return self.metric(self.outcomes.take(rows), self.ranking(rows, prediction))

    def robust_gain(self, rows: np.ndarray, effect: np.ndarray) -> float:
        """The squared error in the doubly robust label that these effects remove, against one effect for all rows.

        The label's noise cancels, so this estimates the same gain in the true effects. It picks better than Qini does.
        """
        label, weights = self.examples.label, self.outcomes.weights
        errors = [(label[rows] - each) ** 2 for each in (np.average(label, weights=weights), effect)]
        return float(np.average(errors[0] - errors[1], weights=weights[rows]))

    def footprint(self, model: Model) -> dict[str, float]:
        leaves, comparisons = model.footprint()
        features = self.schema.features
        used = {features[index].column for index in model.importance()}
        return {"size": leaves, "features": len(used), "latency": comparisons}

    @property
    def probe_share(self) -> float:
        """The share of a fold's training rows that a probe sees."""
        return min(1.0, _PROBE_ROWS / len(self.folds[0][0]))

    def trainer(self, rows: np.ndarray, validation: np.ndarray | None = None) -> Trainer:
        return self.engine.trainer(
            self.examples, self.learner, rows, np.arange(0) if validation is None else validation
        )

    def probe(self, params: Params) -> tuple[np.ndarray, np.ndarray]:
        """Validation rows and their predictions, from one quick fit that is no trial and can win nothing."""
        return self._probe(params)[:2]

    def probe_importance(self) -> dict[str, float]:
        return column_shares(self.schema, [self._usual_probe[2]])

    @cached_property
    def _usual_probe(self) -> tuple[np.ndarray, np.ndarray, Model]:
        """By native XGBoost, whatever the engine: it is the quickest, and the priors' traits were measured with it."""
        return replace(self, engine=XGBoost())._probe(PROBE)

    def _probe(self, params: Params) -> tuple[np.ndarray, np.ndarray, Model]:
        training, validation = (sample_rows(rows, _PROBE_ROWS) for rows in self.folds[0])
        model, prediction = self.trainer(training, validation).validate(params, self.seed, threads=1)
        return validation, prediction, model

    def fit(self, members: Sequence[Member]) -> tuple[Model, ...]:
        """Each member, trained on all the rows."""
        trainer = self.trainer(np.arange(len(self.outcomes)))

        def fit(member: Member, threads: int) -> Model:
            return trainer.fit(member.params, member.trees, member.seed, threads)

        return tuple(side_by_side(fit, members, self.examples.features.size))
