"""Audits after the fact: of a run, of its model on newer rows, of any model's scores, of any Optuna study."""

import hashlib
import json
import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from tunecourt.audits.holdout import SealedHoldout
from tunecourt.audits.judge import Hearing, judge
from tunecourt.core.audit import Audit
from tunecourt.core.contract import AUDIT_TERMS, VERDICT_TERMS, Contract, flag_of
from tunecourt.core.errors import InputError
from tunecourt.core.finding import Finding
from tunecourt.core.verdict import Estimate
from tunecourt.data.fingerprint import fingerprint, row_marks
from tunecourt.data.reading import read_table
from tunecourt.data.roles import directed
from tunecourt.report.html import framed
from tunecourt.report.pages import audit_pages, run_pages
from tunecourt.store.audits import audit_folder, write_audit
from tunecourt.workflows.auditing import Case, run_case, score_case
from tunecourt.workflows.court import look_at, versions
from tunecourt.workflows.request import Table, read_request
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
    out: Out = None,
    **terms: Any,
) -> "Audited | Run | AuditedStudy":
    """Put something that already exists through the checks of `tune`.

    - `audit(data, score="risk", target="default")`: any model's scores, the highest first. Every row is judged.
    - `audit(run, new_data)`: a saved model on later labels, less the rows that it was trained on.
    - `audit(run)`: the run with its findings. Nothing is judged again.
    - `audit(storage=url, study=name)`: an Optuna study, which is only read.

    The report goes to `out`, by default a folder under `runs/`.
    """
    terms = {"groups" if name == "group" else name: value for name, value in terms.items() if value is not None}
    if storage is not None or study is not None:
        if source is not None or score is not None or terms:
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
        return _of_run(source if isinstance(source, Run) else load(source), data, terms, out)
    if data is not None:
        raise InputError(f"With NEW_DATA, the first argument must be a run's folder, and it is not. {_USAGE}")
    if score is None:
        raise InputError(f"Name the column that holds the model's scores with --score, or a run's folder. {_USAGE}")
    _check_terms(terms, AUDIT_TERMS, "an audit, which trains nothing and judges every row")
    request = read_request(source, terms)
    contract = Contract.from_terms(request.contract.model_dump(include={"data", *AUDIT_TERMS}))
    frame = read_table(request.data)
    case = score_case(frame, contract, str(score))
    return _judged(case, frame, out, unmarked=directed(str(score), frame)[0], score=str(score))


def _check_terms(terms: Mapping[str, Any], allowed: tuple[str, ...], where: str) -> None:
    for name in terms:
        if name in Contract.model_fields and name not in allowed:
            raise InputError(f"{flag_of(name)} does not apply to {where}. Drop it.")


def _of_run(run: Run, data: Table | None, terms: Mapping[str, Any], out: Out) -> Audited | Run:
    if data is None:
        if terms:
            raise InputError("A run's terms were frozen before its first trial. To judge by others, give NEW_DATA too.")
        if out is not None:
            _write(out, "", run.record.model_dump_json(), run.result, run_pages(run.record))
        return run
    _check_terms(terms, VERDICT_TERMS, "a saved model, whose contract settled it")
    settled = {name: value for name, value in run.contract.terms().items() if name != "holdout"}
    request = read_request(Contract.from_terms(settled), {**terms, "data": data})
    frame = read_table(request.data)
    case = run_case(frame, request.contract, run)
    return _judged(case, frame, out, run=str(run.path), importance=run.record.importance)


def _judged(case: Case, frame: pd.DataFrame, out: Out, unmarked: str | None = None, **subject: Any) -> Audited:
    """The ledger leaves out the `unmarked` score column: the rows are the same whichever model scored them."""
    contract, evidence, table = case.contract, case.evidence, fingerprint(frame)
    identity = json.dumps([contract.digest(), table.columns, subject.get("score"), _digest(*case.subject)])
    audit_folder(out, contract.target, _digest(identity.encode()))  # a bad --out costs no look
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
    return Audited(_write(out, contract.target, identity, record.projection(), audit_pages(record)), record)


def _digest(*parts: bytes) -> str:
    return hashlib.sha256(b"".join(parts)).hexdigest()


def _write(out: Out, subject: str, identity: str, result: Mapping[str, Any], pages: Mapping[str, str]) -> Path:
    path = audit_folder(out, subject, digest := _digest(identity.encode()))
    write_audit(path, digest, {"result.json": json.dumps(result, indent=1, allow_nan=False) + "\n", **pages})
    return path
