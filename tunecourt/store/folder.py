"""A run's folder."""

import json
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Self, TypeVar

import tomli_w

from tunecourt.core.contract import Contract
from tunecourt.core.errors import InputError
from tunecourt.core.frozen import Frozen
from tunecourt.core.record import FORMAT, Plan, RunRecord
from tunecourt.core.reviews import Comparison
from tunecourt.core.search_terms import SearchTerms
from tunecourt.core.trial import Ending
from tunecourt.store.files import append_line, locked, read_lines, write_atomically

_LOCK, _PLAN, _RECORD, _LLM_LOG = ".lock", "plan.json", "record.json", "llm.jsonl"
_COMPARISON, _SEARCH, _RESULT = "comparison.json", "search.json", "result.json"

Stored = TypeVar("Stored", bound=Frozen)


def checked(stored: Any, kind: type[Stored], where: object) -> Stored:
    """What was read from a file or a database, unless it is damaged or of a newer format."""
    try:
        if (version := stored["format"]) <= FORMAT:
            return kind.model_validate(stored)
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(
            f"{where} is damaged, or was written by a newer Tunecourt. Restore it from a copy, or upgrade."
        ) from error
    raise InputError(f"{where} has format {version}; this Tunecourt reads up to {FORMAT}. Upgrade Tunecourt.")


def _read(file: Path, kind: type[Stored]) -> Stored | None:
    if not file.is_file():
        return None
    try:
        stored = json.loads(file.read_bytes())
    except (ValueError, OSError) as error:
        raise InputError(f"{file} is damaged, or was not written by Tunecourt. Restore it from a copy.") from error
    return checked(stored, kind, file)


class StudyPointer(Frozen):
    """Beside a study's file: that its trials are written to a database. `storage` holds no password."""

    format: int = FORMAT
    storage: str
    study: str
    is_copied: bool = False
    """Whether the search has ended, and the file holds all of it."""

    @staticmethod
    def file_beside(study: Path) -> Path:
        return study.with_suffix(".json")

    @staticmethod
    def beside(study: Path) -> "StudyPointer | None":
        """None where the file itself has every trial."""
        pointer = _read(StudyPointer.file_beside(study), StudyPointer)
        return None if pointer is None or pointer.is_copied else pointer

    @staticmethod
    def has_returned(study: Path) -> bool:
        """Whether its search ended in a database, and was copied back."""
        return StudyPointer.file_beside(study).exists() and StudyPointer.beside(study) is None

    @property
    def elsewhere(self) -> InputError:
        return InputError(
            f"Until this run ends, its trials are in the study {self.study!r} of {self.storage}. Give that --storage."
        )

    def write_beside(self, study: Path) -> None:
        write_atomically(self.file_beside(study), self.model_dump_json(indent=1))


def result_file(result: Mapping[str, Any]) -> dict[str, str]:
    return {_RESULT: json.dumps(result, indent=1, allow_nan=False) + "\n"}


def log_file(exchanges: Sequence[Mapping[str, Any]]) -> dict[str, str]:
    """The LLM's log by its name, for a folder that is written all at once."""
    return {_LLM_LOG: "".join(json.dumps(entry) + "\n" for entry in exchanges)} if exchanges else {}


@dataclass(frozen=True)
class RunFolder:
    """`plan.json` claims the folder and `record.json` says that the run is finished; all else follows from them."""

    path: Path
    claim: ClassVar[str] = _PLAN

    @classmethod
    def at(cls, path: str | os.PathLike[str]) -> Self:
        if "://" in str(path):  # not repeated, as it may hold a password
            raise InputError("A URL stands where a folder should. A database's URL goes after --storage.")
        return cls(Path(path).expanduser())

    @property
    def study(self) -> Path:
        return self.path / "study.db"

    @property
    def arms(self) -> Path:
        """A comparison's studies."""
        return self.path / "arms"

    @property
    def report(self) -> Path:
        return self.path / "report.html"

    def is_foreign(self) -> bool:
        """Whether writing here could overwrite something that no run wrote."""
        return self.holds_more_than(self.claim, _LOCK, _LLM_LOG) and not (self.path / self.claim).exists()

    def holds_more_than(self, *names: str) -> bool:
        """Than these files, with their drafts and locks."""
        if not self.path.is_dir():
            return self.path.exists()
        known = tuple(f"{dot}{name}" for name in (*names, "DS_Store") for dot in ("", "."))
        return not all(file.name.startswith(known) for file in self.path.iterdir())

    @contextmanager
    def locked(self) -> Iterator[None]:
        if self.is_foreign():
            raise InputError(f"{self.path} exists, and is neither a run nor an empty folder. Choose another --out.")
        with locked(self.path):
            try:
                yield
            except KeyboardInterrupt as interrupt:
                interrupt.add_note(f"Finished trials are kept in {self.path}.")
                raise

    def plan(self) -> Plan | None:
        return _read(self.path / _PLAN, Plan)

    def record(self) -> RunRecord | None:
        return _read(self.path / _RECORD, RunRecord)

    def comparison(self) -> Comparison | None:
        return _read(self.path / _COMPARISON, Comparison)

    def finished(self) -> RunRecord:
        if record := self.record():
            return record
        if (plan := self.plan()) is None:
            raise InputError(f"{self.path} is not a run folder. Name the folder that `tunecourt tune --out` wrote.")
        if plan.purpose.startswith("compare"):
            raise InputError(f"{self.path} holds a comparison, which ships no model. Use `tunecourt tune`.")
        raise InputError(f"The run in {self.path} is not finished. Give its `tunecourt tune` command again to resume.")

    def write_plan(self, plan: Plan) -> None:
        write_atomically(self.path / _PLAN, plan.model_dump_json(indent=1))

    def write_contract(self, contract: Contract) -> None:
        write_atomically(self.path / "contract.toml", tomli_w.dumps(contract.terms()))

    def has_results(self) -> bool:
        return all((self.path / name).exists() for name in (self.report.name, "report.md", _RESULT))

    def write_results(self, result: Mapping[str, Any], pages: Mapping[str, str]) -> None:
        for name, page in {**result_file(result), **pages}.items():
            write_atomically(self.path / name, page)

    def write_record(self, record: RunRecord) -> None:
        write_atomically(self.path / _RECORD, record.model_dump_json())

    def write_comparison(self, comparison: Comparison) -> None:
        write_atomically(self.path / _COMPARISON, comparison.model_dump_json())

    def write_model(self, files: Mapping[str, bytes]) -> None:
        for name, content in files.items():
            write_atomically(self.path / "model" / name, content)

    def model_files(self) -> dict[str, bytes]:
        return {file.name: file.read_bytes() for file in (self.path / "model").glob("*")}

    def log_exchange(self, exchange: Mapping[str, Any]) -> None:
        append_line(self.path / _LLM_LOG, exchange)

    def exchanges(self) -> list[dict[str, Any]]:
        return read_lines(self.path / _LLM_LOG)


class SearchFolder(RunFolder):
    """Of a function's search, which has terms in place of a plan."""

    claim = _SEARCH

    def terms(self) -> SearchTerms | None:
        return _read(self.path / _SEARCH, SearchTerms)

    def ending(self) -> Ending | None:
        """None until the search is finished."""
        file = self.path / _RESULT
        with suppress(OSError, ValueError, KeyError):
            return json.loads(file.read_bytes())["ended"]
        return None

    def write_terms(self, terms: SearchTerms) -> None:
        write_atomically(self.path / _SEARCH, terms.model_dump_json(indent=1))
