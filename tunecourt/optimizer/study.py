"""The Optuna study that records a search. Any Optuna tool can open it."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import optuna
import sqlalchemy
from optuna.trial import TrialState

from tunecourt.core.space import SearchSpace
from tunecourt.core.trial import Goal, Trial
from tunecourt.optimizer.distributions import distributions

STUDY_NAME = "tunecourt"
_KEY = "tunecourt"
_STATES = {"complete": TrialState.COMPLETE, "stopped": TrialState.PRUNED, "failed": TrialState.FAIL}


@contextmanager
def quiet_optuna() -> Iterator[None]:
    """Without touching the level that the user chose for their own studies."""
    level = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        optuna.logging.set_verbosity(level)


def _write_ahead(connection: Any, _: Any) -> None:
    """Several times faster than SQLite's default, and as safe against a killed process."""
    connection.execute("PRAGMA journal_mode=WAL")
    connection.execute("PRAGMA synchronous=NORMAL")


def _sqlite(path: Path) -> optuna.storages.RDBStorage:
    """The file appears whole or not at all: a kill while Optuna makes its tables must not leave half of them."""

    def storage(file: Path, **options: Any) -> optuna.storages.RDBStorage:
        url = sqlalchemy.URL.create("sqlite", database=str(file)).render_as_string()
        return optuna.storages.RDBStorage(url, {"pool_events": [(_write_ahead, "connect")]}, **options)

    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        for leftover in path.parent.glob(f".{path.name}.tmp*"):
            leftover.unlink()
        draft = path.with_name(f".{path.name}.tmp")
        storage(draft, skip_compatibility_check=True).engine.dispose()
        draft.replace(path)
    return storage(path, skip_table_creation=True, skip_compatibility_check=True)


class Study:
    """Trials in SQLite at `path`, or in memory. Each one's whole record is a user attribute of its Optuna trial."""

    def __init__(self, path: Path | None, space: SearchSpace, goal: Goal) -> None:
        self._space, self._goal = space, goal
        self._storage = _sqlite(path) if path else optuna.storages.InMemoryStorage()
        directions: list[Any] = ["maximize" if goal.maximize else "minimize", *["minimize"] * len(goal.also_minimize)]
        with quiet_optuna():
            optuna.create_study(
                storage=self._storage, study_name=STUDY_NAME, directions=directions, load_if_exists=True
            )
        self._id = self._storage.get_study_id_from_name(STUDY_NAME)

    def read(self) -> list[Trial]:
        trials = []
        for stored in self._storage.get_all_trials(self._id, deepcopy=False):
            trials.append(Trial.model_validate(stored.user_attrs[_KEY]))
            if trials[-1].state != "running" and not stored.state.is_finished():
                self.finish(trials[-1])  # killed between its two writes
        return trials

    def start(self, trial: Trial) -> None:
        running = optuna.trial.create_trial(
            state=TrialState.RUNNING,
            params=trial.params,
            distributions=distributions(self._space, trial.params),
            user_attrs={_KEY: trial.model_dump(mode="json")},
        )
        self._storage.create_new_trial(self._id, running)

    def finish(self, trial: Trial) -> None:
        key = self._storage.get_trial_id_from_study_id_trial_number(self._id, trial.number)
        self._storage.set_trial_user_attr(key, _KEY, trial.model_dump(mode="json"))
        values = None
        if trial.state == "complete":
            values = [trial.steps[-1].value, *(trial.measures[name] for name in self._goal.also_minimize)]
        self._storage.set_trial_state_values(key, _STATES[trial.state], values)

    def close(self) -> None:
        if isinstance(self._storage, optuna.storages.RDBStorage):
            self._storage.remove_session()
            self._storage.engine.dispose()
