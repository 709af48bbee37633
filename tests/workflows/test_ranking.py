import contextlib
import csv
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tests import tables
from tunecourt import InputError

AMOUNTS = ("score", "probability", "expected_profit")
MADRID = "Añover, Madrid"


def people(rows, seed):
    frame = tables.customers(rows, seed).replace({"north": MADRID}).drop(columns="noise")
    frame["id"] = [f"{number:05}" for number in range(rows)]
    return frame.assign(
        income=(frame.pop("spend") * 900 + 3000).round(1), member=np.where(frame["calls"] > 1, "sí", "no")
    )


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    with contextlib.chdir(folder := tmp_path_factory.mktemp("ranking")):
        terms = {"entity": "id", "margin": "income", "cost": 100, "budget": 1, "no_judge": True}
        return tables.tune(people(1500, 0), out=folder / "run", **terms)


@pytest.fixture
def new():
    return people(300, 1).drop(columns="churn")


@pytest.fixture
def many(monkeypatch, new):
    """Rows that come in several batches, with many ties."""
    monkeypatch.setattr("tunecourt.data.table.BATCH_CELLS", 1)
    frame = pd.concat([new] * 130, ignore_index=True)
    return frame.assign(id=frame.index.astype("str").str.zfill(20))


def read(path="out.csv"):
    with Path(path).open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize("source", ["new.csv", "new.parquet"])
def test_the_command_and_python_agree_however_the_rows_are_cut(cli, run, many, new, source):
    many.to_csv(source, index=False) if source.endswith("csv") else many.to_parquet(source)
    ranked = run.rank(source, top="10%")
    assert ranked["score"].tolist() == run.rank(new)["score"].tolist() * 130
    assert ranked["rank"].tolist() == ranked["score"].rank(ascending=False, method="first").tolist()
    assert ranked["selected"].equals(ranked["rank"] <= 3900)
    assert cli("rank", run.path, source, "--top=10%", "--out=out.csv").status == 0
    assert cli("rank", run.path, source, "--top=10%", "--out=out.parquet").status == 0
    text = pd.read_csv("out.csv", dtype={"id": "str"}, converters=dict.fromkeys(AMOUNTS, float))
    for other in (text, pd.read_parquet("out.parquet"), run.rank(many, top="10%")):
        pd.testing.assert_frame_equal(other, ranked, check_exact=True)
    assert sorted(path.name for path in Path().iterdir()) == [source, "out.csv", "out.parquet"]


DIALECTS = {
    "spanish": {"sep": ";", "decimal": ",", "encoding": "cp1252", "date_format": "%d/%m/%Y"},
    "unicode text": {"sep": "\t", "encoding": "utf-16", "na_rep": "NULL"},
    "quoted": {"quoting": csv.QUOTE_ALL, "encoding": "utf-8-sig", "lineterminator": "\r\n", "date_format": "%Y%m%d"},
}


@pytest.mark.parametrize("dialect", DIALECTS)
def test_any_dialect_order_of_columns_or_single_row_gives_the_same_scores(run, new, dialect):
    expected = run.rank(new)
    for rows in (new.index, *([row] for row in new.index[::60])):
        new.iloc[rows, ::-1].to_csv("new.csv", index=False, **DIALECTS[dialect])
        ranked = run.rank("new.csv", dates="day-first")
        assert ranked.attrs == {"unseen": {}}
        same = ["id", *AMOUNTS]
        pd.testing.assert_frame_equal(ranked[same], expected.loc[rows, same].reset_index(drop=True), check_exact=True)


def test_a_column_is_found_in_another_letter_case_and_carried_under_either_name(run, new):
    loud = new.rename(columns=str.upper).assign(Phone="0600")
    assert run.rank(loud).equals(run.rank(new))
    for name in ("region", "REGION"):
        assert list(run.rank(loud, carry=[name, "Phone"]))[:4] == ["id", "region", "Phone", "score"]


def test_a_header_alone_gives_a_header_alone(cli, run, new):
    new[:0].to_csv("new.csv", index=False)
    assert cli("rank", run.path, "new.csv", "--top=10%", "--explain", "--out=out.csv", "--json").json["rows"] == 0
    header = "id,score,rank,probability,expected_profit,selected,reason_1,reason_2,reason_3"
    assert Path("out.csv").read_text() == f"{header}\n"
    assert list(run.rank(new[:0], top="10%", explain=True)) == header.split(",")
    assert cli("rank", run.path, "new.csv", "--out=out.parquet").status == 0
    assert pd.read_parquet("out.parquet").shape == (0, 5)


