"""What acting on the top of the ranking brings, in cases or money."""

from tunecourt.core.verdict import Benefit, Estimate, Verdict
from tunecourt.report import wording
from tunecourt.report.document import Block, Figure, Gauge, Paragraph, Table
from tunecourt.report.subject import Subject


def a_case(subject: Subject, verdict: Verdict) -> str:
    contract = subject.contract
    if subject.target.kind != "two-valued":
        end = f"{contract.first}est {wording.share(verdict.top_share)}"
        return f"A case is a row whose {contract.target} is truly in the {end}."
    return f"A case is a row whose {contract.target} is {'not ' * (contract.first == 'low')}{subject.target.positive}."


def _unit(subject: Subject, benefit: Benefit) -> str:
    if benefit.unit == "money":
        return "in added profit" if benefit.incremental else "in margin less cost"
    if benefit.unit == "target":
        change = "added" if subject.contract.first == "high" else "avoided"
        return f"in {change if benefit.incremental else 'total'} {subject.contract.target}"
    return f"cases {'caused' if benefit.incremental else 'found'}"


def _amounts(benefit: Benefit, estimate: Estimate, sign: str = "") -> tuple[str, str]:
    """A value and its interval. Cases are whole."""
    if "cases" in benefit.unit and estimate.high - estimate.low >= 2:
        value, low, high = (f"{each:{sign}z,.0f}" for each in (estimate.value, estimate.low, estimate.high))
        return value, f"{low} to {high}"
    return wording.middle(estimate, sign), wording.span(estimate, sign)


def _amount(benefit: Benefit, estimate: Estimate, sign: str = "") -> str:
    return "{} ({})".format(*_amounts(benefit, estimate, sign))


def benefit_figure(subject: Subject, verdict: Verdict) -> Figure | None:
    if not (benefit := verdict.benefit):
        return None
    rival = benefit.baseline
    value, span = _amounts(benefit, rival.gain, "+")
    label = f"{_unit(subject, benefit)} in the top {wording.share(verdict.top_share)}"
    if rival.gain.low <= 0 <= rival.gain.high:
        return Figure("No clear gain", label, f"{span} against {subject.briefly(rival)}")
    return Figure(value, label, f"{span} against {subject.briefly(rival)}")


def benefit_answer(subject: Subject, verdict: Verdict, benefit: Benefit) -> str:
    gain, rival = benefit.baseline.gain, subject.briefly(benefit.baseline)
    ours, theirs = (_amounts(benefit, each)[0] for each in (benefit.champion, benefit.baseline.score))
    top = f"the top {wording.share(verdict.top_share)}"
    amounts = f"{ours} {_unit(subject, benefit)} in {top}, against {theirs} by {rival}"
    if gain.low > 0:
        answer = f"{amounts}: {_amount(benefit, gain, '+')}."
    elif gain.high < 0:
        answer = f"Worse: {amounts}: {_amount(benefit, gain, '+')}."
    else:
        answer = f"No gain is shown in {top}: the difference from {rival} could be anything from "
        answer += f"{_amounts(benefit, gain, '+')[1]} {_unit(subject, benefit)}."
    return answer + " This assumes that nobody buys unprompted." * (benefit.unit == "money" and not benefit.incremental)


def benefit_blocks(subject: Subject, verdict: Verdict, benefit: Benefit) -> list[Block]:
    rival, weight = benefit.baseline, subject.contract.weight
    rows = [
        (wording.capital(name), _amount(benefit, amount), Gauge(amount.value, tone=tone), gain)  # type: ignore[arg-type]
        for name, amount, tone, gain in (
            (subject.name, benefit.champion, "", ""),
            (subject.called(rival), rival.score, "quiet", _amount(benefit, rival.gain, "+")),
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
