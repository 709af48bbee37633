"""How to reproduce it: the command, the contract, the tables and the versions."""

import json
import shlex
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import tomli_w

from tunecourt.core.audit import Audit
from tunecourt.core.contract import AUDIT_TERMS, PATH_TERMS, VERDICT_TERMS, Contract, flag_of
from tunecourt.core.record import Fingerprint, Plan
from tunecourt.core.space_file import SPACE_FILE
from tunecourt.core.text import digest
from tunecourt.report import wording
from tunecourt.report.document import Block, Code, Paragraph, Section, Table

_NO_FILE, _WIDTH = "DATA", 100


def _quoted(word: str) -> str:
    """A page cannot hold a control code as it is, so a word that has one is spelled with escapes."""
    if word.isprintable():
        return shlex.quote(word)
    plain = (c if c.isprintable() and c not in "\\'" else "".join(f"\\x{b:02x}" for b in c.encode()) for c in word)
    return f"$'{''.join(plain)}'"


def _file(path: str | None) -> str:
    name = wording.file_name(path) if path else _NO_FILE
    return f"./{name}" if name.startswith("-") else name


def _values(name: str, value: Any) -> list[str]:
    """A term, as the command line takes it."""
    if name == "space":
        return [SPACE_FILE]
    if isinstance(value, dict):
        return [f"{key}={each}" for key, values in value.items() for each in _values("", values)]
    values = value if isinstance(value, list) else [value]
    return [_file(each) if name in PATH_TERMS else str(each) for each in values]


def _terms(contract: Contract) -> dict[str, Any]:
    """A server's address can be private, and says nothing about the result."""
    return {name: value for name, value in contract.terms().items() if name not in ("llm_url", "h2o_url")}


def _flags(terms: Mapping[str, Any]) -> Iterator[list[str]]:
    for name, value in terms.items():
        if name != "data" and value != Contract.model_fields[name].default:
            yield from ([flag_of(name), each] for each in _values(name, value))


def _command(start: Sequence[str], flags: Sequence[Sequence[str]] = ()) -> str:
    lines = [" ".join(map(_quoted, ["tunecourt", *start]))]
    for flag in (" ".join(map(_quoted, words)) for words in flags):
        if len(lines[-1]) + len(flag) < _WIDTH:
            lines[-1] += f" {flag}"
        else:
            lines.append(f"  {flag}")
    return " \\\n".join(lines)


def _fingerprint(table: Fingerprint) -> str:
    mark = digest(json.dumps(table.columns, sort_keys=True))[:16]
    return f"{wording.count(table.rows, 'row')}, {wording.count(len(table.columns), 'column')}, fingerprint {mark}"


def _section(
    how: Sequence[Block],
    contract: Contract,
    terms: Mapping[str, Any],
    tables: Mapping[str, Fingerprint],
    notes: Sequence[str],
    versions: Mapping[str, str],
) -> Section:
    text = "Run this beside the table." if contract.data else f"The table came from no file: save it as {_NO_FILE}."
    facts = [(wording.capital(name), _fingerprint(table)) for name, table in tables.items()]
    facts += [("How it was read", " ".join(notes)), ("Contract, SHA-256", contract.digest())]
    facts += [("Versions", ", ".join(f"{name} {version}" for name, version in versions.items()))] * bool(versions)
    rows = [(name, ", ".join(_values(name, value))) for name, value in terms.items()]
    blocks = [Paragraph(text), *how, Table((), facts), Table((), rows, "The contract's terms")]
    return Section("How can it be reproduced?", blocks, "With one command, from the same table and versions.")


def reproduce_plan(
    plan: Plan, verb: str, flags: Sequence[Sequence[str]], versions: Mapping[str, str], refit: bool = False
) -> Section:
    """For `tune` or `compare`, with the `flags` that are no terms of the contract."""
    contract, terms = plan.contract, _terms(plan.contract)
    unsaved = plan.split.kind == "file" and not contract.holdout
    flags = [*_flags(terms), *[["--holdout", "HOLDOUT"]] * unsaved, *flags, *[["--out", "RUN"]] * refit]
    command = _command([verb, _file(contract.data)], flags) + f"\n{_command(['refit', 'RUN'])}" * refit
    how: list[Block] = [Code(command)]
    if contract.space:
        how += [Paragraph(f"{SPACE_FILE} holds:"), Code(tomli_w.dumps(contract.space).strip())]
    if contract.llm:
        server = " Add --llm-url with the address of its server." * bool(contract.llm_url)
        how.append(Paragraph(f"An LLM may advise otherwise when asked again; llm.jsonl has what it said.{server}"))
    if contract.time_limit:
        how.append(Paragraph("Under a time limit, another machine may finish another number of trials."))
    if contract.trial_timeout:
        how.append(Paragraph("Under a limit on each trial's time, another machine may give other trials."))
    return _section(how, contract, terms, plan.tables, [*plan.notes, wording.split(plan)], versions)


def reproduce_audit(audit: Audit) -> Section:
    contract = audit.contract
    terms = {name: value for name, value in _terms(contract).items() if name in AUDIT_TERMS}
    if audit.run:  # a term at its default is spelled out, since the run may have set another
        flags = [[flag_of(name), each] for name in VERDICT_TERMS for each in _values(name, terms.get(name, []))]
        command = _command(["audit", _file(audit.run), _file(contract.data)], flags)
    else:
        command = _command(["audit", _file(contract.data)], [["--score", audit.score or ""], *_flags(terms)])
    return _section([Code(command)], contract, terms, {"the table": audit.table}, audit.notes, audit.versions)
