"""The main job."""

import os
from dataclasses import replace
from typing import Any

from tunecourt.agent.narrate import comment
from tunecourt.audits.judge import Evidence, judge
from tunecourt.audits.shapes import with_shapes
from tunecourt.audits.stability import EarlierScore, refits
from tunecourt.audits.suspicions import weigh_suspicions
from tunecourt.core.contract import Contract
from tunecourt.core.record import RunRecord
from tunecourt.models.plain import outcome_model
from tunecourt.models.ranker import Ranker
from tunecourt.optimizer.standings import pareto_front
from tunecourt.optimizer.strategies import make_strategy
from tunecourt.optimizer.strategy import Setting
from tunecourt.report.pages import run_pages
from tunecourt.report.progress import Progress
from tunecourt.store.folder import RunFolder
from tunecourt.workflows.court import open_holdout, versions
from tunecourt.workflows.experiment import Experiment
from tunecourt.workflows.opening import Ask, Opened, opened
from tunecourt.workflows.placing import Storage, placed
from tunecourt.workflows.prompts import showing_prompts
from tunecourt.workflows.request import Table, read_request
from tunecourt.workflows.run import Run
from tunecourt.workflows.scrutiny import scrutinise_run
from tunecourt.workflows.searching import run_search, untuned_ranker


@showing_prompts
def tune(
    data: Table | Contract,
    *,
    out: str | os.PathLike[str] | None = None,
    storage: Storage | None = None,
    dask: Any = None,
    no_judge: bool = False,
    quiet: bool = False,
    ask: Ask | None = None,
    trust_model: bool = False,
    **terms: Any,
) -> Run:
    """Tune a ranking model on a table, and judge it on a holdout.

    `data` is a DataFrame, a table's path or a `contract.toml`. `terms` are the contract's: `target` is required.
    The run is written to `out`, by default `runs/TARGET`; the same call again resumes it, or returns it.
    `storage` is a database URL for its trials, and `dask` a scheduler's address or a Client to run them on.
    `no_judge` leaves the holdout sealed, and a later call without it judges the same champion.
    `trust_model` lets that later call load an H2O model, which could run code.
    `ask(column, finding)` is called for each suspected leak: True keeps the column, and False leaves it out.
    `show_prompts=True` returns the opening requests to the LLM instead, and sends and writes nothing.
    """
    request, progress = read_request(data, terms), Progress(quiet)
    make_strategy(request.strategy, Setting())  # refuses an unknown one before any work
    with (
        placed(request.contract, storage, dask) as placing,
        opened(request, "tune", out, progress, placing, ask) as run,
    ):
        folder, client = run.folder, run.adviser.client
        record = stored = folder.record()
        ranker = None
        if record is None:
            record, ranker = _search(run, request.strategy, progress)
        else:
            progress.note(f"The search in {folder.path} is already finished.")
        if record.plan != run.plan:  # its table has moved
            record = record.model_copy(update={"plan": run.plan})
        if record.verdict is None and not no_judge:
            record = _judged(run.experiment, record, ranker or Run(folder.path, record, trust_model).ranker)
        if record is not stored or not folder.has_results():
            publish(folder, record)
        # The verdict is on disk before the LLM reads it.
        if client and record.verdict:
            progress.note(f"Asking {client.model} for a commentary.")
            commentary = comment(client, record, run.adviser.dictionary)
            publish(folder, record := record.model_copy(update={"commentary": commentary, "usage": client.usage}))
    return Run(folder.path, record, trust_model or stored is None)


def publish(folder: RunFolder, record: RunRecord) -> None:
    """The record goes last: while it is absent or older, the same command writes the rest again."""
    folder.write_results(record.projection(), run_pages(record))
    folder.write_record(record)


def _search(run: Opened, strategy: Any, progress: Progress) -> tuple[RunRecord, Ranker]:
    experiment, plan, folder, client = run.experiment, run.plan, run.folder, run.adviser.client
    searched = run_search(experiment.problem, plan, strategy, folder.study, progress, "Tuning", client, run.placing)
    folder.write_model(searched.ranker.to_files() | experiment.training.to_files())
    importance = searched.ranker.importance()
    suspicions = weigh_suspicions(plan.advice, importance, experiment.kept)
    front = pareto_front(searched.trials, plan.goal) if plan.goal.also_minimize else []
    scrutiny = scrutinise_run(plan, searched.trials, searched.ended, searched.revisions)
    record = RunRecord(
        plan=plan,
        trials=searched.trials,
        ended=searched.ended,
        champion=searched.members,
        front=tuple(trial.number for trial in front),
        importance=importance,
        findings=(*suspicions, *searched.findings, *scrutiny.findings),
        revisions=searched.revisions,
        usage=client and client.usage,
        effects=scrutiny.effects,
        search_seconds=searched.seconds,
        versions=versions(*experiment.problem.engine.libraries),
    )
    return with_shapes(record, experiment.problem, searched.ranker), searched.ranker


def _judged(experiment: Experiment, record: RunRecord, champion: Ranker) -> RunRecord:
    contract, problem, baseline = experiment.contract, experiment.problem, experiment.baseline()
    untuned, best = untuned_ranker(problem, contract), record.champion[0]
    retrained = [replace(champion, models=(model,)) for model in (champion.models[0], *refits(problem, best))]
    validated = record.trials[best.trial].measures["metric"]
    propensity = problem.examples.arms and outcome_model(problem.examples)
    hearing = open_holdout(experiment, [champion], baseline.name)
    rows = hearing.rows
    prediction, margin = champion.predict(rows.features), champion.known_margin(rows.features, None)
    evidence = Evidence(
        scores=champion.score(prediction, rows.outcomes.margin if margin is None else margin, rows.outcomes.cost),
        baseline_name=baseline.name,
        baseline=baseline.score(rows.features, rows.rule),
        predicts=champion.recipe.predicts,
        prediction=prediction,
        untuned=hearing.scores(untuned),
        refits=[hearing.scores(ranker) for ranker in retrained],
        earlier_score=EarlierScore(validated, sum(len(fold[1]) for fold in problem.folds), "in validation"),
        findings=record.all_findings,
        importance=record.importance,
        predicted_margin=margin,
        propensity=propensity.predict(rows.features) if propensity else None,
    )
    verdict, findings = judge(hearing, contract, experiment.target, evidence)
    return record.model_copy(update={"verdict": verdict, "findings": (*record.findings, *findings)})
