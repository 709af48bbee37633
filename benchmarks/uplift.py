"""Uplift: which validation score picks the best model, and how a tuned run fares beside a plain two-model learner.

python -m benchmarks.uplift [selection] [tables] [truth] [balance]
"""

import sys
from collections.abc import Callable
from contextlib import chdir
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier
from xgboost import XGBClassifier

import tunecourt
from benchmarks.harness import print_table, remembered
from tunecourt.audits.campaign import PROPENSITY
from tunecourt.audits.decision import EVERYONE
from tunecourt.audits.randomisation import check_randomisation
from tunecourt.core.outcomes import Outcomes
from tunecourt.core.record import Member
from tunecourt.core.verdict import Verdict
from tunecourt.data.generated import coupons
from tunecourt.data.reading import read_table
from tunecourt.data.schema import encode, infer_schema
from tunecourt.metrics.concordance import dense_ranks, percentiles
from tunecourt.metrics.metric import Metric
from tunecourt.models.learner import Learner
from tunecourt.models.problem import Problem
from tunecourt.models.uplift import KIND
from tunecourt.models.xgboost_space import prior
from tunecourt.workflows.experiment import prepare
from tunecourt.workflows.request import read_request
from tunecourt.workflows.run import Run

DATA = Path(__file__).parent.parent.parent / "shared" / "data"
SEEDS, ROWS, TEST_ROWS = 24, 8000, 10_000
DESIGNS = ("two-valued", "rare, 15% treated", "amount, loud baseline", "amount, effect follows baseline")
DEEP = {"learning_rate": 0.2, "max_depth": 6, "min_child_weight": 5, "max_bin": 64}


def simulated(design: str, rows: int, seed: int) -> tuple[pd.DataFrame, np.ndarray]:
    """An experiment, and each row's true effect."""
    rng = np.random.default_rng([seed, DESIGNS.index(design)])
    x = rng.normal(size=(8, rows))
    arm = (rng.random(rows) < (0.15 if "15%" in design else 0.5)).astype(int)
    base, moved = x[0] + 0.7 * x[1] * (x[2] > 0) - 0.5 * np.abs(x[3]), (x[4] > 0) + 0.5 * np.tanh(x[0] * x[5]) - 0.3
    if design.startswith("amount"):
        effect = 0.5 * moved if "loud" in design else 0.2 * base - 0.3
        y = (3 if "loud" in design else 1) * base + arm * effect + rng.normal(0, 2, rows)
    else:
        alone, treated = (1 / (1 + np.exp(3 * ("rare" in design) - base - 0.5 * side * moved)) for side in (0, 1))
        effect, y = treated - alone, (rng.random(rows) < np.where(arm, treated, alone)).astype(int)
    return pd.DataFrame(x.T).add_prefix("x").assign(arm=arm, y=y), effect


def area(effect: np.ndarray, ranking: np.ndarray) -> float:
    """The Qini area, given each row's effect or an unbiased stand-in for it."""
    return float(np.mean(effect * (percentiles(dense_ranks(ranking), np.ones(len(ranking))) - 0.5)))


SCORES: dict[str, Callable[[Outcomes, np.ndarray, np.ndarray], float]] = {
    "uplift@30%": lambda outcomes, label, predicted: Metric.parse("uplift@30%", 1)(outcomes, predicted),
    "Qini": lambda outcomes, label, predicted: Metric.parse("qini", 1)(outcomes, predicted),
    "doubly robust Qini": lambda outcomes, label, predicted: area(label, predicted),
    "doubly robust loss": lambda outcomes, label, predicted: -np.mean((label - predicted) ** 2),
    "doubly robust loss, centred": lambda outcomes, label, predicted: -np.var(label - predicted),
}


