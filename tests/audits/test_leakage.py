import numpy as np
import pytest

from tests.tables import amounts, experiment, finding, public, tune


def left_out(prepared):
    return {item.column for item in prepared.excluded if "leak" in item.reason}


def test_a_clean_table_passes_every_check(customers):
    for prepared in (experiment(customers), experiment(amounts(), target="amount")):
        assert [each.status for each in prepared.findings] == ["passed"] * 3


@pytest.mark.parametrize("name", ["telco_churn.csv", "credit_default_taiwan.csv", "diamonds.csv"])
def test_strong_honest_columns_of_real_tables_stay(name):
    target = {"t": "Churn", "c": "Default", "d": "price"}[name[0]]
    assert not left_out(experiment(public(name), target=target))


def test_twin_restatements_both_go_and_their_joint_cost_is_told(customers):
    churned = customers["churn"] == "yes"
    prepared = experiment(
        customers.assign(status=np.where(churned, "closed", "open"), refund=churned * customers["spend"].abs())
    )
    assert left_out(prepared) == {"status", "refund"}
    assert "from 1.000 to 0.8" in prepared.findings[0].message
    assert "1.000 without this one" in prepared.findings[0].message


def test_parts_that_sum_to_the_target_go():
    frame = amounts()
    frame["web"] = frame["amount"] * np.random.default_rng(0).random(len(frame))
    frame["store"] = frame["amount"] - frame["web"]
    assert finding(experiment(frame, target="amount").findings, "leak-formula").columns == ("web", "store")


def test_a_column_filled_in_for_one_outcome_is_a_suspect_that_keep_brings_back(customers):
    customers["exit_survey"] = customers["noise"].where((customers["churn"] == "yes") & (customers.index % 4 == 0))
    prepared = experiment(customers)
    assert finding(prepared.findings, "leak-missingness").status == "suspect"
    assert left_out(prepared) == {"exit_survey"}
    assert not left_out(experiment(customers, keep="exit_survey"))


def test_a_proven_leak_counts_against_the_verdict_only_if_it_is_kept(customers):
    customers["copy"] = customers["churn"]
    assert tune(customers, rule="noise").verdict == "pass"
    assert tune(customers, rule="noise", keep="copy").verdict == "inconclusive"
