"""Any table, saved in any way that people save one, reads as the clean one does."""

import csv
import io
import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from tunecourt.core.errors import InputError
from tunecourt.core.limits import LONGEST_CELL, MOST_COLUMNS
from tunecourt.core.schema import Reading
from tunecourt.data.cells import MISSING, PLAIN_NUMBER
from tunecourt.data.plain import plain_numbers
from tunecourt.data.reading import open_table, read_table
from tunecourt.data.schema import encode, infer_schema
from tunecourt.data.values import blank_out, to_levels, to_numbers, to_times

SEEDED = settings(derandomize=True, deadline=None, database=None, phases=[Phase.generate])
ROWS = 24
TOWNS = {
    "cp1252": ["Logroño", "Le Mans", "Köln"],
    "gb18030": ["北京", "上海", "广州"],
    "utf-16": ["Αθήνα", "北京", "São Paulo"],
    "utf-16-le": ["Αθήνα", "北京", "São Paulo"],
    "utf-32": ["Αθήνα", "北京上海", "São Paulo"],
    "utf-8-sig": ["Αθήνα", "北京", "São Paulo"],
}
SAVINGS = st.fixed_dictionaries(
    {
        "encoding": st.sampled_from(list(TOWNS)),
        "separator": st.sampled_from([",", ";", "\t", "|", "aligned"]),
        "marks": st.sampled_from([("", "."), (",", "."), ("", ","), (".", ",")]),
        "missing": st.sampled_from(["", "NA", "NULL"]),
        "answers": st.sampled_from([("no", "yes"), ("FALSE", "TRUE"), ("No", "Si"), ("N", "Y")]),
        "date": st.sampled_from(["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%Y%m%d", "%d-%b-%Y"]),
        "title": st.sampled_from(["", "Sales by town\n\n"]),
        "padding": st.sampled_from(["", " "]),
        "line_end": st.sampled_from(["\n", "\r\n"]),
    }
)