def test_unseen_categories_are_counted_over_all_the_batches(cli, run, many):
    many.loc[[0, 1, 38_000], "region"], many.loc[2, "region"], many.loc[5, "member"] = "moon", None, "maybe"
    many.to_csv("new.csv", index=False)
    command, unseen = ("rank", run.path, "new.csv", "--out=out.csv"), {"region": 3, "member": 1}
    assert "never saw, which counts as missing: region (3), member (1)." in cli(*command).out
    assert cli(*command, "--json").json["unseen"] == run.rank(many).attrs["unseen"] == unseen


def test_carried_text_is_as_it_was_written_and_numbers_are_numbers_where_types_are_kept(cli, run, new):
    written = {"code": ["007", "7", "1e3"], "price": ["1.50", "2", ""], "country": ["NA", "NULL", "TRUE"]}
    written |= {"income": ["2500.10", "0031", "1200"], "rank": ["1", "2", "3"], "rank_input": ["a", "b", "c"]}
    new[:3].assign(**written).to_csv("new.csv", index=False)
    flags = [f"--carry={name}" for name in written]
    assert cli("rank", run.path, "new.csv", *flags, "--out=out.csv").status == 0
    written["rank_input_input"] = written.pop("rank")
    assert {name: [row[name] for row in read()] for name in written} == written
    assert cli("rank", run.path, "new.csv", *flags, "--out=out.parquet").status == 0
    for table in (pd.read_parquet("out.parquet"), run.rank("new.csv", carry=["code", "price"])):
        assert (table["code"].tolist(), table["price"][:2].tolist()) == (written["code"], [1.5, 2.0])


def test_a_carried_column_has_one_type_though_its_batches_differ(cli, run, many):
    late = many.index == len(many) - 1
    many = many.assign(
        code=np.where(late, "007", "7"), size=np.where(late, "1.5", "1"), day=many["date"].dt.date.where(late)
    )
    many["moment"] = many["date"] + pd.to_timedelta(late * 1, unit="h")
    many.to_csv("new.csv", index=False)
    many.to_parquet("new.parquet")
    cli("rank", run.path, "new.csv", "--carry=code", "--carry=size", "--out=out.parquet")
    assert pd.read_parquet("out.parquet")[["code", "size"]].iloc[[0, -1]].to_numpy().tolist() == [
        ["7", 1],
        ["007", 1.5],
    ]
    cli("rank", run.path, "new.parquet", "--carry=day", "--out=out.parquet")
    assert pd.read_parquet("out.parquet")["day"].dropna().tolist() == many["day"].dropna().tolist()
    cli("rank", run.path, "new.parquet", "--carry=moment", "--carry=date", "--out=out.csv")
    assert (read()[0]["date"], read()[0]["moment"]) == (f"{many['date'][0]:%F}", f"{many['date'][0]:%F} 00:00:00")


def test_excel_gets_its_mark_only_when_asked(cli, run, new):
    new.to_csv("new.csv", index=False)
    command = ("rank", run.path, "new.csv", "--out=out.csv")
    assert "--bom" not in cli(*command).out
    assert "add --bom" in cli(*command, "--carry=region").out
    plain = Path("out.csv").read_bytes()
    assert plain.startswith(b"id,region,")
    assert "--bom" not in cli(*command, "--carry=region", "--bom").out
    assert Path("out.csv").read_bytes() == b"\xef\xbb\xbf" + plain


@pytest.mark.parametrize(
    ("fault", "message"),
    [({"tenure": "lots"}, "'lots', which is not a number"), ({"income": ""}, "no value in data row 39000")],
)
def test_a_bad_last_row_leaves_the_earlier_ranking(cli, run, many, fault, message):
    pd.concat([many[:-1], many[-1:].assign(**fault)]).to_csv("new.csv", index=False)
    Path("out.csv").write_text("earlier")
    refused = cli("rank", run.path, "new.csv", "--out=out.csv")
    assert (refused.status, message in refused.err) == (2, True)
    assert (Path("out.csv").read_text(), len(list(Path().iterdir()))) == ("earlier", 2)


def test_faulty_options_are_refused_before_the_rows_are_read(run, new):
    for options, message in [({"top": "0%"}, "--top needs"), ({"decimal": "dot"}, "--decimal"), ({"tops": 1}, "tops")]:
        with pytest.raises(InputError, match=message):
            run.rank(new.assign(tenure="unreadable"), **options)
    with pytest.raises(InputError, match="top 301 of 300"):
        run.rank(new, top=301)
