"""Columns that give the target away, found in the development rows before any budget is spent."""

import math
from collections.abc import Collection, Iterator
from dataclasses import dataclass

import numpy as np

from tunecourt.core.finding import Finding
from tunecourt.data.profile import FeatureProfile, profile_features, sample_rows
from tunecourt.models.problem import Problem

_PROVEN_AGREEMENT = 0.999
_SUSPECT_AGREEMENT = {True: 0.97, False: 0.995}
"""By whether the target is two-valued. Last month's amount can honestly order this month's very well."""
_FORMULA_RESIDUAL, _FORMULA_TERM = 0.01, 0.01
"""As shares of the target's standard deviation."""
_PURITY, _CHANCE = 0.97, 1e-6
_MOST_COSTED = 8

_CLEAN = {
    "leak-restates": "No single column restates the target.",
    "leak-formula": "No weighted sum of columns gives the target.",
    "leak-missingness": "No column gives the outcome away by being filled in or empty.",
}


@dataclass(frozen=True)
class Leak:
    code: str
    columns: tuple[str, ...]
    proven: bool
    evidence: str


def _restating(problem: Problem, profiles: list[FeatureProfile]) -> Iterator[Leak]:
    least = _SUSPECT_AGREEMENT[len(np.unique(problem.outcomes.target)) == 2]
    strongest: dict[str, float] = {}
    for feature, profile in zip(problem.schema.features, profiles, strict=True):
        if abs(profile.agreement) >= least and profile.missing_share <= 0.5:
            strongest[feature.column] = max(abs(profile.agreement), strongest.get(feature.column, 0))
    for column, agreement in strongest.items():
        evidence = f"{column} alone orders the target almost perfectly (agreement {agreement:.3f})"
        yield Leak("leak-restates", (column,), agreement >= _PROVEN_AGREEMENT, evidence)


def _formula(problem: Problem, profiles: list[FeatureProfile], known: Collection[str]) -> list[Leak] | None:
    """None when too few rows are complete to tell a formula from an overfit."""
    features = problem.schema.features
    numeric = [i for i in problem.features_outside(known) if not features[i].levels and profiles[i].missing_share < 0.1]
    rows = sample_rows(np.arange(len(problem.outcomes)), max(2000, 10 * len(numeric)))
    values = problem.examples.features[rows][:, numeric].astype(float)
    complete = ~np.isnan(values).any(axis=1)
    values, target = values[complete], problem.outcomes.target[rows][complete]
    if len(target) < 2 * len(numeric) + 20 or not target.std():
        return None
    values = (values - values.mean(axis=0)) / np.maximum(values.std(axis=0), 1e-300)
    target = (target - target.mean()) / target.std()
    weights = np.linalg.lstsq(values, target, rcond=1e-6)[0]
    if (target - values @ weights).std() > _FORMULA_RESIDUAL:
        return []
    terms = [index for index, weight in zip(numeric, weights, strict=True) if abs(weight) > _FORMULA_TERM]
    columns = tuple(dict.fromkeys(features[index].column for index in terms))
    return [Leak("leak-formula", columns, True, f"The target is a weighted sum of {', '.join(columns)}")]


def _missingness(problem: Problem, profiles: list[FeatureProfile]) -> Iterator[Leak]:
    target, features = problem.outcomes.target, problem.schema.features
    gappy = {f.column: index for index, f in enumerate(features) if profiles[index].missing_share > 0}
    values, counts = np.unique(target, return_counts=True)
    common = values[np.argsort(-counts)[:2]]
    for column, index in gappy.items():
        absent = np.isnan(problem.examples.features[:, index])
        for side, state, value in ((s, w, v) for s, w in ((~absent, "filled in"), (absent, "empty")) for v in common):
            base, purity = (target == value).mean(), (target[side] == value).mean() if side.any() else 0
            if purity < max(_PURITY, 1 - (1 - base) / 10):
                continue
            # Chernoff's bound on so pure a side arising by chance, allowing for the columns tried.
            surprise = sum(p * math.log(p / q) for p, q in ((purity, base), (1 - purity, 1 - base)) if p > 0)
            if side.sum() * surprise > -math.log(_CHANCE / len(gappy)):
                evidence = (
                    f"Where {column} is {state} ({side.sum():,} rows), {purity:.0%} have the same outcome, "
                    f"against {base:.0%} of all rows"
                )
                yield Leak("leak-missingness", (column,), False, evidence)
                break


def is_an_outcome(amount: np.ndarray, target: np.ndarray) -> bool:
    """Whether a margin or cost gives away the target, or whether there was a sale at all."""
    return any(
        abs(profile_features(amount[:, None], (0,), label)[0].agreement) >= _SUSPECT_AGREEMENT[two_valued]
        for label, two_valued in ((target, False), ((target != 0).astype(float), True))
    )


def check_leakage(
    problem: Problem, profiles: list[FeatureProfile], kept: Collection[str]
) -> tuple[list[Finding], dict[str, str]]:
    """The findings, and the columns to leave out with the reason. A proven leak that is kept rules out a pass."""
    leaks = list(_restating(problem, profiles))
    named = {column for leak in leaks for column in leak.columns}
    formula = _formula(problem, profiles, named)
    leaks += [*(formula or ()), *(leak for leak in _missingness(problem, profiles) if leak.columns[0] not in named)]
    left_out = {
        column: "proven leak" if leak.proven else "suspected leak"
        for leak in reversed(leaks)
        for column in leak.columns
        if column not in kept
    }

    def score_without(columns: Collection[str]) -> str:
        remaining = problem.without(columns)
        return f"{remaining.score(*remaining.probe()):.3f}" if remaining.schema.columns else "nothing"

    with_all, with_none = (score_without(()), score_without(left_out)) if left_out else ("", "")
    findings = []
    for index, leak in enumerate(leaks):
        if gone := [column for column in leak.columns if column in left_out]:
            cost = f"a quick model's {problem.metric.name} goes from {with_all} to {with_none}"
            if len(gone) < len(left_out):
                cost += " without all leaks" + (f", {score_without(gone)} without this one" * (index < _MOST_COSTED))
            action = f"Left out {', '.join(gone)}: {cost}. If known when rows are ranked, bring back with --keep."
        else:
            action = "Kept, as the contract asks."
        findings.append(
            Finding(
                code=leak.code,
                status="failed" if leak.proven else "suspect",
                columns=leak.columns,
                message=f"{leak.evidence}. {action}",
                blocks=leak.proven and not gone,
            )
        )
    for code, message in _CLEAN.items():
        if code == "leak-formula" and formula is None:
            findings.append(Finding(code=code, status="not-run", message="Too few complete rows to seek a formula."))
        elif all(leak.code != code for leak in leaks):
            findings.append(Finding(code=code, status="passed", message=message))
    return findings, left_out


def copies_of(values: np.ndarray, problem: Problem) -> list[str]:
    """The columns that are copies, recodings or bins of these numbers."""
    profiles = profile_features(problem.examples.features, problem.examples.levels, values)
    pairs = zip(problem.schema.features, profiles, strict=True)
    return list(dict.fromkeys(f.column for f, profile in pairs if abs(profile.agreement) >= _PROVEN_AGREEMENT))
