import csv
import datetime as dt
import resource
import signal

import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tunecourt.core.errors import InputError
from tunecourt.data.reading import read_table
from tunecourt.data.writing import write_batches, write_table


def rows_of(path, separator=","):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.reader(file, delimiter=separator))


@pytest.mark.parametrize("suffix", [".csv", ".TSV", ".parquet"])
def test_a_table_reads_back(tmp_path, suffix):
    path, table = (
        tmp_path / "new" / f"out{suffix}",
        {"id": ["007", "8"], "town": ["Cádiz", "a,\tb\rc"], "score": [-0.1, 1 / 3]},
    )
    write_table(pd.DataFrame(table), path)
    assert read_table(path).to_dict("list") == table
    assert list(path.parent.iterdir()) == [path]


def test_each_type_has_its_plain_spelling(tmp_path):
    frame = pd.DataFrame(
        {
            "id": [12345678901234.0, None],
            "day": pd.to_datetime(["2024-01-31", None]),
            "time": pd.to_datetime(["2024-01-31 00:00:00", "2024-01-31 10:11:12"]),
            "flag": [True, False],
            "span": [dt.timedelta(days=2), None],
            "bytes": [b"=1", None],
            "list": [[1], None],
        }
    )
    write_table(frame, path := tmp_path / "out.csv")
    assert path.read_text().splitlines() == [
        "id,day,time,flag,span,bytes,list",
        "12345678901234,2024-01-31,2024-01-31 00:00:00,True,2 days 00:00:00,'=1,[1]",
        ",,2024-01-31 10:11:12,False,,,",
    ]


@pytest.mark.parametrize("dtype", ["str", "object", "category"])
def test_formulas_stay_text(tmp_path, dtype):
    formulas = ["=1+1", "@a", "+a", "-2+3", "\ta", "\ra", "\t-1", " =1", "\u00a0=1", "\uff1d1"]
    frame = pd.DataFrame({"=h": [*formulas, "-2.5", "a=b", None]}, dtype=dtype).assign(other=1)
    write_table(frame, tmp_path / "out.csv")
    expected = ["'=h", *(f"'{text}" for text in formulas), "-2.5", "a=b", ""]
    assert [row[0] for row in rows_of(tmp_path / "out.csv")] == expected
    assert frame["=h"][0] == "=1+1"


@given(st.lists(st.text("=+-@ \t\r\n,;\"'a1é", max_size=5), min_size=1), st.sampled_from([",", "\t"]))
def test_any_text_stays_in_its_own_cell(tmp_path_factory, texts, separator):
    path = tmp_path_factory.getbasetemp() / ("any.csv" if separator == "," else "any.tsv")
    write_table(pd.DataFrame({"text": texts, "other": 1}), path)
    for text, (cell, other) in zip(texts, rows_of(path, separator)[1:], strict=True):
        assert (cell in (text, f"'{text}"), other) == (True, "1")
        assert not cell.startswith(("=", "@", "\t", "\r"))


def test_a_path_that_cannot_be_written_is_refused(tmp_path):
    (tmp_path / "out.csv").mkdir()
    for name, message in [("out.csv", "is a folder"), ("out.xlsx", r"\.csv, \.tsv or \.parquet")]:
        with pytest.raises(InputError, match=message):
            write_table(pd.DataFrame({"a": [1]}), tmp_path / name)
    assert [path.name for path in tmp_path.iterdir()] == ["out.csv"]


@pytest.mark.parametrize("name", ["out.csv", "out.parquet"])
def test_a_full_disk_or_an_interruption_leaves_the_earlier_file_and_nothing_else(tmp_path, name):
    (path := tmp_path / name).write_text("earlier")
    table = pa.table({"a": range(100_000)})

    def interrupted():
        yield from [table] * 8
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        write_batches(interrupted(), path)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    assert signal.getsignal(signal.SIGXFSZ) == signal.SIG_IGN  # so a write past the limit fails, as on a full disk
    resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, limits[1]))
    try:
        with pytest.raises(InputError, match=r"Cannot write .*too large"):
            write_batches([table], path)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert {each.name: each.read_text() for each in tmp_path.iterdir()} == {name: "earlier"}


def test_a_file_that_is_replaced_keeps_its_link_and_its_permissions(tmp_path):
    (private := tmp_path / "private.csv").touch(mode=0o600)
    (link := tmp_path / "link.csv").symlink_to(private)
    write_table(pd.DataFrame({"a": [1]}), link)
    assert (link.is_symlink(), private.read_text(), private.stat().st_mode & 0o777) == (True, "a\n1\n", 0o600)
