"""The judge's error rates, by seeded simulation: `python -m benchmarks.judge [REPEATS] [NAME ...]`."""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.signal import lfilter
from scipy.stats import binomtest, norm

from benchmarks.harness import remembered
from tunecourt.audits.decision import decide, gain_claim, level_of
from tunecourt.audits.holdout import Rows
from tunecourt.audits.judge import Hearing, judge_slices
from tunecourt.audits.slices import Slicer
from tunecourt.core.outcomes import Outcomes
from tunecourt.core.schema import Column, Schema
from tunecourt.core.verdict import Estimate, Rival
from tunecourt.metrics.metric import Metric

_TRUTH_SCALE, _LOOKS = 2000, 10
_AUC = Metric.parse("auc", 1)


@dataclass(frozen=True)
class World:
    """Two noisy readings of the signal behind an outcome. Entities and days move all four parts."""

    metric: str = "auc"
    rows: int = 1000
    prevalence: float | None = 0.3
    weighted: bool = False
    entities: int = 0
    uneven: bool = False
    days: int = 0
    persistence: float = 0.0

    def draw(self, rng: np.random.Generator, scale: int = 1) -> tuple[Outcomes, np.ndarray, np.ndarray]:
        rows, entities, days = self.rows * scale, self.entities * scale, self.days * scale
        parts, entity, day = rng.normal(size=(4, rows)), None, None
        if entities:
            sizes = rng.lognormal(0, 1 if self.uneven else 0, entities)
            entity = rng.choice(entities, rows, p=sizes / sizes.sum())
            parts = 0.6 * parts + 0.8 * rng.normal(size=(4, entities))[:, entity]
        signal, luck, ours, theirs = parts
        if days:
            day, keep = rng.integers(days, size=rows), self.persistence
            shocks = lfilter([(1 - keep**2) ** 0.5], [1, -keep], rng.normal(size=(3, days + 50)))[:, 50:][:, day]
            luck, ours, theirs = (
                luck + 0.4 * shocks[0],
                ours * np.exp(0.4 * shocks[1]),
                theirs * np.exp(0.4 * shocks[2]),
            )
        treatment = rng.integers(2, size=rows) * 1.0 if self.metric.startswith(("qini", "uplift")) else None
        latent = signal * (1 if treatment is None else treatment) + luck
        outcomes = Outcomes(
            latent if self.prevalence is None else 1.0 * (latent > 2**0.5 * norm.isf(self.prevalence)),
            weight=rng.lognormal(0, 0.8, rows) if self.weighted else None,
            treatment=treatment,
            entity=entity,
            time=None if day is None else day * 1.0,
        )
        return outcomes, signal + 0.6 * ours, signal + 0.9 * theirs


WORLDS = {
    "AUC, independent rows": World(),
    "AUC, 3% positives": World(rows=2000, prevalence=0.03),
    "AUC, weights": World(weighted=True),
    "AUC, 200 entities": World(entities=200),
    "AUC, 40 entities": World(entities=40),
    "AUC, 200 entities of uneven size": World(entities=200, uneven=True),
    "AUC, 60 days": World(days=60),
    "AUC, 120 days in runs": World(days=120, persistence=0.8),
    "AUC, 60 days in runs": World(days=60, persistence=0.8),
    "AUC, 200 entities over 30 days": World(entities=200, days=30),
    "lift@10%, 200 entities": World("lift@10%", prevalence=0.15, entities=200),
    "Kendall, 100 entities": World("kendall", rows=400, prevalence=None, entities=100),
    "RMSE, independent rows": World("rmse", prevalence=None),
    "Qini, 200 entities": World("qini", entities=200),
    "AUC, 60 rows": World(rows=60),
    "Average precision, 10% positives": World("aucpr", prevalence=0.1),
    "lift@10%, 150 rows": World("lift@10%", rows=150),
    "NDCG@10%, weights": World("ndcg@10%", weighted=True),
    "Spearman, 100 rows": World("spearman", rows=100, prevalence=None),
    "uplift@20%, 400 rows": World("uplift@20%", rows=400),
}


def _hearing(metric: Metric, outcomes: Outcomes, features: np.ndarray | None = None) -> Hearing:
    features = np.empty((len(outcomes), 0)) if features is None else features.astype(np.float32)
    schema = Schema(columns=tuple(Column(name=f"x{index}", kind="number") for index in range(features.shape[1])))
    return Hearing(metric, schema, Rows(features, features[:, :0], outcomes, own_table=True), look=1)


def _passes(gain: Estimate, min_gain: float = 0.0) -> bool:
    return decide([gain_claim(Rival(name="it", score=gain, gain=gain), min_gain)], [], 1)[0] == "pass"


