import numpy as np
import pandas as pd
import pytest

from tests.audits.leakage.screened import Screened, days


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
