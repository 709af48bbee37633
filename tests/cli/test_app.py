import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from tests.tables import public
from tunecourt.models.xgboost_engine import Trainer


@pytest.fixture(autouse=True)
def table(customers, scratch_folder):
    customers.to_csv("table.csv", index=False)


def test_tune_rank_and_refit(cli, customers):
    done = cli("tune", "table.csv", "--target=churn", "--group=region", "--budget=3", "--out=run", "--check")
    assert done.status == 0
    assert done.out.startswith("Verdict: PASS")
    assert len(done.out.splitlines()) <= 24
    assert "3/3: best auc 0.8" in done.err

    customers.assign(id="=cmd()").to_csv("new.csv", index=False)
    assert cli("rank", "run", "new.csv", "--out=ranked.csv", "--carry=id", "--top=10").status == 0
    ranked = pd.read_csv("ranked.csv")
    assert (len(ranked), ranked["selected"].sum(), ranked["id"][0]) == (1500, 10, "'=cmd()")
    assert "refit on all 1,500 rows" in cli("refit", "run").out
    assert "with a refit" in cli("rank", "run/refit", "new.csv", "--out=ranked.csv").out

    customers.drop(columns="spend").to_csv("short.csv", index=False)
    for arguments, message in [
        (["short.csv", "--out=no.csv"], "'spend'"),
        (["new.csv", "--out=new.csv"], "another name"),
    ]:
        refused = cli("rank", "run", *arguments)
        assert (refused.status, message in refused.err) == (2, True)
    assert not Path("no.csv").exists()


def test_json_is_one_object_and_check_exits_3(cli):
    Path("plans").mkdir()
    Path("plans/contract.toml").write_text('data = "../table.csv"\ntarget = "churn"\nbudget = 9\nmin_gain = 0.9\n')
    done = cli("tune", "plans/contract.toml", "--budget=2", "--json", "--check")
    result = done.json
    assert (done.status, result["format"], result["verdict"], result["metric"]) == (3, 1, "fail", "auc")
    assert result["holdout"]["low"] < result["holdout"]["value"] < result["holdout"]["high"]
    assert [(trial["number"], trial["origin"]) for trial in result["trials"]] == [(0, "portfolio"), (1, "portfolio")]
    assert {"code", "status", "columns", "message"} <= set(result["findings"][0])


def test_review_and_compare(cli):
    assert "a 95% chance takes 59" in cli("review", "table.csv", "--target=churn").out
    done = cli(
        "compare", "table.csv", "--target=churn", "--budget=2", "--repeats=2", "--strategy=tpe", "--strategy=lhs"
    )
    assert [line.split()[0] for line in done.out.splitlines()[:2]] == ["TPE", "LHS"]
    assert done.out.splitlines()[0] in Path("runs/churn-compare/report.md").read_text()


@pytest.mark.parametrize("case", ["ecommerce", "households", "uplift"])
def test_the_demo_passes_and_says_that_its_data_is_generated(cli, case):
    done = cli("demo", case, "--budget=2", "--check")
    assert done.status == 0
    assert "The data is generated" in done.out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("table.csv", "--target"),
        ("table.csv --target chrun", "Did you mean 'churn'"),
        ("table.csv --target churn --exclude spnd", "Did you mean 'spend'"),
        ("table.csv --target churn --rule churn", "would leak"),
        ("table.csv --target region", "--positive"),
        ("table.csv --target churn --positive maybe", "never takes"),
        ("table.csv --target spend --metric auc", "two-valued"),
        ("table.csv --target spend --metric ndcg@10%", "negative"),
        ("table.csv --target churn --metric qini", "--treatment"),
        ("table.csv --target churn --treatment region --control north", "--treated"),
        ("table.csv --target churn --weight spend", "0 or more"),
        ("table.csv --target churn --time region", "not a date"),
        ("table.csv --target churn --time date --horizon 30", "with a unit"),
        ("table.csv --target churn --time date --horizon 99999999999w", "over a thousand years"),
        ("table.csv --target churn --budget many", "--budget"),
        ("table.csv --target churn --strategy sobel", "'sobol'"),
        ("table.csv --target churn --space space.toml", "early stopping"),
        ("table.csv --target churn --warm-start nowhere", "not a run folder"),
        ("table.csv --target churn --device cuda:63", "no such GPU"),
        ("one-class.csv --target churn", "single value"),
        ("few.csv --target churn", "too few"),
        ("empty.csv --target churn", "empty"),
        ("binary.csv --target churn", "binary"),
        ("absent.csv --target churn", "no such file"),
    ],
)
def test_bad_input_exits_2_before_any_training(cli, customers, monkeypatch, arguments, message):
    customers.assign(churn="no").to_csv("one-class.csv", index=False)
    customers[:12].to_csv("few.csv", index=False)
    Path("empty.csv").touch()
    Path("binary.csv").write_bytes(bytes(range(256)) * 20)
    Path("space.toml").write_text('[n_estimators]\ntype = "int"\nlow = 1\nhigh = 9\n')
    monkeypatch.setattr(Trainer, "__init__", lambda *_: pytest.fail("it trained"))
    done = cli("tune", *arguments.split())
    assert (done.status, done.out) == (2, "")
    assert message in done.err
    assert not Path("runs").exists()


def test_help_loads_no_heavy_library():
    command = [sys.executable, "-X", "importtime", "-m", "tunecourt", "tune", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "--holdout-size" in done.stdout
    assert not {"numpy", "pandas", "torch"} & {line.split()[-1] for line in done.stderr.splitlines()}


def test_the_bike_table(cli):
    flags = "--target cnt --time dteday --group season --budget 4 --json"
    result = cli("tune", public("bike_hour.csv"), *flags.split()).json
    assert {"casual", "registered", "instant"} <= set(result["excluded"])
    assert (result["verdict"], result["holdout"]["value"]) == ("pass", pytest.approx(0.83, abs=0.03))
