"""`format-1.zip` was written by Tunecourt 0.2.0, from generated rows. Never rewrite it: later versions must open it."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import tunecourt
from tests.tables import timeless, tune
from tunecourt import InputError


@pytest.fixture(autouse=True)
def stored_runs(scratch_folder):
    shutil.unpack_archive(Path(__file__).with_name("format-1.zip"))


@pytest.mark.parametrize("name", ["xgboost", "ebm", "uplift"])
def test_a_stored_run_opens_whole_and_ranks_as_it_did(name):
    run, stored = tunecourt.load(name), json.loads(Path(name, "result.json").read_text())
    assert {key: run.result[key] for key in stored} == stored
    np.testing.assert_allclose(run.rank("rows.csv")["score"], pd.read_csv("scores.csv")[name], rtol=1e-6)
    assert len(tunecourt.audit(storage=f"{name}/study.db").record.trials) == 2
    assert tunecourt.refit(run, "rows.csv").result["refit"] == {"rows": 600}


def test_an_unfinished_run_resumes():
    rows = pd.read_csv("rows.csv")
    resumed, whole = (tune(rows, budget=4, exclude=["arm"], out=out) for out in ("unfinished", "whole"))
    assert [trial["params"] for trial in timeless(resumed.record.trials)] == [t.params for t in whole.record.trials]


def test_a_run_ranks_after_it_is_moved_and_its_table_is_gone(customers, cli):
    customers.to_csv("table.csv", index=False)
    scores = tune("table.csv", budget=1, out="here").rank(customers)["score"]
    Path("table.csv").rename("new.csv")
    moved = shutil.move("here", Path("otra carpeta ñ", "run"))
    assert cli("rank", moved, "new.csv", "--out=ranked.parquet").status == 0
    assert pd.read_parquet("ranked.parquet")["score"].equals(scores)


def test_a_newer_format_is_refused_by_name():
    for file in (Path("xgboost/record.json"), Path("unfinished/plan.json")):
        file.write_text(json.dumps(json.loads(file.read_text()) | {"format": 2, "novelty": True}))
        with pytest.raises(InputError, match="has format 2; this Tunecourt reads up to 1"):
            tunecourt.load(file.parent)
