"""Advice on the search: the opening proposal, and the checkpoints."""

import time
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from tunecourt.agent.answers import NoAnswer, Refused
from tunecourt.agent.checkpoint import ask_at_checkpoint, rule_on_checkpoint
from tunecourt.agent.client import Client
from tunecourt.agent.propose import Proposal, ask_for_proposal, rule_on
from tunecourt.agent.rulings import Bounds
from tunecourt.agent.written import written_proposal
from tunecourt.core.advice import ADVICE_FILE, Advice, Revision, Situation, Span
from tunecourt.core.finding import Finding
from tunecourt.core.record import Plan, RunRecord
from tunecourt.core.space import Params, SearchSpace
from tunecourt.core.trial import Goal, Trial
from tunecourt.models.engine import engine_of
from tunecourt.optimizer.belief import portfolio
from tunecourt.optimizer.course import Course, Reviser
from tunecourt.optimizer.cube import Cube
from tunecourt.optimizer.narrowing import narrowed
from tunecourt.optimizer.preference import Box
from tunecourt.optimizer.regions import retold, united
from tunecourt.optimizer.strategy import Setting
from tunecourt.report import wording
from tunecourt.workflows.adviser import Adviser
from tunecourt.workflows.experiment import Experiment


def opening_advice(
    adviser: Adviser, experiment: Experiment, space: SearchSpace, region: SearchSpace
) -> tuple[Advice | None, Finding]:
    """From the written advice if there is any, else from the LLM. `space` is the legal bound."""
    name, engine = adviser.name, experiment.problem.engine
    subject = name.capitalize() if name == ADVICE_FILE else name

    def finding(status: Any, text: str) -> Finding:
        return Finding(code="advice-proposal", status=status, message=f"{subject} {text}")

    if adviser.written is not None:
        proposal = written_proposal(adviser.written)
    elif adviser.client is None:
        return None, Finding(code="advice-proposal", status="not-run", message="No adviser was named.")
    else:
        try:
            proposal = ask_for_proposal(adviser.client, _summary(experiment), space, region)
        except Refused:
            raise
        except NoAnswer as error:
            why = str(error).rstrip(".")
            return None, finding("not-run", f"gave no advice on the space: {why}. The search starts without it.")

    def usual(opened: SearchSpace, preferred: Sequence[Span]) -> Params:
        first = portfolio(engine.prior(), Cube(region))[0]
        return Box(Cube(opened), preferred).nearest(engine.defaults | first)

    advice = rule_on(proposal, name, Bounds(space, engine.defaults), region, experiment.contract.budget, usual)
    items, accepted = wording.count(len(advice.rulings), "item"), sum(ruling.accepted for ruling in advice.rulings)
    return advice, finding("passed", f"offered {items} of advice on the space; code accepted {accepted}.")


def _summary(experiment: Experiment) -> dict[str, Any]:
    """Counts over the development rows. Not even a column's name is needed to judge a space."""
    problem = experiment.problem
    two_valued = experiment.target.kind == "two-valued"
    return {
        "engine": experiment.contract.engine,
        "target_kind": experiment.target.kind,
        **({"positive_share": round(float(problem.outcomes.target.mean()), 3)} if two_valued else {}),
        "metric": problem.metric.name,
        "split": experiment.split.kind,
        "rows": len(problem.outcomes),
        "features": dict(sorted(Counter(column.kind for column in problem.schema.columns).items())),
        "most_levels_of_a_category": max(problem.examples.levels, default=0),
        "budget": experiment.contract.budget,
    }


def advice_on_any_space(proposal: Proposal, name: str, legal: SearchSpace, region: SearchSpace, budget: int) -> Advice:
    """With no engine to say better, what a warm start leaves out goes to the middle of its range."""

    def usual(opened: SearchSpace, preferred: Sequence[Span]) -> Params:
        free = SearchSpace(parameters=tuple(p.unconditional for p in opened.parameters))
        return Box(Cube(free), preferred).nearest({})

    return rule_on(proposal, name, Bounds(legal), region, budget, usual)


