"""The leakage checks: what they find, whom they accuse wrongly, what that costs, and how long they take.

python -m benchmarks.leaks [cases] [practice] [reserve] [scaling]

`practice` holds the tables that the checks were developed on. `reserve` was first run when they were finished.
"""

import json
import sys
import time
import zlib
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
import pandas as pd
import xgboost
from scipy.special import ndtri

from benchmarks.harness import print_table, remembered
from benchmarks.tables import TEACHING, TESTING, Table
from tunecourt.models.xgboost_space import PROBE
from tunecourt.workflows import experiment
from tunecourt.workflows.request import read_request
from tunecourt.workflows.screening import screen

PUBLIC = Path(__file__).parents[2] / "shared" / "data"
PLANTED_ROWS = 4000
_FURTHER = """
    AER/Fertility2:morekids AER/SmokeBan:smoker carData/GSSvocab:vocab causaldata/cps_mixtape:re78 dslabs/brca:y
    DAAG/headInjury:clinically.important.brain.injury Ecdat/DoctorAUS:doctorco ISLR/College:Apps MASS/Boston:medv
    modeldata/attrition:Attrition modeldata/concrete:compressive_strength mosaicData/SaratogaHouses:price
"""
RESERVE = [*TESTING, *(Table(*entry.split(":"), rows=0) for entry in _FURTHER.split())]


def screened(data: Any, terms: dict[str, Any]) -> dict[str, Any]:
    """What `prepare` finds, with the time that the checks alone took."""
    spent = {}

    def timed(*arguments: Any) -> Any:
        wall, cpu = time.perf_counter(), time.process_time()
        result = screen(*arguments)
        spent.update(seconds=time.perf_counter() - wall, cpu_seconds=time.process_time() - cpu)
        return result

    with mock.patch.object(experiment, "screen", timed):
        prepared = experiment.prepare(read_request(data, terms))
    raised = [each for each in prepared.findings if each.status in ("failed", "suspect")]
    return spent | {
        "proven": sorted({name for each in raised if each.status == "failed" for name in each.columns}),
        "accused": sorted({name for each in raised for name in each.columns}),
        "left_out": [item.column for item in prepared.excluded if item.reason.endswith("leak")],
        "blocks": any(each.blocks for each in raised),
        "findings": [[each.code, each.message] for each in raised],
    }


def cost(data: Any, terms: dict[str, Any], left_out: list[str]) -> float:
    """How much lower the development score is without these columns, over all folds."""
    if not left_out:
        return 0.0
    whole = experiment.prepare(read_request(data, terms | {"keep": left_out})).problem
    scores = []
    for problem in (whole, whole.without(left_out)):
        parts = [replace(problem, folds=[fold]) for fold in problem.folds]
        scores.append(np.mean([part.score(*part.probe(PROBE)) for part in parts]))
    return float(scores[0] - scores[1])


def cases() -> None:
    rows, found, provable = [], 0, 0
    for case in json.loads((PUBLIC / "cases.json").read_text()):
        terms = {flag[2:]: value for flag, value in zip(case["args"][::2], case["args"][1::2], strict=True)}
        data, leaks = PUBLIC / case["file"], {*case["provable"], *case["by_meaning"], *case["unscored"]}
        result = remembered(f"leaks/cases/{data.stem}", partial(screened, data, terms))
        hits = len(set(case["provable"]) & set(result["accused"]))
        found, provable = found + hits, provable + len(case["provable"])
        proven, accused = set(result["proven"]) - leaks, set(result["accused"]) - leaks
        wrongly = [name for name in result["left_out"] if name not in leaks]
        lost = remembered(f"leaks/cases/{data.stem}-cost", partial(cost, data, terms, wrongly))
        seconds = [f"{result[clock]:.2f}" for clock in ("seconds", "cpu_seconds")]
        rows.append(
            [data.stem, f"{hits} of {len(case['provable'])}", len(proven), len(accused - proven), lost, *seconds]
        )
    print_table(
        ["Table", "Found", "Innocent proven", "Innocent suspects", "Their cost", "Seconds", "CPU seconds"], rows
    )
    print(f"Found {found} of {provable}.\n")


