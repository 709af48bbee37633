"""Training an EBM with interpret: single columns first, then pairs of the leading ones on what is left."""

import math
import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np

from tunecourt.core.space import Params
from tunecourt.models.ebm_bags import PARTS, forward_bag, random_bags
from tunecourt.models.ebm_model import Bins, Model, Term
from tunecourt.models.ebm_space import BAGS, DEFAULTS, MOST_ROUNDS
from tunecourt.models.examples import NATIVE_LEVELS, Examples

_PAIRED_COLUMNS = 20
"""Ranking every pair of a wide table costs more than boosting it does."""
_PAIRED_LEVELS = 64
_RAREST, _ROUNDING = 1e-6, 1e-12


@dataclass(frozen=True)
class _Job:
    """`bags` stop early by themselves, unless a `scout` finds their number of rounds first."""

    settings: dict[str, Any]
    bags: np.ndarray
    scout: np.ndarray | None
    threads: int


class Trainer:
    """The validation rows of a fold take no part in training, nor in stopping it."""

    def __init__(self, examples: Examples, logistic: bool, rows: np.ndarray, validation: np.ndarray) -> None:
        self.rows, self.validation = rows, validation
        if examples.weight is not None:
            rows = rows[examples.weight[rows] > 0]  # interpret refuses a weight of zero
        self._examples, self._used, self._logistic = examples, rows, logistic
        self._label = examples.label[rows]
        self._weight, self._entity, self._time = (
            None if each is None else each[rows] for each in (examples.weight, examples.entity, examples.time)
        )
        self._levels = [count if count <= NATIVE_LEVELS else 0 for count in examples.levels]
        self._signs = examples.monotone or (0,) * len(examples.levels)

    def validate(self, params: Params, seed: int, threads: int) -> tuple[Model, np.ndarray]:
        """One bag."""
        model = self._train(params | {"outer_bags": 1}, MOST_ROUNDS, seed, threads, ships=False)
        return model, model.predict(self._examples.features[self.validation])

    def fit(self, params: Params, trees: int, seed: int, threads: int) -> Model:
        """The mean of its bags, each of at most `trees` rounds."""
        return self._train(params, trees, seed, threads, ships=True)

    def _train(self, params: Params, rounds: int, seed: int, threads: int, ships: bool) -> Model:
        if len(self._label) < 3 or not np.ptp(self._label):
            return self._constant()
        settings: dict[str, Any] = {**DEFAULTS, **params, "max_rounds": rounds, "random_state": seed}
        bags = random_bags(self._label, self._entity, settings.pop("outer_bags", BAGS), seed)
        forward = forward_bag(self._label, self._time)
        if forward is None:
            job = _Job(settings, bags, None, threads)
        else:
            # Only later rows may stop a model, yet one that ships must learn from the latest rows too.
            job = _Job(settings, bags.clip(0), forward, threads) if ships else _Job(settings, forward, None, threads)

        features = self._examples.training_features(self._used)
        singles = self._stage(job, features, list(range(features.shape[1])))
        stages = [singles]
        if settings["interactions"] and len(columns := self._to_pair(singles)) > 1:
            stages.append(self._stage(job, features, columns, singles.total(features)))
        return Model(
            intercept=sum(stage.intercept for stage in stages),
            terms=tuple(term for stage in stages for term in stage.terms),
            logistic=self._logistic,
            trees=max(stage.trees for stage in stages),
            level_means=self._examples.level_means(self._used),
        )

    def _constant(self) -> Model:
        mean = float(np.average(self._label, weights=self._weight)) if len(self._label) else 0.0
        if self._logistic:
            mean = math.log((mean + _RAREST) / (1 - mean + _RAREST))
        return Model(mean, (), self._logistic, 1, {})

    def _to_pair(self, singles: Model) -> list[int]:
        """A constrained column joins no pair, whose scores could undo its order."""
        strength = singles.importance()
        free = [c for c in strength if not self._signs[c] and self._levels[c] <= _PAIRED_LEVELS]
        return sorted(sorted(free, key=lambda column: -strength[column])[:_PAIRED_COLUMNS])

    def _stage(self, job: _Job, features: np.ndarray, columns: list[int], start: np.ndarray | None = None) -> Model:
        """These columns' own terms or, from the scores at `start`, their best pairs."""
        types = ["nominal" if self._levels[column] else "continuous" for column in columns]
        settings: dict[str, Any] = job.settings | {"feature_types": types}
        if start is not None:
            settings["exclude"] = "mains"
        else:
            settings |= {"interactions": 0, "monotone_constraints": self._signs if any(self._signs) else None}
        table, rounds = np.asfortranarray(features[:, columns], dtype=np.float64), 0
        if job.scout is not None:
            rounds = _rounds(self._boost(settings, table, job.scout, start, job.threads))
            waited = settings["early_stopping_rounds"] if rounds < settings["max_rounds"] else 0
            settings["max_rounds"] = max(1, rounds - waited)
        fitted = self._boost(settings, table, job.bags, start, job.threads)

        intercept, terms = float(np.ravel(fitted.intercept_)[0]), []
        for index in range(len(fitted.term_features_)):
            term, mean = self._term(fitted, index, columns, features)
            intercept += mean
            if term.variance > (_ROUNDING * mean) ** 2:  # else it is one score for every row
                terms.append(term)
        if not np.isfinite(intercept):
            raise ArithmeticError("the scores diverged")
        return Model(intercept, tuple(terms), self._logistic, max(rounds, _rounds(fitted)), {})

    def _boost(
        self, settings: dict[str, Any], table: np.ndarray, bags: np.ndarray, start: np.ndarray | None, threads: int
    ) -> Any:
        from interpret.glassbox import ExplainableBoostingClassifier, ExplainableBoostingRegressor
        from joblib import parallel_config

        warnings.filterwarnings(
            "ignore", "Missing values detected|All-NaN slice", module="interpret"
        )  # about interpret's own charts
        kind = ExplainableBoostingClassifier if self._logistic else ExplainableBoostingRegressor
        label = self._label.astype(np.int64 if self._logistic else np.float64)
        with parallel_config(backend="threading"):  # joblib's worker processes would outlive the fit
            estimator = kind(**settings, outer_bags=bags.shape[1], n_jobs=min(threads, bags.shape[1]))
            return estimator.fit(table, label, sample_weight=self._weight, bags=bags, init_score=start)

    def _term(self, fitted: Any, index: int, columns: list[int], features: np.ndarray) -> tuple[Term, float]:
        """One of interpret's terms in our bins, centred, and the mean that was taken from it."""
        among = fitted.term_features_[index]
        axes, sources = zip(
            *(self._axis(columns[each], fitted.bins_[each][: len(among)][-1]) for each in among), strict=True
        )
        picked = np.ix_(*sources)
        scores, errors = fitted.term_scores_[index][picked], None
        cells = np.ravel_multi_index(tuple(axis.of(features) for axis in axes), scores.shape)
        weights = np.bincount(cells, self._weight, scores.size).reshape(scores.shape)
        if len(axes) == 1 and fitted.outer_bags > 1:
            # As in a jackknife: bags that share most of their rows differ less than new samples would.
            errors = fitted.standard_deviations_[index][picked] * math.sqrt(PARTS - 1)
        if sign := self._signs[axes[0].column]:
            scores[1:] = in_order(scores[1:], weights[1:], sign)
        mean = float(np.average(scores, weights=weights))
        return Term(axes, scores - mean, float(np.average((scores - mean) ** 2, weights=weights)), errors), mean

    def _axis(self, column: int, theirs: Any) -> tuple[Bins, list[int]]:
        """Our bins, and for each the one of interpret's. Its last is for levels that it never saw."""
        if not (levels := self._levels[column]):
            bins = Bins(column, cuts=tuple(theirs.tolist()))
            return bins, list(range(bins.count))
        by_code = {int(float(code)): position for code, position in theirs.items()}
        return Bins(column, levels=levels), [0, *(by_code.get(code, -1) for code in range(levels))]


def _rounds(fitted: Any) -> int:
    """interpret counts steps, one a term, and includes those that it waited for."""
    return max(1, math.ceil(fitted.best_iteration_.max() / max(1, len(fitted.term_features_))))


def in_order(scores: np.ndarray, weights: np.ndarray, sign: int) -> np.ndarray:
    """The nearest monotone scores. This guarantees the constraint, whatever boosting left."""
    from scipy.optimize import isotonic_regression

    return isotonic_regression(scores, weights=np.maximum(weights, _RAREST), increasing=sign > 0).x
