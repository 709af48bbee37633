"""What acting on the top of the ranking brings, in cases or money."""

from tunecourt.core.verdict import Benefit, Estimate, Verdict
from tunecourt.report import wording
from tunecourt.report.document import Block, Figure, Gauge, Paragraph, Table
from tunecourt.report.subject import Subject


def a_case(subject: Subject, verdict: Verdict) -> str:
    contract, target = subject.contract, subject.target
    if target.kind == "two-valued":
        value = f"{'not ' * (contract.first == 'low')}{target.positive}"
    else:
        value = f"truly in the {contract.first}est {wording.share(verdict.top_share)}"
    return f"A case is a row where {wording.quoted(contract.target)} is {value}."


def _caveat(benefit: Benefit) -> str:
    """Without an experiment, money is no campaign's gain."""
    return ", if nobody buys unprompted" * (benefit.unit == "money" and not benefit.incremental)


def _unit(subject: Subject, benefit: Benefit) -> str:
    if benefit.unit == "money":
        return "in added profit" if benefit.incremental else "in margin less cost"
    if benefit.unit == "target":
        change = "added" if subject.contract.first == "high" else "avoided"
        return f"in {change if benefit.incremental else 'total'} {wording.quoted(subject.contract.target)}"
    return "added cases" if benefit.incremental else "cases"


def _places(benefit: Benefit) -> int:
    """Cases are whole, unless there are very few. The wider interval decides: a top full of cases has a narrow one."""
    wider = max(benefit.champion, benefit.baseline.score, key=lambda each: each.high - each.low)
    return 0 if "cases" in benefit.unit and wider.high - wider.low >= 2 else wording.places(wider)


def _amounts(benefit: Benefit, estimate: Estimate, sign: str = "") -> tuple[str, str]:
    return wording.parts(estimate, sign, _places(benefit))


def _gain(benefit: Benefit) -> Estimate:
    """Readers subtract the two totals as they are printed, so the difference is that of the rounded totals."""
    ours, theirs = (round(each.value, _places(benefit)) for each in (benefit.champion, benefit.baseline.score))
    return benefit.baseline.gain.model_copy(update={"value": ours - theirs})


def _amount(benefit: Benefit, estimate: Estimate, sign: str = "") -> str:
    return "{} ({})".format(*_amounts(benefit, estimate, sign))


def benefit_figure(subject: Subject, verdict: Verdict) -> Figure | None:
    if not (benefit := verdict.benefit):
        return None
    rival = benefit.baseline
    value, span = _amounts(benefit, _gain(benefit), "+")
    label = f"{_unit(subject, benefit)} in the top {wording.share(verdict.top_share)}"
    note = f"{span} against {subject.briefly(rival)}{_caveat(benefit)}"
    return Figure("No clear change" if rival.gain.low <= 0 <= rival.gain.high else value, label, note)


def benefit_answer(subject: Subject, verdict: Verdict, benefit: Benefit) -> str:
    gain, rival, unit = _gain(benefit), subject.briefly(benefit.baseline), _unit(subject, benefit)
    top = f"the top {wording.share(verdict.top_share)}"
    if not subject.contract.weight:
        top += f" ({wording.count(round(verdict.top_share * verdict.rows), 'row')})"
    if gain.low <= 0 <= gain.high:
        span = _amounts(benefit, gain, "+")[1]
        return f"In {top} no difference from {rival} is shown: it could be from {span} {unit}{_caveat(benefit)}."
    size = gain if gain.low > 0 else Estimate(value=-gain.value, low=-gain.high, high=-gain.low)
    (ours, _), (theirs, _), (value, span) = (
        _amounts(benefit, e) for e in (benefit.champion, benefit.baseline.score, size)
    )
    difference = f"{value} {'more' if gain.low > 0 else 'less'} ({span}){_caveat(benefit)}"
    answer = f"{wording.capital(top)} brings {ours} {unit}, against {theirs} by {rival}: {difference}."
    if benefit.champion.low <= 0 < benefit.champion.value:
        answer += f" The {ours} itself is not shown to be above zero ({_amounts(benefit, benefit.champion)[1]})."
    return answer


def benefit_blocks(subject: Subject, verdict: Verdict, benefit: Benefit) -> list[Block]:
    rival, weight = benefit.baseline, subject.contract.weight
    rows = [
        (wording.capital(name), _amount(benefit, amount), Gauge(amount.value, tone=tone), gain)  # type: ignore[arg-type]
        for name, amount, tone, gain in (
            (subject.name, benefit.champion, "", ""),
            (subject.called(rival), rival.score, "quiet", _amount(benefit, _gain(benefit), "+")),
        )
    ]
    unit = wording.capital(_unit(subject, benefit).removeprefix("in "))
    header = (f"The top {wording.share(verdict.top_share)} chosen by", unit, "", "Difference")
    notes = [f"These are totals over the {wording.count(verdict.rows, subject.row)}."]
    notes += [f"Rows count in proportion to the column {weight}, scaled so that the average row counts once."] * bool(
        weight
    )
    notes += [a_case(subject, verdict)] * ("cases" in benefit.unit)
    if benefit.incremental:
        notes.append("The experiment measured them against rows that were left alone.")
    elif benefit.unit == "money":
        notes.append(
            "The money counts every outcome in the top, those that would have come anyway too. "
            "What a campaign would add can only be measured by an experiment."
        )
    else:
        notes.append("Finding such rows does not show that acting on them changes anything.")
    return [Table(header, rows), Paragraph(" ".join(notes), tone="quiet")]
