"""Settle what will be searched, and the folder that the run belongs in."""

import itertools
import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from tunecourt.audits.space import check_scales
from tunecourt.audits.space_review import review_space
from tunecourt.core.advice import Advice, Briefing
from tunecourt.core.errors import InputError
from tunecourt.core.finding import Finding
from tunecourt.core.record import Experience, Plan
from tunecourt.core.reviews import SpaceReview
from tunecourt.core.space import SearchSpace
from tunecourt.core.trial import Goal, Limit
from tunecourt.data.profile import profile_columns
from tunecourt.models import xgboost_space
from tunecourt.optimizer.belief import portfolio
from tunecourt.optimizer.cube import Cube
from tunecourt.optimizer.designs import grid
from tunecourt.optimizer.narrowing import narrowed
from tunecourt.report.progress import Progress
from tunecourt.store.audits import folder_name
from tunecourt.store.folder import RunFolder
from tunecourt.workflows.experiment import Experiment

_MOST_BRIEFED_COLUMNS = 150


def make_plan(experiment: Experiment, purpose: str, log: Callable[[Mapping[str, Any]], None]) -> Plan:
    contract, problem = experiment.contract, experiment.problem
    space, region = xgboost_space.LEGAL, xgboost_space.region_for(problem.examples.levels)
    sources = dict.fromkeys(filter(None, (contract.narrow, *contract.warm_start)))
    earlier = [RunFolder.at(source).finished() for source in sources]
    if contract.space:
        space = region = xgboost_space.checked(SearchSpace.from_tables(contract.space))
    elif contract.narrow:
        space, region = earlier[0].plan.space, earlier[0].plan.regions[-1]
    for source, run in zip(sources, earlier, strict=True):
        _check_unseen(experiment, run.plan, source)
    regions, findings = [region], list(experiment.findings)
    findings += (
        space_review(contract.space, contract.budget).findings if contract.space else [check_scales(region).finding]
    )
    if contract.narrow:
        regions = [narrowed(region, earlier[0].trials, earlier[0].plan.goal)]
    advice = None
    if contract.llm:
        advice, finding = _advice(experiment, space, regions[0], log)
        regions += [advice.region] if advice and advice.region != regions[0] else []
        findings.append(finding)
    limits = tuple(Limit(measure=measure, most=most) for measure, most in contract.limit.items())
    return Plan(
        purpose=purpose,
        contract=contract,
        tables=experiment.tables,
        target=experiment.target,
        split=experiment.split,
        notes=experiment.notes,
        features=tuple(column.name for column in problem.schema.columns),
        excluded=experiment.excluded,
        findings=tuple(findings),
        goal=Goal(maximize=problem.metric.maximize, also_minimize=contract.minimize, limits=limits),
        space=space,
        regions=tuple(regions),
        advice=advice,
        experience=tuple(Experience(goal=run.plan.goal, trials=run.trials) for run in earlier),
    )


def space_review(tables: Mapping[str, Any], budget: int) -> SpaceReview:
    return review_space(tables, budget, lambda space: len(list(itertools.islice(grid(space, budget), budget))))


def _check_unseen(experiment: Experiment, earlier: Plan, source: str) -> None:
    """Trials that were scored on this holdout's labels would carry them into the search."""
    ours, theirs = experiment.split, earlier.split
    same_labels = (experiment.tables, experiment.contract.target) == (earlier.tables, earlier.contract.target)
    if same_labels and (ours.description, ours.holdout_rows) != (theirs.description, theirs.holdout_rows):
        raise InputError(
            f"{source} split this table in another way, so its trials may have been scored on this run's holdout. "
            "Use the same split, or do without that run."
        )


