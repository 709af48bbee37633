"""The report of a comparison."""

from tunecourt.core.reviews import Comparison
from tunecourt.report import blocks
from tunecourt.report.document import Document, Headline


def comparison_document(comparison: Comparison) -> Document:
    headline = Headline("Strategies compared", [contrast.sentence for contrast in comparison.contrasts])
    return Document(comparison.plan.contract.target, [headline, blocks.findings_table(comparison.findings)])
