"""What was not checked, and then every check."""

from collections import Counter
from collections.abc import Sequence

from tunecourt.core.finding import Finding
from tunecourt.report import wording
from tunecourt.report.blocks import findings_table
from tunecourt.report.document import Block, Bullets, Paragraph, Section

_OUTCOMES = {"passed": "passed", "suspect": "raised a doubt", "leak": "found a leak", "failed": "failed"}
_WORLD = (
    "No check can tell whether the target measures what you care about, or whether the future will be like these rows."
)


def tally(findings: Sequence[Finding]) -> str:
    counts = Counter("leak" if f.status == "failed" and f.code.startswith("leak-") else f.status for f in findings)
    ran = wording.listed([f"{counts[status]} {outcome}" for status, outcome in _OUTCOMES.items() if counts[status]])
    if not counts["not-run"]:
        return f"Every check ran: {ran}."
    return f"{wording.count(counts['not-run'], 'check')} did not run." + f" Of the others, {ran}." * bool(ran)


def unchecked(findings: Sequence[Finding], scope: str = "", sealed: bool = False) -> Section:
    gaps = list(dict.fromkeys(finding.message for finding in findings if finding.status == "not-run"))
    blocks: list[Block] = [Bullets(gaps), Paragraph(scope, "What the ranges cover." * bool(scope)), Paragraph(_WORLD)]
    text = (
        "A check that did not run never counts as passed, and a leak that was left out does not count against the "
        "verdict. The manual's checks.md explains each code."
    )
    blocks.append(Section("All checks", [Paragraph(text, tone="quiet"), findings_table(findings)]))
    answer = "Anything that needs the holdout: the score, the gain, the groups." if sealed else tally(findings)
    return Section("What was not checked?", blocks, answer)
