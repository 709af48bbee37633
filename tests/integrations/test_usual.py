import numpy as np
import pytest
from sklearn.base import clone
from sklearn.datasets import make_regression
from sklearn.linear_model import Lasso
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import all_estimators
from xgboost import XGBClassifier, XGBRFRegressor

from tunecourt import SearchCV
from tunecourt.integrations.candidates import Candidates
from tunecourt.integrations.usual import usual_space
from tunecourt.optimizer.cube import Cube


@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_both_ends_of_every_usual_range_are_legal():
    known = 0
    for _, kind in all_estimators(["classifier", "regressor"]):
        try:
            model = kind()
        except TypeError:  # it wraps another
            continue
        if space := usual_space(model):
            known, candidates = known + 1, Candidates(space, None)
            for end in (0.0, 1.0):
                settings = candidates.settings(Cube(candidates.space).params(np.full(len(space), end)))
                clone(model).set_params(**settings)._validate_params()
    assert known >= 30


@pytest.mark.parametrize(
    ("model", "has", "lacks"),
    [
        (Lasso(), "alpha", "l1_ratio"),
        (XGBClassifier(), "learning_rate", "gamma"),
        (XGBRFRegressor(), "max_depth", "eta"),
    ],
)
def test_an_estimator_gets_only_what_tunes_it(model, has, lacks):
    assert has in usual_space(model)
    assert lacks not in usual_space(model)


def test_with_no_space_the_last_step_is_tuned_from_its_own_settings_on():
    X, y = make_regression(60, 5, random_state=0)
    pipeline = make_pipeline(StandardScaler(), make_pipeline(Lasso(alpha=10)))
    search = SearchCV(pipeline, n_iter=4, cv=2, random_state=0).fit(X, y)
    assert search.cv_results_["params"][0] == {"pipeline__lasso__alpha": 10}
    assert list(search.space_) == list(search.best_params_)
    assert search.best_score_ > max(0, search.cv_results_["mean_test_score"][0])
