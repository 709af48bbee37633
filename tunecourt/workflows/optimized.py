"""What the search of a function found, as Python users hold it."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from tunecourt.core.advice import Advice
from tunecourt.core.errors import InputError
from tunecourt.core.finding import Finding
from tunecourt.core.space import Params, SearchSpace
from tunecourt.core.trial import Ending, Goal, Trial
from tunecourt.optimizer.standings import contenders, pareto_front, why_none_won
from tunecourt.workflows.tables import trials_table

if TYPE_CHECKING:
    from tunecourt.core.study_audit import StudyAudit


@dataclass(frozen=True, repr=False)
class Optimized:
    """`ended` says why the search stopped: `budget`, `exhausted` or `time-limit`. `advice` holds the rulings."""

    history: tuple[Trial, ...]
    goal: Goal
    ended: Ending
    space: SearchSpace
    name: str
    advice: Advice | None = None
    notes: tuple[str, ...] = ()
    path: Path | None = None

    @property
    def best(self) -> Trial:
        """The complete trial with the best value among those that keep the limits."""
        if not (trials := contenders(self.history, self.goal)):
            raise InputError(why_none_won(self.history, self.goal))
        return trials[0]

    @property
    def best_params(self) -> Params:
        return self.best.params

    @property
    def best_value(self) -> float:
        return self.best.steps[-1].value

    @property
    def trials(self) -> pd.DataFrame:
        return trials_table(self.history)

    @property
    def pareto(self) -> pd.DataFrame:
        return self.trials.loc[[trial.number for trial in pareto_front(self.history, self.goal)]]

    @cached_property
    def audit(self) -> "StudyAudit":
        """The search report's record. It is made on first use, since it takes longer than a quick function's search."""
        from tunecourt.optimizer.foreign import Translated
        from tunecourt.workflows.study_audit import audit_trials

        objectives = ("value", *self.goal.also_minimize)
        found = Translated(objectives, self.goal, self.history, self.space, self.notes, own=True)
        return audit_trials(found, self.name, None)

    @property
    def findings(self) -> tuple[Finding, ...]:
        return self.audit.findings

    @property
    def result(self) -> dict[str, Any]:
        """The content of `result.json`."""
        rulings = {"advice": [each.model_dump(mode="json") for each in self.advice.rulings]} if self.advice else {}
        return self.audit.projection() | {"ended": self.ended, **rulings}

    def __repr__(self) -> str:
        won = contenders(self.history, self.goal)
        found = f"best {self.best_value:.6g} at {self.best_params}" if won else why_none_won(self.history, self.goal)
        for ruling in self.advice.rulings if self.advice else ():
            found += "" if ruling.accepted else f"; rejected the advice {ruling.subject} ({ruling.reason})"
        return " ".join([f"<Optimized: {len(self.history)} trials, ended by {self.ended}; {found}>", *self.notes])

    def _repr_html_(self) -> str:
        from tunecourt.report.html import framed, html
        from tunecourt.report.study import study_document

        return framed(html(study_document(self.audit)))