@dataclass
class Checkpoints:
    """Puts each checkpoint to an LLM. Whatever goes wrong with it, the search goes on as it was."""

    client: Client
    bounds: Bounds
    goal: Goal
    budget: int
    note: Callable[[str], None] = lambda text: None
    seconds: float = 0.0
    _answered: list[Revision] = field(default_factory=list)
    _missed: dict[int, str] = field(default_factory=dict)

    @classmethod
    def of(cls, plan: Plan, client: Client, note: Callable[[str], None] = lambda text: None) -> "Checkpoints":
        return cls(client, Bounds(plan.space, engine_of(plan.contract).defaults), plan.goal, plan.contract.budget, note)

    def __call__(self, situation: Situation) -> Revision | None:
        began, count = time.perf_counter(), len(situation.ranked)
        self.note(f"Showing {self.client.model} the first {count} trials.")
        try:
            answer = ask_at_checkpoint(self.client, situation, self.bounds.legal, self.goal, self.budget)
        except NoAnswer as error:
            self._missed[count] = str(error).rstrip(".")
            return None
        finally:
            self.seconds += time.perf_counter() - began
        self._answered.append(rule_on_checkpoint(answer, situation, self.bounds))
        return self._answered[-1]

    def findings(self) -> tuple[Finding, ...]:
        """None for a search that reached no checkpoint."""
        code, model = "advice-checkpoints", self.client.model
        if self._missed:
            when = " or ".join(map(str, self._missed))
            why = "; ".join(dict.fromkeys(self._missed.values()))
            message = f"{model} gave no advice after {when} trials: {why}. The search went on, and lost no trial."
            return (Finding(code=code, status="not-run", message=message),)
        rulings = [ruling.accepted for revision in self._answered for ruling in revision.rulings]
        message = (
            f"{model} read the trials at {wording.count(len(self._answered), 'checkpoint')} and asked for "
            f"{wording.count(len(rulings), 'range')}; code accepted {sum(rulings)}."
        )
        return (Finding(code=code, status="passed", message=message),) if self._answered else ()


def course_of(plan: Plan, reviser: Reviser | None) -> Course:
    setting = Setting(plan.contract.budget, goal=plan.goal, parallel=plan.contract.parallel or 1)
    return Course(plan.regions[0], plan.advice, setting, engine_of(plan.contract).defaults, reviser)


def how_far_it_led(course: Course | None, trials: int) -> tuple[Finding, ...]:
    """None where no trial followed advice."""
    if course is None or not course.led:
        return ()
    message = f"Advice led {course.led} of {wording.count(trials, 'trial')}."
    message += " It was set aside, as too few of its trials beat the others." * course.set_aside
    return (Finding(code="advice-followed", status="passed", message=message),)


def searched_space(
    plan: Plan, trials: Sequence[Trial], revisions: Sequence[Revision]
) -> tuple[SearchSpace, Sequence[Trial]]:
    """One space that holds all of a search's trials, however its region changed, and the trials in its terms."""
    regions = [*plan.regions, *(revision.region for revision in revisions)]
    return united(regions, trials, engine_of(plan.contract).defaults) if regions[1:] else (regions[0], trials)


def checkpoint_questions(client: Client, record: RunRecord) -> None:
    """Put a finished run's checkpoint questions again. Each rests on the answers that the run got, not on new ones."""
    plan = record.plan

    def ask(situation: Situation) -> None:
        with suppress(NoAnswer):
            ask_at_checkpoint(client, situation, plan.space, plan.goal, plan.contract.budget)

    _retraced(record, ask)


def second_stage(record: RunRecord) -> SearchSpace:
    """The region around a finished run's best trials. Advice that did not prove itself has no part in it."""
    region = _retraced(record).proven(record.trials)
    return narrowed(region, retold(record.trials, region, engine_of(record.plan.contract).defaults), record.plan.goal)


def _retraced(record: RunRecord, at_checkpoint: Callable[[Situation], None] = lambda situation: None) -> Course:
    recorded = {revision.after_trials: revision for revision in record.revisions}

    def revise(situation: Situation) -> Revision | None:
        at_checkpoint(situation)
        return recorded.get(len(situation.ranked))

    course = course_of(record.plan, revise)
    course.finish(record.trials)
    return course
