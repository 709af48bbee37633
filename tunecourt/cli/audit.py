"""`tunecourt audit`."""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer

import tunecourt
from tunecourt.cli.flags import given, with_terms
from tunecourt.cli.options import (
    NOT_A_PASS,
    AsJson,
    Check,
    Out,
    ShowPrompts,
    TrustModel,
    in_panel,
    print_prompts,
    print_result,
)
from tunecourt.core.contract import AUDIT_TERMS, COMMENTARY_TERMS
from tunecourt.core.errors import InputError


def _subject(metavar: str, help: str) -> Any:
    return in_panel("What to audit", metavar=metavar, help=help)


def _audit(
    source: Annotated[Path | None, typer.Argument(metavar="[DATA|RUN]", help="A table, or a run's folder.")] = None,
    data: Annotated[Path | None, typer.Argument(metavar="[NEW_DATA]", help="Later labelled rows, for a run.")] = None,
    score: Annotated[str | None, _subject("COL", "Any model's scores, the highest first; COL:low reverses.")] = None,
    storage: Annotated[str | None, _subject("URL", "An Optuna database or journal file. It is only read.")] = None,
    study: Annotated[str | None, _subject("NAME", "The study there, if it holds several.")] = None,
    ask: Annotated[
        str | None, _subject("TEXT", "A question about a run, for an LLM to answer from its record.")
    ] = None,
    show_prompts: ShowPrompts = False,
    trust_model: TrustModel = False,
    out: Out = None,
    as_json: AsJson = False,
    check: Check = False,
    **terms: Any,
) -> None:
    """Audit any model's scores, a run, its model on newer rows, or an Optuna study.

    \b
    tunecourt audit scored.csv --score risk --target default --group region
    tunecourt audit runs/churn
    tunecourt audit runs/churn june.csv
    tunecourt audit runs/churn --ask "why did region 4 fail?" --llm MODEL
    tunecourt audit --storage sqlite:///optuna.db --study xgboost
    """
    from tunecourt.workflows.asking import Said
    from tunecourt.workflows.audit import Audited
    from tunecourt.workflows.run import Run

    if check and (storage or study or (data is None and score is None and (ask or given(terms)))):
        raise InputError("--check needs a verdict, which neither a study nor an LLM's words give. Drop it.")
    subject: dict[str, Any] = {
        "score": score,
        "storage": storage,
        "study": study,
        "ask": ask,
        "trust_model": trust_model,
    }
    done = tunecourt.audit(source, data, **subject, show_prompts=show_prompts, out=out, **given(terms))
    if isinstance(done, list):
        if score or data:
            print("The request holds the verdict, so this was a look. Repeating it is free.", file=sys.stderr)
        return print_prompts(done)
    if isinstance(done, Said):
        return print_result(as_json, done.result, lambda terminal: terminal.said(done.commentary, done.usage)[1:])
    if isinstance(done, Audited):
        print_result(as_json, done.result, lambda terminal: terminal.audit_summary(done.record, done.path))
    elif isinstance(done, Run):
        print_result(as_json, done.result, lambda terminal: terminal.run_audit(done.record, out or done.path))
    else:
        from tunecourt.report.study import study_summary

        return print_result(as_json, done.result, lambda _: study_summary(done.record, done.path))
    if check and done.verdict != "pass":
        raise typer.Exit(NOT_A_PASS)


audit = with_terms(_audit, AUDIT_TERMS + COMMENTARY_TERMS)
