"""A user's request, from a table or a contract file and further terms."""

import os
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeGuard

import pandas as pd

from tunecourt.core.contract import PATH_TERMS, Contract
from tunecourt.core.errors import InputError
from tunecourt.core.space import SearchSpace
from tunecourt.data.reading import Table, open_table, read_table


@dataclass(frozen=True)
class Request:
    """`strategy` is the contract's, or the Optuna sampler that it names."""

    contract: Contract
    data: str | pd.DataFrame
    holdout: str | pd.DataFrame | None
    strategy: Any
    describe: str | Mapping[str, Any] | pd.DataFrame | None = None
    advice: str | Mapping[str, Any] | None = None

    def read_tables(self) -> tuple[pd.DataFrame, pd.DataFrame | None]:
        """The table, and the holdout if it has one of its own."""
        frame = read_table(self.data, self.contract.reading)
        if self.holdout is None:
            return frame, None
        return frame, open_table(self.holdout, self.contract.reading.of_values()).match(frame.columns).read()


def given_terms(terms: Mapping[str, Any]) -> dict[str, Any]:
    """Those that have a value, under the contract's names."""
    return {"groups" if name == "group" else name: value for name, value in terms.items() if value is not None}


def is_toml(source: Any) -> TypeGuard[str | os.PathLike[str]]:
    return isinstance(source, str | os.PathLike) and Path(source).suffix.lower() == ".toml"


def read_toml(path: str | os.PathLike[str]) -> dict[str, Any]:
    try:
        return tomllib.loads(Path(path).expanduser().read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    except ValueError as error:
        raise InputError(f"{path} is not TOML in UTF-8: {error}.") from None


def read_space(space: Any) -> SearchSpace:
    """From a space file, its tables as a dict, or a SearchSpace."""
    if isinstance(space, SearchSpace):
        return space
    if not isinstance(space, Mapping | str | os.PathLike):
        raise InputError(f"A space is a TOML file, or a dict with a table for each parameter; got {space!r:.60}.")
    return SearchSpace.from_tables(space if isinstance(space, Mapping) else read_toml(space))


def _anchored(terms: Mapping[str, Any], base: Path) -> dict[str, Any]:
    """With paths made absolute, so that a saved contract means the same from any folder."""

    def anchor(value: Any) -> Any:
        if isinstance(value, list | tuple):
            return [anchor(each) for each in value]
        return str((base / Path(value).expanduser()).resolve()) if isinstance(value, str | os.PathLike) else value

    return {name: anchor(value) if name in PATH_TERMS else value for name, value in given_terms(terms).items()}


def read_request(source: Table | Contract, terms: Mapping[str, Any]) -> Request:
    """Terms given beside a contract replace its own."""
    if isinstance(source, Contract):
        written = source.terms()
    elif is_toml(source):
        written = _anchored(read_toml(source), Path(source).expanduser().parent)
    else:
        written = _anchored({"data": source}, Path())
    terms = written | _anchored(terms, Path())
    strategy = terms.get("strategy", "bo")
    if terms.get("data") is None:
        raise InputError('The contract names no table. Add data = "FILE" to it.')
    if "space" in terms:
        terms["space"] = read_space(terms["space"]).to_tables()
    if not isinstance(strategy, str):
        from tunecourt.optimizer.strategies import name_of  # late, since ranking needs no Optuna

        terms["strategy"] = name_of(strategy)
    files = {name: terms.get(name) for name in ("data", "holdout", "describe", "advice")}
    paths = {name: given if isinstance(given, str) else None for name, given in files.items()}
    return Request(Contract.from_terms(terms | paths), strategy=strategy, **files)
