"""Whether predictions can be read as probabilities or amounts, and not only as an order."""

import numpy as np

from tunecourt.audits.decision import ALARM
from tunecourt.audits.dependence import Dependence, Spread
from tunecourt.audits.holdout import minority
from tunecourt.core.finding import Finding
from tunecourt.core.outcomes import Outcomes
from tunecourt.core.verdict import Calibration, CalibrationBin
from tunecourt.metrics.concordance import bands
from tunecourt.metrics.losses import brier
from tunecourt.models.learner import Predicts

CODE = "calibration-curve"
_BINS, _ROWS_A_BIN, _LEAST_MINORITY = 10, 30, 20
_ONE_BAND, _UNCLEAR = 2, 2
"""In tolerances: the miss that one band may show, and the mean miss that cannot count as passed."""


def tolerance(outcomes: Outcomes) -> float:
    """A miss in the target's mean that matters: a tenth of its mean deviation. At a rate of 50%, 0.05; at 1%, 0.002."""
    mean = np.average(outcomes.target, weights=outcomes.weights)
    return 0.1 * float(np.average(np.abs(outcomes.target - mean), weights=outcomes.weights))


def check_calibration(
    dependence: Dependence, prediction: np.ndarray, predicts: Predicts | None
) -> tuple[Calibration | None, Finding]:
    outcomes = dependence.outcomes
    if predicts not in ("probability", "mean"):
        message = "Calibration was not checked: the scores are neither probabilities nor predicted means."
        return None, Finding(code=CODE, status="not-run", message=message)
    if len(outcomes) < 3 * _ROWS_A_BIN or minority(outcomes.target) < _LEAST_MINORITY:
        return None, Finding(code=CODE, status="not-run", message="There are too few cases to check calibration.")
    weights, part = outcomes.weights, bands(prediction, min(_BINS, len(outcomes) // _ROWS_A_BIN))
    mass = np.bincount(part, weights)
    predicted, observed = (np.bincount(part, weights * values) / mass for values in (prediction, outcomes.target))
    gaps = observed - predicted
    influence = weights * (outcomes.target - prediction - gaps[part]) / mass[part]
    spreads = dependence.spreads_by_part(influence, part)
    scores, least, most = {}, -np.inf, np.inf
    if predicts == "probability":
        # A bin with no positives shows no spread of its own, but its predictions imply one.
        implied = np.sqrt(np.bincount(part, weights**2 * prediction * (1 - prediction))) / mass
        spreads = [Spread(max(s.error, floor), s.degrees) for s, floor in zip(spreads, implied, strict=True)]
        base_rate = np.full(len(outcomes), np.average(outcomes.target, weights=weights))
        scores = {
            "brier": brier(outcomes, prediction).value,
            "brier_of_base_rate": brier(outcomes, base_rate).value,
        }
        least, most = 0.0, 1.0
    curve = tuple(
        CalibrationBin(predicted=expected, observed=spread.around(found, ALARM).within(least, most), rows=rows)
        for expected, found, spread, rows in zip(predicted, observed, spreads, np.bincount(part), strict=True)
    )
    calibration = Calibration(curve=curve, error=float(np.average(np.abs(gaps), weights=mass)), **scores)

    errors = np.array([spread.error for spread in spreads])
    beyond_noise = np.average(np.maximum(np.abs(gaps) - errors, 0), weights=mass)
    overall = weights * (outcomes.target - prediction) / mass.sum()
    [of_all] = dependence.spreads_by_part(overall, np.zeros_like(part))
    level = ALARM / (len(curve) + 1)
    shown = abs(overall.sum()) > of_all.reach(level) or (np.abs(gaps) > [s.reach(level) for s in spreads]).any()
    figures = f"Predictions are {calibration.error:.2g} from the outcomes on average, over {len(curve)} bands"
    if scores:
        figures += "; the Brier score is {brier:.3g}, against {brier_of_base_rate:.3g} for the base rate".format(
            **scores
        )
    allowed = tolerance(outcomes)
    if shown and (beyond_noise > allowed or (np.abs(gaps) - 2 * errors).max() > _ONE_BAND * allowed):
        message = f"{figures}. That is beyond chance: use the order, and recalibrate before reading the values."
        return calibration, Finding(code=CODE, status="suspect", message=message)
    if calibration.error > _UNCLEAR * allowed:
        message = f"{figures}. These rows cannot tell whether that is chance."
        return calibration, Finding(code=CODE, status="not-run", message=message)
    return calibration, Finding(code=CODE, status="passed", message=f"{figures}. No large miss is shown.")
