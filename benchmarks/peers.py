"""The peers: plain scripts around native XGBoost, which import nothing of Tunecourt.

Each gets Tunecourt's features, label, folds and default region, matrices built once a fold, early stopping and all
cores. `python -m benchmarks.peers TASK PEER [DEVICE]` runs one on a pickled task, as a process of its own.
"""

import json
import pickle
import sys
import time
import warnings
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import optuna
import xgboost
from scipy.stats import kendalltau
from sklearn.metrics import roc_auc_score

Task = dict[str, Any]
Tables = dict[str, dict[str, Any]]
PEERS = ("Optuna TPE", "Optuna GP", "FLAML BlendSearch", "Random")
PATIENCE, MOST_TREES = 30, 2000


def score(metric: str, target: np.ndarray, prediction: np.ndarray) -> float:
    if metric == "lift@10%":
        return float(target[np.argsort(-prediction)[: round(len(target) / 10)]].mean() / target.mean())
    return float(roc_auc_score(target, prediction) if metric == "auc" else kendalltau(target, prediction)[0])


def suggest(trial: optuna.Trial, space: Tables) -> dict[str, Any]:
    for name, table in space.items():
        if "values" in table:
            trial.suggest_categorical(name, table["values"])
        elif table["type"] == "int":
            trial.suggest_int(name, int(table["low"]), int(table["high"]), log=table.get("log", False))
        else:
            trial.suggest_float(name, table["low"], table["high"], log=table.get("log", False))
    return trial.params


def maximize(peer: str, function: Callable[[dict[str, Any]], float], space: Tables, budget: int, seed: int) -> None:
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    warnings.simplefilter("ignore")
    if peer == "FLAML BlendSearch":
        return _blend_search(function, space, budget, seed)
    samplers = {"Optuna TPE": "TPESampler", "Optuna GP": "GPSampler", "Random": "RandomSampler"}
    study = optuna.create_study(direction="maximize", sampler=getattr(optuna.samplers, samplers[peer])(seed=seed))
    study.optimize(lambda trial: function(suggest(trial, space)), n_trials=budget)


def _blend_search(function: Callable[[dict[str, Any]], float], space: Tables, budget: int, seed: int) -> None:
    from flaml import BlendSearch, tune

    def domain(table: dict[str, Any]) -> Any:
        if "values" in table:
            return tune.choice(table["values"]) if len(table["values"]) > 1 else table["values"][0]
        if table["type"] == "int":
            return tune.randint(int(table["low"]), int(table["high"]) + 1)
        return (tune.loguniform if table["log"] else tune.uniform)(table["low"], table["high"])

    config, goal = {name: domain(table) for name, table in space.items()}, {"metric": "score", "mode": "max"}
    # Its documentation asks for a cheap starting value of each parameter that drives the cost.
    search = BlendSearch(space=config, low_cost_partial_config={"max_depth": 2}, seed=seed, num_samples=budget, **goal)
    tune.run(lambda p: {"score": function(p)}, config, search_alg=search, num_samples=budget, verbose=0, **goal)


def tune(peer: str, task: Task, budget: int, seed: int, device: str = "cpu") -> dict[str, float]:
    """Search, fit the best trial on all development rows, and score it on the test rows."""
    began, cpu = time.perf_counter(), time.process_time()
    features, label, folds = task["features"], task["label"], task["folds"]
    loss = {"objective": "binary:logistic" if task["two_valued"] else "reg:squarederror", "seed": seed}
    loss["device"] = device

    typed = {"feature_types": task["types"], "enable_categorical": True}

    def binned(rows: Any, bins: int) -> xgboost.DMatrix:
        return xgboost.QuantileDMatrix(features[rows], label[rows], max_bin=bins, **typed)

    training_of = cache(lambda fold, bins: binned(folds[fold][0], bins))
    # Unbinned, as Tunecourt's are: they are predicted faster so.
    validations = [xgboost.DMatrix(features[held], label[held], **typed) for _, held in folds]
    trials = []

    def validate(params: dict[str, Any]) -> float:
        scores, trees = [], []
        for fold, (rows, held) in enumerate(folds):
            training, validation = training_of(fold, params["max_bin"]), validations[fold]
            stopping = {"evals": [(validation, "fold")], "early_stopping_rounds": PATIENCE, "verbose_eval": False}
            booster = xgboost.train(params | loss, training, MOST_TREES, **stopping)
            prediction = booster.predict(validation, iteration_range=(0, booster.best_iteration + 1))
            scores.append(score(task["metric"], task["target"][held], prediction))
            trees.append((booster.best_iteration + 1) * (len(label) / len(rows)) ** 0.5)
        trials.append((float(np.nan_to_num(np.mean(scores))), dict(params), round(np.mean(trees))))
        return trials[-1][0]

    maximize(peer, validate, task["space"], budget, seed)
    training_of.cache_clear()
    _, params, trees = max(trials, key=lambda trial: trial[0])
    booster = xgboost.train(params | loss, binned(slice(None), params["max_bin"]), trees)
    spent = {"seconds": time.perf_counter() - began, "cpu_seconds": time.process_time() - cpu, "trials": len(trials)}
    return {
        "score": score(task["metric"], task["test_target"], booster.inplace_predict(task["test_features"])),
        **spent,
    }


if __name__ == "__main__":
    print(json.dumps(tune(sys.argv[2], pickle.loads(Path(sys.argv[1]).read_bytes()), 30, 0, *sys.argv[3:])))
