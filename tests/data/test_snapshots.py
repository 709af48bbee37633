from unittest import mock

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tunecourt
from tunecourt.core.errors import InputError

pytestmark = pytest.mark.filterwarnings("error")

FIRST, DAY = pd.Timestamp("2024-01-01"), pd.Timedelta(days=1)
ENTITIES = st.sampled_from(["007", "07", "7", "a", None])
AMOUNTS = st.sampled_from([0.1, 0.2, 19.99, 1234567.89, 0.0, -0.3, -5.0, np.nan])
ROWS = st.lists(st.tuples(ENTITIES, st.integers(0, 30), st.sampled_from([0, 0, 1, 86_399]), AMOUNTS), max_size=30)


def log_of(rows, timed=True):
    """Two more rows fix its first and last days."""
    rows = [*rows, ("z", 0, 0, 1.0), ("z", 30, 0, 1.0)]
    cells = [(who, FIRST + pd.Timedelta(days=day, seconds=second * timed), paid) for who, day, second, paid in rows]
    return pd.DataFrame(cells, columns=["who", "when", "paid"])


def made(log, **terms):
    return tunecourt.snapshots(log, **{"entity": "who", "time": "when", "amount": "paid", "horizon": "2d"} | terms)


def by_hand(rows, date, days):
    """One entity's row, from its (time, amount) pairs."""

    def between(start, end):
        inside = [(time, paid) for time, paid in rows if start <= time < end]
        return [time for time, paid in inside if not paid < 0], [paid for _, paid in inside if not np.isnan(paid)]

    bought, paid = between(FIRST, date)
    active, prices = {time.normalize() for time in bought}, [each for each in paid if each >= 0]
    row = {
        "recency_days": (date - max(bought)) / DAY if bought else np.nan,
        "tenure_days": (date - min(time for time, _ in rows)) / DAY,
        "mean_gap_days": np.diff(sorted(active)).mean() / DAY if len(active) > 1 else np.nan,
        "active_days": len(active),
        "purchases_total": len(bought),
        "spend_total": sum(paid),
        "mean_amount": np.mean(prices) if prices else np.nan,
        "refunds_total": len(paid) - len(prices),
    }
    for window in (days, 3 * days, 12 * days):
        bought, paid = between(date - window * DAY, date)
        row |= {f"purchases_{window}d": len(bought), f"spend_{window}d": sum(paid)}
    bought, paid = between(date, date + days * DAY)
    return row | {"future_purchase": int(bool(bought)), "future_spend": sum(paid)}


@given(ROWS, st.booleans(), st.integers(1, 5), st.integers(3, 7))
def test_every_cell_equals_a_computation_by_hand(rows, timed, days, every):
    log = log_of(rows, timed)
    table = made(log, horizon=f"{days}d", every=f"{every}d").table
    log = log.dropna(subset="who")
    last = log["when"].max()
    end = last + DAY if (log["when"] == log["when"].dt.normalize()).all() else last
    histories = {who: list(zip(own["when"], own["paid"], strict=True)) for who, own in log.groupby("who")}
    expected = [
        {"who": who, "as_of": date, **by_hand(history, date, days)}
        for date in pd.date_range(FIRST + every * DAY, end - days * DAY, freq=f"{every}D")
        for who, history in histories.items()
        if any(time < date for time, _ in history)
    ]
    pd.testing.assert_frame_equal(table, pd.DataFrame(expected), check_like=True, check_dtype=False, rtol=0, atol=1e-6)


@given(ROWS, ROWS, st.integers(1, 14))
def test_changing_the_future_or_the_order_changes_no_bit_of_a_feature(rows, others, step):
    date, log, other = FIRST + 2 * step * DAY, log_of(rows), log_of(others)
    past = log[log["when"] < date]
    rewritten = pd.concat([other[other["when"] >= date], past]).sample(frac=1, random_state=step)
    before, after = (made(each) for each in (log, rewritten))
    known = [each.table[each.table["as_of"] <= date].drop(columns=list(each.labels)) for each in (before, after)]
    pd.testing.assert_frame_equal(*known, check_exact=True)
    of_that_date = known[0][known[0]["as_of"] == date].reset_index(drop=True)
    pd.testing.assert_frame_equal(made(past, as_of=date).table, of_that_date, check_exact=True)


@pytest.mark.parametrize(
    ("last", "terms", "dates"),
    [
        ("2024-01-06", {}, ("2024-01-03", "2024-01-05")),
        ("2024-01-06 23:00", {}, ("2024-01-03",)),
        ("2024-01-06 23:00", {"end": "2024-01-07"}, ("2024-01-03", "2024-01-05")),
        ("2024-01-09", {"start": "2023-12-31", "end": 20240107}, ("2024-01-02", "2024-01-04")),
        ("2024-01-02 18:00", {"horizon": "12h"}, ("2024-01-01 12:00:00", "2024-01-02")),
        ("2024-04-01", {"every": "month"}, ("2024-02-01", "2024-03-01")),
    ],
)
def test_no_label_reaches_past_what_the_log_is_known_to_hold(last, terms, dates):
    assert made(pd.DataFrame({"who": 1, "when": ["2024-01-01", last], "paid": 1}), **terms).dates == dates


def test_a_row_at_the_moment_itself_is_a_label_and_one_at_the_horizon_is_not():
    log = pd.DataFrame({"who": 1, "when": ["2024-01-01", "2024-01-03", "2024-01-05"], "paid": [1, 10, 100]})
    [row] = made(log).table.itertuples()
    assert (row.spend_2d, row.spend_total, row.recency_days, row.future_spend) == (1, 1, 2, 10)


