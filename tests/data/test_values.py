import datetime as dt
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from tunecourt.core.errors import InputError
from tunecourt.data.values import blank_out, is_numeric, label_of, to_labels, to_numbers, to_times

DTYPES = [
    "float32",
    "Int8",
    "Float32",
    "int64[pyarrow]",
    "float[pyarrow]",
    "category",
    "object",
    "str",
    "Sparse[float]",
]


def times(*values):
    return to_times(pd.DataFrame({"when": values}), ["when"]).tolist()


@pytest.mark.parametrize("dtype", [*DTYPES, pd.ArrowDtype(pa.decimal128(12, 2))], ids=str)
def test_storage_does_not_change_a_value(dtype):
    series = pd.Series([1.0, None, 20.0], index=[5, 5, 2]).astype(dtype)
    labels = to_labels(series)
    assert labels.fillna("missing").tolist() == ["1", "missing", "20"]
    assert labels.index.tolist() == [5, 5, 2]
    assert_array_equal(to_numbers(series), [1, np.nan, 20])


@pytest.mark.parametrize(
    ("label", "spellings"),
    [
        ("1", [1, 1.0, "1", " 1.00 ", Decimal("1.0"), b"1"]),
        ("01", ["01"]),
        ("0.1", [0.1, np.float32(0.1), "0.10"]),
        ("1.234", [1.234, "1.234"]),
        ("true", [True, "TRUE", "True"]),
        ("1234567890123456789", [1234567890123456789, "1234567890123456789"]),
        ("2024-02-01", [dt.date(2024, 2, 1), pd.Timestamp("2024-02-01 01:00+01:00"), "2024-02-01T00:00:00"]),
        ("São Paulo", ["São\u00a0Paulo", "Sa\u0303o Paulo\x00"]),
        ("2024-02-01 09:30:00", [dt.datetime(2024, 2, 1, 9, 30), "2024-02-01T10:30+01:00"]),
        ("2024-13-01 09:30", ["2024-13-01 09:30"]),
        ("None", ["None"]),
    ],
)
def test_one_label_for_each_value(label, spellings):
    for value in spellings:
        assert (label_of(value), to_labels(pd.Series([value]))[0]) == (label, label)


def test_mixed_objects_stay_apart():
    assert to_labels(pd.Series([True, 1, [1], pd.NA, "NULL"])).fillna("").tolist() == ["true", "1", "[1]", "", ""]


@pytest.mark.parametrize(
    ("texts", "numbers"),
    [
        (["1,234", "5,5"], [1.234, 5.5]),
        (["1,234", "5.5"], [1234, 5.5]),
        (["1.234", "1.000.000"], [1234, 1e6]),
        (["1.234", "5"], [1.234, 5]),
        (["1,500", "850"], [1500, 850]),
        (["1\u202f234,5", "1'000"], [1234.5, 1000]),
        (["12,34,567"], [1234567]),
        (["$1,200.50", "-$3", "(4)", "5-", "\u22126", "7 €", "+8", ".5"], [1200.5, -3, -4, -5, -6, 7, 8, 0.5]),
        (["12.3%", "1E3", "-inf", "\uff11\uff12"], [0.123, 1000, -np.inf, 12]),
        (["TRUE", "false", " ", "NA"], [1, 0, np.nan, np.nan]),
        ([pd.Timedelta(hours=36), None], [1.5, np.nan]),
    ],
)
def test_numbers_as_people_write_them(texts, numbers):
    assert_array_equal(to_numbers(pd.Series(texts)), numbers)


@pytest.mark.parametrize(("texts", "value"), [(["1", "ten"], "ten"), (["1,234"], "1,234"), (["1.2.3"], "1.2.3")])
def test_what_is_not_clearly_a_number_is_named(texts, value):
    series = pd.Series(texts, name="spend")
    assert not is_numeric(series)
    with pytest.raises(InputError, match=f"'spend' has '{value}'"):
        to_numbers(series)


