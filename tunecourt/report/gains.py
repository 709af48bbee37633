"""How much better than the baseline, and whether it will last."""

from tunecourt.core.verdict import Estimate, Rival, Verdict
from tunecourt.report import glossary, wording
from tunecourt.report.benefit import benefit_answer, benefit_blocks
from tunecourt.report.campaign import campaign_sections
from tunecourt.report.document import Axis, Block, Cell, Chart, Gauge, Paragraph, Plot, Section, Series, Table, Tone
from tunecourt.report.subject import Subject
from tunecourt.report.wording import figure

_MOST_DRIFTS = 8


def standing(gain: Estimate) -> tuple[str, Tone]:
    if gain.low > 0:
        return "better", "good"
    return ("worse", "bad") if gain.high < 0 else ("not shown to be better", "warn")


def _metric_answer(subject: Subject, rival: Rival) -> str:
    return f"In {subject.metric} it is {standing(rival.gain)[0]} than {subject.briefly(rival)}: {rival.gain:+}."


def gains(subject: Subject) -> Section:
    title, verdict = f"How much better than {subject.baseline}?", subject.verdict
    if not verdict:
        return Section(title, [], wording.SEALED)
    blocks: list[Block] = []
    answer, tone = _metric_answer(subject, verdict.baselines[0]), standing(verdict.baselines[0].gain)[1]
    if benefit := verdict.benefit:
        blocks += benefit_blocks(subject, verdict, benefit)
        # The verdict is on the metric, so the metric is heard too where the top tells another story.
        at_the_top = standing(benefit.baseline.gain)[1]
        answer = benefit_answer(subject, verdict, benefit) + f" {answer}" * (at_the_top != tone)
        tone = tone if at_the_top == tone else "warn"
    if not subject.contract.rule:
        text = "No rule in use today was named with --rule, so nothing here shows a gain over present practice."
        blocks.append(Paragraph(text))
    blocks += campaign_sections(subject, verdict)
    blocks.append(Section(f"Measured in {subject.metric}", [*_scores(subject, verdict), *_deciles(subject, verdict)]))
    if lasting := [*_steadiness(subject, verdict), *_drift(subject, verdict)]:
        blocks.append(Section("Will it last?", lasting))
    return Section(title, blocks, answer, tone)


def _scores(subject: Subject, verdict: Verdict) -> list[Block]:
    def row(name: str, score: Estimate, gain: Estimate | None) -> tuple[str, str, Gauge, Cell]:
        gauge = Gauge(score.value, (score.low, score.high), tone="quiet" if gain else "")
        return (
            wording.capital(name),
            f"{score}",
            gauge,
            Cell(f"{gain:+}", tone=standing(gain)[1] if gain.high < 0 else "") if gain else Cell(""),
        )

    rivals = filter(None, (*verdict.baselines, verdict.untuned))
    rows = [row(subject.name, verdict.score, None), *(row(subject.called(r), r.score, r.gain) for r in rivals)]
    metric = f"{subject.metric} ({glossary.direction(subject.maximize)})"
    note = (
        f"A gain is positive when {subject.name} does better, and is shown when its range is clear of zero. "
        "All were scored on the same rows, so a gain can be shown even where two scores' ranges overlap."
    )
    header = ("Ranked by", metric, "", wording.capital(f"{subject.name}'s gain"))
    return [Table(header, rows), Paragraph(note, tone="quiet")]


def _quantity(subject: Subject) -> str:
    contract, target = subject.contract, subject.target
    if target.kind == "two-valued":
        quantity = "share of cases"
    else:
        quantity = f"mean {'level of ' * bool(target.levels)}{wording.quoted(contract.target)}"
        if contract.first == "low":
            quantity = f"{quantity}, counted down from {figure(target.reflected_about)}"
    return f"treated less untreated: {quantity}" if contract.treatment else quantity


def _deciles(subject: Subject, verdict: Verdict) -> list[Block]:
    if not verdict.deciles:
        return []
    names = [{"champion": subject.name, "baseline": subject.baseline}.get(key, key) for key in verdict.deciles]
    means, quantity = list(verdict.deciles.values()), _quantity(subject)
    tenths = [str(number) for number in range(1, len(means[0]) + 1)]
    series = [
        Series(name, "bars", range(len(tenths)), values, colour="grey" if index else 0)
        for index, (name, values) in enumerate(zip(names, means, strict=True))
    ]
    y = Axis(quantity, percent=subject.target.kind == "two-valued")
    plot = Plot(Axis("tenth of the ranking (1 is the top)", names=tenths), y, series)
    rows = [(tenth, *map(figure, values)) for tenth, *values in zip(tenths, *means, strict=True)]
    figures = Table(("Tenth of the ranking", *(f"By {name}: {quantity}" for name in names)), rows)
    return [Chart("A good ranking falls steeply from left to right.", [plot], figures)]


def _steadiness(subject: Subject, verdict: Verdict) -> list[Block]:
    facts = []
    if (earlier := verdict.earlier_score) is not None:
        score, fell = verdict.score, wording.raised(subject.findings, "holdout-gap")
        gap = "That is worse by more than chance explains." if fell else "It is not shown to have got worse."
        then = f"{subject.metric} was {wording.like(earlier, score)} {subject.earlier}"
        facts.append(("Then and now", f"{then}, and is {score} on the {subject.row}s. {gap}"))
    if len(scores := [period.score.value for period in verdict.periods if period.score]) > 1:
        low, high = (wording.like(end(scores), verdict.score) for end in (min, max))
        text = f"{subject.metric} runs from {low} to {high} over {len(scores)} periods, which the next section lists."
        facts.append(("Over time", text))
    if verdict.top_overlap is not None:
        text = f"{verdict.top_overlap:.0%} of the top {wording.share(verdict.top_share)} stay there"
        facts.append(("Trained again", f"{text} when the model learns from another sample of the same rows."))
    doubts = wording.raised(subject.findings, "drift-target", "stability-")
    return [*([Table((), facts)] if facts else []), *(Paragraph(each.message, tone="warn") for each in doubts)]


def _drift(subject: Subject, verdict: Verdict) -> list[Block]:
    if not verdict.drift:
        return []
    shifted = [drift for drift in verdict.drift if drift.shifted]
    how_many = f"{len(shifted):,}" if shifted else "None"
    text = (
        f"{how_many} of {wording.count(len(verdict.drift), 'column')} clearly changed from the training rows to the "
        f"{subject.row}s."
    )
    text += " A change is the share of rows that would need another value for the two to match." * bool(shifted)
    rows = [(d.column, f"{d.distance:.0%}", Gauge(d.distance, tone="warn")) for d in shifted[:_MOST_DRIFTS]]
    return [Paragraph(text), Table(("The columns that changed most", "Change", ""), rows)]
