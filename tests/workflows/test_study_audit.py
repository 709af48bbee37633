import json
import math
import shutil
import socket
import sqlite3
import tomllib
from contextlib import closing
from pathlib import Path

import optuna
import pytest
from optuna.storages import JournalStorage
from optuna.storages.journal import JournalFileBackend

import tunecourt
from tests.studies import bowl, finding, raised, study_of
from tests.tables import tune
from tunecourt.core.errors import InputError
from tunecourt.core.space import SearchSpace
from tunecourt.models import xgboost_space
from tunecourt.report.study import study_summary
from tunecourt.workflows.request import read_space
from tunecourt.workflows.study_audit import audit_study

pytestmark = pytest.mark.filterwarnings("ignore::optuna.exceptions.ExperimentalWarning")


def contents(folder):
    """Less the index that readers of a live write-ahead database share."""
    return {
        path.name: path.read_bytes() for path in Path(folder).iterdir() if path.is_file() and path.name != "s.db-shm"
    }


@pytest.mark.parametrize("kind", ["url", "path", "write-ahead", "journal"])
def test_a_storage_is_only_read(kind):
    file = Path("store 1", "s.db")
    file.parent.mkdir()
    storage = JournalStorage(JournalFileBackend(str(file))) if kind == "journal" else f"sqlite:///{file}"
    if kind == "write-ahead":
        with closing(sqlite3.connect(file)) as connection:
            connection.execute("PRAGMA journal_mode=WAL")
    study = study_of(bowl, 3, storage=storage)
    before = contents(file.parent)
    file.chmod(0o444)
    audited = audit_study(storage if kind == "url" else file)
    assert audited.best_params == study.best_params
    assert len(audited.result["trials"]) == 3
    assert contents(file.parent) == before


def test_what_is_no_storage_is_refused_and_left_alone():
    with closing(sqlite3.connect("other.db")) as connection:
        connection.execute("CREATE TABLE mine (x)")
    Path("table.csv").write_text("a,b\n")
    Path("cut.db").write_bytes(Path("other.db").read_bytes()[:200])
    before = contents(".")
    for storage, cause in [
        ("sqlite:///missing.db", "no file missing.db"),
        ("sqlite:///other.db", "without Optuna's tables"),
        ("table.csv", "neither an SQLite"),
        ("cut.db", "Cannot read cut.db"),
        ("sqlite://", "names no file"),
        (7, "cannot be"),
    ]:
        with pytest.raises(InputError, match=cause):
            audit_study(storage, "s")
    assert contents(".") == before
    assert not Path("runs").exists()


@pytest.mark.parametrize("name", [None, "third"])
def test_a_missing_study_lists_the_names(name):
    storage = optuna.storages.InMemoryStorage()
    for each in ("first", "second"):
        study_of(bowl, 0, storage=storage, study_name=each)
    with pytest.raises(InputError, match="first, second"):
        audit_study(storage, name)


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://me:hunter2@{}/db",
        "postgresql://me:x@hunter2@{}/db",
        "postgresql://{}/db?password=hunter2",
        "postgresql:/me:hunter2@{}/db",
        "me:hunter2@{}/db",
    ],
)
def test_no_message_holds_a_password(url):
    with socket.socket() as refusing:
        refusing.bind(("127.0.0.1", 0))
        with pytest.raises(InputError) as error:
            audit_study(url.format(f"127.0.0.1:{refusing.getsockname()[1]}"), "s")
    assert "hunter2" not in str(error.value)
    assert error.value.__cause__ is None


def untidy(trial):
    kind = trial.suggest_categorical("kind", ["tree", "linear"])
    size = trial.suggest_int("depth", 1, 9) if kind == "tree" else trial.suggest_float("<b>.c", 0.01, 1, log=True)
    share = trial.suggest_float("share", 0.1, 0.5 if trial.number < 15 else 0.7, step=0.1)
    size += 2 * (trial.suggest_categorical("weights", [None, "balanced", True]) is None)
    if trial.number % 9 == 4:
        trial.report(math.nan if trial.number > 9 else 0.5, 0)
        raise optuna.TrialPruned
    return math.inf if trial.number == 7 else (size - 4) ** 2 + share


