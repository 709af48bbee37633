import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import tunecourt
from tests.tables import ROOT

COMMAND = ("snapshots", "orders.csv", "--entity=customer", "--time=date", "--amount=total")


@pytest.fixture(autouse=True)
def orders(scratch_folder):
    """Each customer buys at a rate of their own, through 2024."""
    rng = np.random.default_rng(0)
    customer = np.arange(400).repeat(rng.poisson(rng.gamma(1, 8, 400)))
    frame = pd.DataFrame(
        {
            "customer": [f"{number:05}" for number in customer],
            "date": pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(0, 366, len(customer)), unit="D"),
            "total": rng.lognormal(3, 1, len(customer)).round(2),
        }
    )
    frame.to_csv("orders.csv", index=False)
    return frame


def test_the_documented_commands_end_in_a_list(cli, orders):
    page = (ROOT / "docs/snapshots.md").read_text(encoding="utf-8")
    said = []
    for line in re.findall(r"^tunecourt (.*)$", page, re.MULTILINE):
        done = cli(*shlex.split(line), *["--budget=2"] * line.startswith("tune"))
        assert done.status == 0, done.err
        said.append(done.out)
    assert "tunecourt tune table.toml" in said[0]
    run = tunecourt.load("runs/orders")
    assert (run.verdict, run.record.verdict.baselines[0].name) == ("pass", "the rule (recency_days:low)")
    assert set(run.result["excluded"]) == {"customer", "as_of", "future_spend", "refunds_total"}
    ranked = pd.read_csv("list.csv", dtype={"customer": str})
    assert ranked["customer"].tolist() == sorted(set(orders["customer"]))
    assert list(pd.read_csv("next.csv")) == list(pd.read_csv("table.csv"))[:-2]

    [python] = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    exec(python.replace("**made.terms", "**made.terms | {'budget': 1}"), names := {"orders": orders})
    assert len(names["ranked"]) == len(ranked)
    assert (names["run"].contract.target, names["run"].contract.exclude) == ("future_spend", ("future_purchase",))


def test_the_leak_checks_pass_the_features_unvouched_and_catch_the_other_label(orders):
    made = tunecourt.snapshots(orders, entity="customer", time="date", amount="total")
    terms = made.terms | {"keep": (), "exclude": (), "rule": ()}
    plan = tunecourt.review(made.table, **terms).plan
    assert {each.column for each in plan.excluded} == {"customer", "as_of", "refunds_total", "future_spend"}


def test_json_and_a_contract_that_moves_with_its_table(cli):
    result = cli(*COMMAND, "--out=made/table.parquet", "--json").json
    table = pd.read_parquet("made/table.parquet")
    assert (result["rows"], len(result["dates"]), result["contract"]) == (len(table), 11, "made/table.toml")
    assert list(table) == ["customer", "as_of", *result["features"], *result["labels"]]
    assert 'data = "table.parquet"' in Path("made/table.toml").read_text()


def test_a_contract_is_replaced_only_while_unedited(cli):
    contract, command = Path("table.toml"), (*COMMAND, "--out=table.csv")
    cli(*command, "--horizon=20d")
    assert cli(*command).status == 0
    edited = contract.read_text() + "budget = 5\n"
    assert 'horizon = "30d"' in edited
    contract.write_text(edited)
    assert "was left as it is" in cli(*command, "--every=10d").out
    table = Path("table.csv").read_bytes()
    for text, flags, message in [
        (edited, ["--horizon=60d"], "its horizon is not '60d'"),
        (edited.replace('"future_spend",', ""), [], "does not exclude the label 'future_spend'"),
        ("[project]\n", [], "no contract for this table"),
    ]:
        contract.write_text(text)
        refused = cli(*command, *flags)
        assert (refused.status, message in refused.err) == (2, True)
        assert (contract.read_text(), Path("table.csv").read_bytes()) == (text, table)


def test_neither_the_log_nor_the_labelled_table_is_written_over(cli):
    cli(*COMMAND, "--out=table.csv")
    Path("link.csv").hardlink_to("orders.csv")
    files = {path: path.read_bytes() for path in Path().iterdir()}
    for flags, message in [
        (["--out=./orders.csv"], "the log itself"),
        (["--out=link.csv"], "the log itself"),
        (["--out=table.csv", "--as-of=2025-01-01"], "the labelled table"),
        (["--out=table.toml"], "End its name with"),
    ]:
        refused = cli(*COMMAND, *flags)
        assert (refused.status, message in refused.err) == (2, True)
    assert {path: path.read_bytes() for path in Path().iterdir()} == files


def test_an_entity_name_that_a_text_file_would_respell_needs_parquet(orders):
    log = orders.rename(columns={"customer": "@id"})
    with pytest.raises(tunecourt.InputError, match="apostrophe"):
        tunecourt.snapshots(log, entity="@id", time="date", out="table.csv")
    assert tunecourt.snapshots(log, entity="@id", time="date", out="table.parquet").contract.entity == "@id"


def test_the_reading_options_settle_a_doubtful_log(cli):
    Path("orders.csv").write_text("customer;date;total\n007;01/02/2024;1,500\n007;03/02/2024;2,250\n")
    command = (*COMMAND, "--as-of=2024-02-04", "--out=next.csv")
    assert "--dates" in cli(*command).err
    assert cli(*command, "--dates=day-first", "--decimal=comma").status == 0
    [row] = pd.read_csv("next.csv", dtype="str").to_dict("records")
    assert (row["customer"], row["recency_days"], row["spend_total"]) == ("007", "1", "3.75")
