"""Summaries of a screen. Users' text goes in as plain text, never as markup or control codes."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from rich.console import Console, RenderableType
from rich.table import Table
from rich.text import Text

from tunecourt.core.audit import Audit
from tunecourt.core.finding import Finding
from tunecourt.core.record import RunRecord
from tunecourt.core.reviews import Comparison, Review
from tunecourt.core.verdict import Slice
from tunecourt.report import wording

_COLOURS = {"pass": "green", "fail": "red", "inconclusive": "yellow"}
_MOST_ROWS = 6


def plain(text: str, style: str = "") -> Text:
    return Text("".join(char if char.isprintable() else " " for char in text), style)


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


def _spread(slices: Sequence[Slice]) -> str:
    tested = sorted(((item.score.value, item) for item in slices if item.score), key=lambda pair: pair[0])
    if not tested:
        return f"{len(slices)}, all too small to test"
    ends = dict.fromkeys(f"{wording.figure(v)} ({item.column} {item.label})" for v, item in (tested[0], tested[-1]))
    return f"{' to '.join(ends)}; {len(tested)} of {len(slices)} large enough to test"


def run_summary(record: RunRecord, path: Path) -> list[RenderableType]:
    plan, verdict = record.plan, record.verdict
    parts: list[RenderableType] = [] if record.refit_rows is None else [plain(wording.refit(record), "bold yellow")]
    facts = []
    if verdict:
        parts.append(plain(f"Verdict: {verdict.outcome.upper()}", f"bold {_COLOURS[verdict.outcome]}"))
        parts += [*(plain(reason) for reason in verdict.reasons), ""]
        header = (f"On {verdict.rows:,} holdout rows", plan.contract.metric or "", "The champion's gain")
        parts.append(table(wording.rivals(verdict), header))
        facts += [("Tuning", verdict.tuning or ""), ("Holdout", wording.look(verdict.look, verdict.level))]
        sliced = {"Groups": verdict.groups, "Periods": verdict.periods, "Entities": verdict.entities}
        facts += [(title, _spread(slices)) for title, slices in sliced.items() if slices]
    else:
        parts.append(plain("Verdict: none. The holdout is sealed; run without --no-judge to open it.", "bold"))
        best = record.trials[record.champion[0].trial].measures["metric"]
        facts.append(
            ("Validation", f"{plan.contract.metric} {wording.figure(best)}, which flatters: it chose the trial")
        )
    facts += [("Rests on", wording.rests_on(record)), ("Search", wording.search(record))]
    facts.append(("Best trial", wording.configuration(record.best_params)))
    if plan.excluded:
        facts.append(("Left out", wording.left_out(plan, _MOST_ROWS)))
    said = verdict.reasons if verdict else ()
    notable = finding_rows(
        finding
        for finding in record.all_findings
        if finding.status != "passed" and finding.message not in said and not finding.code.startswith("subgroup-")
    )
    facts += notable[:_MOST_ROWS] + [("", f"and {len(notable) - _MOST_ROWS} more findings")] * (
        len(notable) > _MOST_ROWS
    )
    parts += ["", table(facts)]
    if record.front:
        names = ("metric", *plan.goal.also_minimize)
        front = [[str(n), *(wording.figure(record.trials[n].measures[m]) for m in names)] for n in record.front]
        parts += ["", table(front, ("Pareto front: trial", *names))]
    return [*parts, "", plain(f"Report: {path / 'report.html'}")]


def review_summary(review: Review) -> list[RenderableType]:
    plan = review.plan
    facts = [("Table", " ".join(plan.notes)), ("Split", wording.split(plan)), ("Baseline", review.baseline)]
    facts += [("Features", str(len(plan.features))), ("Left out", wording.left_out(plan) or "nothing")]
    facts.append(("Space", "; ".join(f"{p.name} {p.describe()}" for p in plan.regions[-1].parameters)))
    for ruling in plan.advice.rulings if plan.advice else ():
        facts.append(
            ("accepted" if ruling.accepted else "rejected", f"{ruling.kind} {ruling.subject} ({ruling.reason})")
        )
    lines = wording.arithmetic(review.budget, plan.contract.metric or "", review.baseline)
    facts += [("" if index else "Budget", line) for index, line in enumerate(lines)]
    return [table(facts), "", table(finding_rows(plan.findings))]


def run_audit(record: RunRecord, path: Path) -> list[RenderableType]:
    *summary, report = run_summary(record, path)
    return [*summary, table(finding_rows(record.all_findings)), "", report]


def audit_summary(audit: Audit, path: Path) -> list[RenderableType]:
    lines = [f"Verdict: {audit.verdict.outcome.upper()}", *audit.verdict.reasons]
    return [*map(plain, lines), table(finding_rows(audit.findings)), plain(f"Report: {path / 'report.html'}")]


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
    facts += finding_rows(finding for finding in comparison.findings if finding.status != "passed")[:_MOST_ROWS]
    sentences = [plain(contrast.sentence, "" if n else "bold") for n, contrast in enumerate(comparison.contrasts)]
    return [*sentences, "", table(rows, header), "", table(facts), "", plain(f"Report: {path / 'report.html'}")]
