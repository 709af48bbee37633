"""The search among 1, 8 and 64 workers, by simulation: `python -m benchmarks.workers [SEEDS]`.

The search, its strategy and its SQLite study are real. The workers are a clock: a trial takes a minute, times a
lognormal factor, and the coordinator's own CPU time is added to that clock, one request after another.
"""

import heapq
import itertools
import sys
import tempfile
import time
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import optuna

import tunecourt
from benchmarks import peers
from benchmarks.functions import PROBLEMS
from benchmarks.harness import print_table, remembered
from benchmarks.tables import TESTING, Table
from tunecourt.core.space import SearchSpace
from tunecourt.core.trial import Goal, Step
from tunecourt.optimizer.address import Address
from tunecourt.optimizer.database import Database
from tunecourt.optimizer.search import Search
from tunecourt.optimizer.sharing import SharedSearch
from tunecourt.optimizer.strategies import make_strategy
from tunecourt.optimizer.strategy import Setting
from tunecourt.optimizer.study import Study
from tunecourt.workflows.search_terms import search_terms, tableless_contract

BUDGET, MINUTE, SPREAD = 192, 60.0, 0.5
FUNCTIONS, WORKERS, GOAL = ("Branin", "Hartmann 6"), (1, 8, 64), Goal(maximize=False)


class InOrder:
    """As `--parallel W` and `--dask` run it."""

    queued = 1
    """The trials in hand for each worker."""

    def __init__(self, database: Database, space: SearchSpace, workers: int, seed: int) -> None:
        setting = Setting(BUDGET, seed, GOAL, parallel=self.queued * workers)
        self._search = Search(Study(database, space, GOAL), space, make_strategy("bo", setting), setting)

    def ask(self) -> Any:
        return None if self._search.is_waiting else self._search.ask()

    def tell(self, trial: Any, value: float) -> None:
        self._search.tell(trial.number, [Step(value=value)], 0.0)


class Queued(InOrder):
    queued = 2


class AsTheyCome:
    """As `study ask` and `study tell` run it."""

    def __init__(self, database: Database, space: SearchSpace, workers: int, seed: int) -> None:
        terms = search_terms(tableless_contract(budget=BUDGET, seed=seed), space, space, GOAL, "bo", ())
        self._search, self._names = SharedSearch(database, "study", terms), map(str, itertools.count())

    def ask(self) -> Any:
        return next(iter(self._search.hand_out(next(self._names), 1)), None)

    def tell(self, trial: Any, value: float) -> None:
        self._search.finish(trial.number, Step(value=value))


class Tpe:
    """With the constant liar, which Optuna's manual advises for many workers."""

    def __init__(self, database: Database, space: SearchSpace, workers: int, seed: int) -> None:
        sampler = optuna.samplers.TPESampler(seed=seed, constant_liar=True)
        self._study, self._space = optuna.create_study(storage=database.storage, sampler=sampler), space.to_tables()
        self._left = BUDGET

    def ask(self) -> Any:
        if not self._left:
            return None
        self._left -= 1
        peers.suggest(trial := self._study.ask(), self._space)
        return trial

    def tell(self, trial: Any, value: float) -> None:
        self._study.tell(trial, value)


ARMS = {"W = workers": InOrder, "W = 2 x workers": Queued, "`study`": AsTheyCome, "Optuna TPE": Tpe}


def simulate(arm: str, problem: str, workers: int, seed: int) -> dict[str, float]:
    function, tables, optimum = PROBLEMS[problem]
    durations = MINUTE * np.random.default_rng(seed).lognormal(-(SPREAD**2) / 2, SPREAD, BUDGET)
    clock, busy, running, values = 0.0, 0.0, list[Any](), list[float]()

    def coordinated(request: Any) -> Any:
        nonlocal clock, busy
        began, answer = time.thread_time(), request()
        clock, busy = (each + time.thread_time() - began for each in (clock, busy))
        return answer

    with tempfile.TemporaryDirectory() as folder, closing(Database(Address.of(Path(folder, "s.db")), True)) as database:
        search = ARMS[arm](database, SearchSpace.from_tables(tables), workers, seed)
        free, in_hand = [0.0] * workers, workers * getattr(search, "queued", 1)
        while len(values) < BUDGET:
            if len(running) < in_hand and (not running or running[0][0] > clock) and (trial := coordinated(search.ask)):
                heapq.heapreplace(free, ends := max(clock, free[0]) + durations[trial.number])
                heapq.heappush(running, (ends, trial.number, trial))
                continue
            ends, _, trial = heapq.heappop(running)
            clock = max(clock, ends)
            values.append(function(trial.params))
            coordinated(partial(search.tell, trial, values[-1]))
    return {"regret": min(values) - optimum, "speed_up": durations.sum() / clock, "seconds": busy / BUDGET}


def test_score(table: Table, workers: int, seed: int) -> float:
    development, test = table.split(seed)
    with tempfile.TemporaryDirectory() as folder:
        terms = {"target": table.target, "holdout": test, "seed": seed, "parallel": workers}
        run = tunecourt.tune(development, out=folder, no_judge=True, quiet=True, **terms)
        return peers.score(run.contract.metric, test[table.target].to_numpy(), run.rank(test)["score"].to_numpy())


def main(seeds: int) -> None:
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    rows = []
    for workers, arm in itertools.product(WORKERS, ARMS):
        if workers == 1 and ARMS[arm] in (Queued, AsTheyCome):  # they would show nothing new
            continue
        runs = [
            [
                remembered(f"workers/{ARMS[arm].__name__}-{p}-{workers}-{s}", partial(simulate, arm, p, workers, s))
                for s in range(seeds)
            ]
            for p in FUNCTIONS
        ]
        regrets = (f"{np.median([run['regret'] for run in each]):.2g}" for each in runs)
        speed_up, seconds = (np.mean([[run[key] for run in each] for each in runs]) for key in ("speed_up", "seconds"))
        rows.append((workers, arm, *regrets, f"{speed_up:.1f}", f"{1000 * seconds:.0f}"))
    print_table(
        ("Workers", "Search", *(f"Regret, {p}" for p in FUNCTIONS), "Speed-up", "Coordinator, ms a trial"), rows
    )

    scores = {
        workers: np.array(
            [remembered(f"workers/{t.source}-{workers}", partial(test_score, t, workers, 0)) for t in TESTING]
        )
        for workers in (1, 8, 30)
    }
    gaps = {workers: each - scores[1] for workers, each in scores.items()}
    rows = [
        (workers, f"{scores[workers].mean():.4f}", f"{gap.mean():+.4f} ± {gap.std(ddof=1) / len(gap) ** 0.5:.4f}")
        for workers, gap in gaps.items()
    ]
    print_table(("Of 30 trials, at once", "Mean test score", "Against one at a time"), rows)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 3)