def _advice(
    experiment: Experiment, space: SearchSpace, region: SearchSpace, log: Callable[[Mapping[str, Any]], None]
) -> tuple[Advice | None, Finding]:
    # Imported late: openai is slow to load, and most runs name no model.
    from tunecourt.agent.answers import NoAnswer, Refused
    from tunecourt.agent.client import Client
    from tunecourt.agent.propose import advise

    contract, problem = experiment.contract, experiment.problem
    columns = profile_columns(problem.schema, experiment.profiles)
    columns.sort(key=lambda column: -abs(column.rank_correlation_with_target))
    two_valued = experiment.target.kind == "two-valued"
    briefing = Briefing(
        target=contract.target,
        target_kind=experiment.target.kind,
        positive_share=round(float(problem.outcomes.target.mean()), 3) if two_valued else None,
        metric=problem.metric.name,
        split=experiment.split.kind,
        rows=len(problem.outcomes),
        budget=contract.budget,
        engine=contract.engine,
        columns=tuple(columns[:_MOST_BRIEFED_COLUMNS]),
        columns_not_listed=len(columns[_MOST_BRIEFED_COLUMNS:]),
        already_left_out=tuple(item.column for item in experiment.excluded)[:_MOST_BRIEFED_COLUMNS],
        legal_space=space.to_tables(),
        default_region=region.to_tables(),
    )
    model, prior = contract.llm or "", xgboost_space.prior()
    try:
        advice = advise(Client(model, contract.llm_url, log), model, briefing, lambda r: portfolio(prior, Cube(r))[0])
    except Refused:
        raise
    except NoAnswer as error:
        message = f"{model} gave no advice: {str(error).rstrip('.')}. The run uses the built-in prior and checks alone."
        return None, Finding(code="advice-proposal", status="not-run", message=message)
    accepted = sum(ruling.accepted for ruling in advice.rulings)
    message = f"{model} proposed {len(advice.rulings)} items; code accepted {accepted}."
    return advice, Finding(code="advice-proposal", status="passed", message=message)


def _differences(experiment: Experiment, purpose: str, plan: Plan) -> list[str]:
    found = [] if purpose == plan.purpose else [f"it holds '{plan.purpose}', and this is '{purpose}'"]
    found += experiment.contract.differences(plan.contract)
    for name in dict.fromkeys([*plan.tables, *experiment.tables]):
        if name in plan.tables and name in experiment.tables:
            found += experiment.tables[name].differences(plan.tables[name], name)
        else:
            found.append(f"--holdout was {'given and is now not' if name in plan.tables else 'not given and now is'}")
    if not found and plan.features != tuple(column.name for column in experiment.problem.schema.columns):
        found.append("the features, or their order, differ")
    return found


def _usual_folder(experiment: Experiment, purpose: str, progress: Progress) -> RunFolder:
    """`runs/TARGET`, or the first numbered sibling that is free or holds this very run."""
    stem = folder_name(experiment.contract.target)
    stem += "" if purpose == "tune" else f"-{purpose.split()[0]}"
    for number in itertools.count(1):
        folder = RunFolder(Path("runs", stem if number == 1 else f"{stem}-{number}"))
        differences = _differences(experiment, purpose, plan) if (plan := folder.plan()) else []
        if not differences and not folder.is_foreign():
            break
        if number == 1 and differences:
            progress.note(f"{folder.path} holds another run, and is left as it is: {'; '.join(differences)}.")
    return folder


@contextmanager
def planned(
    experiment: Experiment, purpose: str, out: str | os.PathLike[str] | None, progress: Progress
) -> Iterator[tuple[RunFolder, Plan]]:
    """The locked folder and its plan: the stored one if this is the same run, a new one if the folder is free."""
    folder = _usual_folder(experiment, purpose, progress) if out is None else RunFolder.at(out)
    # Without an adviser there is nothing to log, so a bad space is refused before the folder is made.
    fresh = None if experiment.contract.llm or folder.plan() else make_plan(experiment, purpose, folder.log_exchange)
    with folder.locked():
        if plan := folder.plan():
            if differences := _differences(experiment, purpose, plan):
                raise InputError(
                    f"{folder.path} holds a different run: {'; '.join(differences)}. "
                    "Nothing was changed. Choose another --out, or go back to that run's terms to resume it."
                )
            paths = experiment.contract.model_dump(include={"data", "holdout"}, exclude_none=True)
            if (moved := plan.contract.model_copy(update=paths)) != plan.contract:
                folder.write_plan(plan := plan.model_copy(update={"contract": moved}))
        else:
            if experiment.contract.llm:
                progress.note(f"Asking {experiment.contract.llm} for advice.")
            folder.write_plan(plan := fresh or make_plan(experiment, purpose, folder.log_exchange))
        folder.write_contract(plan.contract)
        progress.plan(plan)
        yield folder, plan
