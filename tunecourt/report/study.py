"""The audit of an Optuna study, for a terminal and as a page."""

from collections import Counter
from pathlib import Path

from rich.console import RenderableType

from tunecourt.core.space_file import SPACE_FILE
from tunecourt.core.study_audit import StudyAudit
from tunecourt.core.text import some
from tunecourt.report import wording
from tunecourt.report.blocks import effect_charts, findings_table, learning_curve
from tunecourt.report.document import Block, Code, Document, Figure, Headline, Paragraph, Section, Table, Tone
from tunecourt.report.review import space_lines
from tunecourt.report.terminal import finding_rows, plain, table

_MOST_ON_THE_FRONT = 12


def _standing(record: StudyAudit) -> tuple[str, Tone]:
    statuses = Counter(finding.status for finding in record.findings)
    unchecked = f"; {wording.count(statuses['not-run'], 'check')} could not run" * bool(statuses["not-run"])
    if raised := statuses["failed"] + statuses["suspect"]:
        return f"{wording.count(raised, 'check')} found a fault{unchecked}", "bad" if statuses["failed"] else "warn"
    return (f"No fault found{unchecked}", "quiet") if unchecked else ("No fault found", "good")


def _facts(record: StudyAudit) -> list[tuple[str, str]]:
    facts = [("Trials", wording.states(record.trials))]
    if best := record.best:
        direction = "highest" if record.goal.maximize else "lowest"
        score = f"{record.objectives[0]} {wording.figure(best.steps[-1].value)}, the {direction}"
        facts += [("Best trial", f"{best.number}: {score}"), ("Its settings", wording.configuration(best.params))]
    if front := record.front:
        facts.append(("Pareto front", f"trials {some([*map(str, front)], _MOST_ON_THE_FRONT)}"))
    return facts + [("Note", note) for note in record.notes]


def study_summary(record: StudyAudit, path: Path) -> list[RenderableType]:
    parts: list[RenderableType] = [plain(f"Study {record.study}: {_standing(record)[0]}.", "bold"), ""]
    parts += [table(_facts(record)), "", table(finding_rows(record.findings)), ""]
    parts.append(plain(f"Report: {path / 'report.html'}"))
    return parts + (space_lines(record.space_text, str(path / SPACE_FILE)) if record.space_text else [])


def _figures(record: StudyAudit) -> list[Figure]:
    figures = [Figure(f"{len(record.trials):,}", "finished trials", wording.states(record.trials))]
    if best := record.best:
        label = f"best {record.objectives[0]}"
        figures.append(Figure(wording.figure(best.steps[-1].value), label, f"trial {best.number}"))
    if record.luck is not None:
        figures.append(Figure(f"{record.luck:.2g}", "of it is likely luck"))
    return figures


def _next_space(record: StudyAudit) -> Section:
    title, before, after = "What should be searched next?", record.searched_space, record.better_space
    if not (before and after and record.space_text):
        return Section(title, [], "The study shows no space yet.")
    rows = [
        (
            parameter.name,
            parameter.describe(),
            after[parameter.name].describe() if parameter.name in after.names else "left out",
            " ".join(each.reason for each in record.amendments if each.parameter == parameter.name),
        )
        for parameter in before.parameters
    ]
    changed = ", ".join(dict.fromkeys(each.parameter for each in record.amendments))
    blocks: list[Block] = [
        Table(("Parameter", "Searched", "Better", "Why"), rows),
        Paragraph(f"This is {SPACE_FILE}, beside the report.", tone="quiet"),
        Code(record.space_text),
    ]
    return Section(title, blocks, f"The same space, with changes to {changed}." if changed else "The same space.")


def study_document(record: StudyAudit) -> Document:
    (standing, tone), quantity = _standing(record), record.objectives[0]
    opening: list[Block] = [
        Headline(standing, (), tone, _figures(record)),
        findings_table(record.findings),
        Table((), _facts(record)[1:]),
    ]
    sections = [Section("Was the search sound?", opening), _next_space(record)]
    if record.trials:
        leading = [
            effect for effect in sorted(record.effects, key=lambda each: -each.share)[:3] if effect.share >= 0.05
        ]
        shares = ", ".join(f"{effect.parameter} ({effect.share:.0%})" for effect in leading)
        chosen = [record.best.number] if record.best else []
        sections += [
            Section(
                "What does each parameter do?",
                effect_charts(record.effects, quantity),
                f"The score moves most with {shares}." if shares else "The trials do not show it.",
            ),
            Section(
                "How did the search go?",
                learning_curve(record.trials, record.goal, quantity, chosen),
                f"Trial {chosen[0]} was the best; {wording.states(record.trials)}."
                if chosen
                else f"No trial won; {wording.states(record.trials)}.",
            ),
        ]
    if record.storage is None:
        return Document(f"The search of {record.study}", sections, "The checks rest on the trials alone.")
    subtitle = f"Tunecourt read it from {record.storage}, and changed nothing there."
    return Document(f"An audit of the Optuna study {record.study}", sections, subtitle)
