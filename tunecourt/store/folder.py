"""A run's folder."""

import json
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import tomli_w

from tunecourt.core.contract import Contract
from tunecourt.core.errors import InputError
from tunecourt.core.record import FORMAT, Plan, RunRecord
from tunecourt.core.reviews import Comparison
from tunecourt.store.files import append_line, locked, read_lines, write_atomically

_LOCK, _PLAN, _RECORD, _LLM_LOG = ".lock", "plan.json", "record.json", "llm.jsonl"
_COMPARISON = "comparison.json"
_BEFORE_THE_PLAN = {_LOCK, _LLM_LOG, f".{_PLAN}.tmp", ".DS_Store"}

Stored = TypeVar("Stored", Plan, RunRecord, Comparison)


def log_file(exchanges: Sequence[Mapping[str, Any]]) -> dict[str, str]:
    """The LLM's log by its name, for a folder that is written all at once."""
    return {_LLM_LOG: "".join(json.dumps(entry) + "\n" for entry in exchanges)} if exchanges else {}


@dataclass(frozen=True)
class RunFolder:
    """`plan.json` claims the folder and `record.json` says that the run is finished; all else follows from them."""

    path: Path

    @classmethod
    def at(cls, path: str | os.PathLike[str]) -> "RunFolder":
        return cls(Path(path).expanduser())

    @property
    def study(self) -> Path:
        return self.path / "study.db"

    @property
    def report(self) -> Path:
        return self.path / "report.html"

    def is_foreign(self) -> bool:
        """Whether writing here could overwrite something that no run wrote."""
        if not self.path.is_dir():
            return self.path.exists()
        return not (self.path / _PLAN).exists() and any(p.name not in _BEFORE_THE_PLAN for p in self.path.iterdir())

    @contextmanager
    def locked(self) -> Iterator[None]:
        if self.is_foreign():
            raise InputError(f"{self.path} exists, and is neither a run nor an empty folder. Choose another --out.")
        with locked(self.path):
            yield

    def plan(self) -> Plan | None:
        return self._read(_PLAN, Plan)

    def record(self) -> RunRecord | None:
        return self._read(_RECORD, RunRecord)

    def comparison(self) -> Comparison | None:
        return self._read(_COMPARISON, Comparison)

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
        return all((self.path / name).exists() for name in (self.report.name, "report.md", "result.json"))

    def write_results(self, result: Mapping[str, Any], pages: Mapping[str, str]) -> None:
        write_atomically(self.path / "result.json", json.dumps(result, indent=1, allow_nan=False) + "\n")
        for name, page in pages.items():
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

    def _read(self, name: str, kind: type[Stored]) -> Stored | None:
        if not (file := self.path / name).is_file():
            return None
        try:
            stored = json.loads(file.read_bytes())
            if (version := stored["format"]) <= FORMAT:
                return kind.model_validate(stored)
        except (ValueError, KeyError, TypeError, OSError) as error:
            raise InputError(f"{file} is damaged, or was not written by Tunecourt. Restore it from a copy.") from error
        raise InputError(f"{file} has format {version}; this Tunecourt reads up to {FORMAT}. Upgrade Tunecourt.")
