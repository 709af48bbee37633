import numpy as np
import pandas as pd
import pytest
from scipy.special import logit

from tests.tables import tune
from tunecourt.models.explaining import pulls


@pytest.mark.parametrize("engine", ["xgboost", "ebm"])
def test_pulls_add_up_to_the_prediction_and_name_what_drives_it(customers, engine):
    run = tune(customers, engine=engine, keep="date", budget=1, no_judge=True)
    rest = logit(run.rank(customers)["score"]) - pulls(run.ranker, customers).sum(axis=1)
    assert np.ptp(rest) < 1e-4
    rows = customers[:2].assign(tenure=[3, 0], spend=[0, 3], reason_1="theirs").set_axis([7, 5])
    ranked = run.rank(rows, carry="reason_1", explain=True)
    assert ranked["reason_1"].str.replace(r"[\d.]+\)", "", regex=True).tolist() == ["tenure = 3 (+", "spend = 3 (-"]
    assert ranked["reason_1_input"].tolist() == ["theirs"] * 2


def test_reasons_reach_the_file_as_text(cli, customers):
    customers.rename(columns={"tenure": "=tenure"}).to_csv("table.csv", index=False)
    run = tune("table.csv", budget=1, no_judge=True)
    assert cli("rank", run.path, "table.csv", "--explain", "--out", "ranked.csv").status == 0
    reasons = pd.read_csv("ranked.csv")["reason_1"]
    assert reasons.str.contains("=tenure = ").any()
    assert not reasons.str.startswith("=").any()
