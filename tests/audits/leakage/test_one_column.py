import numpy as np
import pandas as pd
import pytest

from tests.audits.leakage.screened import Screened, days, noise
from tests.tables import amounts


@pytest.mark.parametrize(
    "recode",
    [
        np.log,
        lambda y: -y.rank() / 7,
        lambda y: (y - 1) ** 2,
        lambda y: y.round(1),
        lambda y: pd.qcut(y, 3, labels=["mid", "low", "top"]).astype(str),
        lambda y: y > 2,
        lambda y: pd.qcut(y, 8, labels=False).map(dict(enumerate([5, 2, 7, 0, 3, 6, 1, 4]))),
    ],
)
def test_a_transform_or_bins_of_an_amount_is_proven(recode):
    frame = amounts()
    assert Screened(frame.assign(leak=recode(frame["amount"])), target="amount").accused == {
        "leak": ("restates", "failed")
    }


def test_a_column_that_the_target_is_a_bent_function_of_is_proven(rng):
    frame = noise(rng)
    assert Screened(frame.assign(churn=frame["x0"].abs() > 1)).accused == {"x0": ("restates", "failed")}


def test_a_noisy_copy_is_only_a_suspect(rng):
    frame = amounts()
    frame["leak"] = frame["amount"] * rng.lognormal(0, 0.05, len(frame))
    assert Screened(frame, target="amount").accused == {"leak": ("restates", "suspect")}


@pytest.mark.parametrize("empty", [np.nan, 0, -1])
def test_a_column_that_gives_the_target_where_it_is_filled_is_proven(rng, empty):
    frame = amounts()
    frame["invoice"] = (frame["amount"] * 1.19).where(rng.random(len(frame)) < 0.15, empty)
    assert Screened(frame, target="amount").accused == {"invoice": ("where-filled", "failed")}


def test_a_column_filled_in_for_one_outcome_is_a_suspect_that_keep_brings_back(customers):
    customers["survey"] = customers["noise"].where((customers["churn"] == "yes") & (customers.index % 4 == 0))
    found = Screened(customers)
    assert (found.accused, found.left_out) == ({"survey": ("missingness", "suspect")}, {"survey"})
    kept = Screened(customers, keep="survey")
    assert not kept.left_out and not kept.blocks


def test_a_column_filled_in_for_exactly_one_outcome_is_proven(customers, rng):
    customers["refund"] = np.where(customers["churn"] == "yes", rng.random(len(customers)), np.nan)
    assert Screened(customers).accused == {"refund": ("missingness", "failed")}


def test_a_column_filled_in_only_for_large_amounts_is_a_suspect(rng):
    frame = amounts()
    frame["review"] = np.where((frame["amount"] > 2) & (rng.random(len(frame)) < 0.5), rng.random(len(frame)), np.nan)
    assert Screened(frame, target="amount").accused == {"review": ("missingness", "suspect")}


@pytest.mark.parametrize("outcome", ["yes", "no"])
def test_a_value_that_implies_an_outcome_is_a_suspect_and_is_not_quoted(customers, rng, outcome):
    marked = (customers["churn"] == outcome) & (rng.random(len(customers)) < 0.3)
    customers["ticket"] = np.where(marked, "private", rng.choice(list("abc"), len(customers)))
    found = Screened(customers)
    assert found.accused == {"ticket": ("value", "suspect")}
    assert "private" not in found["value"].message


def test_a_few_telling_gaps_do_not_cost_a_useful_column(customers):
    customers.loc[customers.index[customers["churn"] == "yes"][:40], "tenure"] = np.nan
    found = Screened(customers)
    assert (found.accused, found.left_out) == ({"tenure": ("missingness", "suspect")}, set())


def test_an_honest_column_may_fade_into_one_outcome(rng):
    frame = noise(rng, 8000).assign(late=rng.integers(0, 12, 8000), town=rng.integers(0, 400, 8000).astype(str))
    assert not Screened(frame.assign(churn=rng.logistic(size=8000) < frame["late"] - 5)).raised


def test_another_models_probability_is_a_suspect(customers):
    logit = 1.5 * customers["tenure"] - 1.5 * customers["spend"] - 0.7
    assert Screened(customers.assign(old=1 / (1 + np.exp(-logit)))).accused == {"old": ("score", "suspect")}


def test_another_models_estimate_of_an_amount_is_a_suspect():
    frame = amounts()
    frame["estimate"] = np.exp(0.6 * frame["tenure"] - 0.6 * frame["spend"] + 0.08)
    assert Screened(frame, target="amount").accused == {"estimate": ("score", "suspect")}


@pytest.mark.parametrize("spread", [0.15, 0.5])
def test_last_months_value_stays(rng, spread):
    frame = noise(rng).assign(last=rng.normal(10, 1, 1500))
    assert not Screened(frame.assign(y=frame["last"] + rng.normal(0, spread, 1500)), target="y").raised


@pytest.mark.parametrize("terms", [{}, {"time": "month", "entity": "shop"}])
def test_the_previous_target_stays_however_close_it_is(rng, terms):
    level = rng.normal(0, 100, (150, 1)) + rng.normal(size=(150, 11)).cumsum(axis=1)
    frame = noise(rng).assign(y=level[:, 1:].ravel(), last=level[:, :-1].ravel())
    frame = frame.assign(shop=np.repeat(np.arange(150), 10), month=days(np.tile(np.arange(10) * 30, 150)))
    assert not Screened(frame, target="y", **terms).left_out


def test_a_column_that_shares_a_slow_trend_with_the_target_stays(rng):
    trend = np.arange(1500) + rng.normal(size=(2, 1500)).cumsum(axis=1) + rng.normal(0, 3, (2, 1500))
    frame = noise(rng).assign(y=trend[0], prices=trend[1], date=days(np.arange(1500)))
    assert not Screened(frame, target="y", time="date").raised


def test_a_row_number_that_predicts_is_named_once(customers):
    ordered = customers.sort_values("churn").assign(row=np.arange(len(customers)))
    found = Screened(ordered)
    assert found.accused == {"row": ("identifier", "suspect")}
    assert [item.column for item in found.prepared.excluded].count("row") == 1
    assert Screened(customers.assign(row=np.arange(len(customers))))["identifier"].status == "passed"
