"""The objective of a search: a configuration's validation score, evaluated in steps."""

from collections.abc import Generator, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tunecourt.core.space import Params
from tunecourt.core.trial import Step, Work
from tunecourt.data.split import Fold
from tunecourt.models.engine import Trainer
from tunecourt.models.problem import Problem
from tunecourt.models.threads import cores, side_by_side

_FOLDS_A_STEP = 2
_SMALLEST_SAMPLE = 10_000
_SAMPLE_GROWTH = 4
_SMALLEST_SLICE = 30
_GOING_ON = 0.35
"""The share of trials that usually survive a step."""


@dataclass(frozen=True)
class Penalties:
    """J = metric - instability x (its spread over `slices`, else over folds) - complexity x log10(leaves)."""

    instability: float = 0.0
    complexity: float = 0.0
    slices: tuple[np.ndarray, ...] = ()
    """Each is a mask over the rows: a period or a subgroup."""


class _Job(NamedTuple):
    params: Params
    fold: int
    share: float


@dataclass(frozen=True)
class _Fit:
    rows: np.ndarray
    prediction: np.ndarray
    score: float
    merit: float
    """What the search selects on: the score, tau-b without ties, or the doubly robust gain."""
    measures: dict[str, float]


class CrossValidation:
    """Folds two at a time. On a large table, the first of them on growing samples of their rows before that."""

    def __init__(
        self, problem: Problem, penalties: Penalties | None = None, footprint: bool = False, among: int = 1
    ) -> None:
        """The cores are shared `among` this many trials at once."""
        self._problem, self._penalties = problem, penalties or Penalties()
        self._footprint, self._among = footprint, among
        self._trainers: dict[tuple[int, float], Trainer] = {}
        folds = range(len(problem.folds))
        self._plan = [(1.0, folds[start : start + _FOLDS_A_STEP]) for start in folds[::_FOLDS_A_STEP]]
        while self._can_sample(share := self._plan[0][0] / _SAMPLE_GROWTH):
            self._plan.insert(0, (share, folds[:_FOLDS_A_STEP]))

    def __call__(self, params: Params, work: Work | None = None) -> Generator[Step, None, None]:
        """`work` stands for `fit_folds`, wherever that runs."""
        fits: list[_Fit] = []
        for index, (share, folds) in enumerate(self._plan):
            latest = (work or self.fit_folds)([_Job(params, fold, share) for fold in folds])
            fits = latest if 0 in folds else fits + latest
            yield self._step(fits, len(latest), share, final=index == len(self._plan) - 1)

    def fit_folds(self, jobs: Sequence[_Job]) -> list[_Fit]:
        cells = int(jobs[0].share * len(self._problem.folds[0][0]) * len(self._problem.examples.levels))
        return side_by_side(self._validate, jobs, cells, self._among)

    def expected_fits(self, budget: int) -> float:
        """How many fits of one fold, one after another, a raced search and its final fit take as long as."""
        reaching = (max(min(budget, 4), budget * _GOING_ON**index) for index in range(len(self._plan)))
        waves = (share * max(1, len(folds) / cores()) for share, folds in self._plan)
        return sum(trials * wave for trials, wave in zip(reaching, waves, strict=True)) + 4 / min(4, cores())

    def release(self) -> None:
        """Free the matrices."""
        self._trainers.clear()

    def _can_sample(self, share: float) -> bool:
        """A sample must hold enough rows, and enough of a rare class, to tell configurations apart."""
        target = self._problem.outcomes.target[self._problem.folds[0][0]]
        informative = int(min(np.count_nonzero(target), np.count_nonzero(target - 1)))
        return share * len(target) >= _SMALLEST_SAMPLE and share * informative >= _SMALLEST_SAMPLE / 20

    def _rows(self, fold: int, share: float) -> Fold:
        if share == 1:
            return self._problem.folds[fold]
        rng = np.random.default_rng([self._problem.seed, fold])
        training, validation = (
            np.sort(rng.permutation(rows)[: max(round(share * len(rows)), least)])
            for rows, least in zip(self._problem.folds[fold], (0, 2 * _SMALLEST_SAMPLE), strict=True)
        )
        return training, validation

    def _validate(self, job: _Job, threads: int) -> _Fit:
        (params, fold, share), problem = job, self._problem
        if (fold, share) not in self._trainers:
            self._trainers.setdefault((fold, share), problem.trainer(*self._rows(fold, share)))  # threads may race
        trainer = self._trainers[fold, share]
        model, prediction = trainer.validate(params, problem.seed, threads)
        # More rows bear more trees: this is the count for a fit on every development row.
        measures = {"trees": model.trees * (len(problem.outcomes) / len(trainer.rows)) ** 0.5}
        if self._footprint:
            measures |= problem.footprint(model)
        rows, score = trainer.validation, problem.score(trainer.validation, prediction)
        # Penalties are stated in the metric's units, so with them the metric stays.
        on_loss = problem.examples.arms and not (self._penalties.instability or self._penalties.complexity)
        merit = problem.robust_gain(rows, prediction) if on_loss else self._untied(rows, prediction, score)
        if not self._penalties.slices:  # they would only burden the network
            rows, prediction = rows[:0], prediction[:0]
        return _Fit(rows, prediction, score, merit, measures)

    def _untied(self, rows: np.ndarray, prediction: np.ndarray, score: float | None = None) -> float:
        """The score, but tau-b with its ties broken at random: else a trial could win by being coarse."""
        problem = self._problem
        if problem.metric.family == "kendall":
            return problem.metric.untied(problem.outcomes.take(rows), prediction)
        return problem.score(rows, prediction) if score is None else score

    def _step(self, fits: list[_Fit], trained: int, share: float, final: bool) -> Step:
        scores = tuple(fit.merit for fit in fits)
        measures = {name: float(np.mean([fit.measures[name] for fit in fits])) for name in fits[0].measures}
        measures |= {"trees": round(measures["trees"]), "metric": float(np.mean([fit.score for fit in fits]))}
        penalty = 0.0
        if self._penalties.instability:
            measures["instability"] = _spread(self._slice_scores(fits) if self._penalties.slices else scores)
            penalty += self._penalties.instability * measures["instability"]
        if self._penalties.complexity:
            penalty += self._penalties.complexity * np.log10(measures["size"])
        value = float(np.mean(scores)) - self._problem.metric.sign * penalty
        return Step(value=value, scores=scores, measures=measures, fits=trained, share=share, final=final)

    def _slice_scores(self, fits: list[_Fit]) -> list[float]:
        rows, prediction = np.concatenate([f.rows for f in fits]), np.concatenate([f.prediction for f in fits])
        masks = [mask[rows] for mask in self._penalties.slices]
        return [self._untied(rows[mask], prediction[mask]) for mask in masks if mask.sum() >= _SMALLEST_SLICE]


def _spread(scores: Iterable[float]) -> float:
    defined = [score for score in scores if np.isfinite(score)]
    return float(np.std(defined, ddof=1)) if len(defined) > 1 else 0.0
