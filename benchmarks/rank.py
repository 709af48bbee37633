"""`rank` beside a bare read and the engine's own prediction, and its memory: `python -m benchmarks.rank [CASE...]`.

About 5 minutes, and 2 more the first time, to keep the runs and 1.5 GB of tables under `work/`.
The peer reaches H2O through Tunecourt's client, which is lighter than H2O's own.
"""

import contextlib
import multiprocessing
import pickle
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv

import tunecourt
from benchmarks.harness import WORK, print_table, process, repeated
from benchmarks.rank_peer import predictions

FOLDER, TRAINING_ROWS, CHUNK = WORK / "rank", 20_000, 500_000
LIBRARIES, CARRIED = ("pandas", "pyarrow"), ["customer", "phone"]
MEMORY_ROWS = (1_000_000, 10_000_000)
RUNS: dict[str, dict[str, Any]] = {
    "xgboost": {"budget": 10},
    "ebm": {"engine": "ebm", "budget": 1},
    "ebm-wide": {"engine": "ebm", "budget": 1},
    "h2o": {"engine": "h2o", "budget": 1},
    "uplift": {"treatment": "arm", "budget": 5},
    "profit": {"metric": "profit@10%", "margin": "x2", "cost": 1, "budget": 3},
}


@dataclass(frozen=True)
class Case:
    run: str
    rows: int
    explain: bool = False
    width: int = 1

    @property
    def table(self) -> Path:
        return table(self.rows, self.width)


CASES = {
    "small": Case("xgboost", 10_000),
    "xgboost": Case("xgboost", 1_000_000),
    "ebm": Case("ebm", 1_000_000),
    "ebm-190-columns": Case("ebm-wide", 100_000, width=10),
    "uplift": Case("uplift", 500_000),
    "profit": Case("profit", 500_000),
    "h2o": Case("h2o", 100_000),
    "xgboost-explain": Case("xgboost", 3_000, explain=True),
    "ebm-explain": Case("ebm", 500_000, explain=True),
}


def generated(rows: int, first: int, width: int) -> pd.DataFrame:
    """Two codes, an arm and a target; and `width` times 14 numbers (half of them with gaps) and 5 categories."""
    rng = np.random.default_rng(first)
    codes = pd.Series(np.arange(first, first + rows)).astype("str")
    columns = {"customer": codes.str.zfill(9), "phone": "0600" + codes.str.zfill(9)}
    for n in range(14 * width):
        gaps = np.where(rng.random(rows) < 0.03, np.nan, 0)
        columns[f"x{n}"] = rng.normal(size=rows).round(3) + gaps if n % 2 else rng.poisson(3 + n, rows)
    for n, levels in enumerate((3, 5, 12, 20, 50) * width):
        columns[f"k{n}"] = pd.array([f"level {n}" for n in range(levels)], "str").take(rng.integers(0, levels, rows))
    frame = pd.DataFrame(columns | {"arm": rng.integers(0, 2, rows)})
    x1, x3, x5 = (frame[f"x{n}"].fillna(0) for n in (1, 3, 5))
    logit = frame["x0"] / 2 - 2 - x1.abs() + x3 * x5 + (frame["k1"] == "level 2") + frame["arm"] * np.sin(2 * x5)
    return frame.assign(bought=(rng.logistic(size=rows) < logit).astype(int))


def table(rows: int, width: int) -> Path:
    if not (path := FOLDER / f"{rows}x{width}.csv").exists():
        with (draft := path.with_suffix(".tmp")).open("wb") as file:
            for start in range(0, rows, CHUNK):
                chunk = pa.Table.from_pandas(generated(min(CHUNK, rows - start), TRAINING_ROWS + start, width))
                csv.write_csv(chunk, file, csv.WriteOptions(include_header=not start, quoting_style="none"))
        draft.replace(path)
    return path


def as_interpret(model: Any, width: int) -> Any:
    """interpret's estimator with this model's bins and scores. A category's codes are cut like numbers."""
    from interpret.glassbox import ExplainableBoostingClassifier

    cuts = {
        (axis.column, len(term.axes)): axis.cuts or np.arange(1, axis.levels)
        for term in model.terms
        for axis in term.axes
    }
    estimator = ExplainableBoostingClassifier()
    vars(estimator).update(
        bins_=[[np.array(cuts.get((column, size), ()), dtype=float) for size in (1, 2)] for column in range(width)],
        term_features_=[tuple(axis.column for axis in term.axes) for term in model.terms],
        term_scores_=[np.pad(term.scores, (0, 1)) for term in model.terms],
        intercept_=np.array([model.intercept]),
        feature_names_in_=[f"f{column}" for column in range(width)],
        feature_types_in_=["continuous"] * width,
        n_features_in_=width,
        classes_=np.arange(2),
        link_="logit",
        link_param_=np.nan,
        has_fitted_=True,
    )
    return estimator


