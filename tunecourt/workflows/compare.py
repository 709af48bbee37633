"""Strategies side by side: one budget, the same columns, several seeds, and one opening of the holdout."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from tunecourt.audits.contest import contest
from tunecourt.audits.suspicions import weigh_suspicions
from tunecourt.core.contract import Contract
from tunecourt.core.errors import InputError
from tunecourt.core.record import Plan
from tunecourt.core.reviews import Comparison, Curve
from tunecourt.core.trial import Goal, Trial
from tunecourt.optimizer.standings import contenders
from tunecourt.optimizer.strategies import make_strategy, name_of
from tunecourt.optimizer.strategy import Setting
from tunecourt.report.html import framed
from tunecourt.report.pages import comparison_pages
from tunecourt.report.progress import Progress
from tunecourt.workflows.court import open_holdout, versions
from tunecourt.workflows.opening import Opened, opened
from tunecourt.workflows.placing import Storage, placed
from tunecourt.workflows.prompts import showing_prompts
from tunecourt.workflows.request import Table, read_request
from tunecourt.workflows.searching import run_search, untuned_ranker

_NAMES = {"bo": "BO", "tpe": "TPE", "gp": "Optuna GP", "smac": "SMAC", "lhs": "LHS", "sobol": "Sobol"}


@dataclass(frozen=True, repr=False)
class Compared:
    path: Path
    record: Comparison

    @property
    def sentences(self) -> list[str]:
        return [contrast.sentence for contrast in self.record.contrasts]

    @property
    def arms(self) -> pd.DataFrame:
        """Each arm's mean holdout score and its interval."""
        return pd.DataFrame([{"arm": arm.name, **arm.score.model_dump()} for arm in self.record.arms])

    @property
    def result(self) -> dict[str, Any]:
        return self.record.projection()

    def __repr__(self) -> str:
        return "\n".join(self.sentences)

    def _repr_html_(self) -> str:
        return framed(comparison_pages(self.record)["report.html"])


@showing_prompts
def compare(
    data: Table | Contract,
    *,
    strategy: Any = None,
    repeats: int = 3,
    out: str | os.PathLike[str] | None = None,
    storage: Storage | None = None,
    dask: Any = None,
    quiet: bool = False,
    **terms: Any,
) -> Compared:
    """The baseline, the untuned model, random search and BO, or each `strategy` given, at the contract's budget.

    With `llm`, LLM + BO is one more arm. Each search runs under `repeats` seeds, and resumes like any run.
    """
    if not isinstance(repeats, int) or repeats < 2:
        raise InputError("--repeats must be 2 or more: one seed cannot show how much a search varies.")
    request, progress = read_request(data, terms), Progress(quiet)
    asked = list(strategy) if isinstance(strategy, list | tuple) else [strategy] if strategy else []
    wanted = [
        "random",
        *(asked or [request.strategy]),
        *(["bo"] if request.contract.llm or request.advice is not None else []),
    ]
    if wanted == ["random", "random"]:
        wanted.append("bo")
    strategies = {_NAMES.get(name_of(each), name_of(each)): each for each in wanted}
    for each in strategies.values():
        make_strategy(each, Setting())
    seeds = tuple(range(request.contract.seed, request.contract.seed + repeats))
    purpose = f"compare {', '.join(strategies)} over {repeats} seeds"
    with placed(request.contract, storage, dask) as placing, opened(request, purpose, out, progress, placing) as run:
        if (record := (folder := run.folder).comparison()) is None:
            folder.write_comparison(record := _compared(run, strategies, seeds, progress))
        folder.write_results(record.projection(), comparison_pages(record))
    return Compared(folder.path, record)


def _compared(run: Opened, strategies: dict[str, Any], seeds: tuple[int, ...], progress: Progress) -> Comparison:
    experiment, plan, client = run.experiment, run.plan, run.adviser.client
    unadvised = plan.model_copy(update={"advice": None, "regions": plan.regions[:1]})
    arms: dict[str, tuple[Any, Plan]] = {name: (each, unadvised) for name, each in strategies.items()}
    advised = "LLM + BO" if client else "advice + BO"
    if plan.advice:
        arms[advised] = ("bo", plan)
    searches = {name: [] for name in arms}  # type: ignore[var-annotated]
    for seed in seeds:
        problem = experiment.reseeded(seed)
        for name, (each, arm_plan) in arms.items():
            study = run.folder.arms / f"{re.sub(r'[^a-z0-9]+', '-', name.lower())}-{seed}.db"
            title, critic = f"{name}, seed {seed}", client if name == advised else None
            searches[name].append(run_search(problem, arm_plan, each, study, progress, title, critic, run.placing))

    baseline, untuned = experiment.baseline(), untuned_ranker(experiment.problem, plan.contract)
    rankers = {name: [searched.ranker for searched in repeated] for name, repeated in searches.items()}
    hearing = open_holdout(experiment, (ranker for repeated in rankers.values() for ranker in repeated), baseline.name)
    pairs = [(name, "random") for name in strategies if name != "random"] + [(advised, "BO")] * (advised in arms)
    scored, contrasts = contest(hearing, baseline, untuned, rankers, pairs)
    curves = {name: tuple(_curve(s.trials, plan.goal) for s in repeated) for name, repeated in searches.items()}
    suspicions = weigh_suspicions(plan.advice, rankers["random"][0].importance(), experiment.kept)
    outages = dict.fromkeys(f for s in searches.get(advised, ()) for f in s.findings if f.status != "passed")
    return Comparison(
        plan=plan,
        rows=plan.split.holdout_rows,
        look=hearing.look,
        level=hearing.level,
        seeds=seeds,
        arms=tuple(arm.model_copy(update={"curves": curves.get(arm.name, ())}) for arm in scored),
        contrasts=tuple(contrasts),
        findings=(*plan.findings, *suspicions, *outages, *hearing.findings()),
        usage=client and client.usage,
        versions=versions(),
    )


def _curve(trials: Sequence[Trial], goal: Goal) -> Curve:
    leaders = (contenders(trials[: count + 1], goal) for count in range(len(trials)))
    seconds = np.cumsum([trial.seconds + trial.suggestion_seconds for trial in trials]).round(3)
    return Curve(best=tuple(best[0].value if best else None for best in leaders), seconds=tuple(seconds))
