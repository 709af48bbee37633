"""Time and peak memory as tables grow: `python -m benchmarks.scaling [sizes] [audits] [around] [engines]`.

Every figure is of a cold process, start-up included. The command line reads a CSV file; Python is handed a DataFrame.
"""

import json
import multiprocessing
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.csv

import tunecourt
from benchmarks.commands import flags
from benchmarks.customers import ROLES, customers
from benchmarks.harness import print_table, process
from tunecourt.data.reading import read_table
from tunecourt.report.pages import run_pages

Terms = dict[str, Any]

BOUGHT: Terms = {"target": "bought", "groups": ["region"]}
SPEND = BOUGHT | {"target": "spend"}
EXPERIMENT = BOUGHT | {"treatment": "arm", "control": "none"}
PANEL = {"time": "day", "entity": "customer", "weight": "weight"}
SCORED = {"score": "score"}
MONEY = {"metric": "profit@10%", "margin": 10, "cost": 1}
GROWTH = ("10 x rows: time, memory", "10 x columns: time, memory")
ONE_TRIAL, TEN_TRIALS = {"budget": 1, "strategy": "random"}, {"budget": 10}


def _write(file: Path, rows: int, columns: int, roles: list[str]) -> None:
    table = pa.Table.from_pandas(customers(rows, columns).drop(columns=[*{*ROLES} - {*roles}]))
    dated = [field.with_type(pa.date32()) if pa.types.is_timestamp(field.type) else field for field in table.schema]
    pyarrow.csv.write_csv(table.cast(pa.schema(dated)), file)
    table.to_pandas().to_parquet(file.with_suffix(".parquet"))


def table_for(folder: Path, rows: int, columns: int, terms: Terms) -> Path:
    """With the roles that the terms name, and no other outcome."""
    roles = [name for name in ROLES if name in terms.values()]
    file = folder / f"{rows}-{columns}-{'-'.join(roles)}.csv"
    if not file.exists():
        # In a process of its own: a child's peak memory starts from its parent's.
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            pool.submit(_write, file, rows, columns, roles).result()
    return file


def in_python(job: str, file: Path, terms: Terms) -> dict[str, float]:
    """The child's side of `measured`."""
    if job == "read":
        read_table(file)
        return {}
    frame = pd.read_parquet(file.with_suffix(".parquet"))
    if job != "tune":
        getattr(tunecourt, job)(frame, **terms)
        return {}
    record = tunecourt.tune(frame, quiet=True, **terms).record
    began = time.perf_counter()
    run_pages(record)
    return {"search_seconds": record.search_seconds, "report_seconds": time.perf_counter() - began}


def measured(folder: Path, job: str, size: tuple[int, int], terms: Terms, python: bool = False) -> dict[str, Any]:
    """The seconds leave out the search, which is the trials and the champion's fit."""
    file, here = table_for(folder, *size, terms), Path(tempfile.mkdtemp(dir=folder))
    if python:
        spent = process("benchmarks.scaling", ["child", job, file, json.dumps(terms)], here)
    else:
        own = {"audit": ["--score", "score"], "tune": ["--quiet"]}.get(job, [])
        contract = flags({name: value for name, value in terms.items() if name not in SCORED})
        spent = process("tunecourt", [job, file, *contract, *own, "--json"], here)
    result = json.loads(spent["output"])
    seconds = spent["seconds"] - result.get("search_seconds", 0) - result.get("report_seconds", 0)
    return spent | {
        "seconds": seconds,
        "whole_seconds": spent["seconds"],
        "report_seconds": result.get("report_seconds"),
    }


def cell(spent: dict[str, Any]) -> str:
    return f"{spent['seconds']:.1f} s, {spent['peak_gb']:.2f} GB"


def with_growth(base: dict[str, Any], *larger: dict[str, Any]) -> list[str]:
    growth = (f"{each['seconds'] / base['seconds']:.1f}, {each['peak_gb'] / base['peak_gb']:.1f}" for each in larger)
    return [*map(cell, (base, *larger)), *growth]


def tenfold(rows: int, columns: int) -> list[tuple[int, int]]:
    return [(rows, columns), (10 * rows, columns), (rows, 10 * columns)]


def headings(shapes: list[tuple[int, int]]) -> list[str]:
    return [f"{rows:,} x {columns}" for rows, columns in shapes]


def sizes(folder: Path) -> None:
    shapes, rows = tenfold(100_000, 50), []
    for name, job, terms, python in [
        ("Read, Python", "read", BOUGHT, True),
        ("`review`, command line", "review", BOUGHT, False),
        ("`review`, Python", "review", BOUGHT, True),
        ("`audit --score`, command line", "audit", BOUGHT | SCORED, False),
        ("`audit --score`, Python", "audit", BOUGHT | SCORED, True),
        ("`tune` less its search, Python", "tune", BOUGHT | ONE_TRIAL, True),
    ]:
        found = [measured(folder, job, shape, terms, python) for shape in shapes]
        rows.append((name, *with_growth(*found)))
    rows.append(("Of which the report", *(f"{each['report_seconds']:.2f} s" for each in found), "", ""))
    print_table(("Job", *headings(shapes), *GROWTH), rows)


def audits(folder: Path) -> None:
    cases = {
        "auc": BOUGHT,
        "kendall": SPEND,
        "qini": EXPERIMENT,
        "lift@10%": BOUGHT | {"metric": "lift@10%"},
        "profit@10%, an experiment": EXPERIMENT | MONEY,
    }
    rows = [
        (
            name,
            cell(measured(folder, "audit", (1_000_000, 1), terms | SCORED)),
            cell(measured(folder, "audit", (1_000_000, 50), terms | SCORED | PANEL)),
        )
        for name, terms in cases.items()
    ]
    print_table(
        ("`audit --score`, 1,000,000 rows, 20 groups", "No features", "50 features, time, entity, weight"), rows
    )


def around(folder: Path) -> None:
    cases = {
        "Two-valued": BOUGHT,
        "Continuous, with time, entity, weight and hundreds of groups": SPEND | PANEL | {"groups": ["region", "x8"]},
        "An experiment": EXPERIMENT,
    }
    shapes = [(20_000, columns) for columns in (50, 200, 500)]
    rows = [
        (name, *(cell(measured(folder, "tune", shape, terms | TEN_TRIALS)) for shape in shapes))
        for name, terms in cases.items()
    ]
    print_table(("`tune` less its search, command line", *headings(shapes)), rows)


def engines(folder: Path) -> None:
    shapes, rows = tenfold(5_000, 20), []
    for engine in ("xgboost", "ebm", "h2o"):
        for name, python in (("command line", False), ("Python", True)):
            found = [
                measured(folder, "tune", shape, BOUGHT | TEN_TRIALS | {"engine": engine}, python) for shape in shapes
            ]
            whole = (each | {"seconds": each["whole_seconds"]} for each in found)
            rows.append((f"`{engine}`, {name}", *with_growth(*whole)))
    print_table(("All of `tune`, 10 trials", *headings(shapes), *GROWTH), rows)


if __name__ == "__main__":
    PARTS = {"sizes": sizes, "audits": audits, "around": around, "engines": engines}
    if sys.argv[1:2] == ["child"]:
        print(json.dumps(in_python(sys.argv[2], Path(sys.argv[3]), json.loads(sys.argv[4]))))
    else:
        for part in sys.argv[1:] or PARTS:
            with tempfile.TemporaryDirectory() as scratch:
                PARTS[part](Path(scratch))
