import numpy as np

from tests.tables import customers, finding, tune


def statuses(run, *codes):
    return [finding(run.findings, code).status for code in codes]


def test_a_steady_table_shows_no_drift_no_fall_and_a_steady_top():
    run = tune(customers(3000), time="date", budget=2)
    assert statuses(run, "drift-features", "drift-target", "holdout-gap", "stability-top") == ["passed"] * 4
    assert 0.5 < run.record.verdict.top_overlap < 1


def test_shifted_columns_and_new_levels_are_named_and_do_not_block():
    frame = customers(3000)
    frame.loc[2400:, "noise"] += 1
    frame.loc[2700:, "region"] = "overseas"
    run = tune(frame, time="date", budget=1)
    assert set(finding(run.findings, "drift-features").columns) == {"noise", "region"}
    assert run.verdict == "pass"


def test_labels_that_change_their_meaning_show_as_target_drift_and_a_fall():
    frame = customers(3000)
    frame.loc[2400::2, "churn"] = "yes"
    assert statuses(tune(frame, time="date", budget=1), "drift-target", "holdout-gap") == ["suspect"] * 2


def test_a_top_that_is_chosen_by_noise_is_unsteady():
    frame = customers(3000)
    run = tune(frame.assign(churn=np.random.default_rng(0).permutation(frame["churn"])), budget=1)
    assert statuses(run, "stability-top") == ["suspect"]
