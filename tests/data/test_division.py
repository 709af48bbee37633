import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.tables import amounts, experiment
from tunecourt.core.errors import InputError
from tunecourt.data.split import Timeline, forward_folds, latest_period, stratified_folds


def sides(prepared):
    return prepared.problem.outcomes, prepared.holdout.open(lambda *_: 1)[0].outcomes


@given(st.lists(st.integers(0, 30), min_size=20, max_size=80).filter(lambda t: len(set(t)) > 2), st.integers(0, 4))
def test_no_cut_splits_a_timestamp_or_trains_on_an_unknown_label(times, horizon):
    time = np.array(times, dtype=float)
    timeline = Timeline(time, time + horizon)
    for training, later in (latest_period(timeline, 0.2), *forward_folds(timeline, 3)):
        start = time[later].min()
        assert set(training) == set(np.flatnonzero((time < start) & (time + horizon <= start)))
        assert set(later) == set(np.flatnonzero(np.isin(time, time[later])))


@given(st.integers(0, 1000))
def test_folds_keep_entities_whole_and_validate_each_row_once(seed):
    rng = np.random.default_rng(seed)
    entity = rng.integers(0, 25, 120)
    folds = stratified_folds(rng.integers(0, 2, 120), entity, 4, seed)
    assert sorted(np.concatenate([validation for _, validation in folds])) == list(range(120))
    assert not any(set(entity[training]) & set(entity[validation]) for training, validation in folds)


def test_the_holdout_is_the_latest_fifth_of_an_unsorted_table_with_a_gap_before_it(customers):
    prepared = experiment(customers.sample(frac=1, random_state=0), time="date", horizon="30d")
    development, holdout = sides(prepared)
    assert holdout.time.min() - development.time.max() >= np.timedelta64(30, "D")
    assert len(holdout) == pytest.approx(300, abs=10)
    assert "lie in the gap" in prepared.notes[-1]


def test_a_label_that_came_after_the_cut_is_not_trained_on(customers):
    customers["closed"] = customers["date"] + pd.to_timedelta(np.where(customers.index % 2, 1000, 0), unit="D")
    prepared = experiment(customers, time="date", outcome_time="closed")
    assert prepared.split.development_rows == pytest.approx(600, abs=10)
    assert "closed" not in [column.name for column in prepared.problem.schema.columns]


def test_the_holdout_is_stratified_and_ignores_the_seed(customers):
    one, other = experiment(customers, seed=1), experiment(customers, seed=2)
    development, holdout = sides(one)
    assert holdout.target.mean() == pytest.approx(development.target.mean(), abs=0.005)
    assert np.array_equal(one.holdout.marks["id"], other.holdout.marks["id"])
    assert not np.array_equal(one.problem.folds[0][1], other.problem.folds[0][1])


def test_without_time_an_entity_stays_on_one_side(customers):
    development, holdout = sides(experiment(customers.assign(home=customers.index // 3), entity="home"))
    assert len(holdout) == 300
    assert not set(development.entity) & set(holdout.entity)


def test_rows_with_no_target_are_dropped_and_counted_by_group(customers):
    lost = (customers["region"] == "north") & (customers.index % 2 == 0)
    customers.loc[lost, "churn"] = "refused"
    prepared = experiment(customers, missing="churn=refused", groups="region")
    assert prepared.split.development_rows + prepared.split.holdout_rows == 1500 - lost.sum()
    assert f"by region: north {lost.sum()} (" in prepared.notes[-1]


@pytest.mark.parametrize(
    ("values", "terms", "first"),
    [
        (["no", "yes", "yes"], {}, "yes"),
        (["stay", "stay", "leave"], {}, "leave"),
        ([1, 2, 2], {}, 2),
        ([True, True, False], {}, True),
        ([0, 1, 1], {"first": "low"}, 0),
        (["a", "b", "c"], {"positive": "b"}, "b"),
        (["mid", "high", "low"], {"order": ["low", "mid", "high"]}, "high"),
        (pd.Categorical(["m", "h", "l"], ["l", "m", "h"], ordered=True), {}, "h"),
        ([3, 1, 2], {"first": "low"}, 1),
    ],
)
def test_which_value_ranks_first(customers, values, terms, first):
    customers["churn"] = pd.Series(values).take(customers.index % 3).array
    development, _ = sides(experiment(customers, time="date", **terms))
    assert customers["churn"][development.target.argmax()] == first


def test_a_stray_word_in_a_numeric_target_is_named():
    frame = amounts().astype({"amount": object})
    frame.loc[3, "amount"] = "pending"
    with pytest.raises(InputError, match="'pending'"):
        experiment(frame, target="amount", time="date")
