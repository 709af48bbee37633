"""Tunecourt beside its peers on tables that the prior never saw: `python -m benchmarks.search [SEEDS]`."""

import sys
import tempfile
import time
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

import tunecourt
from benchmarks import peers
from benchmarks.harness import print_table, remembered, task_of
from benchmarks.tables import TESTING, Table
from tunecourt.data.schema import encode

OURS = {"Tunecourt, 10 trials": 10, "Tunecourt, 30 trials": 30}


def ours(table: Table, seed: int, budget: int) -> dict[str, Any]:
    development, test = table.split(seed)
    terms = {"target": table.target, "holdout": test, "seed": seed, "budget": budget}
    with tempfile.TemporaryDirectory() as folder:
        began = time.perf_counter()
        run = tunecourt.tune(development, out=folder, no_judge=True, quiet=True, **terms)
        whole = time.perf_counter() - began
        scores, features = run.rank(test)["score"].to_numpy(), run.ranker.recipe.inputs
        alone = run.ranker.models[0].predict(encode(test, features))
    score = partial(peers.score, run.contract.metric, test[table.target].to_numpy())
    return {
        "score": score(scores),
        "score_unblended": score(alone),
        "seconds": run.record.search_seconds,
        "whole_seconds": whole,
        "suggestions": [trial.suggestion_seconds for trial in run.record.trials if trial.origin == "bo"],
    }


def measure(table: Table, seed: int) -> dict[str, Any]:
    development, test = table.split(seed)
    task = task_of(development, target=table.target, holdout=test, seed=seed)
    arms = {peer: partial(peers.tune, peer, task, 30, seed) for peer in peers.PEERS}
    arms |= {name: partial(ours, table, seed, budget) for name, budget in OURS.items()}
    return {name: remembered(f"search/{name}/{table.source}-{seed}", arm) for name, arm in arms.items()}


def warm_up() -> None:
    """Imports are paid once by everyone, before any clock starts; `benchmarks.commands` times cold processes."""
    table = Table("modeldata/taxi", "tip", 300)
    ours(table, 0, 6)
    for peer in peers.PEERS:
        peers.tune(peer, task_of(table.split(0)[0], target=table.target, folds=2), 12, 0)


def interval(differences: pd.Series) -> str:
    reach = stats.t.ppf(0.975, len(differences) - 1) * differences.sem()
    return f"{differences.mean():+.4f} ({differences.mean() - reach:+.4f} to {differences.mean() + reach:+.4f})"


def report(runs: pd.DataFrame) -> None:
    """Seeds are averaged within a table first: the table is the unit of every interval."""
    score, seconds = (runs.pivot_table(column, "table", "arm") for column in ("score", "seconds"))
    fastest, best = seconds[list(peers.PEERS)].sum().idxmin(), score[list(peers.PEERS)].mean().idxmax()
    shares = seconds.div(seconds[fastest], axis=0)
    print(f"{len(score)} tables, {runs['seed'].nunique()} seeds. Best peer: {best}. Fastest: {fastest}.\n")
    rows = [
        (
            arm,
            f"{score[arm].mean():.4f}",
            f"{seconds[arm].mean():.2f}",
            f"{seconds[arm].sum() / seconds[fastest].sum():.2f}",
            f"{shares[arm].median():.2f} ({shares[arm].min():.2f} to {shares[arm].max():.2f})",
        )
        for arm in (*OURS, *peers.PEERS)
    ]
    print_table(("Search", "Mean test score", "Mean seconds", "Of the fastest peer", "Median by table"), rows)
    unblended = runs.pivot_table("score_unblended", "table", "arm")
    gains = [(peer, *(interval(score[arm] - score[peer]) for arm in OURS)) for peer in peers.PEERS]
    gains.append(("Its own best trial, unblended", *(interval(score[arm] - unblended[arm]) for arm in OURS)))
    print_table(("Gain over (95% interval)", *OURS), gains)
    by_table = [
        (
            table,
            f"{score[best][table]:.4f}",
            f"{seconds[fastest][table]:.1f}",
            *(f"{score[arm][table] - score[best][table]:+.4f} in {shares[arm][table]:.2f}" for arm in OURS),
        )
        for table in score.index
    ]
    print_table(("Table", best, f"{fastest}, seconds", *OURS), by_table)
    whole = runs.pivot_table("whole_seconds", "table", "arm").sum() / seconds[fastest].sum()
    print("The whole call, of the fastest peer:", ", ".join(f"{arm} {share:.2f}" for arm, share in whole.items()))
    suggestions = 1000 * np.concatenate(runs["suggestions"].dropna().tolist())
    print("A suggestion in ms (median, 99th percentile, most):", np.percentile(suggestions, [50, 99, 100]).round())


def main(seeds: int) -> None:
    warm_up()
    runs = []
    for seed in range(seeds):
        for table in TESTING:
            results = measure(table, seed)
            runs += [{"table": table.source, "seed": seed, "arm": arm, **result} for arm, result in results.items()]
            print(f"seed {seed}: {table.source}", file=sys.stderr)
    report(pd.DataFrame(runs))


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 3)
