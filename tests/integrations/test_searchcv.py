import pickle
import threading

import joblib
import numpy as np
import pytest
import sklearn
from scipy import stats
from sklearn.base import BaseEstimator, RegressorMixin, clone
from sklearn.callback import FitCallback
from sklearn.datasets import make_regression
from sklearn.exceptions import FitFailedWarning
from sklearn.linear_model import Ridge
from sklearn.metrics import make_scorer, mean_squared_error
from sklearn.model_selection import GroupKFold, KFold, RandomizedSearchCV, cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeRegressor
from sklearn.utils.estimator_checks import check_estimator

from tunecourt import InputError, SearchCV

X, y = make_regression(60, 4, noise=20, random_state=0)
ALPHAS = {"alpha": [0.1, 10, 1000]}


class Bowl(RegressorMixin, BaseEstimator):
    """It scores best at a=0.3 and b=7, and cannot be fitted above `fails_above`."""

    def __init__(self, a=0.9, b=1, fails_above=np.inf):
        self.a, self.b, self.fails_above = a, b, fails_above

    def fit(self, X, y):
        if self.a > self.fails_above:
            raise RuntimeError("too steep")
        self.rows_ = X[:, 0].sum()
        return self

    def score(self, X, y):
        return -((self.a - 0.3) ** 2) - (self.b - 7) ** 2 / 400


def by_params(results):
    order = np.argsort([str(params) for params in results["params"]])
    return {key: np.asarray(values)[order].tolist() for key, values in results.items() if not key.endswith("_time")}


@pytest.mark.parametrize(
    "terms",
    [
        {"return_train_score": True},
        {"scoring": ["r2", "neg_mean_absolute_error"], "refit": "r2"},
        {"scoring": lambda model, X, y: {"a": model.score(X, y), "b": 1}, "refit": "a"},
        {"scoring": {"a": "r2"}, "refit": False},
        {"refit": lambda results: int(np.nanargmin(results["mean_test_score"]))},
        {"error_score": -5, "return_train_score": True},
    ],
)
def test_on_a_grid_that_both_exhaust_it_gives_what_randomized_search_gives(terms):
    space, weights, groups = {"alpha": [-1, 0.1, 10, 1000]}, np.arange(60.0), np.arange(60) % 7
    with pytest.warns() as caught:
        ours, theirs = (
            kind(Ridge(), param_distributions=space, n_iter=4, cv=GroupKFold(3), **terms).fit(
                X, y, groups=groups, sample_weight=weights
            )
            for kind in (SearchCV, RandomizedSearchCV)
        )
    assert sum(each.category is FitFailedWarning for each in caught) == 2
    assert list(ours.cv_results_) == list(theirs.cv_results_)
    np.testing.assert_equal(by_params(ours.cv_results_), by_params(theirs.cv_results_))
    assert set(dir(theirs)) <= set(dir(ours))
    for name in ("best_params_", "best_score_", "n_splits_", "multimetric_"):
        assert getattr(ours, name, None) == getattr(theirs, name, None)
    assert terms.get("refit") is False or ours.score(X, y) == theirs.score(X, y)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(("model", "space"), [(Ridge(), {"alpha": [1.0]}), (GaussianNB(), {"var_smoothing": [1e-9]})])
def test_it_passes_every_estimator_check_that_randomized_search_passes(model, space):
    def passed(kind):
        search = kind(model, space, n_iter=1, cv=2, error_score="raise", random_state=0)
        return [check["check_name"] for check in check_estimator(search, on_fail=None) if check["status"] == "passed"]

    theirs = passed(RandomizedSearchCV)
    assert len(theirs) > 40
    assert set(theirs) <= set(passed(SearchCV))


def test_it_finds_what_random_search_misses_and_repeats_itself_given_a_seed():
    space = {"a": stats.uniform(0, 1), "b": list(range(20, 0, -1))}
    ours, theirs = (kind(Bowl(), space, n_iter=16, cv=2, random_state=1) for kind in (SearchCV, RandomizedSearchCV))
    assert ours.fit(X, y).best_params_ == {"a": pytest.approx(0.3, abs=0.02), "b": 7}
    assert ours.best_score_ > theirs.fit(X, y).best_score_
    assert ours.cv_results_["params"][0] == {"a": 0.9, "b": 1}
    a, b, c = (SearchCV(Bowl(), space, 4, cv=2, random_state=seed).fit(X, y).cv_results_ for seed in (1, 1, 2))
    assert a["params"] == b["params"] != c["params"]


@pytest.mark.parametrize(
    "cv", [lambda: KFold(3, shuffle=True), lambda: KFold(3, shuffle=True).split(X)], ids=["splitter", "generator"]
)
def test_every_candidate_meets_the_same_folds(cv):
    search = SearchCV(Bowl(), {"b": [1, 2, 3]}, cv=cv(), scoring=lambda model, X, y: model.rows_).fit(X, y)
    assert [len(set(search.cv_results_[f"split{fold}_test_score"])) for fold in range(3)] == [1, 1, 1]


def test_a_spent_generator_of_folds_is_named():
    search = SearchCV(Ridge(), ALPHAS, cv=KFold(3).split(X)).fit(X, y)
    with pytest.raises(InputError, match="generator"):
        search.fit(X, y)


def test_a_failing_candidate_spends_a_trial_and_is_avoided_even_where_its_error_score_is_high():
    search = SearchCV(Bowl(b=7, fails_above=0.5), {"a": stats.uniform(0, 1)}, 14, cv=2, random_state=0, refit=False)
    with pytest.warns(FitFailedWarning, match="too steep"):
        results = search.set_params(error_score=1).fit(X, y).cv_results_
    failed = results["mean_test_score"] == 1
    assert len(failed) == 14
    assert failed.tolist() == [params["a"] > 0.5 for params in results["params"]]
    assert failed[0]
    assert results["mean_test_score"][~failed].max() > -0.001
    assert failed[4:].mean() < 0.4


