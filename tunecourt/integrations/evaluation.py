"""scikit-learn's evaluation of candidates, as the objective of a search."""

import warnings
from collections.abc import Callable, Generator, Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeGuard

import numpy as np
from sklearn.exceptions import FitFailedWarning

from tunecourt.core.space import Params, identity
from tunecourt.core.trial import Step, Trial

Fit = dict[str, Any]
"""scikit-learn's record of one candidate on one fold."""
Outcome = list[Fit] | str
"""A candidate's fits, or why scikit-learn kept none."""


class Fatal(BaseException):
    """Carries an error past the driver, which would take it for one failed trial. It is the `__cause__`."""


@dataclass(frozen=True)
class SameFolds:
    """A splitter that shuffles would otherwise give each candidate other folds."""

    folds: Sequence[tuple[np.ndarray, np.ndarray]]

    def split(self, *_: Any, **__: Any) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        return iter(self.folds)


@dataclass
class Evaluation:
    """`fit_all` fits each configuration to each fold. Of several metrics, `metric` leads, or else the first."""

    fit_all: Callable[[list[Params]], list[Fit]]
    folds: int
    metric: Any
    error_score: Any
    _outcomes: dict[Hashable, Outcome] = field(default_factory=dict)

    def run(self, batch: list[Params]) -> list[Outcome]:
        count = len(batch) * self.folds
        try:
            fits = self.fit_all(batch)
        except Exception as error:
            # scikit-learn gives up when all the fits of a call fail, and here a call may be one candidate.
            if self.error_score == "raise" or f"All the {count} fits failed" not in str(error):
                raise Fatal from error
            return [str(error)] * len(batch)
        return [fits[start : start + self.folds] for start in range(0, count, self.folds)]

    def steps(self, params: Params, outcome: Outcome) -> Generator[Step, None, None]:
        """One step, of all the folds: `cv_results_` promises every split of every candidate."""
        self._outcomes[identity(params)] = outcome
        if isinstance(outcome, str) or any(fit["fit_error"] for fit in outcome):
            raise RuntimeError("it could not be fitted")
        scores = [self._leading(fit["test_scores"]) for fit in outcome]
        yield Step(value=float(np.mean(scores)), scores=tuple(scores), fits=self.folds)

    def _leading(self, scores: Any) -> float:
        return float(scores.get(self.metric, next(iter(scores.values()))) if isinstance(scores, dict) else scores)

    def fits(self, trials: Sequence[Trial]) -> list[Fit]:
        """Of these trials, in order. Those that scikit-learn gave up on score `error_score`."""
        outcomes = [self._outcomes[identity(trial.params)] for trial in trials]
        errors, kept = [each for each in outcomes if isinstance(each, str)], [*filter(_is_kept, outcomes)]
        count, total = len(errors) * self.folds, len(outcomes) * self.folds
        if not kept:
            raise ValueError(f"All the {total} fits failed. Of the first of them:{errors[0]}")
        if errors:
            failed = f"{count} fits failed out of a total of {total}, and score {self.error_score}."
            warnings.warn(f"{failed} Of the first of them:{errors[0]}", FitFailedWarning, stacklevel=2)
        blank = [*map(self._blanked, kept[0])]
        return [fit for outcome in outcomes for fit in (outcome if _is_kept(outcome) else blank)]

    def _blanked(self, fit: Fit) -> Fit:
        scores = fit["test_scores"]
        lost = dict.fromkeys(scores, self.error_score) if isinstance(scores, dict) else self.error_score
        return fit | {key: lost for key in fit if key.endswith("_scores")} | {"fit_time": 0.0, "score_time": 0.0}


def _is_kept(outcome: Outcome) -> TypeGuard[list[Fit]]:
    return isinstance(outcome, list)
