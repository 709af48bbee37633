"""Summaries of a screen. Users' text goes in as plain text, never as markup or control codes."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from rich.console import Console, RenderableType
from rich.table import Table
from rich.text import Text

from tunecourt.core.audit import Audit
from tunecourt.core.commentary import Commentary
from tunecourt.core.consultation import Usage
from tunecourt.core.finding import Finding
from tunecourt.core.record import RunRecord
from tunecourt.core.reviews import Comparison
from tunecourt.core.text import printable
from tunecourt.core.verdict import Verdict
from tunecourt.report import wording
from tunecourt.report.benefit import benefit_answer
from tunecourt.report.campaign import best_answer, uplift_answer
from tunecourt.report.checks import tally
from tunecourt.report.commentary import label, remarks
from tunecourt.report.decision import claims_answer
from tunecourt.report.served import served_answer
from tunecourt.report.subject import Subject
from tunecourt.report.ties import ties_answer, ties_of_arms

_COLOURS = {"pass": "green", "fail": "red", "inconclusive": "yellow"}
_MOST_ROWS, _MOST_FINDINGS = 6, 4
_UNTIMED = " Time was not tested: see --time."


def plain(text: str, style: str = "") -> Text:
    return Text(printable(text), style)


def show(parts: Iterable[RenderableType], stderr: bool = False) -> None:
    console = Console(stderr=stderr, highlight=False)
    piped = not console.is_terminal and not console.is_jupyter
    if piped:
        console.width = 200
    for part in parts:
        if piped and isinstance(part, Table):  # without the padding that ends each line
            rows = ("".join(cell.text for cell in line).rstrip() for line in console.render_lines(part))
            part = Text("\n".join(rows))
        console.print(part, soft_wrap=isinstance(part, Text))


def table(rows: Iterable[Sequence[str]], header: Sequence[str] = ()) -> Table:
    grid = Table(box=None, pad_edge=False, show_header=bool(header))
    rows = list(rows)
    for index in range(len(header or rows[0])):
        grid.add_column(
            plain(header[index]) if header else "", overflow="fold", style="" if header or index else "bold"
        )
    for row in rows:
        grid.add_row(*map(plain, row))
    return grid


def finding_rows(findings: Iterable[Finding]) -> list[tuple[str, str]]:
    return [(finding.status, finding.message) for finding in wording.by_urgency(tuple(findings))]


def _verdict(subject: Subject, verdict: Verdict) -> list[RenderableType]:
    rivals = filter(None, (*verdict.baselines, verdict.untuned))
    rows = [(subject.name, f"{verdict.score}", ""), *((subject.called(r), f"{r.score}", f"{r.gain:+}") for r in rivals)]
    header = (
        f"On {wording.count(verdict.rows, subject.row)}",
        subject.contract.metric or "",
        wording.capital(f"{subject.name}'s gain"),
    )
    headline = plain(f"Verdict: {verdict.outcome.upper()}", f"bold {_COLOURS[verdict.outcome]}")
    return [headline, *map(plain, verdict.reasons), "", table(rows, header)]


def _facts(subject: Subject) -> list[tuple[str, str]]:
    """A fact with no text is not shown."""
    facts = []
    if verdict := subject.verdict:
        facts = [
            ("Ties", ties_answer(subject)),
            ("Benefit", benefit_answer(subject, verdict, verdict.benefit) if verdict.benefit else ""),
            ("Uplift", uplift_answer(verdict)),
            ("Best K", best_answer(verdict)),
            ("May claim", claims_answer(verdict) if verdict.claims else ""),
            ("Groups", served_answer(subject, verdict)[0]),
            ("Holdout", wording.look(verdict.look, verdict.level) + _UNTIMED * (subject.contract.time is None)),
            ("Tuning", verdict.tuning or ""),
        ]
    facts.append(("Rests on", wording.rests_on(subject.importance)))
    return [*facts, ("Left out", wording.left_out_of(subject.excluded, _MOST_ROWS))]


def _brief(finding: Finding) -> Finding:
    """What leaving out a leak costs is for the report: it takes several lines."""
    evidence, cut, _ = finding.message.partition(" Left out ")
    return finding.model_copy(update={"message": f"{evidence} Left out; --keep overrules that."}) if cut else finding


def _notable(subject: Subject) -> list[tuple[str, str]]:
    """The findings that the lines above have not told, and a count of the rest."""
    told = subject.verdict.reasons if subject.verdict else ()
    raised = [f for f in wording.raised(subject.findings, "") if f.message not in told]
    outages = [
        ("no advice", f.message) for f in subject.findings if f.code.startswith("advice-") and f.status == "not-run"
    ]
    notable = finding_rows(_brief(finding) for finding in raised if not finding.code.startswith("subgroup-"))
    more = f"{wording.count(len(notable) - _MOST_FINDINGS, 'more finding')} in the report. "
    return [
        *notable[:_MOST_FINDINGS],
        *outages,
        ("Checks", more * (len(notable) > _MOST_FINDINGS) + tally(subject.findings)),
    ]


def said(commentary: Commentary | None, usage: Usage | None) -> list[RenderableType]:
    """The LLM's remarks under their label, and what it used."""
    parts: list[RenderableType] = []
    if commentary:
        parts = ["", plain(label(commentary), "dim"), *([table(rows)] if (rows := remarks(commentary)) else [])]
    return parts + [plain(f"LLM use, {usage}", "dim")] * bool(usage)


