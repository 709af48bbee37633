"""Reading, typing and encoding a table, beside a bare read: `python -m benchmarks.reading [SCALE]`.

Each figure is a process of its own, less its imports. A SCALE below 1 shrinks the tables.
"""

import json
import resource
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet as pq

from tunecourt.core.schema import Schema
from tunecourt.data.reading import open_table, read_table
from tunecourt.data.schema import Encoder, encode, infer_schema

TEXT_AND_PARQUET = ("clean.csv", "comma.csv", "table.parquet")
SHAPES = [(100_000, 50, TEXT_AND_PARQUET), (1_000_000, 50, TEXT_AND_PARQUET), (100_000, 500, TEXT_AND_PARQUET)]
SHAPES += [(10_000, 50, ("book.xlsx",))]
FORMATS = {"clean.csv": "CSV", "comma.csv": "CSV, decimal commas", "table.parquet": "Parquet", "book.xlsx": "Excel"}


def generate(rows: int, width: int, files: list[str]) -> None:
    """Of every ten columns: six of fractions (one with gaps), two of counts, a category, and a date or yes/no."""
    rng, columns = np.random.default_rng(0), {}
    towns, days = pa.array([f"town {n}" for n in range(40)]), np.datetime64("2022-01-01") + np.arange(900)
    for at in range(width):
        if at % 10 < 6:
            values = pa.array(rng.normal(0, 100, rows).round(4), mask=rng.random(rows) < 0.1 * (at % 10 == 0))
        elif at % 10 < 8:
            values = pa.array(rng.poisson(20, rows))
        else:
            levels = towns if at % 10 == 8 else pa.array(days) if at % 50 == 9 else pa.array(["yes", "no"])
            values = levels.take(rng.integers(0, len(levels), rows))
        columns[f"x{at}"] = values
    table = pa.table(columns)
    if "book.xlsx" in files:
        table.to_pandas().to_excel("book.xlsx", index=False)
    else:
        pq.write_table(table, "table.parquet")
        pyarrow.csv.write_csv(table, "clean.csv", pyarrow.csv.WriteOptions(quoting_style="none"))
        commas = {name: pc.replace_substring(values.cast(pa.string()), ".", ",") for name, values in columns.items()}
        pyarrow.csv.write_csv(
            pa.table(commas), "comma.csv", pyarrow.csv.WriteOptions(delimiter=";", quoting_style="none")
        )


def bare(file: str) -> None:
    if file.endswith(".xlsx"):
        pd.read_excel(file, engine="calamine")
    elif file.endswith(".parquet"):
        pq.read_table(file)
    else:
        separator, mark = (";", ",") if file == "comma.csv" else (",", ".")
        parse, convert = pyarrow.csv.ParseOptions(delimiter=separator), pyarrow.csv.ConvertOptions(decimal_point=mark)
        pyarrow.csv.read_csv(file, parse_options=parse, convert_options=convert)


def whole(file: str) -> None:
    frame = read_table(file)
    schema = infer_schema(frame, list(frame.columns))
    encode(frame, schema)
    Path("schema.json").write_text(schema.model_dump_json())


def batches(file: str) -> None:
    schema, table = Schema.model_validate_json(Path("schema.json").read_text()), open_table(file)
    encoder = Encoder(schema, table)
    for batch in table.batches([column.name for column in schema.columns], schema.numbers):
        encoder.encode(batch)
    encoder.finish()


STEPS: dict[str, Callable[..., None]] = {step.__name__: step for step in (generate, bare, whole, batches)}


def timed(step: str, arguments: str) -> None:
    began, cpu = time.perf_counter(), time.process_time()
    STEPS[step](*json.loads(arguments))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9
    print(f"{time.perf_counter() - began:.1f} s, {time.process_time() - cpu:.1f} CPU s, {peak:.2f} GB")


def main(scale: float) -> None:
    from benchmarks.harness import print_table, process  # late: the timed processes need no engine

    def run(folder: str, step: str, *arguments: object) -> str:
        return process("benchmarks.reading", [step, json.dumps(arguments)], Path(folder))["output"].strip()

    lines = []
    for rows, width, files in SHAPES:
        with tempfile.TemporaryDirectory() as folder:
            run(folder, "generate", rows := int(rows * scale), width, files)
            for file in files:
                figures = [run(folder, step, file) for step in ("bare", "whole", "batches")]
                lines.append((f"{rows:,} x {width}", FORMATS[file], *figures))
    print_table(("Table", "Format", "Bare read", "Read, type and encode", "Encode in batches"), lines)


if __name__ == "__main__":
    if len(sys.argv) == 3:
        timed(*sys.argv[1:])
    else:
        main(float(sys.argv[1]) if sys.argv[1:] else 1)
