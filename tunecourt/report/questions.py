"""The report of a run or an audit: a committee's questions, in order."""

from tunecourt.core.audit import Audit
from tunecourt.core.record import RunRecord
from tunecourt.report import wording
from tunecourt.report.checks import unchecked
from tunecourt.report.columns import left_out
from tunecourt.report.commentary import commentary_sections
from tunecourt.report.decision import claims, decision
from tunecourt.report.document import Document
from tunecourt.report.gains import gains
from tunecourt.report.reproduction import reproduce_audit, reproduce_plan
from tunecourt.report.search import search
from tunecourt.report.served import served
from tunecourt.report.shapes import shape_sections
from tunecourt.report.subject import Subject

_PROVISOS = ("leak-training", "score-direction")
"""The verdict of an audit cannot be read without these findings."""


def run_document(record: RunRecord) -> Document:
    subject, plan, verdict = Subject.of_run(record), record.plan, record.verdict
    refit = record.refit_rows is not None
    sections = [
        decision(subject, [wording.refit(record)] if refit else [], wording.validation(record)),
        claims(subject),
        gains(subject),
        served(subject),
        left_out(subject.excluded, wording.raised(subject.findings, "leak-"), subject.importance),
        *shape_sections(record),
        search(record),
        unchecked(subject.findings, verdict.scope if verdict else "", sealed=not verdict),
        reproduce_plan(plan, "tune", [] if verdict else [["--no-judge"]], record.versions, refit),
        *commentary_sections(record.commentary, record.usage),
    ]
    title = f"A model that ranks {wording.purpose(plan.contract, plan.target)}"
    return Document(title, sections, wording.provenance(plan, judged=bool(verdict)))


def audit_document(audit: Audit) -> Document:
    subject = Subject.of_audit(audit)
    provisos = [f.message for f in audit.findings if f.code in _PROVISOS and f.status != "passed" and not f.blocks]
    lead = "" if audit.run else "Which columns the score uses is not known. Kept from being the baseline: "
    sections = [
        decision(subject, provisos),
        claims(subject),
        gains(subject),
        served(subject),
        left_out(subject.excluded, wording.raised(subject.findings, "leak-"), subject.importance, lead),
        unchecked(subject.findings, audit.verdict.scope),
        reproduce_audit(audit),
        *commentary_sections(audit.commentary, audit.usage),
    ]
    audited = (
        f"the model of the run {wording.file_name(audit.run)}"
        if audit.run
        else f"the scores in the column {audit.score}"
    )
    source = f" of {wording.file_name(audit.contract.data)}" if audit.contract.data else ""
    title = f"An audit of a ranking {wording.purpose(audit.contract, audit.target)}"
    rows = wording.count(audit.verdict.rows, subject.row)
    return Document(title, sections, f"Tunecourt judged {audited} on {rows}{source}.")
