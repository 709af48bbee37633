"""What the report of a run and that of an audit both speak of."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

from tunecourt.core.audit import Audit
from tunecourt.core.contract import Contract
from tunecourt.core.finding import Finding
from tunecourt.core.record import RunRecord, Target
from tunecourt.core.schema import LeftOut
from tunecourt.core.verdict import Rival, Verdict
from tunecourt.report import glossary


@dataclass(frozen=True)
class Subject:
    name: str
    """What was judged: the model, or the score."""
    row: str
    """What a judged row is called."""
    earlier: str
    """What the verdict's earlier score is called."""
    contract: Contract
    target: Target
    verdict: Verdict | None
    findings: Sequence[Finding]
    excluded: Sequence[LeftOut]
    importance: Mapping[str, float]

    @classmethod
    def of_run(cls, record: RunRecord) -> Self:
        plan = record.plan
        evidence = (record.verdict, record.all_findings, plan.excluded, record.importance)
        return cls("the model", "holdout row", "in validation", plan.contract, plan.target, *evidence)

    @classmethod
    def of_audit(cls, audit: Audit) -> Self:
        name, row = ("the model", "new row") if audit.run else ("the score", "row")
        evidence = (audit.verdict, audit.findings, audit.excluded, audit.importance)
        return cls(name, row, "on the run's holdout", audit.contract, audit.target, *evidence)

    @property
    def metric(self) -> str:
        return glossary.name(self.contract.metric)

    @property
    def maximize(self) -> bool:
        return glossary.higher_is_better(self.contract.metric or "")

    @property
    def baseline(self) -> str:
        """Only what the user named is today's rule."""
        return "today's rule" if self.contract.rule else "the baseline"

    def called(self, rival: Rival) -> str:
        return rival.name.replace("the rule", self.baseline, 1) if self._is_rule(rival) else rival.name

    def briefly(self, rival: Rival) -> str:
        """Its name without the columns."""
        return self.called(rival).partition(" (")[0]

    def _is_rule(self, rival: Rival) -> bool:
        return bool(self.contract.rule) and rival.name.startswith("the rule")
