"""Leaks that come of the split, the clock, the experiment or the target's coding."""

import numpy as np
import pandas as pd
import pytest

from tests.audits.leakage.screened import Screened, days, noise


def test_a_date_after_the_ranking_is_a_suspect_and_an_earlier_or_fixed_one_is_not(customers, rng):
    def moved(low, high):
        return customers["date"] + pd.to_timedelta(rng.integers(low, high, len(customers)), unit="D")

    frame = customers.assign(joined=moved(-900, 1), due=moved(30, 31), seen=moved(-50, 20))
    assert Screened(frame, time="date").accused == {"seen": ("future", "suspect")}
    assert Screened(frame)["future"].status == "not-run"


def test_labels_that_dry_up_are_reported_and_a_season_is_not(rng):
    day = rng.integers(0, 1000, 6000)
    frame = noise(rng, 6000).assign(date=days(day))
    late = frame.assign(churn=(rng.random(6000) < 0.3) & (day + rng.uniform(150, 400, 6000) < 1000))
    found = Screened(late, time="date")
    assert found["recent-labels"].status == "suspect" and not found.left_out
    seasonal = frame.assign(churn=rng.random(6000) < 0.3 - 0.15 * np.cos((day - 800) * 2 * np.pi / 365))
    assert Screened(seasonal, time="date")["recent-labels"].status == "passed"


def test_a_feature_that_the_treatment_moves_is_a_suspect(customers, rng):
    customers["arm"] = (rng.random(len(customers)) < 0.3).astype(int)
    assert Screened(customers, treatment="arm")["arms"].status == "passed"
    customers["opens"] = rng.poisson(1 + 0.5 * customers["arm"])
    assert Screened(customers, treatment="arm").accused == {"opens": ("arms", "suspect")}


def test_arms_drawn_by_school_differ_only_as_schools_do(rng):
    school = rng.integers(0, 60, 6000)
    frame = noise(rng, 6000, 8) + rng.normal(size=(60, 8))[school]
    frame = frame.assign(school=school, arm=school % 2, y=rng.normal(size=6000))
    assert Screened(frame, target="y", treatment="arm", entity="school")["arms"].status == "passed"
    found = Screened(frame.drop(columns="school"), target="y", treatment="arm")
    assert "--entity" in found["arms"].message and not found.left_out


@pytest.fixture
def visits(rng):
    patient = rng.integers(0, 300, 1500)
    frame = noise(rng).assign(height=rng.normal(size=300)[patient], age=rng.integers(20, 90, 300)[patient])
    return frame.assign(patient=patient, churn=(rng.random(300) < 0.4)[patient])


@pytest.mark.parametrize("spell", [int, "P{}".format])
def test_an_entity_on_both_sides_blocks_until_it_is_settled(visits, spell):
    visits["patient"] = visits["patient"].map(spell)
    found = Screened(visits)
    assert found["entity"].blocks and "--entity patient" in found["entity"].message
    assert not [each for each in found.raised if each.status == "failed"]
    assert not Screened(visits, entity="patient").raised
    assert not Screened(visits, keep="patient").blocks


def test_an_entity_that_does_not_flatter_the_score_passes(visits, rng):
    assert not Screened(visits.assign(churn=visits["x0"] + rng.normal(size=1500) > 0)).raised


@pytest.mark.parametrize("jitter", [0, 0.01])
def test_near_duplicates_block(customers, rng, jitter):
    frame = customers.iloc[rng.integers(0, 600, 1500)].drop(columns=["id", "date"]).reset_index(drop=True)
    frame[["tenure", "spend", "noise"]] += rng.normal(0, jitter, (1500, 3))
    assert Screened(frame)["duplicates"].blocks


def test_rows_that_coincide_on_coarse_columns_pass(rng):
    frame = pd.DataFrame(rng.integers(0, 4, (4000, 5))).add_prefix("x")
    assert not Screened(frame.assign(churn=rng.logistic(size=4000) < frame["x0"] * frame["x1"] / 2 - 1)).raised


@pytest.mark.parametrize(
    ("values", "code"),
    [(range(1, 11), 12), (range(1, 6), 9), (range(11), -9), (range(18, 90), 999), (np.arange(0.5, 900, 0.7), -1)],
)
@pytest.mark.parametrize("first", ["high", "low"])
def test_a_code_for_no_answer_is_reported_with_its_flag(rng, values, code, first):
    frame = noise(rng, 600).assign(y=np.where(rng.random(600) < 0.05, code, rng.choice(values, 600)))
    assert f"--missing y={code}." in Screened(frame, target="y", first=first)["no-answer"].message
    assert not Screened(frame, target="y", first=first, missing=f"y={code}").raised


@pytest.mark.parametrize(
    "draw",
    [
        lambda rng: rng.negative_binomial(1, 0.3, 600),
        lambda rng: np.minimum(rng.poisson(8, 600), 9),
        lambda rng: rng.integers(-1, 2, 600),
        lambda rng: rng.choice([0, 1, 2, 3, 7, 12], 600),
        lambda rng: (rng.random(600) < 0.3) * rng.normal(500, 20, 600),
    ],
)
def test_tails_caps_and_zeros_are_no_codes(rng, draw):
    assert Screened(noise(rng, 600).assign(y=draw(rng)), target="y")["no-answer"].status == "passed"