def test_an_untidy_study_ends_with_a_space_that_optimize_takes():
    study = study_of(untidy, 30)
    study.ask()
    study.enqueue_trial({"kind": "tree"})
    audited = audit_study(study, out="audit")
    searched = audited.record.searched_space
    assert searched["depth"].when == {"kind": ("tree",)}
    assert searched["share"].values == (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7)
    assert audited.best_params == pytest.approx(study.best_params)
    assert "1 running, 1 waiting" in " ".join(audited.result["notes"])
    assert json.loads(Path("audit/result.json").read_text(), parse_constant=pytest.fail) == audited.result
    assert "<b>.c" not in Path("audit/report.html").read_text()
    assert "iframe" in audited._repr_html_()

    text = Path(audited.result["space_file"]).read_text()
    assert tomllib.loads(text)["weights"]["values"] == ["None", "balanced", True]
    assert study_summary(audited.record, audited.path)[-1].plain == text.splitlines()[-1]
    assert len(tunecourt.optimize(lambda params: 0, audited.space_file, budget=3, strategy="random").history) == 3
    assert audit_study(study, out="audit").result == audited.result


@pytest.mark.parametrize(
    ("objective", "trials"), [(bowl, 0), (bowl, 1), (lambda t: 1, 12), (lambda t: bowl(t) / 0, 12)]
)
def test_a_study_with_little_in_it_is_not_said_to_be_sound(objective, trials):
    audited = audit_study(study_of(objective, trials))
    assert any(each.status == "not-run" for each in audited.findings)
    assert (audited.path / "report.md").exists()
    assert study_summary(audited.record, audited.path)


def test_several_objectives_have_optunas_front():
    study = study_of(lambda t: (bowl(t), t.params["depth"]), 15, directions=["minimize", "maximize"])
    assert set(audit_study(study).result["pareto"]) == {trial.number for trial in study.best_trials}


def test_a_trial_that_breaks_a_constraint_is_not_the_best():
    def sampler(seed):
        return optuna.samplers.TPESampler(seed=seed, constraints_func=lambda trial: [trial.params["depth"] - 4])

    assert audit_study(study_of(bowl, 15, sampler)).best_params["depth"] <= 4


def test_a_study_of_xgboost_gives_a_space_that_tune_takes():
    def objective(trial):
        trial.suggest_int("n_estimators", 50, 500)
        return (math.log10(trial.suggest_float("eta", 1e-6, 1, log=True)) + 1.5) ** 2 - trial.suggest_int(
            "max_depth", 2, 18
        )

    audited = audit_study(study_of(objective))
    assert finding(audited, "search-edge").columns == ("max_depth",)
    space = xgboost_space.VOCABULARY.checked(read_space(audited.space_file))
    assert (space.names, space["max_depth"].high, space["learning_rate"].low) == (
        ["learning_rate", "max_depth"],
        20,
        0.001,
    )


def test_a_run_and_the_audit_of_its_study_agree(customers):
    run = tunecourt.tune(customers, target="churn", budget=14, no_judge=True, quiet=True)
    assert {effect.parameter for effect in run.record.effects} >= {"learning_rate", "max_depth"}
    assert not [code for code in raised(run) if code.startswith(("search-", "space-"))]
    before = contents(run.path)
    audited = audit_study(run.path / "study.db")
    assert contents(run.path) == before
    assert audited.record.effects == run.record.effects
    assert audited.space == SearchSpace.from_tables(audited.result["space"]) == run.record.plan.regions[-1]


@pytest.mark.parametrize("terms", [{"engine": "ebm"}, {"treatment": "arm"}])
def test_the_study_of_another_engine_or_of_uplift_is_audited_with_or_without_its_plan(customers, terms, tmp_path):
    frame = customers[:500].assign(arm=lambda rows: rows.index % 2)
    run = tune(frame, budget=2, no_judge=True, **terms)
    shutil.copy(run.path / "study.db", tmp_path / "moved.db")
    for file in (run.path / "study.db", tmp_path / "moved.db"):
        assert set(audit_study(file).space.names) == set(run.record.trials[0].params)
