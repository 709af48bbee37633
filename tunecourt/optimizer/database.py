"""An Optuna database in which a lock and the writes under it are one transaction.

Optuna commits each write by itself. Bound to one connection, its writes stand or fall with the lock: a process that is
killed, or cut off from the server, has neither, and its work can safely be done again.
"""

import logging
import re
import time
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import sqlalchemy
from filelock import FileLock
from optuna.storages import RDBStorage
from sqlalchemy.orm import scoped_session, sessionmaker
from tenacity import RetryCallState, Retrying, retry_if_exception, stop_after_delay, wait_random_exponential

from tunecourt.core.errors import InputError
from tunecourt.optimizer.address import Address, driver_error

Result = TypeVar("Result")

PATIENCE = 120.0
"""The seconds for which a server that is down, or a file that is locked, is tried again."""
_LASTING = re.compile(
    r"password|does not exist|pg_hba|permission|No space|quota|(translate|resolve) host|support SSL|certificate", re.I
)
_SILENT_SECONDS = 3
_SQLITE_BUSY = 5


class _Fault(Exception):
    """A driver's error, in a type that Optuna neither swallows nor retries outside the lock."""

    def __init__(self, orig: BaseException) -> None:
        super().__init__()
        self.orig = orig


def _fault(context: sqlalchemy.engine.ExceptionContext) -> _Fault | None:
    return _Fault(context.original_exception) if isinstance(context.original_exception, Exception) else None


def _write_ahead(connection: Any, _: Any) -> None:
    """Several times faster than SQLite's default, and as safe against a killed process."""
    connection.execute("PRAGMA journal_mode=WAL")
    connection.execute("PRAGMA synchronous=NORMAL")


def _sqlite(file: Path, **options: Any) -> RDBStorage:
    url = sqlalchemy.URL.create("sqlite", database=str(file)).render_as_string()
    settings = {"pool_events": [(_write_ahead, "connect")], "connect_args": {"timeout": 1}}
    return RDBStorage(url, settings, skip_compatibility_check=True, **options)


def _create_sqlite(file: Path) -> None:
    """The file appears whole or not at all: a kill while Optuna makes its tables must not leave half of them."""
    file.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(file.with_name(f".{file.name}.lock")):
        if not file.exists():
            for leftover in file.parent.glob(f".{file.name}.tmp*"):
                leftover.unlink()
            draft = file.with_name(f".{file.name}.tmp")
            _sqlite(draft).engine.dispose()
            draft.replace(file)


def _postgres(url: sqlalchemy.URL, create: bool) -> RDBStorage | None:
    """None for a database without Optuna's tables, which only `create` adds, one process at a time."""
    text = url.update_query_dict({"connect_timeout": "10", **url.query}).render_as_string(hide_password=False)
    with sqlalchemy.create_engine(text, poolclass=sqlalchemy.NullPool).begin() as connection:
        connection.exec_driver_sql("SELECT pg_advisory_xact_lock(0)")
        has_tables = sqlalchemy.inspect(connection).has_table("studies")
        return RDBStorage(text, skip_table_creation=has_tables) if has_tables or create else None


class Database:
    """With `create`, what is missing is made, and a server that does not answer at the start is an error at once."""

    def __init__(self, address: Address, create: bool) -> None:
        if address.file is None and address.url.get_backend_name() != "postgresql":
            raise InputError(f"Studies are kept in SQLite or PostgreSQL, and {address} is neither.")
        self.address = address
        self._connection: sqlalchemy.Connection | None = None
        self.storage = self._patiently(lambda: self._open(create), PATIENCE if address.file or not create else 0)
        sqlalchemy.event.listen(self.storage.engine, "handle_error", _fault)

    def _open(self, create: bool) -> RDBStorage:
        storage, file = None, self.address.file
        if file is None:
            storage = _postgres(self.address.url, create)
        elif file.exists() or create:
            if not file.exists():
                _create_sqlite(file)
            storage = _sqlite(file, skip_table_creation=True)
        if storage is None:
            raise InputError(f"There is no study in {self.address}. Check the name and --storage, or create one.")
        return storage

    def transact(self, name: str, work: Callable[[], Result]) -> Result:
        """Do `work` under the lock of the study `name`, all or nothing. It may be redone, so it reads afresh."""
        return work() if self._connection else self._patiently(lambda: self._attempt(name, work), PATIENCE)

    def _attempt(self, name: str, work: Callable[[], Result]) -> Result:
        with self.storage.engine.begin() as connection:
            if self.address.file:
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            else:
                # A holder whose machine vanishes must not keep the others waiting for ever.
                connection.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = '5min'")
                connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock(1, {zlib.crc32(name.encode()) >> 1})")
            own = self.storage.scoped_session
            self._connection, self.storage.scoped_session = connection, scoped_session(sessionmaker(connection))
            try:
                return work()
            finally:
                self._connection, self.storage.scoped_session = None, own

    def sql(self, statement: str, **values: Any) -> sqlalchemy.CursorResult[Any]:
        """Inside `transact`."""
        assert self._connection
        return self._connection.execute(sqlalchemy.text(statement), values)

    def now(self) -> float:
        """By the server's clock, since those of a team's machines differ."""
        if self.address.file:
            return time.time()
        return float(self.sql("SELECT extract(epoch FROM clock_timestamp())").scalar_one())

    def _patiently(self, work: Callable[[], Result], seconds: float) -> Result:
        has_said = False

        def say_so(state: RetryCallState) -> None:
            nonlocal has_said
            if not has_said and (state.seconds_since_start or 0) > _SILENT_SECONDS:
                has_said = True
                logging.getLogger("tunecourt").warning("Waiting up to %d s for %r.", seconds, self.address)

        retrying = Retrying(
            before_sleep=say_so,
            retry=retry_if_exception(self._may_pass),
            stop=stop_after_delay(seconds),
            wait=wait_random_exponential(0.05, max=2),
            reraise=True,
        )
        try:
            return retrying(work)
        except Exception as error:
            if not (driver_error(error) or isinstance(error, OSError | ImportError | sqlalchemy.exc.SQLAlchemyError)):
                raise
            cause = self.address.cause(error)
        # Raised out here, so that no traceback holds the driver's own words.
        fix = "Check the file and the free space on its disk" if self.address.file else "Check the URL and the server"
        raise InputError(f"Cannot use {self.address}: {cause}. {fix}, and give the same command again.")

    def _may_pass(self, error: BaseException) -> bool:
        fault = driver_error(error)
        if self.address.file:
            return getattr(fault, "sqlite_errorcode", 0) & 0xFF == _SQLITE_BUSY
        kinds = {kind.__name__ for kind in type(fault).__mro__}
        return bool(kinds & {"OperationalError", "InterfaceError"}) and not _LASTING.search(str(fault))

    def close(self) -> None:
        self.storage.remove_session()
        self.storage.engine.dispose()
