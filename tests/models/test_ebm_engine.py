import json
import multiprocessing
import subprocess
import sys
from dataclasses import replace

import hypothesis
import numpy as np
import pytest
from hypothesis import strategies as st
from interpret.glassbox import ExplainableBoostingClassifier, ExplainableBoostingRegressor

from tests import tables
from tunecourt.core.errors import InputError
from tunecourt.core.space import SearchSpace
from tunecourt.models.ebm_engine import EBM
from tunecourt.models.ebm_model import Bins
from tunecourt.models.examples import Examples
from tunecourt.models.learner import Learner
from tunecourt.optimizer.belief import Belief, portfolio
from tunecourt.optimizer.cube import Cube

QUICK = {"outer_bags": 2, "learning_rate": 0.2, "smoothing_rounds": 5, "interactions": 2}
NONE = np.arange(0)


def examples(rows=1200, seed=0):
    """Two numbers that interact, one of them with telling gaps, and a category whose codes have no order."""
    rng = np.random.default_rng(seed)
    features = np.column_stack([rng.normal(size=(rows, 2)), rng.integers(0, 12, rows)]).astype(np.float32)
    label = features[:, 0] * (1 + 2 * np.sign(features[:, 1])) + features[:, 2] % 2 + rng.normal(0, 0.3, rows)
    gaps = rng.random(rows) < 0.1
    features[gaps, 0], label[gaps] = np.nan, 4
    return Examples(features, (0, 0, 13), label)


def fit(given, predicts="mean", threads=1, rounds=100, **params):
    return (
        EBM()
        .trainer(given, Learner(predicts), np.arange(len(given.label)), NONE)
        .fit(QUICK | params, rounds, 0, threads)
    )


@pytest.fixture
def fitted(monkeypatch):
    """Each estimator that interpret fits, with the arguments of its `fit`."""
    calls = []
    for kind in (ExplainableBoostingClassifier, ExplainableBoostingRegressor):

        def spy(self, table, label, original=kind.fit, **arguments):
            calls.append((self, table, arguments))
            return original(self, table, label, **arguments)

        monkeypatch.setattr(kind, "fit", spy)
    return calls


@pytest.mark.parametrize("predicts", ["mean", "probability"])
def test_bins_and_scores_predict_as_interpret_does(fitted, predicts):
    given = examples()
    given = replace(given, label=(given.label > 1).astype(float)) if predicts == "probability" else given
    model, new = fit(given, predicts), examples(300, seed=1).features
    new[:3, 2], new[3:6, 1], new[6, 0] = 12, np.nan, model.terms[0].axes[0].cuts[5]  # unseen, missing, at a cut
    (singles, *_), (pairs, *_) = fitted
    method = "decision_function" if predicts == "probability" else "predict"
    start = getattr(singles, method)(new.astype(float))
    assert model.total(new) == pytest.approx(getattr(pairs, method)(new.astype(float), init_score=start))


def test_it_learns_pairs_categories_and_gaps_and_its_contributions_add_up():
    model, new = fit(examples()), examples(seed=1)
    assert np.corrcoef(model.predict(new.features), new.label)[0, 1] > 0.93
    parts = model.contributions(new.features)
    assert parts.sum(axis=1) + model.intercept == pytest.approx(model.predict(new.features))
    assert model.contributions(examples().features).mean(axis=0) == pytest.approx(0, abs=1e-9)
    pair = replace(model, terms=model.terms[-1:])
    first, second = (pair.contributions(new.features)[:, axis.column] for axis in pair.terms[0].axes)
    assert first.any() and (first == second).all()


def test_weights_count_and_a_zero_weight_is_no_row():
    given = examples()
    ignored = np.arange(1200) % 2 == 0
    spoiled = replace(given, label=np.where(ignored, 50, given.label))
    for weight in (0, 1e-4):
        model = fit(replace(spoiled, weight=np.where(ignored, weight, 1.0)))
        assert model.predict(given.features).mean() == pytest.approx(given.label.mean(), abs=0.15)


@pytest.mark.parametrize("sign", [1, -1])
def test_a_constraint_holds_for_every_row_though_the_truth_breaks_it(sign):
    given = examples()
    model = EBM().load(fit(replace(given, monotone=(sign, 0, 0))).to_bytes())
    assert any(len(term.axes) == 2 for term in model.terms)
    rows, scores = given.features[:100].copy(), []
    for value in np.linspace(-4, 4, 200):
        rows[:, 0] = value
        scores.append(model.predict(rows))
    assert (sign * np.diff(scores, axis=0) >= 0).all()