def candidates(design: str, seed: int) -> list[dict[str, float]]:
    """Each kind under four configurations: its validation scores, and its share of the true order's Qini area."""
    frame, (fresh, effect) = simulated(design, ROWS, seed)[0], simulated(design, TEST_ROWS, 1000 + seed)
    problem = prepare(read_request(frame, {"target": "y", "treatment": "arm"})).problem
    trainers, features, found = [problem.trainer(*fold) for fold in problem.folds], encode(fresh, problem.schema), []
    for params in ({**params, KIND.name: kind} for params in (*prior().portfolio, DEEP) for kind in KIND.values):
        fits = [(trainer.validation, *trainer.validate(params, 0, 1)) for trainer in trainers]
        scores = {
            name: np.mean([score(problem.outcomes.take(at), problem.examples.label[at], p) for at, _, p in fits])
            for name, score in SCORES.items()
        }
        trees = round(np.mean([model.trees for _, model, _ in fits]) * (4 / 3) ** 0.5)
        [model] = problem.fit([Member(trial=0, params=params, trees=trees, seed=0)])
        found.append(scores | {"truth": area(effect, model.predict(features)) / area(effect, effect)})
    return found


def selection() -> None:
    picked: dict[str, list[float]] = {}
    for seed in range(SEEDS):
        for index, design in enumerate(DESIGNS):
            table = pd.DataFrame(remembered(f"uplift/selection-{index}-{seed}", partial(candidates, design, seed)))
            truth = table["truth"]
            picks = {name: truth[table[name].idxmax()] for name in SCORES}
            picks |= {"any candidate": truth.mean(), "the best candidate": truth.max()}
            picks |= {
                f"any {kind}-learner": truth[at :: len(KIND.values)].mean() for at, kind in enumerate(KIND.values)
            }
            for name, share in picks.items():
                picked.setdefault(name, []).append(share)
    rows = []
    for name, shares in picked.items():
        by_design, lead = np.reshape(shares, (SEEDS, -1)).mean(axis=0), np.subtract(shares, picked["Qini"])
        paired = f"{lead.mean():+.3f} ± {lead.std(ddof=1) / len(lead) ** 0.5:.3f}"
        rows.append((name, *(f"{share:.2f}" for share in by_design), f"{np.mean(shares):.3f}", paired))
    print_table(("Picked by", *DESIGNS, "Mean", "Against Qini"), rows)


def tuned(frame: pd.DataFrame, **terms: Any) -> tuple[Run, Verdict]:
    """As a first look, with a ledger of its own."""
    with TemporaryDirectory() as folder, chdir(folder):
        run = tunecourt.tune(frame, quiet=True, **terms)
        assert run.record.verdict and run.ranker
        return run, run.record.verdict


def shuffled(name: str, split: int) -> pd.DataFrame:
    """The holdout follows the order of the rows. Split 0 is the file's own."""
    frame = read_table(DATA / name)
    return frame.sample(frac=1, random_state=split).reset_index(drop=True) if split else frame


def described(run: Run) -> list[str]:
    kinds = ", ".join(str(member.params[KIND.name]) for member in run.record.champion)
    return [str(run.verdict), kinds, f"{run.record.search_seconds:.0f}"]


def hillstrom(split: int) -> list[str]:
    frame = shuffled("hillstrom.csv", split)
    terms = {"target": "visit", "treatment": "segment", "control": "No E-Mail", "treated": "Womens E-Mail"}
    run, verdict = tuned(frame, **terms, metric="uplift@30%")
    experiment = prepare(read_request(frame, terms | {"metric": "uplift@30%"}))
    problem, (test, _) = experiment.problem, experiment.holdout.open(lambda *_: 0)
    arms, plain = [problem.outcomes.treatment == arm for arm in (1, 0)], []
    for model in (XGBClassifier(), HistGradientBoostingClassifier(random_state=0)):
        treated, control = (
            model.fit(problem.examples.features[arm], problem.outcomes.target[arm]).predict_proba(test.features)[:, 1]
            for arm in arms
        )
        plain.append(problem.metric(test.outcomes, treated - control))
    top = verdict.uplift.at_top if verdict.uplift else None
    assert top
    others = [*plain, *(rival.score.value for rival in top.rivals if rival.name in (EVERYONE, PROPENSITY))]
    return [str(split), f"{verdict.score}", *(f"{value:.3f}" for value in others), *described(run)]


def starbucks(split: int) -> list[str]:
    terms = {"target": "purchase", "treatment": "Promotion", "entity": "ID", "margin": 10, "cost": 0.15}
    run, verdict = tuned(shuffled("starbucks_promotion_test.csv", split), **terms, metric="profit@30%")
    profit = verdict.profit
    assert profit and profit.at_top and profit.at_best
    figures = [f"{s.score} | {s.rivals[0].gain:+}" for s in (profit.at_top, profit.at_best)]
    return [str(split), figures[0], f"{profit.best_share:.0%}", figures[1], *described(run)]