def test_money_is_exact_beside_huge_amounts():
    log = log_of([("a", 0, 0, 9e14), ("b", 0, 0, 0.1), ("b", 0, 0, 0.2), ("b", 1, 0, -0.3), ("c", 0, 0, 1e-8)])
    assert made(log, as_of="2024-01-03").table["spend_total"].tolist() == [9e14, 0, 1e-8, 1]


def test_blanks_and_refunds_are_counted_in_the_notes():
    log = log_of([(None, 1, 0, 1.0), (" ", 1, 0, 1.0), ("a", 1, 0, np.nan), ("a", 2, 0, -1.0), ("b", 3, 0, 1.0)])
    log.loc[4, "when"] = pd.NaT
    done = made(log)
    assert done.notes[:2] == ("Rows with no who were dropped: 2.", "Rows with no when were dropped: 1.")
    assert ["no paid" in done.notes[2], "refunds" in done.notes[3], "no row at all" in done.notes[4]] == [True] * 3
    assert (done.entities, set(done.table["who"])) == (2, {"a", "z"})
    assert "too few dates" in made(log, horizon="10d").notes[-1]
    assert "without purchases" in made(log, as_of="2024-02-02").notes[-1]
    assert "without purchases" not in made(log, as_of="2024-02-01").notes[-1]


def test_without_an_amount_every_row_is_a_purchase():
    done = made(log_of([("a", 0, 0, -1.0)]), amount=None)
    assert (done.labels, done.contract.exclude, done.table["purchases_total"][0]) == (("future_purchase",), (), 1)
    assert not [name for name in done.features if "spend" in name or "amount" in name]


@pytest.mark.parametrize("name", ["as_of", "recency_days", "future_purchase", "future_spend"])
def test_a_generated_column_gives_way_to_the_entity(name):
    log = log_of([("a", 3, 0, 2.0)])
    plain, done = made(log), made(log.rename(columns={"who": name, "paid": "spend_2d"}), entity=name, amount="spend_2d")
    pd.testing.assert_frame_equal(done.table, plain.table.rename(columns={name: f"{name}_snapshot", "who": name}))
    terms = done.contract
    roles = [terms.entity, terms.time, terms.target, *terms.exclude, *terms.keep]
    assert (sorted(roles), terms.rule[0].removesuffix(":low")) == (sorted(done.table), terms.keep[0])


def test_times_as_numbers_parts_or_zones_give_the_same_table():
    log = log_of([("a", 3, 0, 2.0), ("a", 9, 0, 4.0)])
    when, expected = log["when"].dt, made(log).table.iloc[:, 2:].to_numpy()
    numbered = made(log.assign(when=when.day), horizon=2)
    assert (numbered.dates[0], numbered.features[0], numbered.contract.horizon) == ("3", "recency", "2")
    in_parts = made(log.assign(y=when.year, m=when.month, d=when.day), time="y,m,d")
    zoned = made(log.assign(when=when.tz_localize("UTC").dt.tz_convert("Asia/Tokyo")))
    for done in (numbered, in_parts, zoned):
        np.testing.assert_array_equal(done.table.iloc[:, 2:].to_numpy(), expected)


@pytest.mark.parametrize(
    ("columns", "terms", "message"),
    [
        ({}, {"entity": "whom"}, "Did you mean 'who'"),
        ({}, {"amount": "price"}, "no column 'price'"),
        ({}, {"amount": "who"}, "named twice"),
        ({}, {"amount": None, "label": "spend"}, "needs --amount"),
        ({}, {"label": "churn"}, "no --label"),
        ({}, {"horizon": "1m"}, "months or minutes"),
        ({}, {"horizon": "30"}, "with a unit"),
        ({}, {"horizon": "0d"}, "too short"),
        ({}, {"horizon": "9" * 14 + "w"}, "too long"),
        ({}, {"horizon": "36h"}, "whole days"),
        ({}, {"horizon": "16d"}, "leaves no snapshot"),
        ({}, {"every": "often"}, "give --every with a unit"),
        ({}, {"as_of": "soon"}, "YYYY-MM-DD"),
        ({}, {"as_of": "2024-01-05 12:00"}, "whole days"),
        ({}, {"as_of": "2024-01-01"}, "nobody was seen"),
        ({}, {"end": "2024-02-02"}, "2024-02-01 at the latest"),
        ({"when": ["2024-01-01", "9999-12-31"]}, {}, "bound the dates"),
        ({"when": [1, 30]}, {}, "as a plain number"),
        ({"when": [1, 1e18]}, {}, "too large a number"),
        ({"paid": ["1", "free"]}, {}, "'free', which is not a number"),
        ({"paid": [1, np.inf]}, {}, "data row 2"),
        ({"who": None}, {}, "No row of the log"),
    ],
)
def test_bad_input_names_its_cause(columns, terms, message):
    with pytest.raises(InputError, match=message):
        made(log_of([]).assign(**columns), **terms)


@given(ROWS, st.integers(1, 3))
def test_the_size_of_a_block_of_entities_changes_nothing(rows, size):
    timeless = pd.DataFrame({"who": ["b", "c", "d", "e", "f", "zz"]})  # enough to leave a block with no row
    log = pd.concat([log_of(rows), timeless])
    whole = made(log, every="7d").table
    with mock.patch("tunecourt.data.transactions._ENTITIES_A_BLOCK", size):
        pd.testing.assert_frame_equal(made(log, every="7d").table, whole, check_exact=True)
