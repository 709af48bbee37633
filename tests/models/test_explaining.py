import numpy as np
import pandas as pd
import pytest
from scipy.special import logit

from tests.tables import tune
from tunecourt.data.schema import encode
from tunecourt.models.explaining import REASONS, pulls


@pytest.mark.parametrize("engine", ["xgboost", "ebm"])
def test_pulls_add_up_to_the_prediction_and_name_what_drives_it(customers, engine):
    run = tune(customers, engine=engine, keep="date", budget=1, no_judge=True)
    rest = logit(run.rank(customers)["score"]) - pulls(run.ranker, encode(customers, run.ranker.recipe.inputs)).sum(
        axis=1
    )
    assert np.ptp(rest) < 1e-4
    rows = customers[:2].assign(tenure=[3, 0], spend=[0, 3], reason_1="theirs").set_axis([7, 5])
    ranked = run.rank(rows, carry="reason_1", explain=True)
    assert ranked["reason_1"].str.replace(r"[\d.]+\)", "", regex=True).tolist() == ["tenure = 3 (+", "spend = 3 (-"]
    assert ranked["reason_1_input"].tolist() == ["theirs"] * 2


def test_reasons_are_the_three_largest_pulls_that_are_not_zero(customers):
    run = tune(customers, feature=["tenure", "region"], budget=1, no_judge=True)
    rows = customers[:200].assign(tenure=customers["tenure"].mask(customers["calls"] > 3))
    rows.loc[0, "region"] = "unheard of"
    names = [column.name for column in run.ranker.recipe.inputs.columns]
    by_row = pulls(run.ranker, encode(rows, run.ranker.recipe.inputs))
    expected = [
        [*(f"{name} = {row[name]} ({pull:+.3g})" for pull, name in sorted(zip(own, names, strict=True), key=size)), ""]
        for own, row in zip(by_row, rows.astype(object).fillna("(missing)").to_dict("records"), strict=True)
    ]
    assert run.rank(rows, explain=True)[list(REASONS)].to_numpy().tolist() == expected


def size(pair):
    return -abs(pair[0])


def test_reasons_reach_the_file_as_text(cli, customers):
    customers.rename(columns={"tenure": "=tenure"}).to_csv("table.csv", index=False)
    run = tune("table.csv", budget=1, no_judge=True)
    assert cli("rank", run.path, "table.csv", "--explain", "--out", "ranked.csv").status == 0
    reasons = pd.read_csv("ranked.csv")["reason_1"]
    assert reasons.str.contains("=tenure = ").any()
    assert not reasons.str.startswith("=").any()
