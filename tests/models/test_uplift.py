import io
import zipfile

import numpy as np
import pytest

from tests.experiments import TERMS, trial
from tests.tables import experiment
from tunecourt.core.contract import Contract
from tunecourt.core.errors import InputError
from tunecourt.core.record import Member
from tunecourt.core.space import SearchSpace
from tunecourt.data.schema import encode
from tunecourt.models.engine import engine_of
from tunecourt.models.learner import transformed
from tunecourt.models.objective import CrossValidation, Penalties
from tunecourt.models.uplift import KIND

SHALLOW = {"max_depth": 2, "learning_rate": 0.3}


def fitted(problem, kind, trees=20, **params):
    return problem.fit([Member(trial=0, params=SHALLOW | params | {KIND.name: kind}, trees=trees, seed=0)])[0]


@pytest.fixture(scope="module", params=["two-valued", "amount, a fifth treated"])
def case(request):
    frame, truth = trial(8000, amount=request.param != "two-valued", treated=0.2 if "fifth" in request.param else 0.5)
    problem = experiment(frame, **TERMS).problem
    return problem, encode(frame, problem.schema), truth


@pytest.mark.parametrize("kind", KIND.values)
def test_each_kind_finds_the_effect_and_says_which_column_moves_it(case, kind):
    problem, features, truth = case
    model = fitted(problem, kind)
    effect = model.predict(features)
    assert np.sqrt(np.mean((effect - truth) ** 2)) < 0.1
    assert max(model.importance(), key=model.importance().get) == 1  # though `loyal` moves the outcome more
    assert sum(model.importance().values()) == pytest.approx(1)
    reasons = model.contributions(features[:300])
    assert reasons.shape == (300, 3)
    assert np.std(reasons.sum(axis=1) - effect[:300]) < 0.2 * effect.std()


@pytest.mark.parametrize("kind", KIND.values)
def test_a_model_is_saved_as_its_engines_own_files_and_can_shed_trees(case, kind):
    problem, features, _ = case
    model = fitted(problem, kind, trees=6)
    saved = model.to_bytes()
    assert saved == fitted(problem, kind, trees=6).to_bytes()
    assert len(zipfile.ZipFile(io.BytesIO(saved)).namelist()) == (3 if kind == "T" else 2)
    loaded = problem.engine.load(saved)
    np.testing.assert_array_equal(loaded.predict(features), model.predict(features))
    assert loaded.importance() == model.importance()
    assert model.first(3).trees <= 3 and model.first(3).footprint() < model.footprint()
    with pytest.raises(ValueError, match="no zip"):
        problem.engine.load(saved[:50])


def test_float_noise_does_not_order_rows_whose_effects_tie():
    frame, _ = trial(amount=True)
    problem = experiment(frame, **TERMS).problem
    stumps = fitted(problem, "S", trees=60, max_depth=1)  # no interaction, so one effect for all
    assert len(np.unique(stumps.predict(problem.examples.features))) == 1


def test_the_doubly_robust_label_has_the_effects_mean_and_less_noise():
    frame, _ = trial(8000, treated=0.3, amount=True)
    problem = experiment(frame.assign(y=frame["y"] + 2 * frame["loyal"]), **TERMS).problem
    label, moved = problem.examples.label, problem.examples.features[:, 1] > 0
    assert (label[moved].mean(), label[~moved].mean()) == pytest.approx((0.3, -0.1), abs=0.05)
    assert label.var() < 0.1 * transformed(problem.outcomes, problem.outcomes.target.mean()).var()


def test_a_trial_is_selected_on_the_robust_gain_and_reports_the_metric_itself(case):
    problem, _, truth = case
    *_, step = CrossValidation(problem)(SHALLOW)
    assert step.value == pytest.approx(truth.var(), rel=0.3)
    assert step.measures["metric"] == pytest.approx(0.05, abs=0.012)  # the true order's Qini area
    *_, penalised = CrossValidation(problem, Penalties(instability=1e-9))(SHALLOW)
    assert penalised.value == pytest.approx(step.measures["metric"])


@pytest.mark.parametrize("name", ["xgboost", "ebm", "h2o"])
def test_any_engine_opens_with_one_configuration_under_every_kind(name):
    engine = engine_of(Contract(**TERMS, engine=name))
    opening = engine.prior().portfolio[:3]
    assert {params[KIND.name] for params in opening} == set(KIND.values)
    assert all(params | {KIND.name: "S"} == opening[0] | {KIND.name: "S"} for params in opening)
    assert KIND.name not in engine.prior().axes.names
    assert engine.region_for((0,))[KIND.name] == KIND


def test_a_users_space_may_leave_the_kind_out_or_narrow_it():
    engine, eta = engine_of(Contract(**TERMS)), {"eta": {"type": "float", "low": 0.1, "high": 0.3}}

    def checked(tables, *kinds):
        listed = {KIND.name: {"type": "categorical", "values": kinds}} if kinds else {}
        return engine.checked(SearchSpace.from_tables(tables | listed))

    assert checked(eta).names == [KIND.name, "learning_rate"]
    assert checked(eta, "T")[KIND.name].values == ("T",)
    assert checked({}, "S", "T").names == [KIND.name]
    with pytest.raises(InputError, match="one of DR, S, T"):
        checked(eta, "X")
