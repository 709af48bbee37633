"""The checks of a finished search, for Tunecourt's own runs and for anyone's study."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from tunecourt.audits.search import check_convergence, check_duplicates, check_ending
from tunecourt.audits.search_failures import check_failures
from tunecourt.audits.search_luck import check_luck, luck, measured_noise
from tunecourt.audits.search_ranges import check_edges, check_idle
from tunecourt.audits.space import check_scales
from tunecourt.core.advice import Revision
from tunecourt.core.amendment import Amendment, amended
from tunecourt.core.effect import Effect
from tunecourt.core.finding import Finding
from tunecourt.core.record import Plan
from tunecourt.core.space import SearchSpace
from tunecourt.core.survey import Landscape, Survey
from tunecourt.core.trial import Ending, Goal, Step, Trial
from tunecourt.models.engine import engine_of
from tunecourt.optimizer.cube import Cube
from tunecourt.optimizer.effects import landscape, scores
from tunecourt.optimizer.standings import contenders
from tunecourt.workflows.steering import searched_space

NEGLIGIBLE_IN_A_RUN = 0.005
"""Of the best validation score. The verdict rests on the holdout, which could not show less."""


@dataclass(frozen=True)
class Scrutiny:
    """`amendments` lead from the space that was searched to the better one. `luck` is in the objective's units."""

    findings: tuple[Finding, ...]
    effects: tuple[Effect, ...]
    better_space: SearchSpace
    amendments: tuple[Amendment, ...] = ()
    luck: float | None = None


def scrutinise(
    space: SearchSpace,
    trials: Sequence[Trial],
    goal: Goal,
    *,
    legal: SearchSpace | None = None,
    negligible: float = 0.0,
) -> Scrutiny:
    """Every check of a search, each parameter's effect, and the space that the findings call for.

    No range is widened beyond `legal`. A difference below the share `negligible` of the best score raises no finding.
    With several objectives the first is judged, but a parameter is idle only if it is idle in all.
    """
    trials = [trial for trial in trials if trial.state != "running"]
    best, configurations = next(iter(contenders(trials, goal)), None), [trial.params for trial in trials]
    survey = Survey(
        space=space,
        trials=trials,
        goal=goal,
        merits=scores(trials, goal),
        positions=Cube(space).points(configurations),
        best=best,
        legal=legal,
        negligible=negligible * abs(best.steps[-1].value) if best else 0.0,
        noise=measured_noise(trials),
    )
    scales = check_scales(space, survey)
    # A stationary kernel cannot follow a rate along a linear axis, so the rest is judged on the proper scales.
    scaled = SearchSpace(parameters=amended(space.parameters, scales.amendments))
    found = landscape(scaled, trials, goal, survey.noise.deviation if survey.noise else 0.0)
    failures = check_failures(survey)
    survey = replace(survey, space=scaled, positions=Cube(scaled).points(configurations), landscape=found)
    others = [_landscape_of(measure, scaled, trials) for measure in goal.also_minimize]
    edges, idle = check_edges(survey), check_idle(survey, others, failures.finding.columns)
    opinions = (edges, scales, check_duplicates(survey), failures, idle, check_convergence(survey), check_luck(survey))

    # A range that leads into failures is cut, and not widened as well.
    widenings = [each for each in edges.amendments if each.parameter not in failures.finding.columns]
    fixed = {each.parameter for each in idle.amendments}
    changes = [each for each in (*failures.amendments, *scales.amendments, *widenings) if each.parameter not in fixed]
    amendments = (*_without_conflicts(space, changes), *idle.amendments)
    return Scrutiny(
        findings=tuple(opinion.finding for opinion in opinions),
        effects=found.effects if found else (),
        better_space=SearchSpace(parameters=amended(space.parameters, amendments)),
        amendments=amendments,
        luck=luck(survey),
    )


def _without_conflicts(space: SearchSpace, amendments: Sequence[Amendment]) -> list[Amendment]:
    """Each was drawn up against the original range, so a later one may not put back what an earlier one cut."""
    kept: list[Amendment] = []
    for amendment in amendments:
        terms = dict(amendment.terms or {})
        current = {p.name: p for p in amended(space.parameters, kept)}.get(amendment.parameter)
        if current is None:
            continue
        if current.listed and any(each.parameter == current.name for each in kept):
            terms["values"] = [value for value in terms["values"] if value in current.values]
        elif terms.get("log"):
            terms["low"] = min(max(terms["low"], current.low), current.high)
        if terms.get("values", True) and (terms.get("low", 1) or not terms.get("log")):
            kept.append(amendment.model_copy(update={"terms": terms}))
    return kept


def _landscape_of(measure: str, space: SearchSpace, trials: Sequence[Trial]) -> Landscape | None:
    complete = (trial for trial in trials if trial.state == "complete")
    retold = [trial.model_copy(update={"steps": (Step(value=trial.measures[measure]),)}) for trial in complete]
    return landscape(space, retold, Goal(maximize=False))


def scrutinise_run(plan: Plan, trials: Sequence[Trial], ended: Ending, revisions: Sequence[Revision] = ()) -> Scrutiny:
    """Of one of Tunecourt's own searches, less the findings that would only crowd its summary.

    The plan has judged the scales already. Checks that a small budget cannot feed become one finding. And the built-in
    region holds parameters that matter on some tables only, so idle ones are reported for the user's own space alone.
    """
    space, trials = searched_space(plan, trials, revisions)
    found = scrutinise(space, trials, plan.goal, legal=engine_of(plan.contract).legal, negligible=NEGLIGIBLE_IN_A_RUN)
    unwanted = {"space-scale"} if plan.contract.space else {"space-scale", "search-idle"}
    findings = [finding for finding in found.findings if finding.code not in unwanted]
    if not found.effects:
        findings = [finding for finding in findings if finding.status != "not-run"]
        message = "Too few trials had different scores to check the search for range edges, convergence and luck."
        findings.append(Finding(code="search-effects", status="not-run", message=message))
    return replace(found, findings=(*findings, *check_ending(trials, ended, plan.contract.budget)))
