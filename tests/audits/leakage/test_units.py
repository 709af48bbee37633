import numpy as np
import pandas as pd
import pytest

from tests.audits.leakage.screened import Screened, days, noise


@pytest.fixture
def sales(rng):
    frame = noise(rng).assign(country=rng.choice(list("abcdefgh"), 1500))
    rates = dict(zip("abcdefgh", [1, 0.8, 1.3, 7.4, 11, 150, 4.2, 19], strict=True))
    frame["y"] = np.exp(4 + 0.5 * frame["x0"] + 0.7 * rng.normal(size=1500)).round(2)
    return frame, frame["country"].map(rates)


def test_the_target_in_local_currencies_is_proven_and_the_country_stays(sales):
    frame, rate = sales
    found = Screened(frame.assign(local=(frame["y"] * rate).round(2)), target="y")
    assert found.accused == {"local": ("restates", "failed")}
    assert "for each value of country" in found["restates"].message


def test_a_rate_that_moves_a_little_and_a_groups_mean_taken_off_are_found(sales, rng):
    frame, rate = sales
    assert Screened(frame.assign(local=frame["y"] * rate * rng.lognormal(0, 0.01, 1500)), target="y").left_out == {
        "local"
    }
    frame["y"] += 20 * rate
    assert Screened(
        frame.assign(gap=frame["y"] - frame.groupby("country")["y"].transform("mean")), target="y"
    ).left_out == {"gap"}


def test_an_honest_amount_in_local_currencies_stays(sales, rng):
    frame, rate = sales
    assert not Screened(frame.assign(last_year=frame["y"] * rate * rng.lognormal(0, 0.15, 1500)), target="y").raised


def test_growth_curves_and_slow_series_stay(rng):
    child, age = np.arange(1500) % 15, rng.uniform(1, 18, 1500)
    heights = pd.DataFrame({"child": child.astype(str), "age": age, "y": (1 + child / 5) * np.sqrt(age)})
    assert "age" not in Screened(heights, target="y").left_out
    shop, day = np.divmod(np.arange(1500), 300)
    totals = pd.DataFrame({name: rng.uniform(1, 2, (5, 300)).cumsum(axis=1).ravel() for name in ("visits", "y")})
    totals = totals.assign(y=totals["y"] * (1 + shop), shop=[f"shop {each}" for each in shop], day=days(day))
    assert "visits" not in Screened(totals, target="y", time="day", entity="shop").left_out
