"""Checks on a search: its space and budget before it runs, and its trials after."""

import math
from collections.abc import Sequence

from tunecourt.core.finding import Finding
from tunecourt.core.space import SearchSpace
from tunecourt.core.trial import Ending, Trial


def chance_of_top(share: float, trials: int) -> float:
    """That random search draws at least one configuration from the best `share` of a space."""
    return 1 - (1 - share) ** trials


def trials_for_top(share: float, chance: float) -> int:
    return math.ceil(math.log(1 - chance) / math.log(1 - share))


def check_scales(space: SearchSpace) -> Finding:
    """A linear range over orders of magnitude spends nearly every trial in its top one."""
    wide = [p.name for p in space.parameters if not p.listed and not p.log and p.low > 0 and p.high / p.low >= 100]
    if wide:
        message = f"The range of {', '.join(wide)} spans a factor of 100 on a linear scale. Set log = true."
        return Finding(code="space-scale", status="suspect", message=message)
    return Finding(code="space-scale", status="passed", message="Every wide range is on a log scale.")


def check_trials(trials: Sequence[Trial], ended: Ending, budget: int) -> list[Finding]:
    failed = [trial for trial in trials if trial.state == "failed"]
    if failed:
        message = f"{len(failed)} of {len(trials)} trials failed. The first: {failed[0].error}"
        findings = [Finding(code="search-failures", status="suspect", message=message)]
    else:
        findings = [Finding(code="search-failures", status="passed", message="No trial failed.")]
    if ended != "budget":
        why = "the space was exhausted" if ended == "exhausted" else "the time limit was reached"
        message = f"The search ended early, after {len(trials)} of {budget} trials: {why}."
        findings.append(Finding(code=f"search-{ended}", status="suspect", message=message))
    return findings
