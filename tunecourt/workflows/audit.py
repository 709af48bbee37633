"""Audits after the fact: of a run, of its model on newer rows, of any model's scores, of any Optuna study."""

import json
import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from tunecourt.agent.client import Entry
from tunecourt.agent.narrate import comment
from tunecourt.audits.holdout import SealedHoldout
from tunecourt.audits.judge import Hearing, judge
from tunecourt.core.audit import Audit
from tunecourt.core.contract import (
    AUDIT_TERMS,
    COMMENTARY_TERMS,
    LLM_TERMS,
    LOOSE_TERMS,
    READING_TERMS,
    VERDICT_TERMS,
    Contract,
    flag_of,
)
from tunecourt.core.errors import InputError
from tunecourt.core.finding import Finding
from tunecourt.core.limits import MOST_TRIALS
from tunecourt.core.text import digest
from tunecourt.core.verdict import Estimate
from tunecourt.data.dictionary import read_dictionary
from tunecourt.data.fingerprint import fingerprint, row_marks
from tunecourt.data.reading import open_table, read_table
from tunecourt.data.roles import directed
from tunecourt.report.html import framed
from tunecourt.report.pages import audit_pages, run_pages
from tunecourt.store.audits import audit_folder, write_audit
from tunecourt.store.folder import log_file, result_file
from tunecourt.workflows.adviser import open_client
from tunecourt.workflows.asking import Said, ask_about_run, prompts_about_run
from tunecourt.workflows.auditing import Case, run_case, score_case
from tunecourt.workflows.court import look_at, versions
from tunecourt.workflows.request import Request, Table, given_terms, read_request
from tunecourt.workflows.run import Run, load

if TYPE_CHECKING:
    from tunecourt.workflows.study_audit import AuditedStudy

Out = str | os.PathLike[str] | None
_USAGE = "Give DATA --score COL, a RUN, a RUN and NEW_DATA, or --storage URL."


@dataclass(frozen=True, repr=False)
class Audited:
    path: Path
    record: Audit

    @property
    def verdict(self) -> str:
        """`pass`, `fail` or `inconclusive`. `record.verdict` has the evidence."""
        return self.record.verdict.outcome

    @property
    def holdout(self) -> Estimate:
        """The score on the judged rows."""
        return self.record.verdict.score

    @property
    def findings(self) -> tuple[Finding, ...]:
        return self.record.findings

    @property
    def result(self) -> dict[str, Any]:
        """The content of `result.json`."""
        return self.record.projection()

    def __repr__(self) -> str:
        return f"<Audit {self.path}: {self.verdict}, {self.record.contract.metric} {self.holdout}>"

    def _repr_html_(self) -> str:
        return framed((self.path / "report.html").read_text(encoding="utf-8"))


def audit(
    source: Table | Contract | Run | None = None,
    data: Table | None = None,
    *,
    score: str | None = None,
    storage: Any = None,
    study: str | None = None,
    ask: str | None = None,
    show_prompts: bool = False,
    trust_model: bool = False,
    out: Out = None,
    **terms: Any,
) -> "Audited | Run | Said | AuditedStudy | list[Entry]":
    """Put something that already exists through the checks of `tune`.

    - `audit(data, score="risk", target="default")`: any model's scores, the highest first. Every row is judged.
    - `audit(run, new_data)`: a saved model on later labels, less the rows that it was trained on.
    - `audit(run)`: the run with its findings. Nothing is judged again.
    - `audit(run, ask="why did region 4 fail?")`: an LLM's answer from the record; with `llm` alone, a commentary.
    - `audit(storage=url, study=name)`: an Optuna study, which is only read.

    The report goes to `out`, by default a folder under `runs/`.
    """
    terms = given_terms(terms)
    if storage is not None or study is not None:
        if any(each is not None for each in (source, score, ask)) or terms or show_prompts:
            raise InputError(f"The audit of a study takes no table and no term of a contract. {_USAGE}")
        from tunecourt.workflows.study_audit import audit_study  # late, since only this needs Optuna

        if storage is None:
            raise InputError("Say where the study is stored, with --storage URL.")
        return audit_study(storage, study, out=out)
    if source is None:
        raise InputError(f"There is nothing to audit. {_USAGE}")
    if isinstance(source, Run) or (isinstance(source, str | os.PathLike) and Path(source).expanduser().is_dir()):
        if score is not None:
            raise InputError(f"A run brings its own scores, so it takes no --score. {_USAGE}")
        run = source if isinstance(source, Run) else load(source)
        run = replace(run, trust_model=True) if trust_model else run
        if data is None:
            return _of_run(run, ask, terms, out, show_prompts)
    else:
        run = None
    if ask is not None:
        raise InputError("--ask answers from a run's own record. Give the run's folder alone.")
    if run is None and data is not None:
        raise InputError(f"With NEW_DATA, the first argument must be a run's folder, and it is not. {_USAGE}")
    if run is None and score is None:
        raise InputError(f"Name the column that holds the model's scores with --score, or a run's folder. {_USAGE}")
    request = _request_for_run(run, data, terms) if run else _request_for_scores(source, terms)
    frame, exchanges, shown = _rows(request, run), list[Entry](), list[Entry]()
    dictionary = read_dictionary(request.describe, list(frame.columns))
    client = open_client(request.contract, exchanges.append, show=shown.append if show_prompts else None)
    if run:
        with run.running():
            case = run_case(frame, request.contract, run)
        record, identity = _judged(case, frame, out, run=str(run.path), importance=run.record.importance)
    else:
        case = score_case(frame, request.contract, str(score))
        record, identity = _judged(case, frame, out, unmarked=directed(str(score), frame)[0], score=str(score))
    if client:
        record = record.model_copy(update={"commentary": comment(client, record, dictionary), "usage": client.usage})
    if show_prompts:
        return shown
    files = audit_pages(record) | log_file(exchanges)
    return Audited(_write(out, record.contract.target, identity, record.projection(), files), record)


