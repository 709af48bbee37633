"""The main job."""

import os
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from tunecourt.audits.judge import Evidence, judge
from tunecourt.audits.leakage import weigh_suspicions
from tunecourt.audits.stability import EarlierScore, refits
from tunecourt.audits.training import Training
from tunecourt.core.contract import Contract
from tunecourt.core.finding import Finding
from tunecourt.core.record import Plan, RunRecord
from tunecourt.models.ranker import Ranker
from tunecourt.optimizer.standings import pareto_front
from tunecourt.optimizer.strategies import make_strategy
from tunecourt.optimizer.strategy import Setting
from tunecourt.report.pages import run_pages
from tunecourt.report.progress import Progress
from tunecourt.store.folder import RunFolder
from tunecourt.workflows.court import open_holdout, versions
from tunecourt.workflows.experiment import Experiment, prepare
from tunecourt.workflows.planning import planned
from tunecourt.workflows.request import Table, read_request
from tunecourt.workflows.run import Run
from tunecourt.workflows.scrutiny import scrutinise_run
from tunecourt.workflows.searching import run_search, untuned_ranker


def tune(
    data: Table | Contract,
    *,
    out: str | os.PathLike[str] | None = None,
    no_judge: bool = False,
    quiet: bool = False,
    ask: Callable[[str, Finding], bool] | None = None,
    **terms: Any,
) -> Run:
    """Tune a ranking model on a table, and judge it on a holdout.

    `data` is a DataFrame, a table's path or a `contract.toml`. `terms` are the contract's: `target` is required.
    The run is written to `out`, by default `runs/TARGET`; the same call again resumes it, or returns it.
    `no_judge` leaves the holdout sealed, and a later call without it judges the same champion.
    `ask(column, finding)` is called for each suspected leak, and keeps the column by returning True.
    """
    request, progress = read_request(data, terms), Progress(quiet)
    make_strategy(request.strategy, Setting())  # refuses an unknown one before any work
    experiment = prepare(request)
    if ask and (vouched := [column for column, finding in _suspects(experiment) if ask(column, finding)]):
        keep = (*request.contract.keep, *vouched)
        experiment = prepare(replace(request, contract=request.contract.model_copy(update={"keep": keep})))
    with planned(experiment, "tune", out, progress) as (folder, plan):
        record = stored = folder.record()
        if record is None:
            record, ranker = _search(experiment, plan, request.strategy, folder, progress)
        else:
            progress.note(f"The search in {folder.path} is already finished.")
            ranker = Run(folder.path, record).ranker
        if record.plan != plan:  # its table has moved
            record = record.model_copy(update={"plan": plan})
        if record.verdict is None and not no_judge:
            record = _judged(experiment, record, ranker)
        if record is not stored or not folder.has_results():
            publish(folder, record)
    return Run(folder.path, record)


def _suspects(experiment: Experiment) -> list[tuple[str, Finding]]:
    """The columns that were left out on evidence short of proof, each with its finding."""
    doubted = {item.column for item in experiment.excluded if item.reason.startswith("suspected")}
    findings = {column: finding for finding in experiment.findings for column in finding.columns if column in doubted}
    return list(findings.items())


def publish(folder: RunFolder, record: RunRecord) -> None:
    """The record goes last: while it is absent or older, the same command writes the rest again."""
    folder.write_results(record.projection(), run_pages(record))
    folder.write_record(record)


def _search(
    experiment: Experiment, plan: Plan, strategy: Any, folder: RunFolder, progress: Progress
) -> tuple[RunRecord, Ranker]:
    searched = run_search(experiment.problem, plan, strategy, folder.study, progress)
    folder.write_model(searched.ranker.to_files() | Training.of(experiment.problem).to_files())
    importance = searched.ranker.importance()
    suspicions = weigh_suspicions(plan.advice.suspicions if plan.advice else [], importance, experiment.kept)
    front = pareto_front(searched.trials, plan.goal) if plan.goal.also_minimize else []
    scrutiny = scrutinise_run(plan, searched.trials, searched.ended)
    record = RunRecord(
        plan=plan,
        trials=searched.trials,
        ended=searched.ended,
        champion=searched.members,
        front=tuple(trial.number for trial in front),
        importance=importance,
        findings=(*suspicions, *scrutiny.findings),
        effects=scrutiny.effects,
        search_seconds=searched.seconds,
        versions=versions(),
    )
    return record, searched.ranker


def _judged(experiment: Experiment, record: RunRecord, champion: Ranker) -> RunRecord:
    contract, problem, baseline = experiment.contract, experiment.problem, experiment.baseline()
    untuned, best = untuned_ranker(problem, contract), record.champion[0]
    retrained = [replace(champion, models=(model,)) for model in (champion.models[0], *refits(problem, best))]
    validated = record.trials[best.trial].measures["metric"]
    hearing = open_holdout(experiment, [champion], baseline.name)
    rows = hearing.rows
    prediction = champion.predict(rows.features)
    evidence = Evidence(
        scores=champion.score(prediction, rows.outcomes.margin, rows.outcomes.cost),
        baseline_name=baseline.name,
        baseline=baseline.score(rows.features, rows.rule),
        predicts=champion.recipe.predicts,
        prediction=prediction,
        untuned=hearing.scores(untuned),
        refits=[hearing.scores(ranker) for ranker in retrained],
        earlier_score=EarlierScore(validated, sum(len(fold[1]) for fold in problem.folds), "in validation"),
        findings=record.all_findings,
    )
    verdict, findings = judge(hearing, contract, experiment.target, evidence)
    return record.model_copy(update={"verdict": verdict, "findings": (*record.findings, *findings)})
