"""The search in the place of scikit-learn's `RandomizedSearchCV`."""

import os
import warnings
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from numbers import Integral
from typing import Any

import numpy as np
from joblib import effective_n_jobs
from sklearn import config_context, get_config
from sklearn.model_selection._search import BaseSearchCV
from sklearn.utils import check_random_state
from sklearn.utils._param_validation import Interval

from tunecourt.core.advice import Ruling
from tunecourt.core.contract import check_budget
from tunecourt.core.errors import InputError
from tunecourt.core.space import Params, SearchSpace
from tunecourt.core.trial import Trial
from tunecourt.integrations.batches import Batches
from tunecourt.integrations.candidates import Candidates
from tunecourt.integrations.evaluation import Evaluation, Fatal, Fit, SameFolds
from tunecourt.integrations.probe import Fold, belief_about
from tunecourt.integrations.restless import Restless
from tunecourt.integrations.usual import last_step, usual_space
from tunecourt.optimizer.designs import Random, count_up_to
from tunecourt.optimizer.driver import drive
from tunecourt.optimizer.search import Search
from tunecourt.optimizer.strategy import Proposal, Setting
from tunecourt.optimizer.study import Study

_SPACES = [Mapping, list, tuple, str, os.PathLike, SearchSpace, None]
_LEAST_ROUNDS = 5


