import pytest

from tunecourt.core.errors import InputError
from tunecourt.core.space import SearchSpace

KERNEL = {"type": "categorical", "values": ["rbf", "poly"]}
DEGREE = {"type": "int", "low": 2, "high": 4, "when": {"kernel": ["poly"]}}


def test_a_space_survives_both_of_its_stored_forms():
    space = SearchSpace.from_tables({"kernel": KERNEL, "degree": DEGREE})
    assert SearchSpace.from_tables(space.to_tables()) == space
    assert SearchSpace.model_validate_json(space.model_dump_json()) == space


@pytest.mark.parametrize(
    ("params", "objection"),
    [
        ({"kernel": "rbf", "degree": 2}, "degree does not apply"),
        ({"kernel": "poly"}, "degree is missing"),
        ({"kernel": "poly", "degree": 2.5}, "is not 2 to 4"),
        ({"kernal": "rbf"}, "Did you mean 'kernel'"),
    ],
)
def test_objections(params, objection):
    space = SearchSpace.from_tables({"kernel": KERNEL, "degree": DEGREE})
    assert objection in space.objection(params)
    assert space.objection({"kernel": "poly", "degree": 3}) is None


@pytest.mark.parametrize(
    ("tables", "message"),
    [
        ({}, "at least one"),
        ({"x": 3}, "must be a table"),
        ({"x": {"type": "float", "low": 2, "high": 1}}, "no larger"),
        ({"x": {"type": "float", "low": 0, "high": 1, "log": True}}, "above 0"),
        ({"x": {"type": "float", "high": 1}}, "`low` and `high`"),
        ({"x": {"type": "int", "low": 0, "high": 1, "step": 1}}, "step"),
        ({"x": {"type": "discrete", "values": ["a"]}}, "categorical"),
        ({"degree": DEGREE, "kernel": KERNEL}, "must come before"),
        ({"kernel": KERNEL, "degree": DEGREE | {"when": {"kernel": ["tanh"]}}}, "never takes"),
    ],
)
def test_bad_spaces_are_refused(tables, message):
    with pytest.raises(InputError, match=message):
        SearchSpace.from_tables(tables)
