import csv

import pandas as pd
import pytest

from tunecourt.core.errors import InputError
from tunecourt.data.reading import read_table
from tunecourt.data.writing import write_table


@pytest.mark.parametrize("suffix", [".csv", ".TSV", ".parquet"])
def test_a_table_reads_back(tmp_path, suffix):
    path = tmp_path / "new" / f"out{suffix}"
    write_table(pd.DataFrame({"id": ["007", 8], "town": ["Cádiz", "a,\tb\rc"], "score": [-0.1, 1 / 3]}), path)
    assert read_table(path).to_dict("list") == {
        "id": ["007", "8"],
        "town": ["Cádiz", "a,\tb\rc"],
        "score": [-0.1, 1 / 3],
    }
    assert list(path.parent.iterdir()) == [path]


@pytest.mark.parametrize("dtype", ["str", "object", "category"])
def test_formulas_stay_text(tmp_path, dtype):
    frame = pd.DataFrame({"=h": ["=1+1", "@a", "+a", "-2+3", "-2.5", "a=b", None]}, dtype=dtype)
    write_table(frame, tmp_path / "out.csv")
    with (tmp_path / "out.csv").open(newline="") as file:
        assert [row[0] for row in csv.reader(file)] == ["'=h", "'=1+1", "'@a", "'+a", "'-2+3", "-2.5", "a=b", ""]
    assert frame["=h"][0] == "=1+1"


def test_a_failed_write_leaves_nothing_behind(tmp_path):
    (tmp_path / "out.csv").mkdir()
    for name, message in [("out.csv", "Cannot write"), ("out.xlsx", r"\.csv, \.tsv or \.parquet")]:
        with pytest.raises(InputError, match=message):
            write_table(pd.DataFrame({"a": [1]}), tmp_path / name)
    assert [path.name for path in tmp_path.iterdir()] == ["out.csv"]