def tables() -> None:
    ending = ("Verdict", "Kinds shipped", "Search, s")
    header = ("Split", "uplift@30%", "Two XGBoosts", "Two HistGradientBoostings", "Everyone", "Propensity", *ending)
    print_table(header, [remembered(f"uplift/hillstrom-{n}", partial(hillstrom, n)) for n in range(4)])
    header = ("Split", "Profit at 30%", "Over everyone", "Best K", "Profit there", "Over everyone", *ending)
    print_table(header, [remembered(f"uplift/starbucks-{n}", partial(starbucks, n)) for n in range(3)])


def recovery(seed: int, constant: bool) -> tuple[str | None, float]:
    """The verdict, and the share of the true order's Qini area that the model has on fresh rows."""
    frame, effect = coupons(10_000, seed)
    if constant:
        chance = 0.75 - 0.65 * np.exp(-(frame["orders"] - 1) / 8) + 0.1 * frame["coupon"]
        frame["ordered"] = (np.random.default_rng([seed, 1]).random(len(frame)) < chance).astype(int)
    run = tuned(frame, target="ordered", treatment="coupon", budget=8)[0]
    fresh, effect = coupons(10_000, 1000 + seed)
    return run.verdict, area(effect, run.rank(fresh)["score"].to_numpy()) / area(effect, effect)


def truth() -> None:
    rows = []
    for name, constant, seeds in (("varied", False, 6), ("constant", True, 12)):
        found = [remembered(f"uplift/{name}-{seed}", partial(recovery, seed, constant)) for seed in range(seeds)]
        verdicts, shares = zip(*found, strict=True)
        order = "" if constant else f"{np.mean(shares):.2f} ({min(shares):.2f} to {max(shares):.2f})"
        rows.append((name, f"{verdicts.count('pass')} of {seeds}", order))
    print_table(("Effect", "Passes", "Share of the true order's Qini area"), rows)


ASSIGNMENTS: dict[str, Callable[[np.ndarray, np.ndarray], np.ndarray]] = {
    "a coin": lambda x, luck: luck < 0.5,
    "a coin, 10% treated": lambda x, luck: luck < 0.1,
    "a coin for each of 60 entities": lambda x, luck: luck[np.arange(len(luck)) % 60] < 0.5,
    "45% or 55%, by one column": lambda x, luck: luck < 0.45 + 0.1 * (x[0] > 0),
    "30% or 70%, by the size of one column": lambda x, luck: luck < 0.3 + 0.4 * (np.abs(x[0]) > 0.67),
    "a coin, but never for a tenth": lambda x, luck: (luck < 0.5) & (x[0] < 1.28),
}


def refusals(assignment: str, seeds: int = 100, rows: int = 6000) -> list[int]:
    """How often balance and overlap failed."""
    counts = np.zeros(2, dtype=int)
    for seed in range(seeds):
        rng, entity = np.random.default_rng(seed), np.arange(rows) % 60 if "entities" in assignment else None
        x = rng.normal(size=(6, rows)) + (0 if entity is None else rng.normal(size=(6, 60))[:, entity])
        frame, arm = pd.DataFrame(x.T).add_prefix("x"), ASSIGNMENTS[assignment](x, rng.random(rows))
        outcomes = Outcomes(rng.normal(size=rows), treatment=arm.astype(float), entity=entity)
        schema = infer_schema(frame, list(frame.columns))
        problem = Problem.of(schema, encode(frame, schema), outcomes, Learner("effect"), Metric.parse("qini", rows))
        counts += [finding.status == "failed" for finding in check_randomisation(problem, ())]
    return counts.tolist()


def balance() -> None:
    rows = [(a, *remembered(f"uplift/balance-{n}", partial(refusals, a))) for n, a in enumerate(ASSIGNMENTS)]
    print_table(("Arms drawn by", "Balance failed, of 100", "Overlap failed"), rows)


PARTS = {"selection": selection, "tables": tables, "truth": truth, "balance": balance}

if __name__ == "__main__":
    for part in sys.argv[1:] or PARTS:
        PARTS[part]()