class SearchCV(BaseSearchCV):
    """Bayesian search over an estimator's parameters, with the arguments and attributes of `RandomizedSearchCV`.

    `space`, or `param_distributions`, is a dict of lists, SciPy distributions or Tunecourt's tables; a list of such
    dicts; or a TOML file. Without one, the model `llm` proposes it, or a well-known estimator gets its usual one.
    `n_iter` candidates run, none twice and all on the same folds.
    Higher scores are better. Of several metrics, the search follows the one that `refit` names, or else the first.

    After `fit`, `space_` is the space that was searched, and `rulings_` what became of each of the LLM's proposals.
    """

    verbose: int
    _parameter_constraints = {  # noqa: RUF012
        **BaseSearchCV._parameter_constraints,
        "space": _SPACES,
        "param_distributions": _SPACES,
        "n_iter": [Interval(Integral, 1, None, closed="left")],
        "random_state": ["random_state"],
        "llm": [str, None],
        "llm_url": [str, None],
    }

    def __init__(
        self,
        estimator: Any,
        space: Any = None,
        n_iter: int = 30,
        *,
        param_distributions: Any = None,
        scoring: Any = None,
        n_jobs: int | None = None,
        refit: Any = True,
        cv: Any = None,
        verbose: int = 0,
        pre_dispatch: int | str = "2*n_jobs",
        random_state: int | np.random.RandomState | None = None,
        error_score: float | str = np.nan,
        return_train_score: bool = False,
        llm: str | None = None,
        llm_url: str | None = None,
    ) -> None:
        super().__init__(
            estimator,
            scoring=scoring,
            n_jobs=n_jobs,
            refit=refit,
            cv=cv,
            verbose=verbose,
            pre_dispatch=pre_dispatch,
            error_score=error_score,
            return_train_score=return_train_score,
        )
        self.space, self.param_distributions, self.n_iter = space, param_distributions, n_iter
        self.random_state, self.llm, self.llm_url = random_state, llm, llm_url

    def _check_input_parameters(self, X: Any, y: Any, split_params: dict[str, Any]) -> None:
        """The one hook of `fit` that is shown the rows."""
        if not (folds := list(self._checked_cv_orig.split(X, y, **split_params))):
            raise InputError("cv gave no folds. A generator serves one fit only: make it a list.")
        self._rows = X, y, folds

    def _format_results(self, candidate_params: Any, n_splits: int, out: list[Fit], more_results: Any = None) -> Any:
        """`fit` would tabulate after every candidate. `_run_search` does so once, when it has the failed ones too."""
        return {"fits": out}

    def _run_search(self, evaluate_candidates: Callable[..., dict[str, Any]], *, callback_ctx: Any = None) -> None:
        X, y, folds = self._rows
        del self._rows  # or they would be pickled with the search
        rng, config, results = check_random_state(self.random_state), get_config(), {}
        self.space_, self.rulings_ = self._chosen_space(X, y)
        candidates = Candidates(self.space_, rng)
        setting = self._setting(candidates, int(rng.randint(2**31 - 1)), X, y, folds)
        task = callback_ctx.subcontext("search", max_subtasks=None).call_on_fit_task_begin(estimator=self)

        def fit_all(batch: list[Params]) -> list[Fit]:
            nonlocal results
            count, settings = len(batch) * len(folds), map(candidates.settings, batch)
            part = task.subcontext("trials", max_subtasks=count, sequential_subtasks=False)
            part.call_on_fit_task_begin(estimator=self)
            # The fits keep the verbosity that they were given. Only the heading of each call is left out.
            verbose, self.verbose = self.verbose, 0
            try:
                with config_context(**config):  # which is the caller's thread's own
                    results = evaluate_candidates(settings, cv=SameFolds(folds), callback_ctx=part)
            finally:
                self.verbose = verbose
                part.call_on_fit_task_end(estimator=self)
            return results.pop("fits")[-count:]

        evaluation = Evaluation(fit_all, len(folds), self.refit, self.error_score)
        trials = self._spend(candidates, setting, evaluation)
        tried = [candidates.settings(trial.params) for trial in trials]
        results.update(super()._format_results(tried, len(folds), evaluation.fits(trials)))
        task.call_on_fit_task_end(estimator=self)

    def _chosen_space(self, X: Any, y: Any) -> tuple[Any, tuple[Ruling, ...]]:
        given = [space for space in (self.space, self.param_distributions) if space is not None]
        advised = self.llm is not None or self.llm_url is not None
        if len(given) + advised > 1:
            raise InputError("Give one of space, param_distributions and llm: each sets the space to search.")
        if given:
            return given[0], ()
        name, usual = type(last_step(self.estimator)[1]).__name__, usual_space(self.estimator)
        rulings: tuple[Ruling, ...] = ()
        why = f"There is no usual space for {name}"
        if advised:
            from tunecourt.integrations.advised import advised_space  # late, since few need the agent

            space, rulings, why = advised_space(self, X, y)
            if space:
                return space, rulings
            if usual:
                warnings.warn(f"{why}. The usual space for {name} is searched instead.", stacklevel=2)
        if not usual:
            raise InputError(f"{why}. Give a space, such as {{'alpha': [0.1, 1, 10]}}{', or llm=' * (not advised)}.")
        return usual, rulings

    def _setting(self, candidates: Candidates, seed: int, X: Any, y: Any, folds: Sequence[Fold]) -> Setting:
        """Candidates run side by side only where one would leave half of the jobs idle, since each then knows less."""
        check_budget(self.n_iter)
        budget = count_up_to(candidates.space, int(self.n_iter))
        width = max(1, min(effective_n_jobs(self.n_jobs) // len(folds), budget // _LEAST_ROUNDS))
        belief = belief_about(self.estimator, candidates, X, y, folds[0]) if candidates.exceeds(budget) else None
        return Setting(budget, seed, belief=belief, parallel=width)

    def _spend(self, candidates: Candidates, setting: Setting, evaluation: Evaluation) -> list[Trial]:
        space, budget, verbose = candidates.space, setting.budget, self.verbose
        # A budget that covers the space needs no model, nor the second that it takes to load one.
        strategy = Restless(setting) if candidates.exceeds(budget) else Random(setting)
        starts = [] if setting.belief else [Proposal(candidates.nearest(self.estimator.get_params()), "warm-start")]
        outcome_of, shown = Batches(evaluation.run, setting.parallel, budget), set[int]()

        def report(history: Sequence[Trial]) -> None:
            for trial in (trial for trial in history if verbose and trial.number not in shown):
                shown.add(trial.number)
                score = "failed" if trial.value is None else f"score {trial.value:.6g}"
                print(f"Candidate {trial.number + 1} of {budget}: {score}, with {candidates.settings(trial.params)}")

        with closing(Study(None, space, setting.goal)) as study:
            search = Search(study, space, strategy, setting, starts)
            try:
                drive(search, lambda params: evaluation.steps(params, outcome_of(params)), on_trial=report)
                return search.history
            except Fatal as fatal:
                error = fatal.__cause__ or fatal
        raise error
