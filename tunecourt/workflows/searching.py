"""Spend a plan's budget, and freeze the champion."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tunecourt.agent.client import Client
from tunecourt.audits.slices import group_cuts, period_cuts
from tunecourt.core.advice import Revision
from tunecourt.core.contract import Contract
from tunecourt.core.errors import InputError
from tunecourt.core.finding import Finding
from tunecourt.core.record import Member, Plan
from tunecourt.core.trial import Ending, Goal, Trial
from tunecourt.models.engine import Model
from tunecourt.models.objective import CrossValidation, Penalties
from tunecourt.models.problem import Problem
from tunecourt.models.ranker import Ranker, Recipe
from tunecourt.optimizer.belief import Belief
from tunecourt.optimizer.driver import drive
from tunecourt.optimizer.search import Search
from tunecourt.optimizer.standings import why_none_won
from tunecourt.optimizer.strategies import make_strategy
from tunecourt.optimizer.strategy import Setting
from tunecourt.optimizer.winners import blend, soberly_ranked
from tunecourt.report.progress import Pace, Progress
from tunecourt.workflows.placing import Placing
from tunecourt.workflows.steering import Checkpoints, course_of, how_far_it_led, searched_space

_PERIODS_OF_INSTABILITY = 12


@dataclass(frozen=True)
class Searched:
    trials: tuple[Trial, ...]
    ended: Ending
    members: tuple[Member, ...]
    ranker: Ranker
    seconds: float
    """Suggestions, trials and the final fit; after an interruption, the earlier trials' own seconds too."""
    revisions: tuple[Revision, ...] = ()
    findings: tuple[Finding, ...] = ()


def run_search(
    problem: Problem,
    plan: Plan,
    strategy: Any,
    study_file: Path,
    progress: Progress,
    title: str = "Tuning",
    client: Client | None = None,
    placing: Placing = Placing(),  # noqa: B008
) -> Searched:
    """With a `client`, its LLM reads the trials at each checkpoint. Waiting for it is no search time."""
    contract, region, began = plan.contract, plan.regions[-1], time.perf_counter()
    belief = Belief(problem.engine.prior(), problem.traits, plan.experience)
    setting = Setting(contract.budget, problem.seed, plan.goal, contract.acquisition, belief, contract.parallel or 1)
    checkpoints = Checkpoints.of(plan, client, progress.note) if client else None
    course = course_of(plan, checkpoints) if plan.advice or checkpoints else None
    footprint = bool(contract.minimize or contract.limit or contract.complexity)
    objective = CrossValidation(problem, _penalties(problem, contract), footprint, setting.parallel)
    with (
        placing.study(study_file, plan.space, plan.goal) as study,
        placing.bench(objective.fit_folds, contract) as bench,
        progress.trials(title, Pace.of(plan)) as on_trial,
    ):
        search = Search(study, region, make_strategy(strategy, setting), setting, course=course)
        began -= search.seconds
        ended = drive(search, lambda params: objective(params, bench.for_a_trial()), contract.seconds_allowed, on_trial)
    objective.release()

    if course:
        course.finish(search.history)
    revisions = tuple(course.revisions) if course else ()
    candidates = course.candidates(search.history) if course else search.history
    ranked = soberly_ranked(*searched_space(plan, candidates, revisions), setting)
    if not (winners := [search.history[trial.number] for trial in ranked]):
        raise InputError(f"{why_none_won(search.history, plan.goal).rstrip('.')}. To try anew, give another --out.")
    # A blend is larger and slower than any of its trials, so one that is judged on those ships alone.
    alone = footprint or not problem.engine.blends
    members = [
        Member(trial=trial.number, params=trial.params, trees=int(trial.measures["trees"]), seed=problem.seed + index)
        for index, trial in enumerate(winners[:1] if alone else blend(winners, candidates, plan.goal))
    ]
    ranker, champion = freeze(problem, plan, members)
    seconds = round(time.perf_counter() - began - (checkpoints.seconds if checkpoints else 0), 3)
    findings = (*(checkpoints.findings() if checkpoints else ()), *how_far_it_led(course, len(search.history)))
    return Searched(tuple(search.history), ended, champion, ranker, seconds, revisions, findings)


def freeze(problem: Problem, plan: Plan, members: Sequence[Member]) -> tuple[Ranker, tuple[Member, ...]]:
    """The members trained on all of the problem's rows, and the members as they ship."""
    models = [_within_limits(problem, model, plan.goal) for model in problem.fit(members)]
    shipped = (member.model_copy(update={"trees": model.trees}) for member, model in zip(members, models, strict=True))
    return _ranker(problem, plan.contract, models), tuple(shipped)


def _ranker(problem: Problem, contract: Contract, models: Sequence[Model]) -> Ranker:
    recipe = Recipe(
        inputs=problem.schema,
        engine=problem.engine.name,
        predicts=problem.learner.predicts,
        by_profit=problem.metric.family == "profit",
        models=len(models),
        composite=contract.treatment is not None,
        predicts_margin=problem.margin_model is not None,
        **contract.model_dump(include={"margin", "cost", "entity", "missing"}),
    )
    return Ranker(recipe, tuple(models), problem.margin_model)


def untuned_ranker(problem: Problem, contract: Contract) -> Ranker:
    """The engine's defaults, on the same columns and label."""
    member = Member(trial=-1, params=problem.engine.quick, trees=problem.engine.untuned_trees, seed=problem.seed)
    return _ranker(problem, contract, problem.fit([member]))


def _penalties(problem: Problem, contract: Contract) -> Penalties:
    cuts = []
    if contract.instability and contract.instability_over == "groups":
        cuts = group_cuts(problem.outcomes)
    elif contract.instability and contract.instability_over == "periods":
        cuts = period_cuts(problem.outcomes, _PERIODS_OF_INSTABILITY)
    masks = tuple(cut.codes == code for cut in cuts for code in range(len(cut.labels)))
    return Penalties(contract.instability, contract.complexity, masks)


def _within_limits(problem: Problem, model: Model, goal: Goal) -> Model:
    """Limits were checked on the folds. The final fit is a little larger, so it sheds trees until it keeps them too."""
    while goal.limits and not goal.allows(problem.footprint(model)):
        if model.trees == 1:
            raise InputError("On all development rows, not even one tree of the best trial keeps --limit. Raise it.")
        model = model.first(min(model.trees - 1, round(0.97 * model.trees)))
    return model