@dataclass
class Plot:
    """A real table in which to plant one leak. Every planted column's name starts with an underscore."""

    frame: pd.DataFrame
    target: str
    rng: np.random.Generator
    terms: dict[str, Any] = field(default_factory=dict)

    @property
    def y(self) -> np.ndarray:
        return self.frame[self.target].to_numpy(dtype=float)

    @property
    def two_valued(self) -> bool:
        return len(np.unique(self.y)) == 2

    @property
    def high(self) -> np.ndarray:
        return self.y > np.median(self.y) if (self.y > np.median(self.y)).any() else self.y == self.y.max()

    def uniform(self, low: float = 0, high: float = 1) -> np.ndarray:
        return self.rng.uniform(low, high, len(self.frame))

    def amount(self) -> np.ndarray:
        """The target; or for one of few values, a positive amount that it is cut from."""
        if len(np.unique(self.y)) > 20:
            return self.y
        order = np.lexsort((np.random.default_rng(1).random(len(self.y)), self.y)).argsort()
        return 100 * np.exp(0.5 * ndtri((order + 0.5) / len(order)))

    def partner(self) -> str | None:
        """One of the table's own columns of positive numbers."""
        numbers = self.frame.drop(columns=self.target).select_dtypes("number")
        names = [name for name, values in numbers.items() if values.nunique() > 5 and (values > 0).mean() > 0.95]
        return str(self.rng.choice(names)) if names else None

    def days(self, offsets: Any = 0) -> pd.Series:
        days = np.random.default_rng(0).integers(0, 1000, len(self.frame)) + offsets
        return pd.Series(pd.Timestamp("2020-01-01") + pd.to_timedelta(days, unit="D"))

    def add(self, **columns: Any) -> list[str]:
        self.frame = self.frame.assign(**{f"_{name}": values for name, values in columns.items()})
        return [f"_{name}" for name in columns]


PLANTS: dict[str, Callable[[Plot], list[str] | None]] = {}
"""Each returns the columns, or the code, that must be reported; or None where the table does not suit it."""


def plant(function: Callable[[Plot], list[str] | None]) -> None:
    PLANTS[function.__name__.replace("_", " ")] = function


@plant
def monotone_transform(plot):
    return plot.add(leak=-np.sqrt(plot.amount() - plot.amount().min() + 1))


@plant
def noisy_copy(plot):
    if plot.two_valued:
        return plot.add(leak=np.where(plot.uniform() < 0.01 * plot.y.mean(), 1 - plot.y, plot.y))
    return plot.add(leak=plot.y * plot.uniform(0.99, 1.01))


@plant
def recoding(plot):
    codes = np.unique(plot.y, return_inverse=True)[1]
    return plot.add(
        leak=plot.rng.permutation(codes.max() + 1)[codes] if codes.max() < 20 else np.cos(6 * codes / codes.max())
    )


@plant
def category(plot):
    bins = np.searchsorted(np.unique(np.quantile(plot.y, [0, 0.3, 0.6, 0.9])), plot.y)
    return plot.add(leak=np.array(list("kcxam"))[bins])


@plant
def filled_in(plot):
    return plot.add(leak=np.where(plot.high & (plot.uniform() < 0.5), plot.uniform(), np.nan))


@plant
def implying_value(plot):
    values, counts = np.unique(plot.y, return_counts=True)
    if counts.max() < 0.05 * len(plot.y):
        return None
    outcome = plot.y == values[np.argsort(-counts)[int(len(values) <= 20)]]
    return plot.add(leak=np.where(outcome & (plot.uniform() < 0.4), "z", plot.rng.choice(list("abc"), len(outcome))))


@plant
def where_filled(plot):
    return plot.add(leak=np.where(plot.uniform() < 0.25, 2 * plot.y + 1, np.nan))


@plant
def model_score(plot):
    features = pd.get_dummies(plot.frame.drop(columns=plot.target)).to_numpy(dtype=np.float32)
    loss = "binary:logistic" if plot.two_valued else "reg:squarederror"
    matrix = xgboost.DMatrix(features, plot.y)
    return plot.add(leak=xgboost.train({"objective": loss, "max_depth": 5, "nthread": 1}, matrix, 30).predict(matrix))


@plant
def parts(plot):
    first = plot.amount() * plot.uniform(0.1, 0.9)
    return plot.add(first=first, second=plot.amount() - first)


@plant
def weighted_sum_with_gaps(plot):
    amount = plot.amount()
    terms = [amount + amount.std() * plot.rng.normal(size=len(amount)) for _ in range(3)]
    terms.append((amount - 0.3 * terms[0] - 0.2 * terms[1] - 0.1 * terms[2]) / 0.4)
    decimals = 2 - int(np.floor(np.log10(amount.std())))
    gappy = [np.where(plot.uniform() < 0.08, np.nan, term.round(decimals)) for term in terms]
    return plot.add(**dict(zip("abcd", gappy, strict=True)))


