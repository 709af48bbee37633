"""A dashboard of any run, comparison or study."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from importlib.util import find_spec
from pathlib import Path
from wsgiref.simple_server import WSGIServer

import optuna
from optuna.storages import BaseStorage

from tunecourt.core.errors import InputError, missing_extra
from tunecourt.optimizer.address import Address
from tunecourt.optimizer.database import Database
from tunecourt.optimizer.study import STUDY_NAME, quiet_optuna, study_id
from tunecourt.store.folder import RunFolder, StudyPointer
from tunecourt.workflows.study import locate


@contextmanager
def dashboard(study: str, storage: str | None, port: int) -> Iterator[tuple[WSGIServer, str]]:
    """A server that is ready to serve, and the study's address on it."""
    if not find_spec("optuna_dashboard"):
        raise missing_extra("The dashboard", "dashboard")
    from tunecourt.optimizer.dashboard import server

    with _shown(study, storage) as (shown, page), server(shown, port) as bound:
        yield bound, f"http://127.0.0.1:{bound.server_port}/dashboard{page}"


def _kept(file: Path, storage: str | None) -> tuple[Address, str]:
    """Where the trials of a run's study are now."""
    if (pointer := StudyPointer.beside(file)) is None:
        return Address.of(file), STUDY_NAME
    if storage is None:
        raise pointer.elsewhere
    return Address.of(storage), pointer.study


@contextmanager
def _opened(address: Address, name: str) -> Iterator[tuple[BaseStorage, int]]:
    with closing(Database(address, create=False)) as database:
        if (key := study_id(database, name)) is None:
            raise InputError(f"There is no study {name!r} in {address}. Check the name and --storage.")
        yield database.storage, key


@contextmanager
def _shown(study: str, storage: str | None) -> Iterator[tuple[BaseStorage, str]]:
    """A comparison's studies are shown together, as they stand now."""
    folder = RunFolder.at(study)
    if arms := sorted(folder.arms.glob("*.db")):
        together = optuna.storages.InMemoryStorage()
        for arm in arms:
            address, name = _kept(arm, storage)
            with _opened(address, name) as (source, _), quiet_optuna():
                optuna.copy_study(
                    from_study_name=name, from_storage=source, to_storage=together, to_study_name=arm.stem
                )
        yield together, ""
    else:
        with _opened(*(_kept(folder.study, storage) if folder.study.exists() else locate(study, storage))) as (
            shown,
            key,
        ):
            yield shown, f"/studies/{key}"
