"""The shipped prior, on someone else's XGBoost."""

import numpy as np
import optuna
import pandas as pd
import pytest
from scipy import stats
from sklearn.compose import make_column_transformer
from sklearn.datasets import make_classification, make_friedman1
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import OrdinalEncoder
from xgboost import XGBClassifier, XGBRegressor, XGBRFRegressor

from tunecourt import Sampler, SearchCV
from tunecourt.models.xgboost_space import prior

FIRST = prior().portfolio[0]
SPACE = {"max_depth": stats.randint(1, 9), "subsample": stats.uniform(0.5, 0.5), "n_estimators": stats.randint(5, 900)}
X, y = make_friedman1(400, random_state=0)


def tried(model, space, X=X, y=y, trials=1):
    return SearchCV(model, space, trials, cv=2, refit=False, random_state=0).fit(X, y).cv_results_["params"]


def test_the_portfolio_opens_with_as_many_trees_as_the_table_and_the_rate_call_for():
    noise = np.random.default_rng(0).normal(size=len(y))
    [learnable], [hopeless] = (tried(XGBRegressor(n_jobs=1, eta=0.1), SPACE, y=target) for target in (y, noise))
    [slow] = tried(XGBRegressor(n_jobs=1), SPACE | {"learning_rate": [0.01]}, y=noise)
    assert (learnable["max_depth"], learnable["subsample"]) == (FIRST["max_depth"], FIRST["subsample"])
    assert learnable["n_estimators"] > 5 * hopeless["n_estimators"]
    assert slow["n_estimators"] > 5 * hopeless["n_estimators"]


def test_with_the_trees_fixed_it_is_the_rate_that_follows_under_any_alias():
    space = {"eta": stats.loguniform(0.001, 1), "lambda": [0.01, 0.2, 50], "colsample_bytree": stats.uniform(0.2, 0.8)}
    [few], [many] = (tried(XGBRegressor(n_jobs=1, n_estimators=trees), space) for trees in (20, 100))
    assert few["eta"] > 3 * many["eta"]
    assert (few["lambda"], few["colsample_bytree"]) == (0.2, pytest.approx(FIRST["colsample_bynode"] ** 0.5, abs=1e-4))


def test_the_probe_goes_through_a_pipeline_and_later_trials_keep_near_the_best_number_of_trees():
    features, label = make_classification(300, 6, n_informative=3, n_classes=3, flip_y=0.7, random_state=0)
    frame = pd.DataFrame(features).add_prefix("x").assign(text=np.where(features[:, 0] > 0, "a", "b"))
    encode = make_column_transformer((OrdinalEncoder(), ["text"]), remainder="passthrough")
    pipeline = Pipeline([("encode", encode), ("model", XGBClassifier(n_jobs=1))])
    found = tried(pipeline, {f"model__{name}": given for name, given in SPACE.items()}, frame, pd.Series(label), 6)
    assert found[0]["model__n_estimators"] < 10  # a typical table would get 17
    assert max(params["model__n_estimators"] for params in found) < 150


@pytest.mark.parametrize(
    "model", [XGBRFRegressor(n_jobs=1, subsample=0.9), XGBRegressor(n_jobs=1, booster="dart", subsample=0.9)]
)
def test_it_is_not_used_on_what_is_no_plain_boosting(model):
    assert tried(model.set_params(n_estimators=3), {"subsample": SPACE["subsample"]}) == [{"subsample": 0.9}]


@pytest.mark.parametrize(("other", "informed"), [("reg_alpha", True), ("dropout", False)])
def test_a_study_of_xgboosts_parameters_opens_with_the_portfolio(other, informed):
    def objective(trial):
        trial.suggest_float("eta", 0.01, 0.3, log=True), trial.suggest_int("max_depth", 1, 10)
        return trial.suggest_float("subsample", 0.5, 1) + trial.suggest_float(other, 0, 1)

    study = optuna.create_study(sampler=Sampler(seed=0))
    study.optimize(objective, 6)
    portfolio = {"eta": FIRST["learning_rate"], "max_depth": FIRST["max_depth"], "subsample": FIRST["subsample"]}
    assert (study.trials[1].params == portfolio | {other: 0}) == informed


def test_of_listed_rates_the_nearest_by_ratio_is_taken():
    noise = np.random.default_rng(0).normal(size=len(y))
    assert tried(XGBRegressor(n_jobs=1), {"learning_rate": [0, 0.1, 0.3]}, y=noise) == [{"learning_rate": 0.1}]


def test_scores_that_tie_do_not_end_the_search():
    search = SearchCV(XGBRegressor(n_jobs=1, n_estimators=1), {"subsample": SPACE["subsample"]}, 5, cv=2)
    assert len(search.set_params(scoring=lambda *_: 0.495).fit(X, y).cv_results_["params"]) == 5


def test_what_the_prior_does_not_know_opens_as_the_estimator_has_it():
    space = {
        "eta": [0.03, 0.3],
        "max_leaves": [2, 8, 64],
        "scale_pos_weight": [1, 5, 25],
        "tree_method": ["exact", "approx", "hist"],
    }
    [first] = tried(XGBRegressor(n_jobs=1, n_estimators=np.int64(5), tree_method="hist"), space)
    assert first == {"eta": 0.3, "max_leaves": 64, "scale_pos_weight": 1, "tree_method": "hist"}
