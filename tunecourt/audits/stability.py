"""Whether the result would hold again: with other training rows, and from validation to the holdout."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from tunecourt.audits.dependence import Spread
from tunecourt.core.finding import Finding
from tunecourt.core.outcomes import Outcomes
from tunecourt.core.record import Member
from tunecourt.data.profile import sample_rows
from tunecourt.metrics.metric import Metric
from tunecourt.metrics.top import selected_shares
from tunecourt.models.engine import Model
from tunecourt.models.problem import Problem
from tunecourt.models.threads import side_by_side

_REFIT_ROWS, _COSTLY_CELLS = 50_000, 2_000_000
_STEADY = 0.5
_NOTABLE_GAP, _GAP_LEVEL = 0.02, 0.005
"""Validation chose the trial, so a small fall is expected."""


def refits(problem: Problem, member: Member) -> list[Model]:
    """The member trained on bootstrap weights of the rows, or of whole entities.

    A long table is sampled first. One costly refit does for two: on so many rows they overlap alike.
    """
    outcomes = problem.outcomes
    rows = sample_rows(np.arange(len(outcomes)), _REFIT_ROWS)
    trees = max(1, round(member.trees * (len(rows) / len(outcomes)) ** 0.5))
    units = outcomes.units

    def refit(number: int, threads: int) -> Model:
        factors = np.random.default_rng([member.seed, number]).standard_exponential(units.max() + 1)
        examples = replace(problem.examples, weight=outcomes.weights * factors[units])
        trainer = replace(problem, examples=examples).trainer(rows)
        return trainer.fit(member.params | problem.engine.quick, trees, member.seed + number + 1, threads)

    cells = len(rows) * len(problem.examples.levels)
    return side_by_side(refit, range(1 if cells >= _COSTLY_CELLS else 2), cells)


def check_top(outcomes: Outcomes, rankings: Sequence[np.ndarray], share: float) -> tuple[float | None, Finding]:
    """`rankings` are a model's and then its refits'."""
    if not rankings:
        message = "The stability of the top was not checked: an audit does not train the model again."
        return None, Finding(code="stability-top", status="not-run", message=message)
    first, *others = (outcomes.weights * selected_shares(outcomes, ranking, share) for ranking in rankings)
    overlap = float(np.mean([np.minimum(first, other).sum() / first.sum() for other in others]))
    message = f"Trained again on resampled rows, the best trial keeps {overlap:.0%} of its top {100 * share:.3g}%."
    if overlap < _STEADY:
        message += " Who is selected depends much on chance, even where the list as a whole is good."
    return overlap, Finding(code="stability-top", status="suspect" if overlap < _STEADY else "passed", message=message)


@dataclass(frozen=True)
class EarlierScore:
    """The same metric on other rows: `where` is "in validation", say."""

    value: float
    rows: int
    where: str


def check_gap(earlier: EarlierScore | None, score: float, spread: Spread, rows: int, metric: Metric) -> Finding:
    if earlier is None:
        return Finding(code="holdout-gap", status="not-run", message="There is no earlier score to compare with.")
    noise = spread.plus(Spread(spread.error * (rows / earlier.rows) ** 0.5, spread.degrees)).reach(_GAP_LEVEL)
    figures = f"The {metric.name} was {earlier.value:,.4g} {earlier.where} and is {score:,.4g} here"
    if metric.sign * (earlier.value - score) > max(noise, _NOTABLE_GAP * abs(earlier.value)):
        message = f"{figures}: more of a fall than chance usually gives. Suspect overtuning, or rows that have changed."
        return Finding(code="holdout-gap", status="suspect", message=message)
    return Finding(code="holdout-gap", status="passed", message=f"{figures}: no fall is shown.")
