"""What the prior needs to know of one of XGBoost's estimators, and of the rows that it will be fitted to."""

from typing import Any

import numpy as np
from sklearn.base import clone, is_classifier
from sklearn.pipeline import Pipeline
from sklearn.utils import _safe_indexing

from tunecourt.integrations.axes import plain
from tunecourt.integrations.candidates import Candidates
from tunecourt.integrations.usual import family, last_step
from tunecourt.models.xgboost_space import PROBE, UNTUNED_TREES
from tunecourt.optimizer.belief import Belief
from tunecourt.workflows.boosting import boosted_belief, is_tuned

Fold = tuple[np.ndarray, np.ndarray]
_STOPPING = {"n_estimators": 1000, "early_stopping_rounds": 12, "eval_metric": None, "callbacks": None}


def belief_about(estimator: Any, candidates: Candidates, X: Any, y: Any, fold: Fold) -> Belief | None:
    """None unless the estimator ends in boosted trees of XGBoost's, and the space tunes those."""
    if len(candidates.axes) > 1:
        return None
    [axes], estimator = candidates.axes, clone(estimator).set_params(**clone(candidates.fixed[0], safe=False))
    prefix, model = last_step(estimator)
    replaced = any(f"{prefix}booster__".startswith(f"{name}__") for name in axes)
    if replaced or family(model) != "xgboost.XGB" or model.booster not in (None, "gbtree"):
        return None
    searched = {name: name.removeprefix(prefix) for name in axes if name.startswith(prefix) and axes[name].literal}
    if not any(map(is_tuned, searched.values())):
        return None
    try:
        traits = _traits(estimator, X, y, fold)
    except Exception:  # it may need fit parameters; if it is at fault, the trials will say so
        traits = None
    fixed = model.get_params() | {"n_estimators": model.n_estimators or UNTUNED_TREES}
    fixed = {name: plain(value) for name, value in fixed.items()}
    return boosted_belief(candidates.space, searched, fixed, traits, candidates.nearest(estimator.get_params()))


def _traits(estimator: Any, X: Any, y: Any, fold: Fold) -> dict[str, float]:
    """From one quick fit with early stopping, as `tune` measures them."""
    (training, label), (validation, truth) = ((_safe_indexing(X, rows), _safe_indexing(y, rows)) for rows in fold)
    while isinstance(estimator, Pipeline):
        if len(estimator) > 1:
            head = clone(estimator[:-1])
            training, validation = head.fit_transform(training, label), head.transform(validation)
        estimator = estimator[-1]
    kept = {name: value for name, value in estimator.get_params().items() if not is_tuned(name)}
    probe = type(estimator)(**kept | PROBE | _STOPPING)
    probe.fit(training, label, eval_set=[(validation, truth)], verbose=False)
    truth = np.asarray(truth, dtype=float).reshape(len(fold[1]), -1)
    if is_classifier(probe) and truth.shape[1] == 1:
        truth = truth == probe.classes_
    prediction = (probe.predict_proba if is_classifier(probe) else probe.predict)(validation).reshape(truth.shape)
    return {
        "log_rows": float(np.log(len(fold[0]) + len(fold[1]))),
        "log_columns": float(np.log(probe.n_features_in_)),
        "two_valued": float(is_classifier(probe)),
        "log_rounds": float(np.log(probe.best_iteration + 1)),
        "explained": float(1 - np.mean((truth - prediction) ** 2) / (truth.var(axis=0).mean() or 1)),
    }
