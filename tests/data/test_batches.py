"""A table read in batches, against the same table read whole."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from tunecourt.core.errors import InputError
from tunecourt.core.schema import Reading
from tunecourt.data.reading import open_table, read_table
from tunecourt.data.schema import Encoder, encode, infer_schema

ROWS = 2500


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    monkeypatch.setattr("tunecourt.data.delimited._LEAST_BLOCK", 4096)
    monkeypatch.setattr("tunecourt.data.delimited._BATCH_BYTES", 16384)
    monkeypatch.setattr("tunecourt.data.layout.PIECE_CELLS", 1)
    monkeypatch.setattr("tunecourt.data.table.BATCH_CELLS", 1)


@pytest.fixture
def write(tmp_path):
    def to_file(text):
        (tmp_path / "table.csv").write_text(text, encoding="utf-8")
        return tmp_path / "table.csv"

    return to_file


def schema_of(**columns):
    return infer_schema(pd.DataFrame(columns), list(columns))


def in_batches(source, schema, reading=None):
    table = open_table(source, reading)
    encoder = Encoder(schema, table)
    matrices = [encoder.encode(each) for each in table.batches([c.name for c in schema.columns], schema.numbers)]
    assert len(matrices) > 1
    return np.vstack(matrices), encoder.finish()


@pytest.mark.parametrize("form", ["csv", "european", "parquet", "frame"])
def test_batches_encode_as_the_whole_table_does(tmp_path, form):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "spend": np.where(rng.random(ROWS) < 0.1, np.nan, rng.normal(0, 50, ROWS).round(3)),
            "zone": rng.choice(["007", "7", "12"], ROWS),
            "country": [*["NA"] * 2000, *rng.choice(["US", "DE"], ROWS - 2000)],
            "member": rng.choice(["yes", "NO"], ROWS),
            "day": pd.Timestamp("2024-02-01") + pd.to_timedelta(np.arange(ROWS) // 180, "D"),
        }
    )
    schema, path = infer_schema(frame, list(frame)), tmp_path / "table"
    european = {"sep": ";", "decimal": ",", "date_format": "%d/%m/%Y"} if form == "european" else {}
    frame.to_parquet(path) if form == "parquet" else frame.to_csv(path, index=False, **european)
    source = frame if form == "frame" else path
    assert_array_equal(in_batches(source, schema)[0], encode(frame, schema))
    assert_array_equal(encode(read_table(source), schema), encode(frame, schema))


def test_a_late_value_settles_the_early_ones(write):
    path = write("x;note\n" + "1,500;some words\n" * ROWS + "2,25;a\n")
    assert in_batches(path, schema_of(x=["1,234.5", "7"]))[0][0, 0] == 1.5


def test_date_orders_that_mix_across_batches_are_refused(write):
    path = write("day,n\n13/02/2024,1\n" + "01/02/2024,1\n" * ROWS + "02/13/2024,1\n")
    with pytest.raises(InputError, match=r"'day'.*mixes both"):
        in_batches(path, schema := schema_of(day=["2024-01-01", "2024-01-02"]))
    assert in_batches(path, schema, Reading(dates="day-first"))[0][1, 0] == 19754


def test_unseen_categories_are_counted_by_column(write):
    path = write("town,member\n" + "Oslo,yes\nLima,no\n,maybe\nOSLO,\n" * 1000)
    schema = schema_of(town=["Oslo", "Rome"] * 2, member=["yes", "no"] * 2)
    assert in_batches(path, schema)[1] == {"town": 1000, "member": 1000}


def test_stray_text_is_weighed_against_all_the_rows(write):
    schema = schema_of(x=[*np.linspace(0, 1, 50), "refused"])
    assert np.isnan(in_batches(write("x,n\n" + "lost,1\n" * 900 + "0.5,1\n" * 9000), schema)[0]).sum() == 900
    with pytest.raises(InputError, match="'lost'"):
        in_batches(write("x,n\n" + "lost,1\n" * 1200 + "0.5,1\n" * 9000), schema)


@pytest.mark.parametrize("awkward", ["", "  \n", 'late, "padded",1\n', 'late,"two\nlines",1\n', "shop,note,sales\n"])
def test_no_row_is_lost_or_repeated(write, awkward):
    rows = [f"s{n},a,{n}\n" for n in range(1, ROWS)]
    extra = awkward.startswith("late")
    total = f"Total,,{sum(range(ROWS)) + extra}\n"
    table = open_table(write("Report\n\nshop,note,sales\n" + "".join([*rows[:2000], awkward, *rows[2000:], total])))
    joined = pd.concat(table.batches(["shop"]))
    assert joined.index.tolist() == list(range(len(rows) + extra))
    assert [shop for shop in joined["shop"] if shop != "late"] == [f"s{n}" for n in range(1, ROWS)]
    assert joined["shop"].tolist() == table.read()["shop"].tolist()


def test_an_unclosed_quote_in_an_unwanted_column_is_an_error(write):
    table = open_table(write("n,note\n" + "1,a\n" * 9000 + '2,"b\n' + "3,c\n" * 9))
    with pytest.raises(InputError, match="line 9002"):
        list(table.batches(["n"]))


def test_other_columns_stay_as_they_were_written(write):
    [batch] = open_table(write("code,price,n\n7, 1.50 ,1\n8,NA,2\n")).batches(["price", "n"], numbers=["n"])
    assert batch.to_dict("list") == {"price": ["1.50", "NA"], "n": [1, 2]}
    assert [len(batch) for batch in open_table(write("code,n\n")).batches(["n"])] == [0]
