"""Each metric on a million rows and on a thousand, beside the library's own: `python -m benchmarks.metrics`."""

import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from scipy import stats
from sklearn import metrics as sk

from benchmarks.harness import print_table
from tunecourt.core.outcomes import Outcomes
from tunecourt.metrics.metric import Metric

LARGE, SMALL = 1_000_000, 1_000
TWO_VALUED = ("auc", "aucpr", "logloss", "brier")
CONTINUOUS = ("kendall", "spearman", "rmse", "mae", "pinball@0.9", "lift@10%", "gain@10%", "ndcg@10%")
EXPERIMENTAL = ("profit@10%", "uplift@10%", "qini")
LIBRARY: dict[str, Callable[..., object]] = {
    "auc": sk.roc_auc_score,
    "aucpr": sk.average_precision_score,
    "logloss": sk.log_loss,
    "brier": sk.brier_score_loss,
    "rmse": sk.root_mean_squared_error,
    "mae": sk.mean_absolute_error,
    "pinball@0.9": partial(sk.mean_pinball_loss, alpha=0.9),
    # These three take no row weights.
    "kendall": lambda target, score, sample_weight: stats.kendalltau(target, score),
    "spearman": lambda target, score, sample_weight: stats.spearmanr(target, score),
    "ndcg@10%": lambda target, score, sample_weight: sk.ndcg_score([target], [score], k=len(score) // 10),
}


def rows_for(name: str, rows: int) -> tuple[Outcomes, np.ndarray]:
    """The hardest case: weights, and no ties in the score or in a continuous target."""
    rng = np.random.default_rng(0)
    score = rng.random(rows)
    target = score + rng.random(rows)
    outcomes = Outcomes((target > 1.5).astype(float) if name in TWO_VALUED else target, rng.exponential(size=rows))
    if name in EXPERIMENTAL:
        arms = (rng.random(rows) < 0.3).astype(float)
        outcomes = replace(outcomes, treatment=arms, margin=rng.random(rows), cost=rng.random(rows))
    return outcomes, score


def influence(metric: Metric, outcomes: Outcomes, score: np.ndarray) -> np.ndarray:
    return metric.figure(outcomes, score).influence


def cpu_seconds(work: Callable[[], object], repeats: int) -> float:
    began = time.process_time()
    for _ in range(repeats):
        work()
    return (time.process_time() - began) / repeats


def measured(name: str) -> list[str]:
    cells = [f"`{name}`"]
    for rows, repeats, unit in ((LARGE, 1, 1), (SMALL, 100, 1000)):
        metric, (outcomes, score) = Metric.parse(name, rows), rows_for(name, rows)
        works = [partial(metric, outcomes, score), partial(influence, metric, outcomes, score)]
        if name in LIBRARY:
            works.append(partial(LIBRARY[name], outcomes.target, score, sample_weight=outcomes.weight))
        cells += [f"{unit * cpu_seconds(work, repeats):.2f}" for work in works] + ["none"] * (name not in LIBRARY)
    return cells


def main() -> None:
    header = (
        "Metric",
        "1,000,000 rows, s",
        "With influences, s",
        "Library, s",
        "1,000 rows, ms",
        "With influences, ms",
        "Library, ms",
    )
    print_table(header, [measured(name) for name in (*TWO_VALUED, *CONTINUOUS, *EXPERIMENTAL)])


if __name__ == "__main__":
    main()
