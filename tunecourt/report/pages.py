"""The files of each kind of report, by name."""

from tunecourt.core.audit import Audit
from tunecourt.core.record import RunRecord
from tunecourt.core.reviews import Comparison
from tunecourt.report.comparison import comparison_document
from tunecourt.report.document import Document
from tunecourt.report.html import html
from tunecourt.report.markdown import markdown
from tunecourt.report.questions import audit_document, run_document


def pages(document: Document) -> dict[str, str]:
    return {"report.html": html(document), "report.md": markdown(document)}


def run_pages(record: RunRecord) -> dict[str, str]:
    return pages(run_document(record))


def audit_pages(audit: Audit) -> dict[str, str]:
    return pages(audit_document(audit))


def comparison_pages(comparison: Comparison) -> dict[str, str]:
    return pages(comparison_document(comparison))
