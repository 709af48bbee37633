from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.linear_model import Ridge

from tunecourt import InputError
from tunecourt.integrations.candidates import Candidates
from tunecourt.optimizer.cube import Cube
from tunecourt.optimizer.designs import count_up_to


def along(given, points=200):
    """The values of one parameter, from one end of its axis to the other."""
    candidates = Candidates({"x": given}, np.random.RandomState(0))
    return [candidates.settings(Cube(candidates.space).params(at))["x"] for at in np.linspace([0], [1], points)]


@pytest.mark.parametrize(
    "options",
    [
        [None, (10,), (10, 5), [10], {0: 1, 1: 5}, {0: 1, 1: 9}, Ridge(), Ridge(), np.eye(2), len, "a", np.nan],
        [1, 1.0, True, "1"],
        [np.float32(0.1), np.int64(3), 7],
    ],
)
def test_each_option_comes_back_as_the_very_object(options):
    assert {id(value) for value in along(options)} == set(map(id, options))


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ([30, 1, 0.5, 30], [0.5, 1, 30]),
        ([None, 20, 5, 10], [5, 10, 20, None]),
        (np.array([3, 1, 2]), [1, 2, 3]),
        (pd.Series([3, 1], index=[7, 8]), [1, 3]),
        (range(9, 0, -4), [1, 5, 9]),
        (range(2, 5), [2, 3, 4]),
        (stats.randint(2, 5), [2, 3, 4]),
        (stats.bernoulli(0.1), [0, 1]),
        (stats.rv_discrete(values=([0.5, 4], [0.5, 0.5])), [0.5, 4]),
    ],
)
def test_numbers_are_searched_in_order(given, expected):
    assert list(dict.fromkeys(along(given))) == expected
    assert Candidates({"x": given}, None).space["x"].type != "categorical"


@pytest.mark.parametrize("given", [range(10**12), range(0, 10**12, 5), np.linspace(1, 0, 5000)])
def test_a_long_list_is_no_burden(given):
    values = along(given, 5)
    assert values == sorted(values)
    assert (values[0], values[-1]) == (min(given[0], given[-1]), max(given[0], given[-1]))


@pytest.mark.parametrize(
    "given", [stats.uniform(2, 3), stats.loguniform(1e-5, 10), stats.expon(scale=100), stats.norm(-4), stats.beta(2, 5)]
)
def test_a_distribution_is_searched_along_its_quantiles_and_never_at_an_end_that_may_be_illegal(given):
    quantiles = given.cdf(along(given, 11))
    assert quantiles == pytest.approx(np.linspace(0, 1, 11), abs=0.002)
    assert given.dist.name == "loguniform" or 0 < quantiles[0] < quantiles[-1] < 1


def test_counts_are_whole_and_anything_with_rvs_will_do():
    class Layers:
        def rvs(self, random_state):
            return (8,) * random_state.randint(1, 4)

    assert {type(value) for value in along(stats.poisson(20))} == {int}
    assert set(along(Layers())) == {(8,), (8, 8), (8, 8, 8)}


def test_a_space_file_keeps_its_conditions_and_spells_none_as_text():
    Path("space.toml").write_text(
        'kernel = { type = "categorical", values = ["None", "poly"] }\n'
        'degree = { type = "int", low = 2, high = 3, when = { kernel = ["poly"] } }'
    )
    candidates = Candidates("space.toml", None)
    ends = [candidates.settings(Cube(candidates.space).params(np.full(2, at))) for at in (0.0, 1.0)]
    assert ends == [{"kernel": None}, {"kernel": "poly", "degree": 3}]


@pytest.mark.parametrize("given", [[], range(0), "rbf", 3, None, {1, 2}, stats.uniform(1, -1), {"low": 1}])
def test_what_is_no_list_or_distribution_is_named(given):
    with pytest.raises(InputError, match="In the space, x"):
        Candidates({"x": given}, None)


def test_whole_numbers_on_a_log_scale_are_all_counted():
    candidates = Candidates({"x": {"type": "int", "low": 1, "high": 40, "log": True}}, None)
    assert (count_up_to(candidates.space, 30), count_up_to(candidates.space, 100)) == (30, 40)


def test_a_list_of_one_value_adds_no_axis_so_candidates_may_be_spelt_out():
    candidates = Candidates([{"a": [index], "b": range(3, 4), "c": [None]} for index in range(500)], None)
    assert (len(candidates.space.parameters), count_up_to(candidates.space, 1000)) == (1, 500)
    assert candidates.settings(Cube(candidates.space).params(np.ones(1))) == {"a": 499, "b": 3, "c": None}
