"""The Optuna study that records a search. Any Optuna tool can open it."""

import json
import os
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import optuna
from optuna.study import StudyDirection
from optuna.trial import TrialState

from tunecourt.core.errors import InputError
from tunecourt.core.space import SearchSpace
from tunecourt.core.trial import Goal, Lease, Trial
from tunecourt.optimizer.address import Address
from tunecourt.optimizer.database import Database, Result
from tunecourt.optimizer.distributions import distributions

STUDY_NAME = "tunecourt"
KEY, _LEASE = "tunecourt", "lease"
_STATES = {"complete": TrialState.COMPLETE, "stopped": TrialState.PRUNED, "failed": TrialState.FAIL}
# Many times quicker than Optuna's reading, which builds every parameter's distribution, and others wait meanwhile.
_RECORDS = """
    SELECT number, value_json FROM trials LEFT JOIN trial_user_attributes AS attribute
    ON attribute.trial_id = trials.trial_id AND key = :key WHERE study_id = :study ORDER BY number
"""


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


def study_id(database: Database, name: str) -> int | None:
    """Optuna's own look-ups raise for what is absent, which would end the transaction."""
    query = "SELECT study_id FROM studies WHERE study_name = :name"
    return database.transact(name, lambda: database.sql(query, name=name).scalar())


class Study:
    """Trials in a database or an SQLite file; with None, nothing is kept. Each one's whole record is a user attribute.

    Every write may be repeated: after a lost connection, nobody knows whether the last one arrived.
    """

    def __init__(
        self, place: Database | os.PathLike[str] | None, space: SearchSpace, goal: Goal, name: str = STUDY_NAME
    ) -> None:
        self._space, self._goal, self.name = space, goal, name
        if place is not None:
            self._database = place if isinstance(place, Database) else Database(Address.of(place), create=True)
        self._is_kept = place is not None
        if self._is_kept:
            self._storage, self._id = self._database.storage, self.atomically(self._found_or_created)

    def _found_or_created(self) -> int:
        if (found := study_id(self._database, self.name)) is not None:
            return found
        first = StudyDirection.MAXIMIZE if self._goal.maximize else StudyDirection.MINIMIZE
        with quiet_optuna():
            others = [StudyDirection.MINIMIZE] * len(self._goal.also_minimize)
            return self._database.storage.create_new_study([first, *others], self.name)

    def atomically(self, work: Callable[[], Result]) -> Result:
        """While no other process can write the study, and all or nothing."""
        return self._database.transact(self.name, work)

    def describe(self, terms: dict[str, Any]) -> None:
        """Keep its terms with it, for processes that share no folder."""
        self.atomically(lambda: self._storage.set_study_user_attr(self._id, KEY, terms))

    def read(self) -> list[Trial]:
        if not self._is_kept:
            return []
        records = self.atomically(lambda: self._records(KEY))
        if foreign := [number for number, record in records.items() if record is None]:
            raise InputError(f"Another tool added trial {foreign[0]} to this study, so its budget cannot be kept.")
        return [Trial.model_validate(record) for record in records.values()]

    def leases(self) -> dict[int, Lease]:
        return {number: Lease.model_validate(lease) for number, lease in self._records(_LEASE).items() if lease}

    def _records(self, key: str) -> dict[int, Any]:
        rows = self._database.sql(_RECORDS, key=key, study=self._id)
        return {row.number: row.value_json and json.loads(row.value_json) for row in rows}

    def write(self, trial: Trial, lease: Lease | None = None) -> None:
        """Add the next trial, or replace an earlier one's record."""
        if self._is_kept:
            self.atomically(lambda: self._write(trial, lease))

    def _write(self, trial: Trial, lease: Lease | None) -> None:
        storage, record = self._storage, trial.model_dump(mode="json")
        query = "SELECT trial_id FROM trials WHERE study_id = :study AND number = :number"
        if (key := self._database.sql(query, study=self._id, number=trial.number).scalar()) is None:
            shapes = distributions(self._space, trial.params)
            running = optuna.trial.create_trial(state=TrialState.RUNNING, params=trial.params, distributions=shapes)
            key = storage.create_new_trial(self._id, running)
            if storage.get_trial_number_from_id(key) != trial.number:
                raise InputError(f"{self._database.address} has lost trials. Give the same command again.")
        # Optuna lets no finished trial change, but a result that comes late replaces a stop.
        self._database.sql("UPDATE trials SET state = 'RUNNING' WHERE trial_id = :key", key=key)
        storage.set_trial_user_attr(key, KEY, record)
        if lease:
            storage.set_trial_user_attr(key, _LEASE, lease.model_dump())
        if trial.steps and (at := trial.steps[-1].at) is not None:
            storage.set_trial_intermediate_value(key, int(at), trial.steps[-1].value)
        if trial.state == "complete":
            values = [trial.steps[-1].value, *(trial.measures[name] for name in self._goal.also_minimize)]
            storage.set_trial_state_values(key, TrialState.COMPLETE, values)
        elif trial.state != "running":
            storage.set_trial_state_values(key, _STATES[trial.state])

    def copy_from(self, other: "Study") -> None:
        """Take over the trials in which it differs from this study."""

        def copy() -> None:
            own = self.read()
            for trial in trials:
                if trial not in own[trial.number : trial.number + 1]:
                    self.write(trial)

        trials = other.read()
        self.atomically(copy)

    def close(self) -> None:
        if self._is_kept:
            self._database.close()
