"""From intervals and findings to pass, fail or inconclusive."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from tunecourt.core.finding import Finding
from tunecourt.core.verdict import Estimate, Rival

_POWER = (1.96 + 0.84) / 1.96
"""From an interval's half-width to the gain that has an 80% chance of lying clear of zero."""


def level_of(look: int) -> float:
    """One-sided. Over any number of looks these sum to 5%."""
    return 0.05 / (look * (look + 1))


ALARM = level_of(1)
"""For checks that block nothing. It does not shrink with looks, or looking again would silence them."""


@dataclass(frozen=True)
class Claim:
    """Something that a pass must show: that `margin` is above zero."""

    subject: str
    bar: str
    margin: Estimate


def _beyond(estimate: Estimate, bar: float, sign: int) -> Estimate:
    low, high = sorted((sign * (estimate.low - bar), sign * (estimate.high - bar)))
    return Estimate(value=sign * (estimate.value - bar), low=low, high=high)


def gain_claim(rival: Rival, least: float) -> Claim:
    return Claim(f"The gain over {rival.name}, {rival.gain:+},", f"{least:g}", _beyond(rival.gain, least, 1))


def score_claim(score: Estimate, least: float, sign: int) -> Claim:
    return Claim(f"The score, {score},", f"the required {least:g}", _beyond(score, least, sign))


def decide(
    claims: Sequence[Claim], findings: Sequence[Finding], rows: int
) -> tuple[Literal["pass", "fail", "inconclusive"], tuple[str, ...]]:
    blocking = [finding for finding in findings if finding.blocks]
    failures = [f"{c.subject} is shown to fall short of {c.bar}." for c in claims if c.margin.high < 0]
    failures += [finding.message for finding in blocking if finding.code == "subgroup-floor"]
    # Intervals from too few rows can no more show a failure than a pass.
    if failures and all(finding.code != "holdout-size" for finding in blocking):
        return "fail", tuple(failures)
    doubts = [finding.message for finding in blocking]
    doubts += [
        f"{c.subject} is not shown to beat {c.bar}. {_remedy(c.margin, rows)}" for c in claims if c.margin.low <= 0
    ]
    if doubts:
        return "inconclusive", tuple(doubts)
    return "pass", tuple(f"{claim.subject} is shown to beat {claim.bar}." for claim in claims)


def showable_gain(estimate: Estimate) -> float:
    """The true gain that an interval this wide would show four times in five."""
    return (estimate.value - estimate.low) * _POWER


def _remedy(margin: Estimate, rows: int) -> str:
    if margin.value <= 0 or (needed := rows * (showable_gain(margin) / margin.value) ** 2) > 1000 * rows:
        return "More rows are unlikely to change that; more telling columns might."
    return f"If it is real, about {float(f'{needed:.2g}'):,.0f} holdout rows would show it (there are {rows:,})."
