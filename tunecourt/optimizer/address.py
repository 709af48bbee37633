"""Where a study is stored. The password stays in here: nothing that this module returns as text holds it."""

import os
import re
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from urllib.parse import quote, unquote

import sqlalchemy

from tunecourt.core.errors import InputError, missing_extra

FORMS = "Give a database URL such as postgresql://USER@HOST/DATABASE or sqlite:///study.db, or the path of a file."


@dataclass(frozen=True, repr=False)
class Address:
    """`file` is set for a storage that is one."""

    url: sqlalchemy.URL
    file: Path | None = None

    @classmethod
    def of(cls, storage: str | os.PathLike[str]) -> "Address":
        if not isinstance(storage, str | os.PathLike):
            raise InputError(f"A storage cannot be a {type(storage).__name__}. {FORMS}")
        text = os.fspath(storage)
        is_url = isinstance(storage, str) and re.search(r":/|:[^/\\]*@|password\s*=", text) and not _is_path(text)
        url = _parsed(text) if is_url else None
        if url is None or url.get_backend_name() == "sqlite":
            file = Path(text if url is None else _file_of(url)).expanduser()
            return cls(sqlalchemy.URL.create("sqlite", database=str(file)), file)
        if url.drivername in ("postgres", "postgresql"):
            if not find_spec("psycopg"):
                raise missing_extra("PostgreSQL", "postgres")
            url = url.set(drivername="postgresql+psycopg")
        return cls(url)

    def __repr__(self) -> str:
        """Without the query too, since drivers take passwords and keys there."""
        shown = self.url.set(drivername=self.url.get_backend_name(), query={})
        return str(self.file) if self.file else shown.render_as_string(hide_password=True)

    def cause(self, error: BaseException) -> str:
        """What the driver said, on one line."""
        said = str(driver_error(error) or error).strip().partition("\n")[0]
        secrets = [self.url.password, *(value for values in self.url.normalized_query.values() for value in values)]
        for secret in filter(None, secrets):
            said = said.replace(secret, "***").replace(quote(secret, safe=""), "***")
        return said[:300].rstrip(".")


def driver_error(error: BaseException) -> BaseException | None:
    """From under SQLAlchemy's wrapping, and Optuna's."""
    return getattr(error, "orig", None) or getattr(error.__cause__, "orig", None)


def _is_path(text: str) -> bool:
    """Unlike `Path.exists`, this never raises, whatever the text's length."""
    return os.path.exists(text) or bool(re.match(r"[A-Za-z]:[/\\]", text))  # noqa: PTH110


def _parsed(text: str) -> sqlalchemy.URL:
    """No message repeats the text: what is wrong with it may be its password."""
    try:
        url = sqlalchemy.make_url(text)
    except (sqlalchemy.exc.ArgumentError, ValueError):
        url = None
    if url is None or (url.get_backend_name() != "sqlite" and url.password and "@" in text.partition("@")[2]):
        raise InputError(f"The storage is not a URL that can be read. {FORMS} In a password, write @ as %40.")
    return url


def _file_of(url: sqlalchemy.URL) -> str:
    if url.database in (None, "", ":memory:"):
        raise InputError("The SQLite URL names no file. Write sqlite:///FILE, or sqlite:////FILE for an absolute path.")
    return unquote(url.database.removeprefix("file:")) if "uri" in url.query else url.database
