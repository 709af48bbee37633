import csv
import datetime as dt
from decimal import Decimal
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from tunecourt.core.errors import InputError
from tunecourt.data.reading import read_table
from tunecourt.data.schema import encode, infer_schema
from tunecourt.data.values import to_labels, to_numbers, to_times

PUBLIC = Path(__file__).parents[2].parent / "shared" / "data"
PLAIN = "id,town,spend\n007,Logroño,1.5\n008,Málaga,\n009,Cádiz,2000.25\n"
SEMICOLONS = PLAIN.replace(",", ";").replace("1.5", "1,5").replace("2000.25", "2.000,25")


@pytest.fixture
def read(tmp_path):
    def from_content(content, name="table.csv"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(tmp_path / name)

    return from_content


@pytest.fixture(params=["csv module", "arrow"])
def either_parser(request, monkeypatch):
    def refuse(*args, **options):
        raise pa.ArrowInvalid

    if request.param == "csv module":
        monkeypatch.setattr("pyarrow.csv.open_csv", refuse)


SPELLINGS = {
    "plain": PLAIN,
    "tabs": PLAIN.replace(",", "\t"),
    "pipes": PLAIN.replace(",", "|"),
    "semicolons": SEMICOLONS,
    "sep line": "sep=;\n" + SEMICOLONS,
    "bom and crlf": PLAIN.replace("\n", "\r\n").encode("utf-8-sig"),
    "cr": PLAIN.replace("\n", "\r"),
    "windows-1252": SEMICOLONS.encode("cp1252"),
    "utf-16": PLAIN.replace(",", "\t").encode("utf-16"),
    "aligned": " id   town     spend\n 007  Logroño    1.5 \n 008  Málaga      NA\n 009  Cádiz  2000.25\n",
    "padded": 'id , town , spend\n007, "Logroño",  1.5\n008, Málaga  ,  NULL\n009, Cádiz, 2000.25',
    "title": "Sales, by town\n\n" + PLAIN,
    "padded title": "Sales,,\n,,\n" + PLAIN,
    "comment": "# exported today\n" + PLAIN,
    "many comments": "".join(f"# note number {n} about this data\n" for n in range(14)) + PLAIN,
    "dos end of file": PLAIN + "\x1a",
    "empty rows": PLAIN.replace("008", "\n,,\n  \n008") + "\n\n",
    "trailing separators": PLAIN.replace("\n", ",\n"),
    "trailing separators below the header": PLAIN.replace("\n", ",\n").replace("spend,", "spend"),
    "joined files": PLAIN.replace("009", "id,town,spend\n009"),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_every_spelling_gives_the_same_table(read, either_parser, spelling):
    frame = read(SPELLINGS[spelling])
    assert list(frame) == ["id", "town", "spend"]
    assert frame.index.equals(pd.RangeIndex(3))
    assert frame["id"].tolist() == ["007", "008", "009"]
    assert frame["town"].tolist() == ["Logroño", "Málaga", "Cádiz"]
    assert_array_equal(to_numbers(frame["spend"]), [1.5, np.nan, 2000.25])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        (" \n\n", "empty"),
        ("a,b\n", "no rows"),
        (bytes(range(256)) * 8, "not text"),
        (b"PK\x03\x04 cut short", "whole, readable"),
        (b"PAR1 cut short", "whole, readable"),
        ("a,b,a\n1,2,3\n", "named 'a'"),
        ("a,b\n1,2\n3,4,5\n6,7\n", "line 3 .* 3 cells"),
        ("a,b,c\n1,2,3\n4,5\n6,7,8\n", "line 3 .* 2 cells"),
        ("a,b\nx,1,2\ny,3,4\n", "line 2 .* 3 cells"),
        ("a,b,c\n1,2\n3,4\n", "line 2 .* 2 cells"),
        ('a,b\n1,x\n2,"y\n3,z\n', "line 3 .* quote"),
        ("1.5,7\n2.5,8\n", "header row"),
    ],
)
def test_bad_files_are_refused_with_the_cause(read, either_parser, content, message):
    with pytest.raises(InputError, match=f"table.csv: .*{message}"):
        read(content)


def test_bad_sources_are_refused(tmp_path):
    (tmp_path / "churn.csv").write_text(PLAIN, encoding="utf-8")
    for source, message in [(tmp_path, "folder"), (tmp_path / "chrun.csv", "mean 'churn.csv'"), ([1], "not list")]:
        with pytest.raises(InputError, match=message):
            read_table(source)