@plant
def product(plot):
    first = np.sqrt(np.abs(plot.amount())) * plot.uniform(0.5, 2) + 1e-3
    return plot.add(first=first, second=plot.amount() / first)


@plant
def ratio_with_a_real_column(plot):
    return (name := plot.partner()) and plot.add(total=plot.amount() * plot.frame[name])


@plant
def difference_with_a_real_column(plot):
    name = plot.partner()
    return name and plot.add(total=plot.amount() + plot.frame[name] * plot.amount().std() / plot.frame[name].std())


@plant
def date_difference(plot):
    amount = plot.amount()
    plot.add(start=plot.days())
    return plot.add(end=plot.days(1 + (amount - amount.min()) * 30 / amount.std()))


@plant
def later_date(plot):
    plot.terms["time"] = plot.add(time=plot.days())[0]
    return plot.add(closed=plot.days(np.where(plot.high, 20, 0) + plot.rng.integers(-30, 30, len(plot.y))))


@plant
def bins_of_an_excluded_column(plot):
    source = pd.Series(plot.amount()).rank(pct=True) + plot.rng.normal(0, 0.4, len(plot.y))
    plot.terms["exclude"] = plot.add(source=np.exp(source))
    return plot.add(deciles=pd.qcut(source, 10, labels=False))


@plant
def sorted_identifier(plot):
    order = (pd.Series(plot.y).rank(pct=True) + plot.rng.normal(0, 0.2, len(plot.y))).to_numpy().argsort().argsort()
    return plot.add(key=1000 + order)


@plant
def outcome_of_a_treatment(plot):
    arm = plot.uniform() < 0.5
    plot.terms["treatment"] = plot.add(arm=arm.astype(int))[0]
    return plot.add(opened=plot.rng.poisson(1 + 0.5 * arm))