def intervals(world: World, repeats: int) -> dict[str, int]:
    """The truth comes from a table 2,000 times as large. `--min-gain` is set at the true gain, or 3 errors below it."""
    metric, rng = Metric.parse(world.metric, world.rows), np.random.default_rng(1)
    outcomes, *rankings = world.draw(rng, _TRUTH_SCALE)
    true_score, other = (metric(outcomes, ranking) for ranking in rankings)
    true_gain, scores, gains = metric.sign * (true_score - other), [], []
    for _ in range(repeats):
        outcomes, *rankings = world.draw(rng)
        hearing = _hearing(metric, outcomes)
        ours, theirs = map(hearing.figure, rankings)
        scores.append(hearing.score(ours))
        gains.append(hearing.rival("it", theirs, ours).gain)
    error = float(np.std([gain.value for gain in gains]))
    return {
        "score covered": sum(score.low <= true_score <= score.high for score in scores),
        "gain covered": sum(gain.low <= true_gain <= gain.high for gain in gains),
        "false pass": sum(_passes(gain, true_gain) for gain in gains),
        "pass at 3 errors": sum(_passes(gain, true_gain - 3 * error) for gain in gains),
    }


def ten_looks(repeats: int) -> dict[str, int]:
    """Ten models, each exactly as good as the baseline, judged in turn on one holdout."""
    rng, first, ever = np.random.default_rng(2), 0, 0
    for _ in range(repeats):
        signal = rng.normal(size=500)
        hearing = _hearing(_AUC, Outcomes(1.0 * (signal + rng.normal(size=500) > 0.7)))
        baseline, *models = map(hearing.figure, signal + rng.normal(size=(_LOOKS + 1, 500)))
        passes = [
            _passes(hearing.dependence.estimate(m - baseline, level_of(k))) for k, m in enumerate(models, start=1)
        ]
        first, ever = first + passes[0], ever + any(passes)
    return {"false pass at the first look": first, "false pass in ten looks": ever}


def _alarms(rng: np.random.Generator, group: np.ndarray, rate: np.ndarray, served: np.ndarray, named: bool) -> set[str]:
    """Rows that are `served` get AUC 0.8 from the model and from the baseline; for the rest both are at chance."""
    target = 1.0 * (rng.random(len(group)) < rate)
    ours, theirs = 2**0.5 * norm.ppf(0.8) * target * served + rng.normal(size=(2, len(group)))
    outcomes = Outcomes(target, groups={"group": group.astype(str)} if named else {})
    features = np.column_stack([rng.normal(size=(len(group), 3)), *([] if named else [group])])
    hearing = _hearing(_AUC, outcomes, features)
    slices, findings = judge_slices(hearing, Slicer(_AUC, hearing.dependence, ours, theirs), None)
    alarms = {"any" for finding in findings if finding.status in ("failed", "suspect")}
    at_fault = (s for s in (*slices["groups"], *slices["segments"]) if s.weak or s.status == "below")
    return alarms | {f"{item.column} {item.label}" for item in at_fault}


def equal_groups(mixed: bool, repeats: int) -> dict[str, int]:
    rng, group = np.random.default_rng(3), np.arange(20).repeat(150)
    rate = np.linspace(0.08, 0.6, 20)[group] if mixed else np.full(len(group), 0.3)
    return {"false alarm": sum("any" in _alarms(rng, group, rate, group >= 0, True) for _ in range(repeats))}


def chance_group(rate: float, named: bool, repeats: int) -> dict[str, int]:
    rng, group = np.random.default_rng(4), np.arange(5).repeat([300, 675, 675, 675, 675])
    name, rates = "group 0" if named else "x3 0", np.full(len(group), rate)
    return {"reported": sum(name in _alarms(rng, group, rates, group > 0, named) for _ in range(repeats))}


SIMULATIONS: dict[str, Callable[[int], dict[str, int]]] = {
    **{name: partial(intervals, world) for name, world in WORLDS.items()},
    "No gain, ten looks": ten_looks,
    "20 equal groups": partial(equal_groups, False),
    "20 equal groups, 8% to 60% positives": partial(equal_groups, True),
    "300 rows at chance, named, 30% positives": partial(chance_group, 0.3, True),
    "300 rows at chance, named, 10% positives": partial(chance_group, 0.1, True),
    "300 rows at chance, not named, 30% positives": partial(chance_group, 0.3, False),
}
_TARGETS = {"covered": (0.95, 0.95), "false": (0, 0.05), "3 errors": (0.8, 1), "reported": (0.9, 1)}


def _rate(name: str, count: int, repeats: int) -> str:
    """A rate misses when its 99% interval excludes the target."""
    [(least, most)] = [target for word, target in _TARGETS.items() if word in name]
    low, high = binomtest(int(count), repeats).proportion_ci(0.99)
    return f"{name} {count / repeats:.1%}{' (MISS)' * bool(high < least or low > most)}"


def main(repeats: int, wanted: list[str]) -> None:
    for name, simulate in SIMULATIONS.items():
        if not wanted or any(word in name for word in wanted):
            counts = remembered(f"judge/{name} {repeats}", partial(simulate, repeats))
            print(f"{name}: {', '.join(_rate(rate, count, repeats) for rate, count in counts.items())}", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 2000, sys.argv[2:])
