"""What was left out, and what the model rests on."""

from collections.abc import Mapping, Sequence

from tunecourt.core.finding import Finding
from tunecourt.core.schema import LeftOut
from tunecourt.core.text import some
from tunecourt.report import wording
from tunecourt.report.blocks import findings_table
from tunecourt.report.document import Block, Gauge, Paragraph, Row, Section, Table, Tone

_MOST_NAMED, _MOST_DRAWN = 4, 10


def _answer(excluded: Sequence[LeftOut], leaks: Sequence[Finding]) -> str:
    suspected = {column for finding in leaks for column in finding.columns}
    leaking = [item.column for item in excluded if "leak" in item.reason and item.column in suspected]
    others = [item for item in excluded if item.column not in leaking]
    if leaking:
        rest = f" {wording.count(len(others), 'more column')} for other reasons." if others else ""
        answer = f"{some(leaking, _MOST_NAMED)}, for signs of giving the answer away.{rest}"
    elif len(others) > _MOST_NAMED:
        answer = f"{len(others):,} columns, none of them as a leak."
    else:
        answer = f"{wording.left_out_of(others) or 'Nothing'}."
    return answer + " A question about a leak is still open." * any(finding.blocks for finding in leaks)


def left_out(
    excluded: Sequence[LeftOut],
    leaks: Sequence[Finding],
    importance: Mapping[str, float] | None = None,
    lead: str = "",
) -> Section:
    """`leaks` are the leakage checks that found something. `lead` opens the answer."""
    rows = [(", ".join(names), reason) for reason, names in wording.by_reason(excluded).items()]
    blocks: list[Block] = [Table(("Columns", "Why"), rows)]
    if leaks:
        text = (
            "A leak is a column that gives the answer away, usually because it is filled in after the outcome. "
            "It makes a model look good in tests and fail in use."
        )
        blocks.append(Section("Signs of leaks", [Paragraph(text, tone="quiet"), findings_table(leaks)]))
    if importance:
        blocks.append(_rests_on(importance))
    tone: Tone = "warn" if any(finding.blocks for finding in leaks) else ""
    return Section("What was left out, and why?", blocks, lead + _answer(excluded, leaks), tone)


def _rests_on(importance: Mapping[str, float]) -> Section:
    names = list(importance)
    rows: list[Row] = [(name, f"{importance[name]:.0%}", Gauge(importance[name])) for name in names[:_MOST_DRAWN]]
    text = "Some leaks show in no statistic. Is each of these columns known at the moment that a row is ranked?"
    blocks: list[Block] = [Paragraph(text), Table(("Column", "Share of its learning", ""), rows)]
    if rest := names[_MOST_DRAWN:]:
        blocks.append(Paragraph(f"{', '.join(rest)}.", "It also sees:", "quiet"))
    return Section("What the model rests on", blocks)
