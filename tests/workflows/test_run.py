import json
import subprocess
import sys

import pandas as pd
import pytest

import tunecourt
from tests.tables import tune
from tunecourt import InputError


def test_rank_keeps_the_order_and_index_and_reads_rows_as_training_did(customers):
    run = tune(customers, entity="id", missing="calls=0", no_judge=True)
    whole = run.rank(customers)
    some = customers.sample(40, random_state=0).iloc[:, ::-1].assign(score="mine")
    ranked = run.rank(some, carry=["region", "score"], top="25%")
    assert list(ranked) == ["id", "region", "score_input", "score", "rank", "probability", "selected"]
    pd.testing.assert_series_equal(ranked["score"], whole["score"][some.index])
    assert ranked.sort_values("rank")["score"].is_monotonic_decreasing
    assert ranked["rank"][ranked["selected"]].sort_values().tolist() == list(range(1, 11))
    assert run.rank(customers.replace({"calls": {0: None}}))["score"].equals(whole["score"])
    assert len(run.rank(some[:1].assign(region="unheard of"))) == 1


def test_loading_and_ranking_need_no_torch_llm_or_pickle(customers):
    customers.to_csv("table.csv", index=False)
    run = tune("table.csv", no_judge=True)
    assert {file.suffix for file in (run.path / "model").iterdir()} == {".json", ".ubj", ".npz"}
    program = "import sys, tunecourt; tunecourt.load('runs/churn').rank('table.csv'); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout.split()
    assert "xgboost" in loaded
    assert not {"torch", "openai", "optuna"} & set(loaded)


def test_refit_trains_on_all_rows_beside_the_judged_model_and_says_so(customers):
    customers.to_csv("table.csv", index=False)
    run = tune("table.csv", time="date")
    judged = run.rank(customers)
    refit = tunecourt.refit(run.path)
    assert refit.result["refit"] == {"rows": 1500}
    assert "not itself judged" in (refit.path / "report.html").read_text()
    assert 0.9 < tunecourt.load(run.path / "refit").rank(customers)["score"].corr(judged["score"]) < 1
    assert tunecourt.load(run.path).rank(customers).equals(judged)
    with pytest.raises(InputError, match="holds another run"):
        tunecourt.refit(run, out=run.path)
    customers[:900].to_csv("table.csv", index=False)
    with pytest.raises(InputError, match="has changed"):
        tunecourt.refit(run, out="other")
    assert tunecourt.refit(run, "table.csv", out="other").record.refit_rows == 900


def test_a_damaged_or_newer_run_is_refused_with_the_cause(customers):
    run = tune(customers, budget=1, no_judge=True)
    (run.path / "model" / "xgboost-0.ubj").write_bytes(b"{broken")
    with pytest.raises(InputError, match="damaged"):
        tunecourt.load(run.path).rank(customers)
    (run.path / "record.json").write_text(json.dumps({"format": 99}))
    with pytest.raises(InputError, match="Upgrade"):
        tunecourt.load(run.path)
