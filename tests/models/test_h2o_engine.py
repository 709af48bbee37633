"""H2O for real, on one server that the module starts."""

import gc
import json
import signal
import subprocess
import sys
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import logit

import tunecourt
from tests.jvm import keys, needs_h2o
from tests.tables import ROOT, customers, timeless, tune
from tunecourt.core.errors import InputError
from tunecourt.models import h2o_jvm
from tunecourt.models.engine import engine_named, identity_of
from tunecourt.models.examples import Examples
from tunecourt.models.h2o_cluster import Cluster, H2OError
from tunecourt.models.h2o_frames import Sheet, download
from tunecourt.models.h2o_use import using
from tunecourt.models.learner import Learner

pytestmark = needs_h2o

H2O, ROWS, NONE = engine_named("h2o"), np.arange(900), np.arange(0)
QUICK = {"learn_rate": 0.3, "max_depth": 3}
SPACE = {
    "learn_rate": {"type": "float", "low": 0.2, "high": 0.4},
    "max_depth": {"type": "int", "low": 2, "high": 3},
    "sample_rate": {"type": "float", "low": 0.6, "high": 0.9},
}
TERMS = {"engine": "h2o", "space": SPACE, "folds": 2, "budget": 2}


@pytest.fixture(scope="module", autouse=True)
def cluster():
    with using(None) as use:
        yield use.cluster


def examples(label=None):
    """A number, one with zeros and gaps, a category, a category too wide to split on, and a column of gaps."""
    rng = np.random.default_rng(0)
    columns = [rng.normal(size=1200), rng.choice([0, 1, np.nan], 1200), *rng.integers(0, [[12], [300]], (2, 1200))]
    features = np.column_stack([*columns, np.full(1200, np.nan)]).astype(np.float32)
    truth = features[:, 0] + 2 * np.isnan(features[:, 1]) + 2 * (features[:, 2] == 10) - 1
    return Examples(features, (0, 0, 12, 300, 0), truth + rng.normal(0, 0.2, 1200) if label is None else label(truth))


def trainer(given, predicts="mean", validation=NONE):
    return H2O.trainer(given, Learner(predicts), ROWS, validation)


def test_a_frame_keeps_every_number_gap_and_code(cluster):
    numbers = np.array([0, np.nan, 1e-30, -3e37, 0.1, 16_777_216, np.nan], dtype=np.float32)
    codes = np.array([10, np.nan, 1, 0, 2, 255, np.nan], dtype=np.float32)
    back = download(Sheet.of(np.column_stack([numbers, codes]), [False, True]).on(cluster))
    np.testing.assert_array_equal(back["c0"].astype(np.float32), numbers)
    np.testing.assert_array_equal(back["c1"].astype(np.float32), codes)


def test_it_learns_gaps_levels_and_a_large_mean_and_explains_them():
    given = examples(lambda truth: 1e6 + truth)
    model, rest = trainer(given).fit(QUICK, 30, 0, 1), given.features[900:]
    prediction, parts = model.predict(rest), model.contributions(rest)
    assert np.abs(prediction - given.label[900:]).mean() < 0.1
    assert np.ptp(prediction - parts.sum(axis=1)) < 1e-4
    assert parts[rest[:, 2] == 10, 2].min() > 1
    assert sorted(model.importance(), key=model.importance().get)[-3] == 2
    # A row scores the same among other levels, and an unseen level like a missing one.
    np.testing.assert_array_equal(model.predict(rest[rest[:, 2] == 10]), prediction[rest[:, 2] == 10])
    assert len(set(model.predict(np.array([[0, 0, 99, 0, 0], [0, 0, np.nan, 0, 0]], dtype=np.float32)))) == 1


def test_validation_stops_early_at_a_model_that_can_be_trained_again():
    given = examples(lambda truth: (truth > np.random.default_rng(1).logistic(size=1200)).astype(float))
    fold, params = trainer(given, "probability", np.arange(900, 1200)), {"max_depth": 8, "sample_rate": 0.7}
    model, prediction = fold.validate(params, 0, 1)
    assert 1 < model.trees < 20
    again = fold.fit(params, model.trees, 0, 1)
    np.testing.assert_array_equal(again.predict(given.features[900:]), prediction)
    assert np.ptp(logit(prediction) - model.contributions(given.features[900:]).sum(axis=1)) < 1e-4


def test_threads_that_share_a_trainer_get_the_predictions_that_one_thread_gets():
    fold = trainer(examples(), validation=np.arange(900, 1200))
    trials = [{"learn_rate": 0.9, "max_depth": depth} for depth in (3, 4, 5)]
    with ThreadPoolExecutor(3) as pool:
        together = list(pool.map(lambda params: fold.validate(params, 0, 1)[1], trials))
    np.testing.assert_array_equal(together, [fold.validate(params, 0, 1)[1] for params in trials])
    assert len(np.unique(together, axis=0)) == 3


