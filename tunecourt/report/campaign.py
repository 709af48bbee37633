"""Whom to select: the effect and the profit of the top, beside the other ways to choose, and the most profitable K."""

from tunecourt.core.verdict import Estimate, Profit, Standing, Uplift, Verdict
from tunecourt.report import wording
from tunecourt.report.document import Block, Cell, Gauge, Paragraph, Row, Section, Table
from tunecourt.report.subject import Subject

_PROPENSITY = "Targeting by propensity ranks by a model of who has the outcome, whatever the arm."


def _table(subject: Subject, standing: Standing | None, chosen: str, quantity: str) -> list[Block]:
    if standing is None:
        return [Paragraph(f"{chosen} holds one arm only, so nothing can be measured there.")]

    def row(name: str, score: Estimate, gain: Estimate | None = None) -> Row:
        gauge = Gauge(score.value, (score.low, score.high), 0.0, "quiet" if gain else "")
        lead = Cell(f"{gain:+}", tone="good" if gain.low > 0 else "bad" if gain.high < 0 else "") if gain else Cell("")
        return wording.capital(name), f"{score}" if score.low < score.high else f"{score.value:g}", gauge, lead

    rows = [row(subject.name, standing.score), *(row(r.name, r.score, r.gain) for r in standing.rivals)]
    return [Table((chosen, quantity, "", wording.capital(f"{subject.name}'s gain")), rows)]


def _top(share: float) -> str:
    return f"the top {wording.share(share)}"


def _against(standing: Standing) -> str:
    rivals = [f"{rival.gain:+} against {rival.name}" for rival in standing.rivals if rival.score.low < rival.score.high]
    return f" That is {wording.listed(rivals)}." if rivals else ""


def uplift_answer(verdict: Verdict) -> str:
    if not verdict.uplift or not (top := verdict.uplift.at_top):
        return ""
    return f"In {_top(verdict.top_share)}, treated less untreated is {top.score:+} a row.{_against(top)}"


def best_answer(verdict: Verdict) -> str:
    if not (profit := verdict.profit) or profit.best_share is None:
        return ""
    if not profit.best_share:
        return "No one: no row's expected profit is above zero."
    chosen = f"The {wording.share(profit.best_share)} of rows whose expected profit is above zero"
    if not (best := profit.at_best):
        return f"{chosen} are all in one arm, so their profit is not measured."
    what = "in added profit" if profit.incremental else "in margin less cost, if nobody buys unprompted"
    return f"{chosen} bring {best.score} {what}.{_against(best)}"


def _uplift(subject: Subject, verdict: Verdict, uplift: Uplift) -> Section:
    blocks: list[Block] = [Paragraph(uplift_answer(verdict))] * bool(uplift.at_top)
    blocks += _table(subject, uplift.at_top, wording.capital(_top(verdict.top_share)), "Treated less untreated, a row")
    blocks += _table(subject, uplift.qini, "The whole ranking", "Qini area")
    note = "Selecting everyone gives the average effect. Selecting at random gives a Qini area of 0."
    note += f" {_PROPENSITY} It is reported, and decides nothing." * bool(uplift.qini and uplift.qini.rivals)
    return Section("What does the treatment change?", [*blocks, Paragraph(note, tone="quiet")])


def _profit(subject: Subject, verdict: Verdict, profit: Profit) -> Section:
    quantity = "Added profit" if profit.incremental else "Margin less cost"
    blocks: list[Block] = []
    notes = [f"These are totals over the {wording.count(verdict.rows, subject.row)}."]
    if answer := best_answer(verdict):
        blocks.append(Paragraph(answer, "The most profitable selection."))
    if profit.best_share:
        blocks += _table(subject, profit.at_best, "Expected profit above zero", quantity)
        notes.append(
            f"{wording.capital(subject.name)} expected {wording.figure(profit.expected)} from its selection, which no "
            f"outcome of these rows helped to choose."
        )
    blocks += _table(subject, profit.at_top, wording.capital(_top(verdict.top_share)), quantity)
    notes += ["With no experiment, none of this is a campaign's gain."] * (not profit.incremental)
    return Section("How many should be selected?", [*blocks, Paragraph(" ".join(notes), tone="quiet")])


def campaign_sections(subject: Subject, verdict: Verdict) -> list[Block]:
    sections: list[Block] = [_uplift(subject, verdict, verdict.uplift)] if verdict.uplift else []
    return [*sections, *([_profit(subject, verdict, verdict.profit)] if verdict.profit else [])]
