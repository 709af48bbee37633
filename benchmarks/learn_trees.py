"""The constants of `workflows/boosting.py`: `python -m benchmarks.learn_trees`, about 80 CPU seconds.

On half of the prior's teaching tables, it follows Sobol configurations tree by tree. A configuration's travel is its
rate times its trees; the best one is regressed on the probe's rounds and the prior's axes.
"""

from collections.abc import Iterator

import numpy as np
import xgboost
from scipy.stats import qmc
from sklearn.metrics import r2_score, roc_auc_score

from benchmarks.harness import print_table
from benchmarks.searchcv import numeric_rows
from benchmarks.tables import TEACHING, Table
from tunecourt.models.xgboost_space import PROBE, prior
from tunecourt.optimizer.belief import positions
from tunecourt.optimizer.cube import Cube
from tunecourt.optimizer.surrogate import soften_tail

ROWS, CONFIGURATIONS, MOST_TREES = 2500, 16, 1500
SURPLUSES = np.arange(-2.0, 2.1)


def curves(table: Table, seed: int) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """For each configuration: its regressors, log travels, and the score lost at each, in the table's own spread."""
    X, test_X, y, test_y = numeric_rows(table, 0, ROWS)
    training, test = xgboost.DMatrix(X, y), xgboost.DMatrix(test_X[:ROWS], test_y[:ROWS])
    loss, score = ("binary:logistic", roc_auc_score) if len(set(y)) == 2 else ("reg:squarederror", r2_score)
    fixed, stopping = {"objective": loss, "nthread": 1}, {"early_stopping_rounds": 12, "verbose_eval": False}
    rounds = xgboost.train(fixed | PROBE, training, 500, evals=[(test, "test")], **stopping).best_iteration + 1
    cube, found = Cube(prior().axes), []
    for point in qmc.Sobol(cube.dimensions, rng=seed).random(CONFIGURATIONS):
        params = cube.params(point) | {"max_bin": 64}
        booster, rate, scores = xgboost.Booster(fixed | params, [training, test]), params["learning_rate"], []
        counts = np.unique(np.round(0.2 * rounds * np.exp(np.arange(-2, 3.6, 0.25)) / rate).clip(1))
        for count in (counts := counts[counts <= MOST_TREES]):
            for tree in range(booster.num_boosted_rounds(), int(count)):
                booster.update(training, tree)
            scores.append(score(test_y[:ROWS], booster.predict(test)))
        [where] = positions(cube.space, {}, cube, cube.points([params]))
        found.append((np.array([1, np.log(rounds), *where[:-2]]), np.log(counts * rate), np.array(scores)))
    best = [scores.max() for *_, scores in found]
    spread = np.quantile(best, 0.9) - np.median(best)
    return ((row, travels, -soften_tail((scores - scores.max()) / spread, -3, 2)) for row, travels, scores in found)


def main() -> None:
    found = [curve for seed, table in enumerate(TEACHING[::2]) for curve in curves(table, seed)]
    rows = np.array([row for row, *_ in found])
    # The middle of the good stretch, which is steadier than its highest point.
    best = np.array([np.average(travels, weights=np.exp(-lost / 0.3)) for _, travels, lost in found])
    weights = np.linalg.lstsq(rows, best)[0]
    print_table(("Constant", "Log rounds", *prior().axes.names[:-2]), [weights.round(2)])
    strays = (best - rows @ weights).reshape(-1, CONFIGURATIONS).mean(axis=1)
    blind = strays + weights[1] * rows[::CONFIGURATIONS, 1]
    print(f"Tables stray by {strays.std():.2f}; with no probe, by {blind.std():.2f} around log rounds", end=" ")
    print(f"{rows[:, 1].mean():.1f}.\n")
    lost = np.array([np.interp(SURPLUSES, at - row @ weights, lost, np.nan, np.nan) for row, at, lost in found])
    long = rows[:, 1] > 3.5
    lines = [(name, *np.nanmean(lost[kept], axis=0).round(1)) for name, kept in (("few", ~long), ("many", long))]
    print_table(
        ("Score lost, where the probe's rounds are", *(f"Log surplus {each:+.0f}" for each in SURPLUSES)), lines
    )


if __name__ == "__main__":
    main()