def test_the_same_model_has_one_identity_even_when_trained_beside_others():
    fold, params = trainer(given := examples()), QUICK | {"sample_rate": 0.5, "colsample_bynode": 0.5}
    with ThreadPoolExecutor(3) as pool:
        first, second, other = pool.map(lambda seed: fold.fit(params, 20, seed, 1), [0, 0, 1])
    loaded = H2O.load(first.to_bytes(), trusted=True)
    assert identity_of(first) == identity_of(second) == identity_of(loaded) != identity_of(other)
    expected = second.predict(given.features)
    assert not np.array_equal(other.predict(given.features), expected)
    del first
    np.testing.assert_array_equal(loaded.predict(given.features), expected)
    relabelled = trainer(replace(given, label=-given.label)).fit(params, 20, 0, 1)
    assert identity_of(relabelled) != identity_of(second)
    assert np.corrcoef(relabelled.predict(given.features), expected)[0, 1] < -0.9


def test_weights_count_and_a_row_without_weight_is_still_scored():
    given = examples()
    weight = np.arange(1200) % 2 * 1.0
    given = replace(given, label=np.where(weight, given.label, -50), weight=weight)
    _, prediction = trainer(given, validation=np.arange(900, 1200)).validate(QUICK, 0, 1)
    assert np.abs(prediction - examples().label[900:]).mean() < 0.4


def test_monotone_constraints_hold_against_the_data():
    given = replace(examples(lambda truth: np.sin(2 * truth)), monotone=(-1, 0, 0, 0, 1))
    line = np.zeros((50, 5), dtype=np.float32)
    line[:, 0] = np.linspace(-3, 3, 50)
    assert np.diff(trainer(replace(given, monotone=())).fit(QUICK, 20, 0, 1).predict(line)).max() > 0.05
    assert np.diff(trainer(given).fit(QUICK, 20, 0, 1).predict(line)).max() <= 0
    for predicts, label in (("mean", given.label), ("probability", (given.label > 0) * 1.0)):
        model, _ = trainer(replace(given, label=label), predicts, np.arange(900, 1200)).validate(QUICK, 0, 1)
        assert np.diff(model.predict(line)).max() <= 0


@pytest.mark.parametrize(("predicts", "value"), [("probability", 0.0), ("probability", 1.0), ("mean", 7.0)])
def test_a_constant_label_is_predicted(predicts, value):
    given = examples(lambda truth: np.full(1200, value))
    model = trainer(given, predicts).fit(QUICK, 20, 0, 1)
    np.testing.assert_allclose(model.predict(given.features), value, atol=0.01)
    assert model.footprint()[0] >= model.trees


def test_stumps_have_two_leaves_and_one_comparison():
    model = trainer(examples()).fit({"max_depth": 1}, 7, 0, 1)
    assert model.footprint() == pytest.approx((14, 7))
    assert model.first(3).footprint() == pytest.approx((6, 3))


@pytest.mark.parametrize("end", [0, -1])
def test_h2o_takes_either_end_of_the_legal_space(end):
    params = {p.name: p.spelling((p.values or (p.low, p.high))[end]) for p in H2O.legal.parameters}
    assert np.isfinite(trainer(given := examples()).fit(params, 2, 0, 1).predict(given.features)).all()


def test_rows_are_sent_once_and_all_is_freed_even_after_a_refusal(cluster, monkeypatch):
    paths, fetch = [], Cluster.fetch
    monkeypatch.setattr(Cluster, "fetch", lambda *args, **more: paths.append(args[2]) or fetch(*args, **more))
    fold = trainer(examples(lambda truth: truth + 0.5), validation=np.arange(900, 1200))
    for depth in (1, 2):
        fold.validate({"max_depth": depth, "learn_rate": 1.0}, 0, 1)
    with pytest.raises(H2OError, match="learn_rate"):
        fold.validate({"learn_rate": 7}, 0, 1)
    assert paths.count("/3/PostFile") <= 2
    del fold
    cluster.last_scored = None
    gc.collect()
    cluster.sweep()
    assert keys(cluster) == set()
    # Columns can outlive their frame's name. H2O counts its memory only every few seconds.
    for _ in range(600):
        if (stored := cluster.call("GET", "/3/Cloud")["nodes"][0]["mem_value_size"]) < 50_000:
            break
        time.sleep(0.1)
    assert stored < 50_000


