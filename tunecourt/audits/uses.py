"""What the scores may be claimed to be: an order, a propensity, a value, a causal effect."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from tunecourt.audits import calibration
from tunecourt.audits.campaign import MARGIN_CHECK
from tunecourt.audits.evenness import Evenness
from tunecourt.audits.randomisation import UNUSED, is_refuted
from tunecourt.core.finding import Finding
from tunecourt.core.outcomes import Outcomes
from tunecourt.core.text import some
from tunecourt.core.verdict import Estimate, Use
from tunecourt.data.margins import comes_with_the_sale
from tunecourt.metrics.top import qini
from tunecourt.models.learner import Predicts

_Ruling = tuple[bool, str]
_NO_EXPERIMENT = "There was no experiment: the scores say who has the outcome, not whom acting would change."


def lead_over_chance(evenness: Evenness, level: float) -> Estimate | None:
    """Concordance less a half or, in an experiment, the Qini area. None where the rows are too few."""
    outcomes = evenness.outcomes
    if outcomes.treatment is not None:
        area = qini(outcomes, evenness.scores)
        return evenness.dependence.estimate(area, level) if area.is_defined else None
    order = evenness.orders(np.zeros(len(outcomes), dtype=np.intp)).get(0)
    return None if order is None else order.spread.around(order.value - 0.5, level)


def uses(
    outcomes: Outcomes, predicts: Predicts | None, lead: Estimate | None, findings: Sequence[Finding]
) -> tuple[Use, ...]:
    experiment = outcomes.treatment is not None
    order = _order(lead, experiment, findings)
    [curve] = [finding for finding in findings if finding.code == calibration.CODE]
    calibrated = (
        curve.status == "passed",
        {
            "passed": "Predictions agree with the outcomes, as far as these rows can show.",
            "suspect": "Predictions are shown to miss the outcomes.",
        }.get(curve.status, curve.message),
    )
    readable = calibrated if order[0] else (False, "Not without an order.")
    propensity = readable if predicts == "probability" else (False, "The scores are not probabilities.")
    value: _Ruling = False, "The scores are not amounts, and no --margin turns probabilities into money."
    if experiment:
        value = False, "Only the effect on a selected group is measured, not the size of one row's."
    elif predicts == "mean":
        value = readable
    elif predicts == "probability" and outcomes.margin is not None:
        assumed = "Probability times margin is an expected value if nobody buys unprompted; it is no campaign's gain."
        value = (True, assumed) if propensity[0] else (False, "Not without a propensity.")
    if value[0] and (doubt := _doubt_of_the_margin(outcomes, findings)):
        value = False, doubt
    effect: _Ruling = False, _NO_EXPERIMENT
    if is_refuted(findings):
        effect = False, "The arms are not comparable, so their difference may be who was chosen and not what was done."
    elif experiment:
        randomised = "Treating the top changes the outcome more than treating at random, if the arms were randomised."
        if uneven := [column for finding in findings if finding.code == UNUSED for column in finding.columns]:
            randomised += f" They differ in {some(uneven)}, so that holds only if the treatment came first."
        effect = (True, randomised) if order[0] else order
    rulings = {"order": order, "propensity": propensity, "value": value, "effect": effect}
    return tuple(Use(kind=kind, earned=earned, reason=reason) for kind, (earned, reason) in rulings.items())


def strongest(readings: Sequence[Use]) -> Literal["propensity", "expected value", "uplift"] | None:
    earned = {use.kind for use in readings if use.earned}
    if "effect" in earned:
        return "uplift"
    return "expected value" if "value" in earned else "propensity" if "propensity" in earned else None


def _doubt_of_the_margin(outcomes: Outcomes, findings: Sequence[Finding]) -> str | None:
    if checked := [finding for finding in findings if finding.code == MARGIN_CHECK]:
        return None if checked[0].status == "passed" else checked[0].message
    late = comes_with_the_sale(outcomes.margin, outcomes.target)
    return "The margin is known only after a sale, and these scores do not predict it." if late else None


def _order(lead: Estimate | None, experiment: bool, findings: Sequence[Finding]) -> _Ruling:
    if any(finding.blocks and finding.code != "subgroup-floor" for finding in findings):
        return False, "A check that rules out a pass also leaves the score itself in doubt."
    if lead is None:
        return False, "There are too few rows to show an order."
    if experiment:
        shown = lead.low > 0
        return shown, f"The order by effect is {'' if shown else 'not '}shown to beat chance: Qini area {lead:+}."
    right = f"Of two rows with different outcomes, the right one comes first {0.5 + lead.value:.0%} of the time"
    if lead.low > 0:
        return True, f"{right}; chance gives 50%."
    return False, f"{right}, which is {'worse than' if lead.high < 0 else 'not shown to beat'} chance."
