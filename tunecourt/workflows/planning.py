"""Settle what will be searched."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from tunecourt.audits.space import check_scales
from tunecourt.audits.space_review import review_space
from tunecourt.core.contract import Contract
from tunecourt.core.errors import InputError
from tunecourt.core.finding import Finding
from tunecourt.core.record import Experience, Plan
from tunecourt.core.reviews import SpaceReview
from tunecourt.core.space import SearchSpace
from tunecourt.core.trial import Goal, Limit
from tunecourt.models.engine import engine_of
from tunecourt.optimizer.designs import count_up_to
from tunecourt.optimizer.narrowing import narrowed
from tunecourt.store.folder import RunFolder
from tunecourt.workflows.consulting import Consulted
from tunecourt.workflows.experiment import Experiment
from tunecourt.workflows.steering import second_stage


@dataclass(frozen=True)
class Ground:
    """Where a search would look with no advice, and what it knows from earlier runs."""

    space: SearchSpace
    region: SearchSpace
    findings: tuple[Finding, ...]
    experience: tuple[Experience, ...]


def ground_for(experiment: Experiment) -> Ground:
    contract, engine = experiment.contract, experiment.problem.engine
    space, region = engine.legal, engine.region_for(experiment.problem.examples.levels)
    sources = dict.fromkeys(filter(None, (contract.narrow, *contract.warm_start)))
    earlier = [RunFolder.at(source).finished() for source in sources]
    if contract.space:
        space = region = engine.checked(SearchSpace.from_tables(contract.space))
    elif contract.narrow:
        space, region = earlier[0].plan.space, earlier[0].plan.regions[0]
    for source, run in zip(sources, earlier, strict=True):
        _check_unseen(experiment, run.plan, source)
        if foreign := [name for name in run.plan.regions[-1].names if name not in engine.legal.names]:
            raise InputError(
                f"{source} searched {foreign[0]}, which this run's model does not have. Name a run with the same "
                "--engine and --treatment."
            )
    findings = space_review(contract.space, contract).findings if contract.space else (check_scales(region).finding,)
    if contract.narrow:
        region = (
            narrowed(region, earlier[0].trials, earlier[0].plan.goal) if contract.space else second_stage(earlier[0])
        )
    experience = tuple(Experience(goal=run.plan.goal, trials=run.trials) for run in earlier)
    return Ground(space, region, findings, experience)


def make_plan(experiment: Experiment, purpose: str, ground: Ground, consulted: Consulted, **more: Any) -> Plan:
    contract, problem, advice = experiment.contract, experiment.problem, consulted.advice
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
        findings=(*experiment.findings, *ground.findings, *consulted.findings),
        goal=Goal(maximize=problem.metric.maximize, also_minimize=contract.minimize, limits=limits),
        space=ground.space,
        regions=(ground.region, *([advice.region] if advice and advice.region != ground.region else [])),
        advice=advice,
        experience=ground.experience,
        **more,
    )


def space_review(tables: Mapping[str, Any], contract: Contract) -> SpaceReview:
    budget, names = contract.budget, engine_of(contract).vocabulary
    return review_space(tables, budget, lambda space: count_up_to(space, budget), names)


def _check_unseen(experiment: Experiment, earlier: Plan, source: str) -> None:
    """Trials that were scored on this holdout's labels would carry them into the search."""
    ours, theirs = experiment.split, earlier.split
    same_labels = (experiment.tables, experiment.contract.target) == (earlier.tables, earlier.contract.target)
    if same_labels and (ours.description, ours.holdout_rows) != (theirs.description, theirs.holdout_rows):
        raise InputError(
            f"{source} split this table in another way, so its trials may have been scored on this run's holdout. "
            "Use the same split, or do without that run."
        )
