from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from tunecourt.core.errors import InputError
from tunecourt.core.schema import Schema
from tunecourt.data.reading import read_table
from tunecourt.data.schema import encode, infer_schema

RNG = np.random.default_rng(0)
TABLE = pd.DataFrame(
    {
        "row": np.arange(40),
        "spend": RNG.lognormal(7, 1, 40).round(2),
        "rate": RNG.uniform(1, 9, 40).round(3),
        "visits": pd.array([None, *RNG.integers(0, 5, 39)], dtype="Int64"),
        "zone": ["01", "02", "10", "01"] * 10,
        "town": ["Oslo", "Le Mans", "Oslo", None] * 10,
        "member": [True, False] * 20,
        "joined": pd.date_range("2024-02-01", periods=40, freq="31h"),
        "billed": 20240101 + np.arange(40) % 28,
    }
)
SCHEMA = infer_schema(TABLE, list(TABLE))
MATRIX = encode(TABLE, SCHEMA)
EUROPEAN = {"sep": ";", "decimal": ",", "date_format": "%d/%m/%Y %H:%M"}


def schema_of(values, **options):
    return infer_schema(pd.DataFrame({"x": values}), ["x"], **options)


def encoded(values, schema):
    return encode(pd.DataFrame({"x": values}), schema)[:, 0]


def through_csv(frame, folder, **options):
    frame.to_csv(folder / "table.csv", index=False, **options)
    return read_table(folder / "table.csv")


def test_features_and_their_values():
    first = dict(zip((feature.name for feature in SCHEMA.features), MATRIX[1].tolist(), strict=True))
    assert first == {
        **{name: np.float32(TABLE[name][1]) for name in ("spend", "rate", "visits")},
        "zone": 1,
        "town": 1,
        "member": 0,
        "billed:days": 19724,
        "billed:weekday": 1,
        "joined:days": 19755,
        "joined:month": 2,
        "joined:weekday": 4,
        "joined:hour": 7,
    }
    assert {feature.name: feature.levels for feature in SCHEMA.features if feature.levels} == {"zone": 3, "town": 2}
    assert MATRIX.dtype == np.float32 and MATRIX.flags.c_contiguous
    assert Schema.model_validate_json(SCHEMA.model_dump_json()) == SCHEMA
    assert_array_equal(encode(TABLE, SCHEMA.without(["joined", "billed"]), np.array([3, 1])), MATRIX[[3, 1], :6])


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (np.arange(15), "identifier"),
        (RNG.choice(50_000, 2000, replace=False), "identifier"),
        (RNG.permutation(500) * 10.0, "identifier"),
        (np.sort(RNG.choice(10**6, 300, replace=False)), "identifier"),
        (RNG.integers(10**8, 10**9, 300), "identifier"),
        (2**62 + np.arange(300), "identifier"),
        ([f"C-{n}" for n in range(50)], "identifier"),
        ([f"{n:05}" for n in range(9000)] * 2, "identifier"),
        ([f"called about invoice {n}" for n in range(50)], "free text"),
        (["a", " a"], "constant"),
        ([1, "1.0"], "constant"),
        (["2024-01-01"] * 3, "constant"),
        ([None, "NA", ""], "empty"),
        ([np.nan] * 3, "empty"),
        (pd.to_datetime([None, None]), "empty"),
        ([1, None], "number"),
        (["a", None], "category"),
        (RNG.normal(size=300), "number"),
        (np.unique(RNG.lognormal(11, 0.6, 300).round()), "number"),
        (RNG.permutation(np.unique(RNG.integers(20_000, 200_000, 1000))), "number"),
        (RNG.integers(10**7, 10**8, 300) * 1.01, "number"),
        ([*range(100), *[None] * 900], "number"),
        ([19_999_999, 20_500_000, 20_000_000], "number"),
        ([Decimal("1.5"), Decimal(2)], "number"),
        (pd.to_timedelta([1, 2], unit="h"), "number"),
        (["1", "2", "?", "-", "#DIV/0!"], "number"),
        ([*RNG.normal(size=80), *["unknown"] * 20], "number"),
        (["0", "1", "2"] * 30 + ["3+"], "category"),
        ([f"Santa Maria del Valle {n}" for n in RNG.integers(0, 400, 2000)], "category"),
        ([2**62, 2**62 + 1] * 10, "category"),
        (["1.2.10", "1.3.11"], "category"),
        (["may", "jun"], "category"),
        (["Yes", "no", None], "boolean"),
        (pd.array([True, False, None]), "boolean"),
        (pd.date_range("2024-01-01", periods=30, tz="Europe/Paris"), "date"),
        (pd.Categorical(pd.date_range("2024-01-01", periods=30)), "date"),
    ],
)
def test_what_a_column_is(values, expected):
    schema = schema_of(values)
    assert [column.kind for column in schema.columns] + [item.reason for item in schema.left_out] == [expected]
    assert schema_of(pd.Series(values).astype("str")) == schema


