"""Should we use it, and what may be claimed."""

from collections.abc import Sequence

from tunecourt.core.verdict import Calibration, Verdict
from tunecourt.report import glossary, wording
from tunecourt.report.benefit import a_case, benefit_figure
from tunecourt.report.document import (
    Axis,
    Block,
    Cell,
    Chart,
    Figure,
    Headline,
    Paragraph,
    Plot,
    Section,
    Series,
    Table,
    Tone,
)
from tunecourt.report.gains import standing
from tunecourt.report.subject import Subject
from tunecourt.report.ties import ties_answer
from tunecourt.report.wording import figure

_RULINGS: dict[str, tuple[str, Tone]] = {
    "pass": ("Yes", "good"),
    "fail": ("No", "bad"),
    "inconclusive": ("Not on this evidence", "warn"),
}
_USES = {
    "order": ("an order", "These rows should come before those."),
    "propensity": ("a propensity", "This row has a 30% chance."),
    "value": ("a value", "This row is worth so much."),
    "effect": ("a causal effect", "Acting on the top rows changes more outcomes."),
}


def _in_plain_words(subject: Subject, verdict: Verdict) -> str:
    rival = verdict.baselines[0]
    found = f"{subject.name} is {standing(rival.gain)[0]} than {subject.briefly(rival)}"
    if verdict.outcome == "pass":
        link = "and" if rival.gain.low > 0 else "but"
        return f"{wording.capital(found)}, {link} it meets the terms set for a pass."
    if rival.gain.low > 0:
        return f"Overall {found} on these rows, but that is not enough for a pass."
    return f"{wording.capital(found)}."


def decision(subject: Subject, notices: Sequence[str] = (), validation: float | None = None) -> Section:
    """`notices` are what a reader must know before the verdict. `validation` stands in for a sealed holdout's score."""
    notices = [*notices, *(finding.message for finding in wording.raised(subject.findings, "data-generated"))]
    blocks: list[Block] = [Paragraph(notice, tone="warn") for notice in notices]
    meaning = glossary.meaning(subject.contract.metric or "")
    if verdict := subject.verdict:
        answer, tone = _RULINGS[verdict.outcome]
        rows = wording.count(verdict.rows, subject.row)
        value, span = wording.parts(verdict.score)
        figures = [Figure(value, f"{subject.metric} on {rows}", span)]
        rival = verdict.baselines[0]
        gain = f"the gain is {rival.gain:+}"
        label = f"{subject.metric} of {subject.briefly(rival)}"
        figures.append(Figure(wording.like(rival.score.value, verdict.score), label, gain))
        figures += filter(None, [benefit_figure(subject, verdict)])
        blocks.append(
            Headline(
                f"{answer}. Verdict: {verdict.outcome}",
                [_in_plain_words(subject, verdict), *verdict.reasons],
                tone,
                figures,
            )
        )
        blocks += [Paragraph(ties_answer(subject))] if verdict.ties else []
        counts_cases = subject.target.kind == "two-valued" or (verdict.benefit and "cases" in verdict.benefit.unit)
        case = f"{a_case(subject, verdict)} " if counts_cases else ""
        explanation = f"{case}{meaning} {wording.ranges(verdict.look, verdict.level)}"
    else:
        lines = ["Validation scores chose the model, so they flatter it. Run without --no-judge to have it judged."]
        lines += [finding.message for finding in subject.findings if finding.blocks]
        lines += [f"In validation its {subject.metric} was {figure(validation)}."] * (validation is not None)
        blocks.append(Headline("Not yet. No verdict: the holdout is sealed", lines))
        explanation = meaning
    return Section("Should we use it?", [*blocks, Paragraph(explanation, tone="quiet")])


def claims_answer(verdict: Verdict) -> str:
    earned, unearned = ([_USES[use.kind][0] for use in verdict.claims if use.earned == side] for side in (True, False))
    if not earned:
        return "Nothing: no reading of the scores is shown to hold."
    denied = f" Not {wording.listed(unearned, 'or')}." if unearned else ""
    if verdict.claim and (verdict.uplift or verdict.profit):
        return f"{wording.capital(verdict.claim)}: {wording.listed(earned)}.{denied}"
    return f"{wording.capital(wording.listed(earned))}.{denied}"


def claims(subject: Subject) -> Section:
    title, verdict = "What may be claimed?", subject.verdict
    if not verdict or not verdict.claims:
        return Section(title, [], "Nothing: no claim was tested." if verdict else wording.SEALED)
    rows = [
        (
            Cell(wording.capital(_USES[use.kind][0]), wording.quoted(_USES[use.kind][1])),
            Cell("yes", tone="good") if use.earned else Cell("no", tone="bad"),
            use.reason,
        )
        for use in verdict.claims
    ]
    blocks: list[Block] = [Table(("Reading the scores as", "Allowed", "Why"), rows)]
    if verdict.calibration:
        blocks.append(_calibration(verdict.calibration))
    return Section(title, blocks, claims_answer(verdict), "good" if any(u.earned for u in verdict.claims) else "warn")


def _calibration(calibration: Calibration) -> Section:
    curve, chances = calibration.curve, calibration.brier is not None
    error = f"{100 * calibration.error:.1f} percentage points" if chances else figure(calibration.error)
    text = f"Rows with like predictions were set against what happened. The two differ by {error} on average."
    if chances:
        text += f" The {glossary.meaning('brier')} Here it is {figure(calibration.brier)}"
        if calibration.brier_of_base_rate is not None:
            text += f", against {figure(calibration.brier_of_base_rate)} for giving every row the overall rate"
        text += "."
    x = [band.predicted for band in curve]
    y, low, high = ([getattr(band.observed, part) for band in curve] for part in ("value", "low", "high"))
    series = [Series("as predicted", "dashes", x, x, colour="grey"), Series("observed", "dots", x, y, low, high)]
    plot = Plot(Axis("predicted", percent=chances), Axis("what happened", percent=chances), series)
    rows = [(figure(band.predicted), f"{band.observed}", f"{band.rows:,}") for band in curve]
    caption = "Where the dots lie on the dashed line, a prediction can be taken at face value."
    chart = Chart(caption, [plot], Table(("Predicted", "Observed", "Rows"), rows))
    return Section("Do the predictions come true?", [Paragraph(text), chart])
