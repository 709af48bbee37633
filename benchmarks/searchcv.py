"""SearchCV beside RandomizedSearchCV and Optuna's TPE: `python -m benchmarks.searchcv [diabetes|tables] [SEEDS]`.

Every arm gets the same estimator, space and folds, and one thread. Times are CPU seconds, the final fit included.
No constant or choice of the integration was made on these tables. `diabetes` takes about a minute, and `tables`
about five minutes a seed.
"""

import subprocess
import sys
import time
from collections.abc import Callable
from functools import cache, partial
from typing import Any
from unittest import mock

import numpy as np
import optuna
import pandas as pd
from scipy.stats import loguniform, randint, uniform
from sklearn.base import clone
from sklearn.datasets import load_diabetes
from sklearn.ensemble import GradientBoostingRegressor, HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.linear_model import ElasticNet
from sklearn.metrics import get_scorer
from sklearn.model_selection import RandomizedSearchCV, cross_val_score, train_test_split
from threadpoolctl import threadpool_limits
from xgboost import XGBClassifier, XGBRegressor

import tunecourt
from benchmarks.harness import print_table, remembered
from benchmarks.tables import TESTING, Table
from tunecourt.optimizer.loading import load_botorch

OURS, NO_SPACE, NO_PRIOR = "SearchCV", "SearchCV, given no space", "SearchCV without the prior"
RANDOM, TPE = "RandomizedSearchCV", "Optuna TPE"
TABLES, ROWS = TESTING[2::3], 1500
SPACES = {
    "XGBoost": {
        "n_estimators": randint(50, 501),
        "learning_rate": loguniform(0.01, 0.3),
        "max_depth": randint(2, 11),
        "min_child_weight": loguniform(0.5, 30),
        "subsample": uniform(0.5, 0.5),
        "colsample_bytree": uniform(0.4, 0.6),
        "reg_lambda": loguniform(0.1, 30),
    },
    "HistGradientBoosting": {
        "learning_rate": loguniform(0.01, 0.3),
        "max_leaf_nodes": randint(3, 33),
        "min_samples_leaf": randint(2, 80),
        "l2_regularization": loguniform(0.01, 100),
        "max_features": uniform(0.2, 0.8),
    },
}


def suggest(trial: optuna.Trial, name: str, given: Any) -> Any:
    if isinstance(given, list):
        return trial.suggest_categorical(name, given)
    low, high = given.support()
    if given.dist.name == "randint":
        return trial.suggest_int(name, int(low), int(high))
    return trial.suggest_float(name, low, high, log=given.dist.name == "loguniform")


def search(arm: Any, model: Any, space: Any, rows: Any, trials: int, seed: int, **terms: Any) -> dict[str, float]:
    """The best cross-validated score, the test score of that candidate refitted, and the time.

    `arm` is a name, or an Optuna sampler.
    """
    (X, test_X, y, test_y), began = rows, time.process_time()
    arm = optuna.samplers.TPESampler(seed=seed) if arm == TPE else arm
    if isinstance(arm, optuna.samplers.BaseSampler):

        def objective(trial: optuna.Trial) -> float:
            params = {name: suggest(trial, name, given) for name, given in space.items()}
            return cross_val_score(clone(model).set_params(**params), X, y, **terms).mean()

        study = optuna.create_study(direction="maximize", sampler=arm)
        study.optimize(objective, trials)
        score, best = study.best_value, clone(model).set_params(**study.best_params).fit(X, y)
    else:
        kind = RandomizedSearchCV if arm == RANDOM else tunecourt.SearchCV
        found = kind(model, None if arm == NO_SPACE else space, n_iter=trials, random_state=seed, **terms)
        if arm == NO_PRIOR:
            with mock.patch("tunecourt.integrations.searchcv.belief_about", return_value=None):
                found.fit(X, y)
        else:
            found.fit(X, y)
        score, best = found.best_score_, found.best_estimator_
    seconds = time.process_time() - began
    return {"cv": score, "test": get_scorer(terms["scoring"])(best, test_X, test_y), "seconds": seconds}


def runs(key: str, seeds: int, measure: Callable[[int], dict[str, float]]) -> pd.DataFrame:
    return pd.DataFrame([remembered(f"searchcv/{key}-{seed}", partial(measure, seed)) for seed in range(seeds)])


