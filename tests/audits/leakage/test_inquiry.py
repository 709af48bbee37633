import json
from dataclasses import replace

import numpy as np
import pytest

from tests.audits.leakage.screened import Screened, noise
from tests.tables import amounts, public, tune
from tunecourt.audits.leakage.inquiry import PASSED
from tunecourt.data.division import divide
from tunecourt.workflows.screening import screen


def test_every_check_that_applies_answers_once_on_a_clean_table(customers):
    for found in (Screened(customers), Screened(amounts(), target="amount", time="date")):
        codes = [each.code for each in found.findings]
        assert codes == [code for code in PASSED if code in codes]
        assert len(codes) >= 9
        assert {each.status for each in found.findings} <= {"passed", "not-run"}


@pytest.mark.parametrize(
    ("rows", "columns", "outcome"),
    [
        (60, 40, lambda signal: signal > 0),
        (60, 40, lambda signal: signal),
        (400, 500, lambda signal: signal > 0),
        (5000, 10, lambda signal: signal > 2.9),
        (2000, 10, lambda signal: np.maximum(signal - 1.5, 0)),
    ],
)
def test_small_wide_rare_and_mostly_zero_tables_come_through(rng, rows, columns, outcome):
    frame = noise(rng, rows, columns).assign(weight=rng.lognormal(size=rows))
    frame["y"] = outcome(frame["x0"] + rng.normal(0, 0.6, rows))
    assert not Screened(frame, target="y", weight="weight").raised


def test_twin_restatements_both_go_and_their_joint_cost_is_told(customers):
    churned = customers["churn"] == "yes"
    found = Screened(
        customers.assign(status=np.where(churned, "closed", "open"), refund=churned * customers["spend"].abs())
    )
    assert found.left_out == {"status", "refund"}
    assert "from 1.000 to 0.8" in found.findings[0].message
    assert "1.000 without this one" in found.findings[0].message


def test_a_proven_leak_counts_against_the_verdict_only_if_it_is_kept(customers):
    customers["copy"] = customers["churn"]
    assert tune(customers, rule="noise").verdict == "pass"
    assert tune(customers, rule="noise", keep="copy").verdict == "inconclusive"


@pytest.mark.parametrize("leaks", [True, False])
def test_a_lone_kept_score_with_no_folds_blocks_only_if_it_restates_the_target(customers, rng, leaks):
    logit = 20 * (customers["churn"] == "yes") - 10 if leaks else customers["tenure"]
    frame = customers[["churn"]].assign(score=1 / (1 + np.exp(-logit - rng.normal(size=len(customers)))))
    prepared = Screened(frame, keep="score").prepared
    side, problem = divide(frame, None, prepared.contract).development, replace(prepared.problem, folds=())
    findings, left_out = screen(side, prepared.contract, prepared.target, problem, {"score"})
    assert (any(each.blocks for each in findings), left_out) == (leaks, {})


def test_the_public_tables_show_their_leaks_and_no_others():
    for case in json.loads(public("cases.json").read_text()):
        terms = {flag[2:]: value for flag, value in zip(case["args"][::2], case["args"][1::2], strict=True)}
        found = Screened(public(case["file"]), **terms)
        assert set(case["provable"]) <= found.left_out
        assert set(found.accused) <= {*case["provable"], *case["by_meaning"], *case["unscored"]}
        assert "IX_TOT" not in found.accused and not found.blocks


@pytest.mark.parametrize("step", [1, 50.25])
def test_a_two_valued_target_that_is_a_difference_is_found(customers, step):
    before = np.random.default_rng(0).poisson(30 * step, len(customers))
    found = Screened(customers.assign(before=before, after=before + step * (customers["churn"] == "yes")))
    assert "after" in found["formula"].columns


def test_an_outcome_code_of_many_levels_is_found_and_a_random_one_is_not(customers):
    codes = np.random.default_rng(0).integers(250, size=len(customers)).astype(str)
    assert Screened(customers.assign(code=customers["churn"] + codes))["restates"].columns == ("code",)
    assert not Screened(customers.assign(code=np.char.add("K", codes))).raised
