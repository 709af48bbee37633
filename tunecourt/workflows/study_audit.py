"""Audit anyone's Optuna study."""

import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from tunecourt.audits.space_engine import amendments_for_tune
from tunecourt.core.amendment import amended
from tunecourt.core.finding import Finding
from tunecourt.core.record import Plan
from tunecourt.core.space import Params, SearchSpace
from tunecourt.core.space_file import SPACE_FILE
from tunecourt.core.study_audit import StudyAudit
from tunecourt.core.text import digest
from tunecourt.models import xgboost_space
from tunecourt.models.engine import engine_of
from tunecourt.optimizer.foreign import Translated, translated
from tunecourt.optimizer.standings import contenders, pareto_front
from tunecourt.optimizer.storages import read_study
from tunecourt.optimizer.study import STUDY_NAME
from tunecourt.report.html import framed, html
from tunecourt.report.pages import pages
from tunecourt.report.study import study_document
from tunecourt.store.audits import audit_folder, write_audit
from tunecourt.store.folder import RunFolder, StudyPointer, result_file
from tunecourt.workflows.scrutiny import NEGLIGIBLE_IN_A_RUN, Scrutiny, scrutinise


@dataclass(frozen=True, repr=False)
class AuditedStudy:
    """`path` is the folder that holds the report and the better space."""

    path: Path
    record: StudyAudit

    @property
    def findings(self) -> tuple[Finding, ...]:
        return self.record.findings

    @property
    def best_params(self) -> Params:
        """Empty where no trial is complete."""
        return self.record.best.params if self.record.best else {}

    @property
    def space(self) -> SearchSpace | None:
        """The better space, which `optimize` takes. None where no finished trial has a parameter."""
        return self.record.better_space

    @property
    def space_file(self) -> Path | None:
        return self.path / SPACE_FILE if self.space else None

    @property
    def result(self) -> dict[str, Any]:
        """The object that `--json` prints."""
        return self.record.projection() | {"space_file": str(self.space_file) if self.space_file else None}

    def __repr__(self) -> str:
        raised = ", ".join(f.code for f in self.findings if f.status in ("failed", "suspect")) or "nothing raised"
        return f"<AuditedStudy {self.record.study!r}: {len(self.record.trials)} trials; {raised}; in {self.path}>"

    def _repr_html_(self) -> str:
        return framed(html(study_document(self.record)))


def audit_study(storage: Any, study: str | None = None, *, out: str | os.PathLike[str] | None = None) -> AuditedStudy:
    """Check how an Optuna study searched, and write a report and a better space to `out`.

    `storage` is a database URL, the path of an SQLite or journal file, an Optuna storage or a Study. It is only read.
    `study` may be left out where the storage holds one.
    """
    stored = read_study(storage, study)
    if stored.file and stored.name == STUDY_NAME and (pointer := StudyPointer.beside(stored.file)):
        raise pointer.elsewhere
    found, negligible = translated(stored), 0.0
    plan = RunFolder(stored.file.parent).plan() if found.own and stored.file else None
    if found.own:
        found, negligible = _as_tunecourt_ran_it(found, plan), NEGLIGIBLE_IN_A_RUN
    identity = digest(repr((stored.name, found.goal, found.space, found.trials)))
    path = audit_folder(out, stored.name, identity)

    record = audit_trials(found, stored.name, stored.where, plan, negligible)
    audited = AuditedStudy(path, record)
    write_audit(path, identity, result_file(audited.result) | study_files(record))
    return audited


def study_files(record: StudyAudit) -> dict[str, str]:
    """The report and the better space."""
    return pages(study_document(record)) | ({SPACE_FILE: record.space_text} if record.space_text else {})


def audit_trials(
    found: Translated, name: str, where: str | None, plan: Plan | None = None, negligible: float = 0.0
) -> StudyAudit:
    scrutiny = _scrutiny(found, plan, negligible) if found.space else None
    message = "Nothing was checked: the study has no finished trial with a parameter."
    return StudyAudit(
        study=name,
        storage=where,
        objectives=found.objectives,
        goal=found.goal,
        notes=found.notes,
        trials=found.trials,
        best=next(iter(contenders(found.trials, found.goal)), None),
        front=tuple(trial.number for trial in pareto_front(found.trials, found.goal))
        if found.goal.also_minimize
        else (),
        luck=scrutiny.luck if scrutiny else None,
        findings=scrutiny.findings
        if scrutiny
        else (Finding(code="search-effects", status="not-run", message=message),),
        effects=scrutiny.effects if scrutiny else (),
        searched_space=found.space,
        better_space=scrutiny.better_space if scrutiny else None,
        amendments=scrutiny.amendments if scrutiny else (),
    )


def _scrutiny(found: Translated, plan: Plan | None, negligible: float) -> Scrutiny:
    assert found.space
    if plan and set(found.space.names) <= set((legal := engine_of(plan.contract).legal).names):
        return scrutinise(found.space, found.trials, found.goal, legal=legal, negligible=negligible)
    if not xgboost_space.is_for_xgboost(found.space.names):
        return scrutinise(found.space, found.trials, found.goal, negligible=negligible)
    legal = xgboost_space.legal_for(found.space.names)
    scrutiny = scrutinise(found.space, found.trials, found.goal, legal=legal, negligible=negligible)
    last = amendments_for_tune(scrutiny.better_space)
    better = SearchSpace(parameters=amended(scrutiny.better_space.parameters, last))
    return replace(scrutiny, better_space=better, amendments=(*scrutiny.amendments, *last))


def _as_tunecourt_ran_it(found: Translated, plan: Plan | None) -> Translated:
    """Its study holds the engine's whole legal space. The region that was searched is in the plan beside it."""
    assert found.space
    region = plan.regions[-1] if plan else xgboost_space.REGION
    tables = {name: table for name, table in region.to_tables().items() if name in found.space.names}
    if len(tables) < len(found.space.names):
        return found
    region = SearchSpace.from_tables(tables)
    # A warm start may lie outside the region.
    if sum(region.objection(trial.params) is None for trial in found.trials) <= len(found.trials) / 2:
        return found
    if plan is None:
        return replace(found, space=region)
    objectives = (plan.contract.metric or "value", *plan.goal.also_minimize)
    return replace(found, space=region, goal=plan.goal, objectives=objectives)
