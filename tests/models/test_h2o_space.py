"""H2O's names and prior, and the review of a space for any engine. Nothing here needs Java."""

import numpy as np
import pytest

import tunecourt
from tests.studies import finding
from tunecourt.core.errors import InputError
from tunecourt.core.space import SearchSpace
from tunecourt.models import xgboost_space
from tunecourt.models.engine import engine_named
from tunecourt.optimizer.belief import Belief, portfolio
from tunecourt.optimizer.cube import Cube

H2O = engine_named("h2o")


def span(low, high, kind="float", **more):
    return {"type": kind, "low": low, "high": high, **more}


@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("learning_rate", "native XGBoost's name. Use learn_rate"),
        ("eta", "Use learn_rate"),
        ("min_child_weight", "Use min_rows"),
        ("subsample", "Use sample_rate"),
        ("colsample_bylevel", r"Use col_sample_rate\."),
        ("colsample_bytree", "Use col_sample_rate_per_tree"),
        ("gamma", "Use min_split_improvement"),
        ("max_delta_step", "Use max_abs_leafnode_pred"),
        ("max_bin", "Use max_bins"),
        ("bagging_fraction", "LightGBM's name. Use sample_rate"),
        ("max_cat_to_onehot", "one level at a time"),
        ("ntrees", "early stopping"),
        ("stopping_rounds", "does not search"),
    ],
)
def test_another_name_is_refused_with_h2os_own(name, said):
    with pytest.raises(InputError, match=f"{said}.*--engine h2o"):
        H2O.checked(SearchSpace.from_tables({name: span(0.5, 1)}))


def test_the_prior_expects_of_each_start_what_it_expects_of_native_xgboost():
    traits = {name: np.mean(ends) for name, ends in H2O.prior().traits.items()}
    one_hot = {"max_cat_to_onehot": {"type": "discrete", "values": [512]}}
    native = SearchSpace.from_tables(xgboost_space.REGION.to_tables() | one_hot)
    beliefs = []
    for prior, cube in ((H2O.prior(), Cube(H2O.region_for(()))), (xgboost_space.prior(), Cube(native))):
        beliefs.append(np.column_stack(Belief(prior, traits).at(cube, cube.points(portfolio(prior, cube)))))
    np.testing.assert_allclose(*beliefs)
    assert set(H2O.prior().lengthscales) == set(H2O.prior().axes.names)


@pytest.mark.parametrize("engine", ["h2o", "ebm"])
def test_an_engines_own_region_passes_its_review_and_not_xgboosts(engine):
    region = engine_named(engine).region_for((0, 0))
    assert {each.status for each in tunecourt.review(space=region, engine=engine).findings} == {"passed"}
    assert finding(tunecourt.review(space=region), "space-name").status == "failed"


@pytest.mark.parametrize(
    ("engine", "space", "said"),
    [
        ("h2o", {"eta": span(0.05, 0.3), "sample_rate": span(0.5, 80)}, ["Use learn_rate", "0.05 to 1", "max_depth"]),
        ("ebm", {"max_depth": span(2, 8, "int"), "max_leaves": span(2, 64, "int")}, ["max_depth", "2 to 16"]),
        ("ebm", {"max_rounds": span(9, 99, "int")}, ["early stopping", "EBM can search"]),
    ],
)
def test_a_review_mends_a_space_into_one_that_its_engine_takes(engine, space, said):
    review = tunecourt.review(space=space, engine=engine)
    messages = " ".join(each.message for each in review.findings)
    assert [words for words in said if words not in messages] == []
    assert engine_named(engine).checked(review.better_space) == review.better_space
