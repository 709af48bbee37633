"""Did the search help: its trials, its parameters' effects, its Pareto front and the LLM's advice."""

import re
from collections.abc import Sequence

from tunecourt.core.advice import ADVICE_FILE, Advice, Revision, Ruling, Span
from tunecourt.core.record import Plan, RunRecord
from tunecourt.core.space import SearchSpace
from tunecourt.report import glossary, wording
from tunecourt.report.blocks import effect_charts, findings_table, learning_curve
from tunecourt.report.document import Axis, Block, Cell, Chart, Paragraph, Plot, Row, Section, Series, Table, Tone
from tunecourt.report.gains import standing
from tunecourt.report.wording import figure


def search(record: RunRecord) -> Section:
    plan, verdict, chosen = record.plan, record.verdict, [member.trial for member in record.champion]
    quantity = f"validation {glossary.name(wording.objective(plan.contract))}"
    text = (
        f"{wording.search(record)} A trial tests one setting of the model on the development rows. "
        "These validation scores chose the model, so they flatter it."
    )
    text += f" {glossary.ROBUST_GAIN}" * quantity.endswith(wording.ROBUST_GAIN)
    blocks: list[Block] = [Paragraph(text + f" {glossary.OBJECTIVE}" * (quantity == "validation J"))]
    blocks += learning_curve(record.trials, plan.goal, quantity, chosen)
    blocks.append(findings_table(wording.raised(record.all_findings, "search-", "space-", "advice-")))
    space = space_table(plan, record.revisions)
    blocks.append(Section("What each parameter does", [*effect_charts(record.effects, quantity), space]))
    if record.front:
        blocks.append(_front(record, quantity))
    members = [(str(m.trial), f"{m.trees:,}", wording.configuration(m.params)) for m in record.champion]
    blocks.append(Section("The chosen settings", [Table(("Trial", "Rounds", "Settings"), members)]))
    if plan.advice or record.revisions:
        blocks.append(advice_section(plan.advice, record.revisions))
    answer = re.sub("`(.*?)`", r"“\1”", verdict.tuning or "") if verdict else wording.SEALED
    tone: Tone = standing(verdict.untuned.gain)[1] if verdict and verdict.untuned else ""
    return Section("Did the search help?", blocks, answer, "" if tone == "warn" else tone)


def space_table(plan: Plan, revisions: Sequence[Revision] = ()) -> Table:
    region = revisions[-1].region if revisions else plan.regions[-1]
    rows = [(parameter.name, parameter.describe()) for parameter in region.parameters]
    return Table(("Parameter", "Values"), rows, "The space that was searched" + ", at the end" * bool(revisions))


def _front(record: RunRecord, quantity: str) -> Section:
    measures, complete = record.plan.goal.also_minimize, [t for t in record.trials if t.state == "complete"]
    front, beaten = ([t for t in complete if (t.number in record.front) == side] for side in (True, False))
    chosen = [t for t in complete if t.number in {member.trial for member in record.champion}]

    def plot(measure: str) -> Plot:
        x, y = ({t.number: t.measures[measure] for t in complete}, {t.number: t.steps[-1].value for t in complete})
        series = [
            Series(name, mark, [x[t.number] for t in trials], [y[t.number] for t in trials], colour=colour)  # type: ignore[arg-type]
            for name, mark, trials, colour in (
                ("beaten on every count", "dots", beaten, "grey"),
                ("Pareto front", "dots", front, 0),
                ("chosen", "rings", chosen, 1),
            )
        ]
        axis = Axis(f"{glossary.MEASURES.get(measure, measure)}, lower is better", log=measure == "size")
        return Plot(axis, Axis(f"{quantity} ({glossary.direction(record.plan.goal.maximize)})"), series)

    rows = [(str(t.number), figure(t.steps[-1].value), *(figure(t.measures[m]) for m in measures)) for t in front]
    caption = "No other trial beats those on the Pareto front on every count at once."
    table = Table(("Trial on the front", quantity, *measures), rows)
    return Section("The trade-off", [Chart(caption, [*map(plot, measures)], None), table])


def advice_section(advice: Advice | None, revisions: Sequence[Revision] = ()) -> Section:
    """The opening advice, and each version of the space after it. An adviser's words are quoted, never checked."""
    written = advice is not None and advice.model == ADVICE_FILE
    blocks = _opening(advice, written) if advice else []
    if revisions:
        blocks.append(Section("At the checkpoints", [block for each in revisions for block in _checkpoint(each)]))
    return Section("The advice" if written else "The LLM's advice", blocks)


def _opening(advice: Advice, written: bool) -> list[Block]:
    source = f"A language model ({advice.model}) saw column names and aggregates of the development rows, and"
    text = (
        f"{ADVICE_FILE.capitalize() if written else source} offered {wording.count(len(advice.rulings), 'item')} of "
        "advice. Code ruled on each. Its reasons are quoted, not checked."
    )
    remarks = [ruling for ruling in advice.rulings if ruling.kind == "critique" and ruling.accepted]
    blocks: list[Block] = [
        Paragraph(text),
        Table(("Critique of the space", "Its remark"), [(ruling.subject, ruling.rationale) for ruling in remarks]),
        _rulings([ruling for ruling in advice.rulings if ruling not in remarks]),
    ]
    if any(ruling.accepted and ruling.kind in ("range", "preference") for ruling in advice.rulings):
        text = "The search favours preferred values at first, and only while the advice's trials beat the others."
        blocks += [Paragraph(text, "The space after this advice."), _version(advice.region, advice.preferred)]
    return blocks


def _checkpoint(revision: Revision) -> list[Block]:
    outcome = "The space changed." if revision.changes else "The space stayed as it was."
    said = f"The LLM said: “{revision.reason}” " * bool(revision.reason)
    blocks: list[Block] = [
        Paragraph(said + outcome, f"After {revision.after_trials} trials."),
        _rulings(revision.rulings),
    ]
    return [*blocks, _version(revision.region, revision.preferred)] if revision.changes else blocks


def _rulings(rulings: Sequence[Ruling]) -> Table:
    measured = any(ruling.evidence for ruling in rulings)
    rows: list[Row] = [
        (
            Cell(ruling.subject, ruling.kind),
            ruling.rationale,
            Cell("accepted", ruling.reason, "good") if ruling.accepted else Cell("rejected", ruling.reason, "bad"),
            *([ruling.evidence] if measured else []),
        )
        for ruling in rulings
    ]
    return Table(("Item", "Its reason", "Ruling", *["What was measured"] * measured), rows)


def _version(region: SearchSpace, preferred: Sequence[Span]) -> Table:
    spans = {span.name: span.describe() for span in preferred}
    rows = [(parameter.name, parameter.describe(), spans.get(parameter.name, "")) for parameter in region.parameters]
    return Table(("Parameter", "Values", "Preferred"), rows)
