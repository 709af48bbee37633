"""How the judged rows differ from those that the model was trained on."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from tunecourt.audits.calibration import tolerance
from tunecourt.audits.decision import ALARM
from tunecourt.audits.dependence import Dependence, Spread
from tunecourt.core.finding import Finding
from tunecourt.core.outcomes import Outcomes
from tunecourt.core.record import Target
from tunecourt.core.schema import Schema
from tunecourt.core.text import some
from tunecourt.core.training import Census, Histogram
from tunecourt.core.verdict import Drift
from tunecourt.data.profile import sample_rows

_BINS, _MOST_LEVELS, _SAMPLE_ROWS = 10, 20, 20_000
_LARGE, _MOST_NAMED = 0.1, 5


def _shares(values: np.ndarray, edges: Sequence[float]) -> np.ndarray:
    bins = np.where(np.isnan(values), len(edges) + 1, np.searchsorted(edges, values))
    return np.bincount(bins, minlength=len(edges) + 2) / len(values)


def _sampled(features: np.ndarray) -> np.ndarray:
    return features[sample_rows(np.arange(len(features)), _SAMPLE_ROWS)]


def take_histograms(features: np.ndarray, levels: Sequence[int]) -> tuple[Histogram, ...]:
    """Category codes run from the commonest level, so the rare ones share the last bin."""
    histograms = []
    for values, count in zip(_sampled(features).T, levels, strict=True):
        edges = np.arange(min(count, _MOST_LEVELS), dtype=float)
        if not count and (known := values[~np.isnan(values)]).size:
            edges = np.unique(np.quantile(known, np.arange(1, _BINS) / _BINS, method="lower"))
        histograms.append(Histogram(edges=edges.tolist(), shares=_shares(values, edges.tolist()).round(6).tolist()))
    return tuple(histograms)


def mean_target(outcomes: Outcomes) -> tuple[float, Spread]:
    mean = float(np.average(outcomes.target, weights=outcomes.weights))
    influence = outcomes.weights * (outcomes.target - mean) / len(outcomes)
    [spread] = Dependence(outcomes).spreads_by_part(influence, np.zeros(len(outcomes), dtype=np.intp))
    return mean, spread


def check_drift(
    census: Census | None, features: np.ndarray, schema: Schema, outcomes: Outcomes, target: Target
) -> tuple[tuple[Drift, ...], list[Finding]]:
    if census is None:
        message = "Drift was not checked: the rows that the model was trained on are not known."
        return (), [Finding(code="drift-features", status="not-run", message=message)]
    units = len(outcomes if outcomes.entity is None else pd.unique(outcomes.entity))
    scarcity = sum(1 / min(count, _SAMPLE_ROWS) for count in (census.units, units))
    by_column: dict[str, Drift] = {}
    for feature, values, histogram in zip(schema.features, _sampled(features).T, census.histograms, strict=True):
        then, now = np.array(histogram.shares), _shares(values, histogram.edges)
        distance = float(np.abs(now - then).sum() / 2)
        # The distance that two samples of one population show on average, and four of its deviations.
        by_chance = (0.4 * np.sqrt(then * (1 - then)).sum() + 4 * 0.3) * scarcity**0.5
        drift = Drift(column=feature.column, distance=round(distance, 4), shifted=distance > max(_LARGE, by_chance))
        by_column[feature.column] = max(drift, by_column.get(feature.column, drift), key=lambda d: d.distance)
    drifts = tuple(sorted(by_column.values(), key=lambda drift: -drift.distance))
    return drifts, [_of_features(drifts), _of_target(census, outcomes, target)]


def _of_features(drifts: Sequence[Drift]) -> Finding:
    if not (shifted := [drift for drift in drifts if drift.shifted]):
        message = f"None of {len(drifts)} columns is shown to have shifted since the training rows."
        return Finding(code="drift-features", status="passed", message=message)
    named = some([f"{drift.column} ({drift.distance:.0%})" for drift in shifted], _MOST_NAMED)
    message = f"Shifted since the training rows, by this share of rows: {named}. Audit again on newer labels."
    return Finding(code="drift-features", status="suspect", columns=tuple(d.column for d in shifted), message=message)


def _of_target(census: Census, outcomes: Outcomes, target: Target) -> Finding:
    mean, spread = mean_target(outcomes)
    noise = spread.plus(Spread(census.target_error, max(census.units - 1, 1))).reach(ALARM)
    if target.kind == "two-valued":
        figures = f"Cases were {census.target_mean:.1%} of the training rows and are {mean:.1%} here"
    else:
        top = target.reflected_about
        then, now = (value if top is None else top - value for value in (census.target_mean, mean))
        figures = f"The target's mean was {then:,.6g} in the training rows and is {now:,.6g} here"
    if abs(mean - census.target_mean) > max(noise, tolerance(outcomes)):
        message = f"{figures}. An order can survive that; probabilities, amounts and counts of cases may not."
        return Finding(code="drift-target", status="suspect", message=message)
    return Finding(code="drift-target", status="passed", message=f"{figures}: no large shift is shown.")