def test_errors_that_are_no_candidates_fault_end_the_search_as_they_are():
    with pytest.raises(RuntimeError, match="too steep"):
        SearchCV(Bowl(fails_above=0), {"a": [1, 2]}, error_score="raise").fit(X, y)
    with pytest.raises(ValueError, match=r"(?s)All the 10 fits failed.*too steep"):
        SearchCV(Bowl(fails_above=0), {"a": [1, 2]}).fit(X, y)
    with pytest.raises(ValueError, match="Invalid parameter 'alfa'"):
        SearchCV(Ridge(), {"alfa": [1, 2]}).fit(X, y)


def test_a_pipeline_may_swap_its_steps_and_the_search_clones_pickles_and_nests():
    tree = DecisionTreeRegressor(random_state=0)
    space = [
        {"scale": [StandardScaler(), "passthrough"], "model__alpha": stats.loguniform(0.01, 1)},
        {"model": [tree], "model__max_depth": [1, None]},
    ]
    search = SearchCV(Pipeline([("scale", None), ("model", Ridge())]), space, 6, cv=2, random_state=0).fit(X, y)
    assert {frozenset(params) for params in search.cv_results_["params"]} == set(map(frozenset, space))
    assert isinstance(search.best_estimator_[-1], Ridge)
    assert tree.max_depth is None
    saved = pickle.dumps(search)
    assert X[0].tobytes() not in saved
    assert pickle.loads(saved).predict(X).tolist() == search.predict(X).tolist()
    assert cross_val_score(clone(search).set_params(n_iter=2), X, y, cv=2).min() > 0.7


def test_workers_change_no_result():
    with joblib.parallel_config("threading"):
        one, two = (SearchCV(Ridge(), ALPHAS, n_jobs=jobs, random_state=0).fit(X, y) for jobs in (1, 2))
    assert by_params(one.cv_results_) == by_params(two.cv_results_)


@pytest.mark.filterwarnings("ignore")
def test_with_jobs_to_spare_candidates_run_side_by_side_and_still_repeat_themselves():
    together = threading.Barrier(4, timeout=20)

    def scoring(model, X, y):
        together.wait()
        assert sklearn.get_config()["working_memory"] == 7
        return model.score(X, y)

    def search(model, n_iter, **terms):
        return SearchCV(model, {"a": stats.uniform(0, 1)}, n_iter, cv=2, n_jobs=4, random_state=0, **terms).fit(X, y)

    with joblib.parallel_config("threading"), sklearn.config_context(working_memory=7):
        first, second = search(Bowl(), 10, scoring=scoring, error_score="raise"), search(Bowl(), 10)
        results = search(Bowl(b=7, fails_above=0.2), 11).cv_results_
        with pytest.raises(RuntimeError, match="too steep"):
            search(Bowl(fails_above=0.5), 10, error_score="raise")
    assert first.cv_results_["params"] == second.cv_results_["params"]
    expected = [np.nan if a > 0.2 else -((a - 0.3) ** 2) for a in results["param_a"]]
    assert len(expected) == 11
    np.testing.assert_allclose(results["mean_test_score"], expected)


def test_metadata_is_routed():
    weights, groups = np.arange(60.0), np.arange(60) % 7
    with sklearn.config_context(enable_metadata_routing=True):
        model = Ridge().set_fit_request(sample_weight="fitted")
        scoring = make_scorer(mean_squared_error, greater_is_better=False).set_score_request(sample_weight="scored")
        ours, theirs = (
            kind(model, ALPHAS, n_iter=3, cv=GroupKFold(3), scoring=scoring).fit(
                X, y, fitted=weights, scored=weights[::-1], groups=groups
            )
            for kind in (SearchCV, RandomizedSearchCV)
        )
    assert by_params(ours.cv_results_) == by_params(theirs.cv_results_)


def test_verbose_gives_a_line_a_candidate_and_callbacks_see_every_fit(capsys):
    class Recorder(FitCallback):
        def setup(self, estimator, context):
            self.ended = []

        def on_fit_task_end(self, estimator, context):
            self.ended.append(context.task_name)

        def teardown(self, estimator, context):
            pass

        on_fit_task_begin = teardown

    SearchCV(Ridge(), {"alpha": [0.1, 1]}, cv=2, verbose=1).set_callbacks(recorder := Recorder()).fit(X, y)
    assert [line[:16] for line in capsys.readouterr().out.splitlines()] == ["Candidate 1 of 2", "Candidate 2 of 2"]
    assert recorder.ended[:7] == ["candidate-split-evaluation", "candidate-split-evaluation", "trials"] * 2 + ["search"]


@pytest.mark.parametrize(
    ("terms", "message"),
    [
        ({}, "no usual space for Bowl"),
        ({"space": ALPHAS, "param_distributions": ALPHAS}, "Give one of"),
        ({"space": ALPHAS, "llm": "m"}, "Give one of"),
        ({"llm_url": "http://127.0.0.1:1/v1"}, "needs --llm"),
        ({"space": "none.toml"}, "Cannot read none.toml"),
        ({"space": [1, 2]}, "list of dicts"),
    ],
)
def test_a_space_that_is_missing_or_given_twice_is_a_clear_error(terms, message):
    with pytest.raises(InputError, match=message):
        SearchCV(Bowl(), **terms).fit(X, y)
