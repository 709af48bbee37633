import numpy as np
import pandas as pd
import pytest

from tests.audits.leakage.screened import Screened, days, noise


@pytest.fixture
def incomes(customers, rng):
    income = np.exp(customers["tenure"] + rng.normal(0, 0.7, len(customers))).round(3)
    return customers.assign(
        income=income,
        logged=np.log1p(income),
        band=pd.qcut(income, 4, labels=list("dbac")).astype(str),
        local_decile=income.groupby(customers["region"]).rank(pct=True).mul(10).apply(np.ceil),
        estimate=income * rng.lognormal(0, 0.1, len(customers)),
    )


def test_copies_and_bins_of_an_excluded_column_go_and_a_correlated_one_stays(incomes):
    found = Screened(incomes, exclude="income")
    assert found.accused == dict.fromkeys(["logged", "band", "local_decile"], ("copy", "suspect"))
    assert Screened(incomes, exclude="income", keep="band").left_out == {"logged", "local_decile"}


def test_nothing_is_a_copy_while_its_source_is_in(incomes):
    assert Screened(incomes)["copy"].status == "passed"


def test_excluding_bins_does_not_take_out_what_they_were_cut_from(incomes):
    assert not Screened(incomes, exclude="band").raised


def test_excluding_a_harmless_column_a_counter_or_a_date_takes_nothing_with_it(customers):
    frame = customers.sort_values("region").assign(row=np.arange(len(customers)), half=lambda f: f["noise"] > 0)
    frame["joined"] = days((frame["tenure"] * 200).round())
    frame["year"] = frame["joined"].dt.year
    assert not Screened(frame, exclude=["row", "noise", "id", "joined"]).raised


@pytest.mark.parametrize("excluded", [(), ("encoded",)])
def test_a_target_encoding_goes_without_the_column_that_it_encodes(rng, excluded):
    town = rng.integers(80, size=4000)
    frame = noise(rng, 4000).assign(town=[f"town {each}" for each in town])
    frame["y"] = rng.normal(size=80)[town] + 0.3 * frame["x0"] + rng.normal(size=4000)
    frame["encoded"] = frame.groupby("town")["y"].transform("mean")
    found = Screened(frame.assign(doubled=2 * frame["encoded"] + 5), target="y", exclude=excluded)
    assert found.left_out == {"encoded", "doubled"} - set(excluded)