def test_a_trial_is_one_bag_of_whole_entities_that_never_sees_its_validation_rows(fitted):
    given = replace(examples(), entity=np.arange(1200) // 4)
    _, prediction = EBM().trainer(given, Learner("mean"), np.arange(800), np.arange(800, 1200)).validate(QUICK, 0, 1)
    assert len(prediction) == 400
    for _, table, arguments in fitted:
        assert len(table) == 800 and arguments["bags"].shape == (800, 1)
        assert not np.ptp(arguments["bags"].reshape(-1, 4), axis=1).any()


def test_with_time_only_later_rows_stop_it_and_it_still_learns_from_them(fitted):
    given = replace(examples(), time=np.arange(1200) // 10)
    fit(given, interactions=0)
    (_, _, scout), (final, _, shipped) = fitted
    assert (np.diff(scout["bags"][:, 0]) <= 0).all() and scout["bags"][-1] == -1
    assert shipped["bags"].min() == 0 and shipped["bags"][-100:].max(axis=1).all()
    assert 1 <= final.max_rounds <= 100


def test_the_same_model_comes_of_any_threads_and_of_its_own_rounds():
    model = fit(examples(), rounds=5000)
    assert model.trees < 5000
    assert fit(examples(), threads=2, rounds=model.trees).to_bytes() == model.to_bytes()
    assert not multiprocessing.active_children()


def test_a_saved_model_is_json_that_predicts_alike_without_interpret(tmp_path):
    given = examples()
    given.features[:, 2] += 12 * (np.arange(1200) % 30)  # too many levels to bin
    model = fit(replace(given, levels=(0, 0, 360)))
    (tmp_path / "model").write_bytes(model.to_bytes())
    np.save(tmp_path / "rows", given.features)
    script = (
        "import sys, numpy; from tunecourt.models.engine import engine_named; sys.modules['interpret'] = None\n"
        "print(engine_named('ebm').load(open('model', 'rb').read()).predict(numpy.load('rows.npy')).tolist())"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert json.loads(done.stdout) == model.predict(given.features).tolist()
    assert json.loads(model.to_bytes())["level_means"]


def test_one_outcome_or_an_empty_column_is_no_failure():
    given = examples(200)
    assert fit(replace(given, label=np.zeros(200)), "probability").predict(given.features).max() < 1e-5
    given.features[:, 1:] = np.nan
    assert list(fit(given).importance()) == [0]


def test_it_sheds_its_weakest_term_to_keep_a_limit():
    model = fit(examples())
    smaller = model.first(model.trees - 1)
    assert smaller.footprint() < model.footprint()
    assert min(term.variance for term in smaller.terms) > min(term.variance for term in model.terms)


def test_the_portfolio_lies_in_the_region_and_the_prior_knows_what_is_slow():
    prior, cube = EBM().prior(), Cube(EBM().region_for((0, 0)))
    assert all(
        start.items() <= near.items() for start, near in zip(prior.portfolio, portfolio(prior, cube), strict=True)
    )
    _, score, cost, _ = Belief(prior, {}).at(cube, cube.points([{"learning_rate": rate} for rate in (0.02, 0.2)]))
    assert cost[0] > cost[1] and not score.any()


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("max_bin", "Use max_bins"),
        ("outer_bags", "one bag"),
        ("max_rounds", "early stopping"),
        ("max_leaves", "2 to 16"),
    ],
)
def test_a_space_that_it_cannot_search_is_refused(name, message):
    with pytest.raises(InputError, match=message):
        EBM().checked(SearchSpace.from_tables({name: {"type": "int", "low": 1, "high": 8}}))


@pytest.mark.parametrize("metric", ["mae", "pinball@0.9"])
def test_a_quantile_is_refused_before_any_work(metric):
    with pytest.raises(InputError, match="no quantile loss"):
        tables.tune(tables.amounts(), target="amount", metric=metric, engine="ebm")


@hypothesis.given(st.lists(st.floats(-1e30, 1e30), unique=True).map(sorted), st.lists(st.floats(width=32)))
def test_a_number_falls_in_the_bin_that_a_binary_search_finds(cuts, values):
    values = np.array([*values, *cuts, *np.nextafter(cuts, -np.inf), np.nan])
    expected = np.where(np.isnan(values), 0, np.searchsorted(cuts, values, side="right") + 1)
    np.testing.assert_array_equal(Bins(0, tuple(cuts)).of(values[:, None]), expected)