@pytest.mark.parametrize("code", ["007", "1234567890123456789", "+4420794600", "12E3", "0x1F"])
def test_a_code_survives_however_late_it_comes(read, either_parser, code):
    frame = read("key,n\n" + "10,1\n" * 5001 + f"{code},1\n")
    assert frame["key"].tolist() == ["10"] * 5001 + [code]


def test_an_accent_after_a_long_stretch_of_ascii(read):
    frame = read(("town,n\n" + "Madrid,1\n" * 30_000 + "Logroño,2\nMálaga,3\nCádiz,4\n").encode("cp1252"))
    assert frame["town"].iloc[-3] == "Logroño"


@pytest.mark.parametrize("towns", [["Rome", "Oslo"], ["New York", "Oslo", "San Luis Potosi"], ["Le Mans", "La Paz"]])
def test_one_column(read, towns):
    assert read("\n".join(["town", *towns * 20])).to_dict("list") == {"town": towns * 20}


def test_one_column_keeps_its_missing_values(read):
    assert read('x\nx\n""\ny\n\n')["x"].fillna("?").tolist() == ["x", "?", "y"]


def test_unnamed_columns_are_kept_if_they_hold_data(read):
    assert read(",a,,b\n0,x,,1\n1,y,,2\n").to_dict("list") == {"column 1": [0, 1], "a": ["x", "y"], "b": [1, 2]}


def test_a_sparse_table_keeps_its_header(read):
    assert read("a,b,c,d\n1,,,\n2,,,\n").shape == (2, 4)


def test_the_table_settles_what_a_column_cannot(read):
    assert_array_equal(to_numbers(read("n\tx\n1.500\t0,5\n12.345\t1\n")["n"]), [1500, 12345])
    assert_array_equal(to_numbers(read("n;x\n1.500;0.5\n12.345;1\n")["n"]), [1.5, 12.345])
    assert_array_equal(to_numbers(read('n,x\n"1,234",0.5\n')["n"]), [1234])
    assert to_labels(read("dose;n\n0,50;1\n1,0;2\n")["dose"]).tolist() == ["0.5", "1"]


@pytest.mark.parametrize(("second", "rows"), [(",kg,(EUR)", 6), ("---,---,---", 6), ("s0,lost,lost", 7), (",?,?", 7)])
def test_a_row_of_units_is_not_data(read, second, rows):
    assert len(read(f"shop,weight,price\n{second}\n" + "".join(f"s{n},{n},2.5\n" for n in range(1, 7)))) == rows


def test_a_totals_row_is_not_data(read):
    rows = "shop;sales;visits\n" + "".join(f"s{n};{n},5;{n}\n" for n in range(1, 7))
    assert len(read(rows + "Total;24,0;21\n")) == 6
    assert len(read(rows + "s7;25,0;20\n")) == 7
    assert len(read("name,stay\n" + "".join(f"p{n},{n} days\n" for n in range(1, 21)) + "Total,210 days\n")) == 20


@pytest.mark.parametrize("separator", ";\t")
@pytest.mark.parametrize("text", ['"' + "some words go here\n" * 3 + '"', "words, " + "and more words " * 70])
def test_the_spaces_of_prose_part_no_cells(read, separator, text):
    rows = [("id", "text", "y"), *((str(number), text, "1") for number in range(100))]
    assert read("\n".join(map(separator.join, rows))).shape == (100, 3)


def test_control_characters_leave_a_file_text(read):
    assert read("id,y\n1,0\n2,1\n\x1a").shape == (2, 2)
    lines = ["town,n", *["Madrid,1"] * 100, "Ma\0drid,1", *["Madrid,1"] * 1000, "Zürich,2"]
    assert read("\n".join(lines).encode("cp1252"))["town"].iloc[-1] == "Zürich"


@settings(derandomize=True, max_examples=25, deadline=None)
@given(st.lists(st.text('ab ,;|\t"\n', max_size=8).map("x{}y".format), min_size=1, max_size=6), st.sampled_from(",;\t"))
def test_awkward_text_survives(tmp_path_factory, texts, separator):
    path = tmp_path_factory.mktemp("text") / "table.txt"
    with path.open("w", newline="") as file:
        csv.writer(file, delimiter=separator).writerows([("n", "text"), *enumerate(texts)])
    assert read_table(path)["text"].tolist() == texts


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def test_a_workbook_gives_its_largest_sheet(tmp_path):
    rows = [
        ["Report"],
        [],
        ["id", "day", "ok", 2024],
        ["007", dt.date(2024, 2, 1), True, 1.234],
        [8, None, False, "2,5"],
    ]
    frame = read_table(workbook(tmp_path / "book.xlsx", Cover=[["Notes"]], Data=rows))
    assert frame["id"].tolist() == ["007", "8"]
    assert to_times(frame, ["day"]).tolist() == [pd.Timestamp("2024-02-01"), pd.NaT]
    assert to_labels(frame["ok"]).tolist() == ["true", "false"]
    assert_array_equal(to_numbers(frame["2024"]), [1.234, 2.5])
    with pytest.raises(InputError, match="'North' and 'South' have the same columns"):
        read_table(workbook(tmp_path / "book.xlsx", North=rows, South=rows))


