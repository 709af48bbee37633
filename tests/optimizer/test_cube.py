import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from tests.optimizer.test_conformance import MIXED
from tunecourt.core.space import SearchSpace
from tunecourt.optimizer.cube import Cube


@given(st.lists(st.floats(0, 1), min_size=6, max_size=6))
def test_a_point_its_configuration_and_its_snapped_point_agree(point):
    cube = Cube(MIXED)
    params = cube.params(np.array(point))
    assert MIXED.objection(params) is None
    assert cube.nearest(params) == params
    np.testing.assert_allclose(cube.snap(np.array([point])), cube.points([params]))


def test_each_integer_gets_an_equal_share():
    cube = Cube(SearchSpace.from_tables({"n": {"type": "int", "low": 1, "high": 4}}))
    drawn = [cube.params(np.array([unit]))["n"] for unit in (np.arange(400) + 0.5) / 400]
    assert np.bincount(drawn).tolist() == [0, 100, 100, 100, 100]
