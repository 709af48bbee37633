"""scikit-learn's evaluation of candidates, as the objective of a search."""

import warnings
from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from sklearn.exceptions import FitFailedWarning

from tunecourt.core.trial import Step

Fit = dict[str, Any]
"""scikit-learn's record of one candidate on one fold."""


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
    """`fit_all` gives a candidate's fits, one for each fold. Of several metrics, `metric` leads, or else the first."""

    fit_all: Callable[[dict[str, Any]], list[Fit]]
    folds: int
    metric: Any
    error_score: Any
    candidates: list[dict[str, Any]] = field(default_factory=list)
    _outcomes: list[list[Fit] | ValueError] = field(default_factory=list)

    def steps(self, settings: dict[str, Any]) -> Generator[Step, None, None]:
        """One step, of all the folds: `cv_results_` promises every split of every candidate."""
        self.candidates.append(settings)
        try:
            fits = self.fit_all(settings)
        except Exception as error:
            # scikit-learn gives up when all the fits of a call fail, and here a call is one candidate.
            if self.error_score == "raise" or f"All the {self.folds} fits failed" not in str(error):
                raise Fatal from error
            self._outcomes.append(ValueError(error))
            raise
        self._outcomes.append(fits)
        if any(fit["fit_error"] for fit in fits):
            raise RuntimeError("some of its fits failed")
        scores = [self._leading(fit["test_scores"]) for fit in fits]
        yield Step(value=float(np.mean(scores)), scores=tuple(scores), fits=len(fits))

    def _leading(self, scores: Any) -> float:
        return float(scores.get(self.metric, next(iter(scores.values()))) if isinstance(scores, dict) else scores)

    def fits(self) -> list[Fit]:
        """Of every candidate, in order. Those of one that failed throughout score `error_score`."""
        errors = [outcome for outcome in self._outcomes if isinstance(outcome, ValueError)]
        if not errors:
            return [fit for outcome in self._outcomes for fit in outcome]  # type: ignore[union-attr]
        count, details = len(errors) * self.folds, f"The first candidate to fail said:{errors[0]}"
        if len(errors) == len(self._outcomes):
            raise ValueError(f"All the {count} fits failed. {details}")
        total = len(self._outcomes) * self.folds
        failed = f"{count} fits failed out of a total of {total}, and score {self.error_score}."
        warnings.warn(f"{failed} {details}", FitFailedWarning, stacklevel=2)
        sound = next(outcome for outcome in self._outcomes if isinstance(outcome, list))
        blank = [*map(self._blanked, sound)]
        return [fit for outcome in self._outcomes for fit in (outcome if isinstance(outcome, list) else blank)]

    def _blanked(self, fit: Fit) -> Fit:
        scores = fit["test_scores"]
        lost = dict.fromkeys(scores, self.error_score) if isinstance(scores, dict) else self.error_score
        return fit | {
            key: lost if key.endswith("_scores") else 0.0 for key in fit if key.endswith(("_scores", "_time"))
        }