def peer_of(run: tunecourt.Run, explain: bool) -> dict[str, Any]:
    recipe, models = run.ranker.recipe, []
    for model in run.ranker.models:
        arms = (1, 0) if recipe.composite and model.assembly.kind == "S" else (None,)
        models += [(part, arm) for part in (model.parts if recipe.composite else [model]) for arm in arms]
    columns = {column.name: list(column.categories) for column in recipe.inputs.columns}
    native = {"xgboost": lambda own: own.booster, "ebm": lambda own: as_interpret(own, len(columns))}
    models = [(native.get(recipe.engine, lambda own: own)(model), arm) for model, arm in models]
    return {"engine": recipe.engine, "columns": columns, "carried": CARRIED, "models": models, "explain": explain}


def prepare(names: list[str]) -> None:
    for name in names:
        case = CASES.get(name, Case("ebm", 0))
        for rows in (case.rows, 100) if name in CASES else MEMORY_ROWS:
            table(rows, case.width)
        terms = {
            "target": "bought",
            "no_judge": True,
            "quiet": True,
            "exclude": CARRIED[1:] + ["arm"] * (case.run != "uplift"),
            **RUNS[case.run],
        }
        with contextlib.chdir(FOLDER):
            if not Path(case.run, "record.json").exists():
                tunecourt.tune(generated(TRAINING_ROWS, 0, case.width), entity=CARRIED[0], out=case.run, **terms)
        peer = peer_of(tunecourt.load(FOLDER / case.run, trust_model=True), case.explain)
        (FOLDER / f"{name}.pickle").write_bytes(pickle.dumps(peer))


def command(case: Case) -> dict[str, Any]:
    flags = ["--carry", CARRIED[1], "--top", "10%", "--trust-model", *["--explain"] * case.explain]
    return process("tunecourt", ["rank", case.run, case.table, *flags, "--out", "ranked.csv"], FOLDER)


def cold(name: str) -> list[dict[str, Any]]:
    peers = (["benchmarks.rank_peer", [f"{name}.pickle", CASES[name].table, each], FOLDER] for each in LIBRARIES)
    return [command(CASES[name]), *(process(*peer) for peer in peers)]


def timed(call: Callable[[Path], Any], case: Case) -> dict[str, Any]:
    call(table(100, case.width))
    return repeated(lambda: call(case.table), times=15 if case is CASES["small"] else 3)


def warm(name: str) -> list[dict[str, Any]]:
    case, peer = CASES[name], pickle.loads((FOLDER / f"{name}.pickle").read_bytes())
    run = tunecourt.load(FOLDER / case.run, trust_model=True)
    calls = [lambda path: run.rank(path, CARRIED[1], "10%", case.explain)]
    calls += [lambda path, library=library: predictions(peer, str(path), library) for library in LIBRARIES]
    with run.running():
        if case.run == "h2o":  # or the first to be timed would pay for warming Java up
            calls[0](case.table)
        ours, *theirs = timings = [timed(call, case) for call in calls]
    for each in theirs if case.run != "uplift" else ():
        np.testing.assert_allclose(np.mean(each["output"], axis=0), ours["output"]["probability"], atol=1e-6)
    return timings


def row(name: str, start: str, timings: list[dict[str, Any]]) -> list[str]:
    ours, *theirs = timings
    spent = [f"{each['seconds']:.2f} ({each['cpu_seconds']:.2f})" for each in timings]
    times = [
        "{:.2f} ({:.2f})".format(*(ours[kind] / each[kind] for kind in ("seconds", "cpu_seconds"))) for each in theirs
    ]
    return [name, f"{CASES[name].rows:,}", start, *spent, *times]


def main(names: list[str]) -> None:
    FOLDER.mkdir(parents=True, exist_ok=True)
    # This process stays small until the commands have run: a child's peak memory starts from its parent's.
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        pool.apply(prepare, [names])
    if "memory" in names:
        spent = [(f"{rows:,}", command(Case("ebm", rows))) for rows in MEMORY_ROWS]
        rows = [(rows, f"{each['seconds']:.1f}", f"{each['peak_gb']:.2f}") for rows, each in spent]
        print_table(("Rows, with an EBM", "Seconds", "Peak GB"), rows)
    names = [name for name in names if name in CASES]
    header = ("Case", "Rows", "Start", "`rank`: seconds (CPU)", *LIBRARIES, *(f"Times {each}" for each in LIBRARIES))
    starts = {"cold command": cold, "warm call": warm}
    print_table(header, [row(name, start, measure(name)) for start, measure in starts.items() for name in names])


if __name__ == "__main__":
    main(sys.argv[1:] or ["memory", *CASES])
