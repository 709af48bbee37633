"""Reading anyone's Optuna storage without writing to it. Optuna's own constructors create files and tables."""

import logging
import os
import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import optuna
import sqlalchemy
from optuna.storages import BaseStorage, JournalStorage, RDBStorage
from optuna.storages.journal import JournalFileBackend
from optuna.trial import FrozenTrial

from tunecourt.core.errors import InputError, suggest
from tunecourt.optimizer.address import FORMS, Address
from tunecourt.optimizer.study import quiet_optuna

_SQLITE, _JOURNAL = b"SQLite format 3\0", b'{"op_code"'
_WAL_FLAG, _WAL = slice(18, 19), b"\2"
_TABLES = ("studies", "trials", "version_info", "alembic_version")


@dataclass(frozen=True)
class StoredStudy:
    """`where` holds no password. `file` is set for a storage that is one."""

    name: str
    where: str
    file: Path | None
    maximize: tuple[bool, ...]
    metric_names: tuple[str, ...]
    trials: list[FrozenTrial]


def read_study(storage: Any, name: str | None) -> StoredStudy:
    """From a URL, a path, an Optuna storage or a Study. With one study there, `name` may be None."""
    if isinstance(storage, optuna.Study):
        storage, name = storage._storage, name or storage.study_name
    with quiet_optuna():
        if isinstance(storage, BaseStorage):
            return _read(storage, name, "the storage", None)
        address = Address.of(storage)
        if file := address.file:
            file = file / "study.db" if os.path.isfile(file / "study.db") else file  # noqa: PTH113
        where = str(file or address)
        try:
            with _from_file(file) if file else _from_server(address.url, where) as source:
                return _read(source, name, where, file)
        except InputError:
            raise
        except Exception as error:  # every driver, and a damaged file, raises its own
            cause = address.cause(error)
        fix = "Check that the file is whole and readable." if file else "Check the URL, the server and its driver."
        raise InputError(f"Cannot read {where}: {cause}. {fix}")


@contextmanager
def _from_file(file: Path) -> Iterator[BaseStorage]:
    if not file.is_file():
        raise InputError(f"There is no file {file}. {FORMS}")
    # Closing a file drops this process's locks on it, so a database that is in use is left to SQLite to open.
    in_use, header = Path(f"{file.resolve()}-shm").exists(), b""
    if not in_use:
        with file.open("rb") as stream:
            header = stream.read(100)
    if header.startswith(_JOURNAL):
        yield JournalStorage(JournalFileBackend(str(file)))
    elif in_use or header.startswith(_SQLITE):
        with tempfile.TemporaryDirectory() as folder:
            copy = Path(folder, "study.db")
            (_copy if header[_WAL_FLAG] == _WAL else _back_up)(file.resolve(), copy)
            with _from_server(sqlalchemy.URL.create("sqlite", database=str(copy)), str(file), ours=True) as storage:
                yield storage
    else:
        raise InputError(f"{file} is neither an SQLite database nor an Optuna journal. {FORMS}")


def _back_up(file: Path, copy: Path) -> None:
    with closing(sqlite3.connect(f"{file.as_uri()}?mode=ro", uri=True, timeout=30)) as source:
        source.execute("SELECT count(*) FROM sqlite_master")  # a backup would wait for a lock without end
        with closing(sqlite3.connect(copy)) as target:
            source.backup(target)


def _copy(file: Path, copy: Path) -> None:
    """For a write-ahead database at rest, beside which even a read-only connection would leave files."""
    shutil.copyfile(file, copy)
    with suppress(FileNotFoundError):
        shutil.copyfile(f"{file}-wal", f"{copy}-wal")


@contextmanager
def _from_server(url: sqlalchemy.URL, where: str, ours: bool = False) -> Iterator[BaseStorage]:
    """A copy that is `ours` may be upgraded from an older Optuna's schema."""
    engine = sqlalchemy.create_engine(url)
    try:
        with engine.connect() as connection:
            # Optuna would fill an empty version table, so both must have their row.
            whole = set(_TABLES) <= set(sqlalchemy.inspect(connection).get_table_names()) and all(
                connection.exec_driver_sql(f"SELECT count(*) FROM {table}").scalar() for table in _TABLES[2:]
            )
    finally:
        engine.dispose()
    if not whole:
        raise InputError(f"{where} is a database without Optuna's tables. Name the one that the study was stored in.")
    storage = RDBStorage(url.render_as_string(False), skip_table_creation=True, skip_compatibility_check=ours)
    try:
        if ours and storage.get_current_version() != storage.get_head_version():
            _upgrade(storage)
        yield storage
    finally:
        storage.remove_session()
        storage.engine.dispose()


def _upgrade(storage: RDBStorage) -> None:
    """Where the root logger has no handler, Optuna's migrations would reconfigure the caller's logging."""
    logging.root.addHandler(handler := logging.NullHandler())
    try:
        storage.upgrade()
    finally:
        logging.root.removeHandler(handler)


def _read(storage: BaseStorage, name: str | None, where: str, file: Path | None) -> StoredStudy:
    studies = {study.study_name: study for study in storage.get_all_studies()}
    if not studies:
        raise InputError(f"There is no study in {where}. Name the storage that the study was created with.")
    if name is None and len(studies) == 1:
        [name] = studies
    if name is None or name not in studies:
        listed = ", ".join(list(studies)[:30]) + ", ..." * (len(studies) > 30)
        hint = suggest(str(name), studies) if name else ""
        lack = "Which study?" if name is None else f"There is no study {name!r}."
        advice = hint if hint.startswith("Did") else "Name one with --study."
        raise InputError(f"{lack} In {where} there are: {listed}. {advice}")
    study = studies[name]
    return StoredStudy(
        name=name,
        where=where,
        file=file,
        maximize=tuple(direction == optuna.study.StudyDirection.MAXIMIZE for direction in study.directions),
        metric_names=tuple(study.system_attrs.get("study:metric_names", ())),
        trials=storage.get_all_trials(storage.get_study_id_from_name(name), deepcopy=False),
    )