@settings(derandomize=True, max_examples=25, deadline=None)
@given(st.lists(st.integers(-(10**12), 10**12), min_size=1, max_size=5), st.sampled_from([",.", ".,", " ,"]))
def test_grouped_amounts_read_back(cents, marks):
    texts = [f"{value / 100:,.2f}".translate(str.maketrans(",.", marks)) for value in cents]
    assert_array_equal(to_numbers(pd.Series(texts)), np.array(cents) / 100)


@pytest.mark.parametrize(
    ("values", "first"),
    [
        (["2024-02-01", None], "2024-02-01"),
        (["2024/2/1 9:05"], "2024-02-01 09:05"),
        (["01/02/2024", "13/02/2024"], "2024-02-01"),
        (["01/02/24 1:30 PM", "01/13/24 9:00 AM"], "2024-01-02 13:30"),
        (["01.02.1999"], "1999-02-01"),
        (["1 Feb 2024", "February 3, 2024", "04-FEB-24", "05FEB2024"], "2024-02-01"),
        ([19970101, None], "1997-01-01"),
        (["19970101.0"], "1997-01-01"),
        (["13/02/2024 12:05 a.m."], "2024-02-13 00:05"),
        (["31 Jan 2024, 12:05:06 PM +01:00"], "2024-01-31 11:05:06"),
        (["Jul-2015", "Aug-15", "2015-Sep", "OCT2015"], "2015-07-01"),
        (["24 de marzo de 2014", "ene-2015", "3. März 2014", "2014年3月24日"], "2014-03-24"),
        (["2023-04"], "2023-04-01"),
        (["4/2023", "May 2023"], "2023-04-01"),
        (["2023Q2", "Q4 2023"], "2023-04-01"),
        ([pd.Period("2023Q2")], "2023-04-01"),
        (["2024-02-01T01:00:00+02:00", "2024-07-01T00:00:00Z"], "2024-01-31 23:00"),
        ([pd.Timestamp("2024-02-01", tz="Asia/Tokyo")], "2024-01-31 15:00"),
        ([dt.date(9999, 12, 31)], "9999-12-31"),
    ],
)
def test_dates_as_people_write_them(values, first):
    assert times(*values)[0] == pd.Timestamp(first)


@pytest.mark.parametrize(
    ("values", "message"),
    [
        (["01/02/2024", "03/04/2024"], "day first or month first"),
        (["01/02/2024", "13/02/2024", "02/13/2024"], "mixes both"),
        (["2024-01-01", "2024-02-30"], "'2024-02-30'"),
        (["2024-01-01", "2024-13-01"], "'2024-13-01'"),
        ([*range(19970201, 19970230)], "'19970229'"),
        (["May"], "'May'"),
    ],
)
def test_doubtful_dates_are_refused(values, message):
    with pytest.raises(InputError, match=message):
        times(*values)


def test_a_plain_number_stays_a_number():
    assert times(2023, 2024) == times("2023", "2024") == [2023.0, 2024.0]


def test_a_date_in_parts():
    frame = pd.DataFrame({"y": [2015, 2016, None], "m": ["July", "2", "sep"], "d": [31, 29, 1]})
    assert to_times(frame, ["y", "m", "d"]).tolist() == [pd.Timestamp("2015-07-31"), pd.Timestamp("2016-02-29"), pd.NaT]
    assert to_times(frame, ["y", "m"])[0] == pd.Timestamp("2015-07-01")
    with pytest.raises(InputError, match="y=2015, m=July, d=101 is not a date"):
        to_times(frame.assign(d=101), ["y", "m", "d"])


def test_missing_codes():
    frame = pd.DataFrame({"a": [12, 2**62 + 1], "b": ["-99,0", "1,5"], "c": pd.Categorical(["?", "x"]), "d": [1, 2]})
    blanked = blank_out(frame, {"a": ["12.0"], "b": ["-99"], "c": ["?"], "d": ["NA"]})
    assert blanked.iloc[0].isna().tolist() == [True, True, True, False]
    assert blanked.iloc[1].tolist() == [2**62 + 1, "1,5", "x", 2]
    assert frame.notna().all(axis=None)
    assert blank_out(frame, {"e": ["1"]}).equals(frame)