def _report(path: Path) -> list[RenderableType]:
    return ["", plain(f"Report: {path / 'report.html'}")]


def _run(record: RunRecord, findings: Sequence[tuple[str, str]]) -> list[RenderableType]:
    subject = Subject.of_run(record)
    parts: list[RenderableType] = [] if record.refit_rows is None else [plain(wording.refit(record), "bold yellow")]
    facts = _facts(subject)
    if record.verdict:
        parts += _verdict(subject, record.verdict)
    else:
        parts.append(plain("Verdict: none. The holdout is sealed; run without --no-judge to open it.", "bold"))
        best = wording.figure(wording.validation(record))
        facts.insert(0, ("Validation", f"{subject.contract.metric} {best}, which flatters: it chose the trial"))
    facts += [("Search", wording.search(record)), ("Best trial", wording.configuration(record.best_params))]
    parts += ["", table(fact for fact in (*facts, *findings) if fact[1])]
    if record.front:
        names = ("metric", *record.plan.goal.also_minimize)
        front = [[str(n), *(wording.figure(record.trials[n].measures[m]) for m in names)] for n in record.front]
        parts += ["", table(front, ("Pareto front: trial", *names))]
    return parts


def run_summary(record: RunRecord, path: Path) -> list[RenderableType]:
    return [*_run(record, _notable(Subject.of_run(record))), *said(record.commentary, record.usage), *_report(path)]


def run_audit(record: RunRecord, path: Path) -> list[RenderableType]:
    """The summary with every finding and its code, the passed ones too."""
    checks = [(finding.status, finding.code, finding.message) for finding in wording.by_urgency(record.all_findings)]
    found = table(checks, ("Status", "Check", "What it found"))
    return [*_run(record, ()), "", found, *said(record.commentary, record.usage), *_report(path)]


def audit_summary(audit: Audit, path: Path) -> list[RenderableType]:
    subject = Subject.of_audit(audit)
    facts = (fact for fact in (*_facts(subject), *_notable(subject)) if fact[1])
    return [*_verdict(subject, audit.verdict), "", table(facts), *said(audit.commentary, audit.usage), *_report(path)]


def comparison_summary(comparison: Comparison, path: Path) -> list[RenderableType]:
    contract = comparison.plan.contract
    rows = [
        (
            arm.name,
            f"{arm.score}",
            ", ".join(map(wording.figure, arm.by_seed)) if arm.curves else "",
            ", ".join(f"{curve.seconds[-1]:.1f}" for curve in arm.curves),
        )
        for arm in comparison.arms
    ]
    header = (
        f"{contract.budget} trials, {comparison.rows:,} holdout rows",
        contract.metric or "",
        "By seed",
        "Seconds",
    )
    facts = [("Holdout", wording.look(comparison.look, comparison.level))]
    facts += [("Ties", ties)] if (ties := ties_of_arms(comparison.arms)) else []
    facts += finding_rows(finding for finding in comparison.findings if finding.status != "passed")[:_MOST_ROWS]
    sentences = [plain(contrast.sentence, "" if n else "bold") for n, contrast in enumerate(comparison.contrasts)]
    return [*sentences, "", table(rows, header), "", table(facts), *said(None, comparison.usage), *_report(path)]