def test_keep_and_categorical_overrule():
    assert schema_of(range(30), keep=["x"]).columns[0].kind == "number"
    assert schema_of([f"C-{n}" for n in range(30)], keep=["x"]).features[0].levels == 30
    assert schema_of([3, 10, 2, 3.0], categorical=["x"]).columns[0].categories == ("3", "10", "2")


@settings(derandomize=True, max_examples=6, deadline=None)
@given(
    st.lists(
        st.sampled_from(["junk", "", "007", "1,5", "1.500", "0.5", "12/31/2024", "9" * 19]), min_size=9, max_size=9
    ),
    st.sampled_from([{}, EUROPEAN]),
)
def test_other_rows_cannot_sway_the_development_rows(tmp_path_factory, garbage, options):
    folder = tmp_path_factory.mktemp("sealed")
    clean = through_csv(TABLE, folder, **options)
    header, body = (folder / "table.csv").read_text().split("\n", 1)
    sealed = options.get("sep", ",").join(f'"{cell}"' for cell in garbage)
    (folder / "table.csv").write_text("\n".join([header, sealed, body]))
    dirty, rows = read_table(folder / "table.csv"), np.arange(1, 41)
    schema = infer_schema(dirty, list(dirty), rows=rows)
    assert schema == infer_schema(clean, list(clean))
    assert_array_equal(encode(dirty, schema, rows), MATRIX)


def test_the_same_rows_encode_alike_from_any_source(tmp_path):
    european = through_csv(TABLE, tmp_path, **EUROPEAN)
    schema = infer_schema(european, list(european))
    TABLE.to_excel(tmp_path / "table.xlsx", index=False)
    TABLE.to_parquet(tmp_path / "table.parquet")
    sources = [european, TABLE.convert_dtypes(dtype_backend="pyarrow"), TABLE.astype(object), TABLE.astype("category")]
    sources += [TABLE.astype({"zone": int, "member": int}).iloc[:, ::-1], *tmp_path.iterdir()]
    for source in sources:
        assert_array_equal(encode(read_table(source), schema), MATRIX)
    for options in ({}, EUROPEAN):
        assert_array_equal(encode(through_csv(TABLE[:1], tmp_path, **options), schema), MATRIX[:1])


def test_the_schema_settles_a_single_value():
    assert encoded(["1.500"], schema_of(["2.000,5", "3"])) == 1500
    assert encoded([1.234], schema_of(["2.000,5", "3"])) == np.float32(1.234)
    assert encoded(["1,500"], schema_of(["2,000.5", "3"])) == 1500
    assert encoded(["01/02/1970"], schema_of(["01/13/2024", "01/14/2024"])) == 1
    with pytest.raises(InputError, match="day first or month first"):
        encoded(["01/02/1970"], schema_of(["2024-01-13", "2024-01-14"]))


def test_unseen_categories_are_missing():
    assert_array_equal(encoded(["b", "c", None, " a"], schema_of(["a", "b", "b"])), [0, np.nan, np.nan, 1])
    assert_array_equal(encoded(["1", "01", "001"], schema_of(["01", "1", "x"])), [1, 0, np.nan])


def test_text_among_numbers():
    clean, tolerant = schema_of([0.5, 1.5]), schema_of([*RNG.normal(size=50), "refused"])
    assert_array_equal(encoded(["2", "?"], clean), [2, np.nan])
    assert_array_equal(encoded(["2", "refused", "refused", "lost"], tolerant), [2, np.nan, np.nan, np.nan])
    for values, schema in [(["2", "low"], clean), (["low", "high"], tolerant)]:
        with pytest.raises(InputError, match="'x' has 'low'"):
            encoded(values, schema)


def test_huge_values_stay_finite_and_in_order():
    values = [-np.inf, 1.0, 1e300]
    assert_array_equal(encoded(values, schema_of(values)), np.float32([-1e30, 1, 1e30]))


def test_every_missing_column_is_named():
    with pytest.raises(InputError, match="no columns 'spend', 'town'"):
        encode(TABLE.drop(columns=["row", "spend", "town"]), SCHEMA)