def test_a_run_is_judged_ranked_audited_and_refitted(cli):
    customers(900).to_csv("customers.csv", index=False)
    customers(500, seed=1).assign(id=lambda frame: "N" + frame["id"]).to_csv("new.csv", index=False)
    sealed = tune("customers.csv", **TERMS, no_judge=True)
    expected = sealed.rank("new.csv")["score"]
    assert set(sealed.best_params) == {*SPACE, "ntrees"}
    assert sealed.record.versions["h2o"] == h2o_jvm.installed_version()

    for untrusting in (
        ("tune", "runs/churn/contract.toml"),
        ("rank", "runs/churn", "new.csv", "--out", "ranked.csv"),
        ("audit", "runs/churn", "new.csv"),
    ):
        refused = cli(*untrusting)
        assert (refused.status, "--trust-model" in refused.err) == (2, True)
        assert cli(*untrusting, "--trust-model", "--json").json.get("verdict", "pass") == "pass"
    np.testing.assert_allclose(pd.read_csv("ranked.csv")["score"], expected)
    assert cli("tune", "runs/churn/contract.toml", "--json").json["verdict"] == "pass"

    again = tune("customers.csv", **TERMS, out="again")
    assert timeless(again.record.trials) == timeless(sealed.record.trials)
    assert again.result["look"] == 1
    refitted = tunecourt.refit("runs/churn").rank("new.csv", explain=True)
    assert 0.9 < np.corrcoef(refitted["score"], expected)[0, 1] < 1


def test_a_limit_holds_and_a_foreign_model_is_named(monkeypatch):
    run = tune(frame := customers(900), **TERMS, limit={"size": 150}, no_judge=True)
    assert sum(model.footprint()[0] for model in run.ranker.models) <= 150
    file, version = run.path / "model" / "h2o-0.zip", h2o_jvm.installed_version()
    with zipfile.ZipFile(file) as saved:
        assert json.loads(saved.read("about.json"))["h2o_version"] == version
    with monkeypatch.context() as patch:
        patch.setattr(h2o_jvm, "installed_version", lambda: "9.9")
        with pytest.raises(InputError, match=f"saved by H2O {version}, and H2O 9.9 .*pip install h2o=={version}"):
            tunecourt.load(run.path, trust_model=True).rank(frame)
    file.write_bytes(file.read_bytes()[:-99])
    with pytest.raises(InputError, match="damaged"):
        tunecourt.load(run.path, trust_model=True).rank(frame)
    # Neither Java nor H2O is needed for the record.
    monkeypatch.setenv("PATH", "")
    monkeypatch.setattr(h2o_jvm, "installed_version", None)
    assert tunecourt.audit(run.path, out="pages").best_params == run.best_params


def test_review_and_compare():
    assert tunecourt.review(customers(600), target="churn", **TERMS).budget.smallest_gain > 0
    compared = tunecourt.compare(customers(600), target="churn", **TERMS | {"budget": 1}, repeats=2, quiet=True)
    assert compared.arms["value"].max() > 0.8


def test_an_experiments_learners_train_on_it_and_count_as_one_look():
    frame = customers(1200).assign(mail=np.arange(1200) % 2)
    frame["churn"] = frame["churn"].where((frame["mail"] == 0) | (frame["noise"] < 0), "yes")
    space = SPACE | {"uplift_learner": {"type": "categorical", "values": ["T"]}}
    first, second = (tune(frame, **TERMS | {"space": space, "budget": 1}, treatment="mail", out=out) for out in "ab")
    assert first.rank(frame)["score"].corr(frame["noise"]) > 0.3
    assert second.result["look"] == 1


def test_a_joined_cluster_is_left_as_it_was_found(cluster):
    theirs = Sheet.of(np.eye(2, dtype=np.float32), [False, False]).on(cluster)
    cluster.last_scored = None
    gc.collect()
    cluster.sweep()
    before = keys(cluster)
    assert tune(customers(900), **TERMS, h2o_url=cluster.url).verdict == "pass"
    assert theirs.key in before
    assert keys(cluster) == before


TRAINING = """
import sys, numpy as np
from tunecourt.models.h2o_frames import Sheet
from tunecourt.models.h2o_use import using
with using(sys.argv[1]) as use:
    rows = np.random.default_rng(0).normal(size=(500, 2)).astype("float32")
    frame, model = Sheet.of(rows, [False, False]).on(use.cluster), use.cluster.hold()
    print(model.key, flush=True)
    job = {"model_id": model.key, "training_frame": frame.key, "response_column": "c1", "ntrees": 100_000}
    use.cluster.run("/3/ModelBuilders/xgboost", **job, nthread=1)
"""


def test_sigterm_cancels_our_job_on_a_joined_cluster(cluster):
    def running():
        return [job["dest"]["name"] for job in cluster.call("GET", "/3/Jobs")["jobs"] if job["status"] == "RUNNING"]

    before = keys(cluster)
    with subprocess.Popen([sys.executable, "-c", TRAINING, cluster.url], cwd=ROOT, stdout=subprocess.PIPE) as child:
        key = child.stdout.readline().decode().strip()
        while child.poll() is None and key not in running():
            pass
        child.send_signal(signal.SIGTERM)
    assert child.returncode == 128 + signal.SIGTERM
    assert (running(), keys(cluster)) == ([], before)
