"""The report of a run or an audit: a committee's questions, in order."""

from tunecourt.core.audit import Audit
from tunecourt.core.record import RunRecord
from tunecourt.report import blocks, wording
from tunecourt.report.document import Block, Document, Headline


def run_document(record: RunRecord) -> Document:
    verdict, plan = record.verdict, record.plan
    lines = [wording.refit(record)] if record.refit_rows is not None else []
    title = f"Verdict: {verdict.outcome}" if verdict else "No verdict: the holdout is sealed"
    parts: list[Block] = [Headline(title, [*lines, *(verdict.reasons if verdict else ())])]
    parts += blocks.learning_curve(record.trials, plan.goal, "validation score")
    return Document(plan.contract.target, [*parts, blocks.findings_table(record.all_findings)])


def audit_document(audit: Audit) -> Document:
    headline = Headline(f"Verdict: {audit.verdict.outcome}", audit.verdict.reasons)
    return Document(audit.contract.target, [headline, blocks.findings_table(audit.findings)])
