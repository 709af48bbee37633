"""A snapshot table and its contract on disk, written over nothing that a person made."""

import os
from pathlib import Path

import pandas as pd

from tunecourt.core.contract import Contract
from tunecourt.core.errors import InputError
from tunecourt.core.text import digest
from tunecourt.data.writing import check_out, is_respelt, is_text, write_table, writing_beside
from tunecourt.report.contract_file import commented_contract
from tunecourt.store.files import write_atomically
from tunecourt.workflows.request import Table, read_request

_REASONS = {
    "data": "Made by `tunecourt snapshots`: a row for each date and each entity seen before it.",
    "target": "What the entity did from the row's date on, for one horizon.",
    "exclude": "The other label: it is the future too.",
    "keep": "Computed only from rows before the row's date, so none can be a leak, however well it predicts.",
    "time": "The latest dates are the holdout.",
    "horizon": "How long the labels took to be known. It must stay as it is for this table.",
    "entity": "Entities recur from date to date.",
    "rule": "The ranking to beat: the most recent buyers first. Replace it if you use another today.",
}


def _contract_beside(out: Path) -> Path:
    return out.with_suffix(".toml")


def _stamped(text: str) -> str:
    return f"# `tunecourt snapshots` replaces this file only while it is unedited: {digest(text)[:16]}\n{text}"


def _is_unedited(path: Path) -> bool:
    try:
        text = path.read_text(encoding="utf-8")
    except (OSError, UnicodeError):
        return False
    return text == _stamped(text.partition("\n")[2])


def _written(path: Path) -> Contract | None:
    try:
        return read_request(path, {}).contract
    except InputError:
        return None


def _is_for(contract: Contract | None, out: Path) -> bool:
    return contract is not None and contract.data == str(out.resolve())


def check_destination(out: Path, log: Table, labelled: bool) -> None:
    """Before any work is done."""
    check_out(out)
    source = Path(log).expanduser() if isinstance(log, str | os.PathLike) else None
    if out.exists() and source and source.exists() and out.samefile(source):
        raise InputError(f"--out {out} is the log itself. Choose another name.")
    if not labelled and out.exists() and _is_for(_written(_contract_beside(out)), out):
        raise InputError(f"--out {out} is the labelled table of {_contract_beside(out)}. Choose another name.")


def _misfit(theirs: Contract | None, ours: Contract, out: Path) -> str | None:
    """Why a person's contract cannot stay beside the new table: it would tune on a leak, or on something else."""
    if theirs is None or not _is_for(theirs, out):
        return "it is no contract for this table"
    for term in ("time", "horizon", "entity"):
        if getattr(theirs, term) != getattr(ours, term):
            return f"its {term} is not {getattr(ours, term)!r}"
    for label in (ours.target, *ours.exclude):
        if label not in (theirs.target, *theirs.exclude) and (not theirs.feature or label in theirs.feature):
            return f"it does not exclude the label {label!r}"
    return None


def save_labelled(table: pd.DataFrame, contract: Contract, out: Path) -> tuple[Path, Contract, list[str]]:
    """The contract's file, the contract that it holds, and a note if that is a person's own."""
    path = _contract_beside(out)
    if is_text(out) and is_respelt(str(contract.entity)):
        raise InputError(
            f"A text file would spell the column {contract.entity!r} with an apostrophe, lest a spreadsheet run it, "
            "and the contract could not find it. Write a .parquet, or rename the column."
        )
    if path.exists() and not _is_unedited(path):
        if fault := _misfit(theirs := _written(path), contract, out):
            raise InputError(
                f"{path} was written or edited by hand, so it is not replaced, and {fault}. "
                "Correct it, delete it, or choose another --out."
            )
        write_table(table, out)
        return path, theirs or contract, [f"{path} was edited, so it was left as it is."]
    write_table(table, out)
    terms = {name: value for name, value in contract.terms().items() if name in _REASONS} | {"data": out.name}
    with writing_beside(path):
        write_atomically(path, _stamped(commented_contract(terms, {name: _REASONS[name] for name in terms}, (), ())))
    return path, read_request(path, {}).contract, []