def _rows(request: Request, run: Run | None) -> pd.DataFrame:
    if run is None:
        return read_table(request.data, request.contract.reading)
    table = open_table(request.data, request.contract.reading)
    return table.match(run.record.plan.tables["the table"].columns).read()


def _check_terms(terms: Mapping[str, Any], allowed: tuple[str, ...], where: str) -> None:
    for name in terms:
        if name in Contract.model_fields and name not in allowed:
            raise InputError(f"{flag_of(name)} does not apply to {where}. Drop it.")


def _request_for_scores(source: Table | Contract, terms: Mapping[str, Any]) -> Request:
    _check_terms(
        terms, allowed := AUDIT_TERMS + COMMENTARY_TERMS, "an audit, which trains nothing and judges every row"
    )
    request = read_request(source, terms)
    return replace(request, contract=Contract.from_terms(request.contract.model_dump(include={"data", *allowed})))


def _request_for_run(run: Run, data: Table | None, terms: Mapping[str, Any]) -> Request:
    """An LLM comments only where this command names one."""
    _check_terms(terms, VERDICT_TERMS + COMMENTARY_TERMS + READING_TERMS, "a saved model, whose contract settled it")
    loose = (*LOOSE_TERMS, *READING_TERMS, "llm")
    settled = {name: value for name, value in run.contract.terms().items() if name not in loose}
    settled |= run.contract.reading.of_values().model_dump() | {"budget": min(run.contract.budget, MOST_TRIALS)}
    return read_request(Contract.from_terms(settled), {**terms, "data": data})


def _of_run(
    run: Run, ask: str | None, terms: Mapping[str, Any], out: Out, show_prompts: bool
) -> Run | Said | list[Entry]:
    _check_terms(
        terms, (*LLM_TERMS, "describe"), "a run, whose terms were frozen before its first trial, unless with NEW_DATA"
    )
    if show_prompts:
        return prompts_about_run(run, ask, terms)
    if ask is not None or terms:
        if out is not None:
            raise InputError("The LLM's words are printed, and logged in the run's folder. Drop --out.")
        return ask_about_run(run, ask, terms)
    if out is not None:
        _write(out, "", digest(run.record.model_dump_json()), run.result, run_pages(run.record))
    return run


def _judged(
    case: Case, frame: pd.DataFrame, out: Out, unmarked: str | None = None, **subject: Any
) -> tuple[Audit, str]:
    """The record, and what identifies it. The ledger ignores the `unmarked` score: any model would score these rows."""
    contract, evidence, table = case.contract, case.evidence, fingerprint(frame)
    identity = digest(
        json.dumps([contract.digest(), table.columns, subject.get("score"), digest(b"".join(case.subject))])
    )
    audit_folder(out, contract.target, identity)  # a bad --out costs no look
    marks = row_marks(case.side.frame.drop(columns=[unmarked] if unmarked else []), case.side.rows)
    rows, look = look_at(SealedHoldout(case.rows, marks), contract, evidence.baseline_name, case.subject)
    hearing = Hearing(case.problem.metric, case.problem.schema, rows, look, case.training)
    verdict, findings = judge(hearing, contract, case.target, evidence)
    record = Audit(
        contract=contract,
        table=table,
        target=case.target,
        notes=tuple(case.notes),
        excluded=tuple(case.excluded),
        findings=(*evidence.findings, *findings),
        verdict=verdict,
        versions=versions(),
        **subject,
    )
    return record, identity


def _write(out: Out, subject: str, identity: str, result: Mapping[str, Any], pages: Mapping[str, str]) -> Path:
    path = audit_folder(out, subject, identity)
    write_audit(path, identity, {**result_file(result), **pages})
    return path
