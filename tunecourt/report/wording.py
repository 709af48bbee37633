"""Phrases that the terminal and the pages share."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import PureWindowsPath

from tunecourt.core.contract import Contract
from tunecourt.core.finding import Finding
from tunecourt.core.record import Plan, RunRecord, Target
from tunecourt.core.reviews import Budget
from tunecourt.core.schema import LeftOut
from tunecourt.core.space import Params, Value
from tunecourt.core.text import some
from tunecourt.core.trial import Trial
from tunecourt.core.verdict import Estimate

SEALED = "Not known while the holdout is sealed."
_YES = ("1", "True", "true", "yes", "Yes")
_URGENCY = ("failed", "suspect", "not-run", "passed")


def figure(value: object) -> str:
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"
    return "" if value is None else str(value)


def count(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def places(estimate: Estimate) -> int:
    return len(f"{estimate}".partition(" ")[0].partition(".")[2])


def parts(estimate: Estimate, sign: str = "", decimals: int | None = None) -> tuple[str, str]:
    """Its value, and its interval."""
    style = f"{sign},.{places(estimate) if decimals is None else decimals}f"
    return f"{estimate.value:{style}}", f"{estimate.low:{style}} to {estimate.high:{style}}"


def like(value: float, estimate: Estimate) -> str:
    """With as many places as the estimate beside it."""
    return f"{value:,.{places(estimate)}f}"


def share(part: float) -> str:
    return f"{100 * part:.3g}%"


def quoted(name: str) -> str:
    return f"“{name}”"


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def listed(items: Sequence[str], conjunction: str = "and") -> str:
    return f" {conjunction} ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def file_name(path: str) -> str:
    """A report is made to be passed on, so it names files without their folders, whichever system wrote the path."""
    return PureWindowsPath(path).name


ROBUST_GAIN = "doubly robust gain"


def objective(contract: Contract) -> str:
    selected_on = ROBUST_GAIN if contract.treatment else contract.metric or ""
    return "J" if contract.instability or contract.complexity else selected_on


def purpose(contract: Contract, target: Target) -> str:
    """What follows "ranks"."""
    name = quoted(contract.target)
    if contract.treatment:
        outcome = name if target.kind != "two-valued" or target.positive in _YES else f"{name} = {target.positive}"
        return (
            f"by how much {quoted(contract.treatment)} {'raises' if contract.first == 'high' else 'lowers'} {outcome}"
        )
    if target.kind != "two-valued":
        return f"by {name}, {contract.first}est first"
    if contract.first == "high" and target.positive in _YES:
        return f"by {name}"
    return f"by {name} {'=' if contract.first == 'high' else 'other than'} {target.positive}"


def provenance(plan: Plan, judged: bool) -> str:
    source, summary = f" of {file_name(plan.contract.data)}" if plan.contract.data else "", plan.split
    return (
        f"Tunecourt tuned on {summary.development_rows:,} rows{source} and {'judged on' if judged else 'set aside'} "
        f"{summary.holdout_rows:,} others, the holdout: {summary.description}."
    )


def raised(findings: Iterable[Finding], *families: str) -> list[Finding]:
    """The checks of these families that found something."""
    return [f for f in findings if f.code.startswith(families) and f.status in ("failed", "suspect")]


def setting(value: Value) -> str:
    return "None" if value is None else figure(value)


def configuration(params: Params) -> str:
    return ", ".join(f"{name}={setting(value)}" for name, value in params.items())


def by_urgency(findings: tuple[Finding, ...]) -> list[Finding]:
    return sorted(findings, key=lambda finding: (not finding.blocks, _URGENCY.index(finding.status)))


def split(plan: Plan) -> str:
    summary = plan.split
    return (
        f"{summary.development_rows:,} development rows in {count(summary.folds, 'fold')}; "
        f"the holdout is {summary.description} ({summary.holdout_rows:,} rows)."
    )


def by_reason(excluded: Iterable[LeftOut]) -> dict[str, list[str]]:
    columns: dict[str, list[str]] = {}
    for item in excluded:
        columns.setdefault(item.reason, []).append(item.column)
    return columns


def left_out_of(excluded: Iterable[LeftOut], most: int | None = None) -> str:
    return "; ".join(f"{some(dict.fromkeys(names), most)} ({reason})" for reason, names in by_reason(excluded).items())


def left_out(plan: Plan, most: int | None = None) -> str:
    return left_out_of(plan.excluded, most)


def _confidence(level: float) -> str:
    return f"{100 * (1 - 2 * level):.4g}%"


def ranges(number: int, level: float) -> str:
    """What a look means for the intervals, to a reader who has met neither."""
    wider = " Each further look widens the ranges, so that trying again cannot buy a pass." * (number > 1)
    return (
        f"A range is a {_confidence(level)} confidence interval: the values that these rows cannot rule out. "
        f"This is look {number} at these rows.{wider}"
    )


def look(number: int, level: float) -> str:
    return f"Look {number} at these rows; intervals are {_confidence(level)}."


def states(trials: Iterable[Trial]) -> str:
    counts = Counter(trial.state for trial in trials)
    return ", ".join(f"{counts[s]:,} {s}" for s in ("complete", "stopped", "failed") if counts[s]) or "none finished"


def search(record: RunRecord) -> str:
    numbers = [str(member.trial) for member in record.champion]
    champion = f"trial {numbers[0]}" if len(numbers) == 1 else f"the mean of trials {', '.join(numbers)}"
    fits = sum(trial.fits for trial in record.trials)
    trials = f"{count(len(record.trials), 'trial')} ({states(record.trials)})"
    return f"{trials}, {count(fits, 'fit')}, {record.search_seconds:.1f} s. The model is {champion}."


def validation(record: RunRecord) -> float:
    """The best trial's metric, without any penalty."""
    return record.trials[record.champion[0].trial].measures["metric"]


def rests_on(importance: Mapping[str, float]) -> str:
    leading = [(column, part) for column, part in importance.items() if part][:5]
    return ", ".join(f"{column} ({part:.0%})" for column, part in leading)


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