def _repeated(plot: Plot) -> np.ndarray:
    """Each of a third of the rows about three times, with its decimals disturbed."""
    source = plot.rng.integers(0, len(plot.frame) // 3, len(plot.frame))
    plot.frame = plot.frame.iloc[source].reset_index(drop=True)
    for name, values in plot.frame.drop(columns=plot.target).select_dtypes("float").items():
        if values.nunique() > 50:
            plot.frame[name] = values + 0.005 * values.std() * plot.rng.normal(size=len(values))
    return source


@plant
def repeated_entities(plot):
    source = _repeated(plot)
    return plot.add(key=[f"K{number * 7919 % 10007}" for number in source])


@plant
def near_duplicates(plot):
    _repeated(plot)
    return ["leak-duplicates", "leak-entity"]


@plant
def no_answer_code(plot):
    if plot.two_valued:
        return None
    code = -9 if plot.y.min() >= 0 and plot.rng.random() < 0.5 else 10 ** len(f"{2 * plot.y.max():.0f}") - 1
    plot.frame[plot.target] = np.where(plot.uniform() < 0.04, code, plot.y)
    return ["leak-no-answer"]


@plant
def recent_labels(plot):
    if plot.y.min() < 0:
        return None
    days = plot.days()
    plot.terms["time"] = plot.add(time=days)[0]
    # Events take up to 300 days to arrive after the first 100, and the table was drawn on its last day.
    arrived = (days.max() - days).dt.days.to_numpy() > plot.uniform(100, 400)
    plot.frame[plot.target] = plot.y * (arrived | (days > days.quantile(0.8)) & (plot.uniform() < 0.1))
    return ["leak-recent-labels"]


@plant
def local_currencies(plot):
    if len(np.unique(plot.y)) <= 50:
        return None
    plot.add(country=np.array(list("abcdefgh"))[country := plot.rng.integers(8, size=len(plot.y))])
    return plot.add(local=plot.y * plot.rng.lognormal(0, 1.5, 8)[country])


def _clean(table: Table) -> dict[str, Any]:
    frame, terms = table.load(), {"target": table.target}
    result = screened(frame, terms)
    return result | {"cost": cost(frame, terms, result["left_out"])}


def _planted(table: Table, kind: str) -> dict[str, Any] | None:
    rng = np.random.default_rng(zlib.crc32(f"{table.source} {kind}".encode()))
    frame = table.load()
    plot = Plot(frame.iloc[rng.permutation(len(frame))[:PLANTED_ROWS]].reset_index(drop=True), table.target, rng)
    if not (wanted := PLANTS[kind](plot)):
        return None
    result = screened(plot.frame, {"target": table.target} | plot.terms)
    if wanted[0].startswith("leak-"):
        return result | {"wanted": [], "of": 1, "found": int(any(code in wanted for code, _ in result["findings"]))}
    return result | {"wanted": wanted, "of": len(wanted), "found": len(set(wanted) & set(result["accused"]))}


def real_tables(name: str, tables: list[Table], every: int) -> None:
    """Each table as it is, where every accusation counts as false; then with each `every`-th kind of leak planted."""
    clean, planted = {}, defaultdict(list)
    for number, table in enumerate(tables):
        folder = f"leaks/{name}/{table.source.replace('/', '-')}"
        clean[table.source] = before = remembered(f"{folder}/clean", partial(_clean, table))
        for kind in list(PLANTS)[number % every :: every]:
            if result := remembered(f"{folder}/{kind}", partial(_planted, table, kind)):
                known = {*result["wanted"], *before["accused"], table.target}
                planted[kind].append(result | {key: set(result[key]) - known for key in ("proven", "accused")})
    print_table(
        ["Table", "Proven", "Accused", "Codes", "Blocks", "Cost"],
        [
            [source, *(" ".join(r[key]) for key in ("proven", "accused")), *_summary(r)]
            for source, r in clean.items()
            if r["findings"]
        ],
    )
    results = list(clean.values())
    print(
        f"{len(results)} tables as they are: {sum(len(r['proven']) for r in results)} columns proven, "
        f"{np.mean([len(r['accused']) - len(r['proven']) for r in results]):.2f} suspects a table, "
        f"{sum(r['blocks'] for r in results)} blocked; mean cost {np.mean([r['cost'] for r in results]):.4f}, "
        f"{sum(r['cost'] > 0.005 for r in results)} above 0.005; at most {max(r['seconds'] for r in results):.2f} s "
        f"({max(r['cpu_seconds'] for r in results):.2f} s of CPU).\n"
    )
    planted["all"] = [result for results in planted.values() for result in results]
    rows = []
    for kind in [*PLANTS, "all"]:
        found, of = (sum(result[key] for result in planted[kind]) for key in ("found", "of"))
        proven, accused = (sum(len(result[key]) for result in planted[kind]) for key in ("proven", "accused"))
        rows.append([kind, len(planted[kind]), f"{found} of {of}", proven, accused - proven])
    print_table(["Planted", "Tables", "Found", "Innocent proven", "Innocent suspects"], rows)


def _summary(result: dict[str, Any]) -> list[str]:
    codes = dict.fromkeys(code.removeprefix("leak-") for code, _ in result["findings"])
    return [" ".join(codes), "yes" * result["blocks"], f"{result['cost']:.4f}"]


def _generated(rows: int, columns: int, leaky: bool) -> dict[str, Any]:
    rng = np.random.default_rng(0)
    table = {f"x{index}": rng.standard_normal(rows, dtype=np.float32) for index in range(columns)}
    table |= {name: pd.Categorical.from_codes(rng.integers(0, 8, rows), [*"abcdefgh"]) for name in list(table)[4::5]}
    y, share = table["x0"] + table["x1"] * table["x2"] + rng.normal(size=rows), rng.random(rows)
    parts = {"part": y * share, "rest": y * (1 - share)} if leaky else {}
    return screened(pd.DataFrame(table | parts | {"y": y}), {"target": "y"})


def scaling() -> None:
    rows = []
    for size in [(1500, 10), (10_000, 50), (100_000, 50), (1_000_000, 50), (10_000, 500)]:
        runs = [remembered(f"leaks/scaling/{size[0]}-{size[1]}-{on}", partial(_generated, *size, on)) for on in (0, 1)]
        cells = [f"{run['seconds']:.2f} ({run['cpu_seconds']:.2f})" for run in runs]
        rows.append([f"{size[0]:,} x {size[1]}", *cells, len(runs[0]["accused"]), len(runs[1]["proven"])])
    print_table(["Table", "Clean: s (CPU s)", "With a sum: s (CPU s)", "Accused if clean", "Parts found"], rows)


if __name__ == "__main__":
    PARTS = {
        "cases": cases,
        "practice": partial(real_tables, "practice", TEACHING, 3),
        "reserve": partial(real_tables, "reserve", RESERVE, 1),
        "scaling": scaling,
    }
    for part in sys.argv[1:] or PARTS:
        PARTS[part]()
