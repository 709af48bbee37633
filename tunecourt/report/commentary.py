"""The LLM's commentary, always labelled as such."""

from tunecourt.core.commentary import Commentary
from tunecourt.core.consultation import Usage
from tunecourt.report import wording
from tunecourt.report.document import Paragraph, Section, Table

_TOPICS = {
    "suspicious_variables": "Suspicious column",
    "metric_fit": "The metric",
    "fragile_explanations": "Fragile reading",
    "next_experiment": "Next experiment",
    "answer": "Answer",
}


def label(commentary: Commentary) -> str:
    if commentary.silence:
        return f"The language model {commentary.model} said nothing: {commentary.silence.rstrip('.')}."
    text = f"Written by the language model {commentary.model}, from the record. It is opinion, and decided nothing."
    if commentary.withheld:
        text += f" Withheld, for a figure that is not in the record: {wording.count(commentary.withheld, 'sentence')}."
    return text if commentary.remarks else f"{text} It had nothing{' more' * bool(commentary.withheld)} to say."


def remarks(commentary: Commentary) -> list[tuple[str, str]]:
    return [(_TOPICS[remark.topic], remark.text) for remark in commentary.remarks]


def commentary_sections(commentary: Commentary | None, usage: Usage | None) -> list[Section]:
    if commentary is None:
        return []
    used = [Paragraph(f"Use of {usage}", tone="quiet")] * bool(usage)
    return [
        Section(
            "An LLM's commentary", [Paragraph(label(commentary), tone="quiet"), Table((), remarks(commentary)), *used]
        )
    ]