def clean_table(seed, towns):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "town": rng.permutation(towns * (ROWS // 3)),
            "country": rng.permutation(["NA", "US", "DE"] * (ROWS // 3)),
            "plan": rng.permutation(["None", "gold"] * (ROWS // 2)),
            "zone": rng.permutation(["007", "070", "700"] * (ROWS // 3)),
            "spend[eur]": np.where(np.arange(ROWS) == 5, np.nan, rng.lognormal(7, 2, ROWS).round(2)),
            "income": rng.integers(1000, 90_000, ROWS),
            "member": rng.permutation([True, False] * (ROWS // 2)),
            "day": pd.Timestamp("2024-01-20") + pd.to_timedelta(np.arange(ROWS) * 9, "D"),
        }
    )


def saved(frame, how, path):
    def cell(value):
        if isinstance(value, bool):
            return how["answers"][value]
        if isinstance(value, int | float):
            text = f"{value:,}" if isinstance(value, int) else f"{value:,.2f}"
            marks = dict(zip(",.", how["marks"], strict=True))
            return how["missing"] if np.isnan(value) else text.translate(str.maketrans(marks))
        return value if isinstance(value, str) else value.strftime(how["date"])

    rows = [list(frame), *([cell(value) for value in row.values()] for row in frame.to_dict("records"))]
    rows.insert(3, [])
    text = io.StringIO(how["title"])
    text.seek(0, io.SEEK_END)
    if how["separator"] == "aligned":
        text.writelines("".join(value.ljust(16) for value in row) + "\n" for row in rows)
    else:
        padded = ([value + how["padding"] for value in row] for row in rows)
        csv.writer(text, delimiter=how["separator"], lineterminator="\n").writerows(padded)
    path.write_bytes(text.getvalue().replace("\n", how["line_end"]).encode(how["encoding"]))
    return path


@pytest.fixture
def read(tmp_path):
    def from_content(content, **reading):
        (tmp_path / "table.csv").write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(tmp_path / "table.csv", Reading.from_terms(reading))

    return from_content


def typed(frame):
    schema = infer_schema(frame, list(frame))
    return schema, encode(frame, schema)


@settings(SEEDED, max_examples=20)
@given(st.integers(0, 99), SAVINGS)
def test_a_saved_table_is_typed_and_ranked_as_the_clean_one(tmp_path_factory, seed, how):
    clean, path = clean_table(seed, TOWNS[how["encoding"]]), tmp_path_factory.mktemp("saved") / "table.txt"
    schema, matrix = typed(clean)
    its_schema, its_matrix = typed(read_table(saved(clean, how, path)))
    assert [(c.name, c.kind, c.categories) for c in its_schema.columns] == [
        (c.name, c.kind, c.categories) for c in schema.columns
    ]
    assert_array_equal(its_matrix, matrix)
    assert_array_equal(encode(clean, its_schema), matrix)
    one_row = open_table(saved(clean.iloc[:1, ::-1], how, path)).read()
    assert_array_equal(encode(one_row, schema), matrix[:1])


@settings(SEEDED, max_examples=60)
@given(st.binary(max_size=60) | st.text('ab1., ;\t"\r\n\0é', max_size=40).map(str.encode))
def test_any_bytes_give_a_table_or_a_message(tmp_path_factory, content):
    (path := tmp_path_factory.getbasetemp() / "any.csv").write_bytes(content)
    try:
        frame = read_table(path)
    except InputError as error:
        assert str(error).startswith(f"Cannot read {path}: ")
    else:
        assert len(frame) and frame.columns.is_unique


@settings(SEEDED, max_examples=300)
@given(st.lists(st.text("0019.-", max_size=5) | st.text("019.-+e/NA ", max_size=18), min_size=1, max_size=3))
def test_text_is_stored_as_numbers_exactly_where_it_is_plain(texts):
    trimmed, plain = [text.strip() for text in texts], plain_numbers(pa.array(["x", *texts])[1:])
    assert (plain is not None) == all(text in MISSING or re.fullmatch(PLAIN_NUMBER, text) for text in trimmed)
    if plain:
        assert_array_equal(plain.values, [np.nan if text in MISSING else float(text) for text in trimmed])


def test_what_is_ambiguous_names_the_option_that_settles_it(read):
    dates, numbers = "day,n\n01/02/2024,1\n03/04/2024,2\n", "x;n\n1,234;1\n5,678;2\n"
    for content, message in [(dates, "'day'.*--dates day-first"), (numbers, "'x'.*--decimal comma")]:
        with pytest.raises(InputError, match=message):
            typed(read(content))
    for order, day in [("day-first", "2024-02-01"), ("month-first", "2024-01-02")]:
        assert to_times(frame := read(dates, dates=order), ["day"])[0] == pd.Timestamp(day)
        assert typed(frame)[0].columns[0].day_first == (order == "day-first")
    for mark, value in [("comma", 1.234), ("point", 1234)]:
        assert to_numbers(read(numbers, decimal=mark)["x"])[0] == value
        schema, _ = typed(read(numbers, decimal=mark))
        assert encode(read("x;n\n1,234;1\n"), schema)[0, 0] == np.float32(value)


def test_points_that_group_thousands(read):
    assert typed(read("x;n\n1.500;1\n850;2\n"))[1][:, 0].tolist() == [1500, 850]
    assert typed(read("x,n\n1.500,1\n850,2\n"))[1][:, 0].tolist() == [1.5, 850]
    whole, _ = typed(read("x,n\n15000,1\n850,2\n"))
    assert encode(read("x;n\n12.345;1\n"), whole)[0, 0] == 12345


def test_a_file_in_another_dialect_overrules_the_saved_marks(read):
    schema, _ = typed(read('x,y\n"1,234.5",0.5\n7,0.25\n'))
    assert encode(read("x;y\n1,234;0,5\n"), schema)[0, 0] == np.float32(1.234)
    schema, _ = typed(read("a,b\n13/01/2024,13/01/2024\n14/01/2024,14/01/2024\n"))
    with pytest.raises(InputError, match=r"'a'.*--dates"):
        encode(read("a,b\n01/02/2024,01/13/2024\n"), schema)


def test_one_accent_at_the_end_of_a_word(read):
    assert read("n;ok\n1;sí\n2;no\n".encode("cp1252"))["ok"].tolist() == ["sí", "no"]


@pytest.mark.parametrize("towns", ["Málaga Zürich CÓRDOBA", "Besançon España Gießen µg Ávila"])
def test_a_few_western_words_are_not_taken_for_another_script(read, towns):
    frame = read("\n".join(["town,n", *(f"{town},1" for town in towns.split())]).encode("cp1252"))
    assert frame["town"].tolist() == towns.split()


def test_a_stated_encoding_and_separator(read):
    frame = read("n:town\n1:Ψηφί\n".encode("cp1253"), encoding="cp1253", separator=":")
    assert frame.to_dict("list") == {"n": [1], "town": ["Ψηφί"]}
    for term, value in [("encoding", "klingon"), ("separator", "ab"), ("dates", "iso"), ("decimal", "dot")]:
        with pytest.raises(InputError, match=f"^--{term}: "):
            Reading.from_terms({term: value})


def test_na_is_a_name_only_among_names():
    def levels(*values):
        return to_levels(pd.Series(values, dtype="str")).fillna("missing").tolist()

    assert levels("US", "NA", "", "NULL") == ["US", "NA", "missing", "missing"]
    assert [levels(other, "NA")[1] for other in ("007", "yes", "2024-01-31")] == ["missing"] * 3
    assert blank_out(pd.DataFrame({"x": ["US", "NA"]}), {"x": ["NA"]})["x"].isna().tolist() == [False, True]


def test_words_match_in_any_case_but_short_codes_do_not():
    schema, matrix = typed(pd.DataFrame({"x": ["Oslo", "Oslo", "OSLO.", "a", "A", "a", "A"]}))
    assert schema.columns[0].categories == ("Oslo", "A", "a")
    assert matrix[:, 0].tolist() == [0, 0, 0, 2, 1, 2, 1]


def test_columns_are_matched_by_their_gist():
    table = open_table(pd.DataFrame({"Last Seen": [1], "AGE": [2], "Age": [3]})).match(["last_seen", "age"])
    assert table.read().to_dict("list") == {"last_seen": [1], "AGE": [2], "Age": [3]}


def test_tables_past_the_limits_are_refused(read, monkeypatch):
    with pytest.raises(InputError, match=f"{MOST_COLUMNS + 1:,} columns"):
        read(",".join(f"c{n}" for n in range(MOST_COLUMNS + 1)) + "\n")
    with pytest.raises(InputError, match=r"line 2 .* limit"):
        read("n,note\n1," + "x" * (LONGEST_CELL + 1))
    with pytest.raises(InputError, match=r"'note' .* limit"):
        typed(pd.DataFrame({"note": ["x" * (LONGEST_CELL + 1)]}))
    monkeypatch.setattr("tunecourt.data.schema.MOST_LEVELS", 2)
    frame = pd.DataFrame({"x": list("abcabc")})
    assert "limit of 2 levels" in infer_schema(frame, ["x"]).left_out[0].reason
    with pytest.raises(InputError, match="'x' has 3 levels"):
        infer_schema(frame, ["x"], keep=["x"])
