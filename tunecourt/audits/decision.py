"""From intervals and findings to pass, fail or inconclusive."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from tunecourt.core.finding import Finding
from tunecourt.core.verdict import Estimate, Rival

EVERYONE, NO_ONE = "selecting everyone", "selecting no one"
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
    bar: float
    margin: Estimate
    way_out: str = "more telling columns might"

    @property
    def met(self) -> str:
        return f"beat the required {self.bar:g}" if self.bar else "be above zero"

    @property
    def missed(self) -> str:
        return f"fall short of the required {self.bar:g}" if self.bar else "be below zero"


def _beyond(estimate: Estimate, bar: float, sign: int) -> Estimate:
    low, high = sorted((sign * (estimate.low - bar), sign * (estimate.high - bar)))
    return Estimate(value=sign * (estimate.value - bar), low=low, high=high)


def gain_claim(rival: Rival, least: float) -> Claim:
    claim = Claim(f"The gain over {rival.name}, {rival.gain:+},", least, _beyond(rival.gain, least, 1))
    way_out = {EVERYONE: "a larger K might", NO_ONE: "a smaller K might"}.get(rival.name, claim.way_out)
    return replace(claim, way_out=way_out)


def score_claim(score: Estimate, least: float, sign: int) -> Claim:
    return Claim(f"The score, {score},", least, _beyond(score, least, sign))


def decide(
    claims: Sequence[Claim], findings: Sequence[Finding], rows: int
) -> tuple[Literal["pass", "fail", "inconclusive"], tuple[str, ...]]:
    blocking = [finding for finding in findings if finding.blocks]
    failures = [f"{c.subject} is shown to {c.missed}.{_hint(c)}" for c in claims if c.margin.high < 0]
    failures += [finding.message for finding in blocking if finding.code == "subgroup-floor"]
    # Intervals from too few rows can no more show a failure than a pass.
    if failures and all(finding.code != "holdout-size" for finding in blocking):
        return "fail", tuple(failures)
    doubts = [finding.message for finding in blocking]
    doubts += [f"{c.subject} is not shown to {c.met}. {_remedy(c, rows)}" for c in claims if c.margin.low <= 0]
    if doubts:
        return "inconclusive", tuple(doubts)
    return "pass", tuple(f"{claim.subject} is shown to {claim.met}." for claim in claims)


def showable_gain(estimate: Estimate) -> float:
    """The true gain that an interval this wide would show four times in five."""
    return (estimate.value - estimate.low) * _POWER


def _hint(claim: Claim) -> str:
    return f" {claim.way_out[0].upper()}{claim.way_out[1:]} change that." if claim.way_out != Claim.way_out else ""


def _remedy(claim: Claim, rows: int) -> str:
    margin = claim.margin
    if margin.value <= 0 or (needed := rows * (showable_gain(margin) / margin.value) ** 2) > 1000 * rows:
        return f"More rows are unlikely to change that; {claim.way_out}."
    return f"If it is real, about {float(f'{needed:.2g}'):,.0f} holdout rows would show it (there are {rows:,})."
