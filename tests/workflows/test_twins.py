"""A table as an office saves it, beside its clean twin."""

import numpy as np
import pandas as pd
import pytest

import tunecourt
from tests.tables import experiment, tune


def test_thousands_dots_in_labels_and_in_missing_codes_cost_neither_a_level_nor_a_look(customers):
    rng = np.random.default_rng(0)
    clean = customers.assign(
        tariff=np.where(customers["region"] == "north", 1000, 1) * rng.integers(1, 3, len(customers)),
        km=np.where(customers["tenure"] > 1, 9999, rng.integers(500, 1500, len(customers))),
    ).drop(columns="region")
    clean.to_csv("clean.csv", index=False)
    dotted = {name: clean[name].map("{:_}".format).str.replace("_", ".") for name in ("tariff", "km")}
    office = clean.assign(**dotted, date=clean["date"].dt.strftime("%d/%m/%Y"))
    office.to_csv("office.csv", index=False, sep=";", decimal=",")
    terms = {"categorical": "tariff", "groups": "tariff", "missing": "km=9999", "time": "date", "budget": 1}
    first, second = (tune(f"{name}.csv", out=name, **terms) for name in ("clean", "office"))
    assert {"1", "2", "1000", "2000"} == {group["label"] for group in second.result["groups"]}
    assert second.record.verdict == first.record.verdict
    assert second.record.verdict.look == 1
    assert tune("office.csv", out="other", **terms | {"min_gain": 0.01}).record.verdict.look == 2
    for run, file in ((first, "office.csv"), (second, "clean.csv"), (second, "office.csv")):
        assert run.rank(file)["score"].equals(first.rank("clean.csv")["score"])


@pytest.mark.parametrize(
    ("labels", "terms", "levels"),
    [
        (["AABB", "AaBb", "aabb", "AAbb"], {}, 4),
        (["Rio de Janeiro", "RIO DE JANEIRO", "oslo", "Oslo"], {}, 2),
        (["AABB", "aabb", "Oslo"], {"categorical": "kind"}, 3),
    ],
)
def test_case_is_folded_only_where_a_typist_would_vary_it(customers, labels, terms, levels):
    schema = experiment(customers.assign(kind=np.resize(labels, len(customers))), **terms).problem.schema
    assert [len(column.categories) for column in schema.columns if column.name == "kind"] == [levels]


def test_s_is_yes_even_where_n_is_rarer(customers):
    answers = customers.assign(churn=customers["churn"].map({"yes": "N", "no": "S"}))
    assert tunecourt.review(answers, target="churn").plan.target.positive == "S"


def test_the_terminal_says_that_time_was_not_tested_and_how_to_name_ranked_rows(cli, customers):
    customers.to_csv("table.csv", index=False)
    said = [cli("tune", "table.csv", "--target=churn", "--budget=1", *time).out for time in ([], ["--time=date"])]
    assert ["Time was not tested" in " ".join(text.split()) for text in said] == [True, False]
    assert "--carry id" in cli("rank", "runs/churn", "table.csv", "--out=ranked.csv").out
    assert len(pd.read_csv("ranked.csv")) == len(customers)