def diabetes(seeds: int) -> None:
    """The split, folds and space of a published hyperopt run, which selected an MSE of 3306, and 2761 on test.

    That run also searched `criterion`, which scikit-learn has since deprecated as having no effect.
    """
    rows, terms = train_test_split(*load_diabetes(return_X_y=True), test_size=0.2, random_state=42), {"cv": 5}
    boosting = {"n_estimators": randint(10, 101), "max_depth": randint(1, 6), "min_samples_split": uniform(0, 1)}
    problems = {
        "GradientBoostingRegressor": (GradientBoostingRegressor(random_state=42), boosting),
        "ElasticNet": (ElasticNet(max_iter=10_000), {"alpha": loguniform(1e-4, 10), "l1_ratio": uniform(0, 1)}),
    }
    lines = []
    for name, (model, space) in problems.items():
        for arm in (OURS, RANDOM, TPE):
            measure = partial(search, arm, model, space, rows, 24, scoring="neg_mean_squared_error", **terms)
            found = runs(f"diabetes/{name}/{arm}", seeds, measure).abs()
            spread = f"{found.cv.median():.0f} ({found.cv.min():.0f} to {found.cv.max():.0f})"
            lines.append((name, arm, spread, f"{found.test.median():.0f}", f"{found.seconds.median():.1f}"))
    print_table((f"Diabetes, 24 trials, {seeds} seeds", "Search", "Selected MSE", "Test MSE", "CPU seconds"), lines)


@cache
def numeric_rows(table: Table, seed: int, most: int = ROWS) -> tuple[np.ndarray, ...]:
    """Text becomes ordinal codes."""
    development, test = table.split(seed)
    frame = pd.concat([development[:most], test])
    y, cut = frame.pop(table.target).to_numpy(), len(frame) - len(test)
    numbers = (c if pd.api.types.is_numeric_dtype(c) else pd.factorize(c, sort=True)[0] for _, c in frame.items())
    X = np.column_stack(list(numbers)).astype(float)
    return X[:cut], X[cut:], y[:cut], y[cut:]


def on_table(family: str, table: Table, arm: Any, trials: int, seed: int) -> dict[str, float]:
    """Each seed has its own split. The score is AUC or R2, less that of the untuned estimator."""
    X, test_X, y, test_y = rows = numeric_rows(table, seed)
    two_valued = len(set(y)) == 2
    if family == "XGBoost":
        model = (XGBClassifier if two_valued else XGBRegressor)(n_jobs=1)
    else:
        model = (HistGradientBoostingClassifier if two_valued else HistGradientBoostingRegressor)(random_state=0)
    scoring = "roc_auc" if two_valued else "r2"
    found = search(arm, model, SPACES[family], rows, trials, seed, cv=3, scoring=scoring)
    return found | {"test": found["test"] - get_scorer(scoring)(clone(model).fit(X, y), test_X, test_y)}


def tables(seeds: int, families: tuple[str, ...] = tuple(SPACES), chosen: list[Table] = TABLES) -> None:
    for family in families:
        arms = [(OURS, 10), (OURS, 30), *[(NO_SPACE, 10), (NO_PRIOR, 10)] * (family == "XGBoost")]
        found = {
            (arm, trials): pd.concat(
                runs(f"{family}/{table.source}/{arm}-{trials}", seeds, partial(on_table, family, table, arm, trials))
                for table in chosen
            ).reset_index(drop=True)
            for arm, trials in (*arms, (RANDOM, 10), (RANDOM, 30), (TPE, 30))
        }
        peer, lines = found[TPE, 30], []
        for (arm, trials), each in found.items():
            lead, share = each.test - peer.test, np.exp(np.log(each.seconds / peer.seconds).mean())
            paired = f"{lead.mean():+.4f} ± {lead.sem():.4f}"
            lines.append((arm, trials, f"{each.test.mean():.4f}", paired, f"{each.seconds.mean():.1f}", f"{share:.2f}"))
        title = f"{family}, {len(chosen)} tables, {seeds} seeds"
        print_table((title, "Trials", "Test gain over untuned", "Less TPE's at 30", "CPU seconds", "Of TPE's"), lines)


def import_seconds() -> float:
    """What a first search pays, once in a process that has loaded scikit-learn. The tables leave it out."""
    program = (
        "import sklearn.model_selection, time; began = time.process_time(); import tunecourt; tunecourt.SearchCV; "
        "import tunecourt.optimizer.acquisition; print(time.process_time() - began)"
    )
    return float(subprocess.run([sys.executable, "-c", program], capture_output=True, check=True).stdout)


if __name__ == "__main__":
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    load_botorch().result()
    parts = [part for part in (diabetes, tables) if part.__name__ in sys.argv] or [diabetes, tables]
    with threadpool_limits(1):
        for part in parts:
            part(int(sys.argv[-1]) if sys.argv[-1].isdigit() else 5 if part is diabetes else 1)
    print(f"Imports, once a process: {import_seconds():.1f} CPU seconds.")
