"""Phrases that the terminal and the HTML page share."""

from collections import Counter

from tunecourt.core.finding import Finding
from tunecourt.core.record import Plan, RunRecord
from tunecourt.core.reviews import Budget
from tunecourt.core.space import Params, Value
from tunecourt.core.verdict import Verdict

_URGENCY = ("failed", "suspect", "not-run", "passed")


def figure(value: object) -> str:
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"
    return "" if value is None else str(value)


def count(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def direction(maximize: bool) -> str:
    return f"{'higher' if maximize else 'lower'} is better"


def setting(value: Value) -> str:
    return "None" if value is None else figure(value)


def configuration(params: Params) -> str:
    return ", ".join(f"{name}={setting(value)}" for name, value in params.items())


def by_urgency(findings: tuple[Finding, ...]) -> list[Finding]:
    return sorted(findings, key=lambda finding: (not finding.blocks, _URGENCY.index(finding.status)))


def split(plan: Plan) -> str:
    summary = plan.split
    return (
        f"{summary.development_rows:,} development rows in {summary.folds} fold{'s' * (summary.folds > 1)}; "
        f"the holdout is {summary.description} ({summary.holdout_rows:,} rows)."
    )


def left_out(plan: Plan, most: int | None = None) -> str:
    by_reason: dict[str, list[str]] = {}
    for item in plan.excluded:
        by_reason.setdefault(item.reason, []).append(item.column)
    return "; ".join(
        f"{', '.join(names[:most])}{f' and {len(names) - most} more' if most and len(names) > most else ''} ({reason})"
        for reason, names in by_reason.items()
    )


def look(number: int, level: float) -> str:
    return f"Look {number} at these rows; intervals are {100 * (1 - 2 * level):.4g}%."


def rivals(verdict: Verdict) -> list[tuple[str, str, str]]:
    """Rows of name, score and the champion's gain."""
    others = [(r.name, f"{r.score}", f"{r.gain:+}") for r in (*verdict.baselines, verdict.untuned) if r]
    return [("the champion", f"{verdict.score}", ""), *others]


def search(record: RunRecord) -> str:
    states = Counter(trial.state for trial in record.trials)
    counts = ", ".join(f"{states[state]} {state}" for state in ("complete", "stopped", "failed") if states[state])
    numbers = [str(member.trial) for member in record.champion]
    champion = f"trial {numbers[0]}" if len(numbers) == 1 else f"the mean of trials {', '.join(numbers)}"
    fits = sum(trial.fits for trial in record.trials)
    spent = f"{len(record.trials)} trials ({counts}), {fits} fits, {record.search_seconds:.1f} s"
    return f"{spent}. The champion is {champion}."


def rests_on(record: RunRecord) -> str:
    leading = [(column, share) for column, share in record.importance.items() if share][:5]
    return ", ".join(f"{column} ({share:.0%})" for column, share in leading) or "no column"


def refit(record: RunRecord) -> str:
    judged = "the verdict is that of the model it was copied from" if record.verdict else "nor was the run it came from"
    return f"This is a refit on all {record.refit_rows:,} rows. It was not itself judged; {judged}."


def arithmetic(budget: Budget, metric: str, baseline: str) -> list[str]:
    seconds = budget.expected_seconds
    wait = f"{seconds:.0f} s" if seconds < 120 else f"{seconds / 60:.0f} min"
    lines = [
        f"{budget.trials} random trials have a {budget.chance_of_top_5_percent:.0%} chance of reaching the top 5% of "
        f"the space, by 1-(1-q)^N; a 95% chance takes {budget.trials_for_95_percent}.",
        f"A grid with {budget.grid_levels} values on each range has {budget.grid_size:,} configurations.",
        f"Expected time of the search here: about {wait}.",
    ]
    if budget.smallest_gain is not None:
        lines.append(f"The holdout can show a gain of about {budget.smallest_gain:.2g} {metric} over {baseline}.")
    return lines
