"""A dashboard of any run, comparison or study."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from importlib.util import find_spec
from wsgiref.simple_server import WSGIServer

import optuna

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


@contextmanager
def _shown(study: str, storage: str | None) -> Iterator[tuple[optuna.storages.BaseStorage, str]]:
    (address, name), folder = locate(study, storage), RunFolder.at(study)
    if arms := sorted(folder.arms.glob("*.db")):
        together = optuna.storages.InMemoryStorage()
        for arm in arms:
            with closing(Database(Address.of(arm), create=False)) as database, quiet_optuna():
                optuna.copy_study(
                    from_study_name=STUDY_NAME,
                    from_storage=database.storage,
                    to_storage=together,
                    to_study_name=arm.stem,
                )
        yield together, ""
        return
    if folder.study.exists():
        address, name = Address.of(folder.study), STUDY_NAME
        if (pointer := StudyPointer.beside(folder.study)) and storage is not None:
            address, name = Address.of(storage), pointer.study
        elif pointer and not folder.has_results():
            raise InputError(f"Until this run ends, its trials are in {pointer.storage}. Give that --storage too.")
    with closing(Database(address, create=False)) as database:
        if (key := study_id(database, name)) is None:
            raise InputError(f"There is no study {name!r} in {address}. Check the name and --storage.")
        yield database.storage, f"/studies/{key}"