def test_parquet_keeps_long_ids_and_a_named_index(tmp_path):
    source = pd.DataFrame({"key": pd.array([2**62 + 1, None]), "a.b": [1.5, 2.5]}, index=[7, 3])
    source.to_parquet(tmp_path / "plain.parquet")
    source.rename_axis("shop").to_parquet(tmp_path / "named.parquet")
    frame = read_table(tmp_path / "plain.parquet")
    assert list(frame) == ["key", "a.b"]
    assert to_labels(frame["key"])[0] == str(2**62 + 1)
    assert read_table(tmp_path / "named.parquet")["shop"].tolist() == [7, 3]


def test_parquet_decimals_and_dates_are_typed_as_their_values(tmp_path):
    days = [dt.date(2024, 2, 1), None, dt.date(2024, 2, 2)]
    pd.DataFrame({"price": [Decimal("0.1"), None, Decimal("7.35")], "day": days}).to_parquet(tmp_path / "t.parquet")
    frame = read_table(tmp_path / "t.parquet")
    assert_array_equal(to_numbers(frame["price"]), [0.1, np.nan, 7.35])
    assert to_times(frame, ["day"]).tolist() == pd.to_datetime(days).tolist()


def test_a_dataframe_is_shared_and_left_alone():
    source = pd.DataFrame({0: [1.5, 2.5], " b ": ["x", "y"]}, index=pd.Index([9, 9], name="shop"))
    before = source.copy()
    frame = read_table(source)
    assert frame.to_dict() == {"shop": {0: 9, 1: 9}, "0": {0: 1.5, 1: 2.5}, "b": {0: "x", 1: "y"}}
    assert np.shares_memory(frame["0"].to_numpy(), source[0].to_numpy())
    frame.loc[0, "0"] = 0
    pd.testing.assert_frame_equal(source, before)
    with pytest.raises(InputError, match="named '1'"):
        read_table(pd.DataFrame({1: [0], "1": [0]}))


@pytest.mark.skipif(not PUBLIC.is_dir(), reason="the public tables are absent")
@pytest.mark.parametrize(
    ("name", "shape", "column", "first", "left_out"),
    [
        ("bank-additional.csv", (4119, 21), "euribor3m", 1.313, set()),
        ("bike_hour.csv", (17379, 17), "dteday", 14975, {"instant"}),
        ("bruhn2016_financial_education.csv", (17299, 16), "is.female", np.nan, set()),
        ("cdnow_master.txt", (69659, 4), "date", 9862, {"customer_id"}),
        ("credit_default_taiwan.csv", (30000, 25), "LIMIT_BAL", 20000, {"ID"}),
        ("diamonds.csv", (53940, 11), "price", 326, {"rownames"}),
        ("eph_hogar_T422.txt", (16740, 88), "IPCF", 1e5, {"CODUSU", "ANO4", "TRIMESTRE", "REALIZADA", "II7_ESP"}),
        ("hillstrom.csv", (64000, 12), "history", 142.44, set()),
        ("hotel_H1.csv", (20000, 31), "Company", np.nan, set()),
        ("online_shoppers_intention.csv", (12330, 18), "Weekend", 0, set()),
        ("sned_2022_2023.csv", (10701, 25), "INDICER", 56.2273, {"RBD", "NOM_RBD"}),
        ("starbucks_promotion_test.csv", (41650, 10), "V2", 41.3763902, {"ID"}),
        ("telco_churn.csv", (7043, 21), "TotalCharges", 29.85, {"customerID"}),
        ("titanic3.xls", (1309, 14), "fare", 211.3375, {"name", "ticket"}),
    ],
)
def test_public_tables(name, shape, column, first, left_out):
    frame = read_table(PUBLIC / name)
    schema = infer_schema(frame, list(frame))
    assert frame.shape == shape
    assert {item.column for item in schema.left_out} == left_out
    assert_array_equal(encode(frame, schema.without(set(frame) - {column}))[0, 0], np.float32(first))
