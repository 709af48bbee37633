"""The record of an audit of scores that were not tuned here and now."""

from typing import Any

from tunecourt.core.commentary import Commentary
from tunecourt.core.consultation import Usage, spent
from tunecourt.core.contract import Contract
from tunecourt.core.finding import Finding
from tunecourt.core.frozen import Frozen
from tunecourt.core.record import FORMAT, Fingerprint, Target
from tunecourt.core.schema import LeftOut
from tunecourt.core.verdict import Verdict


class Audit(Frozen):
    """Of a table's `score` column, or of the model of the `run` in that folder on the table's rows."""

    format: int = FORMAT
    score: str | None = None
    run: str | None = None
    contract: Contract
    """Its `data` is the audited table. Its terms of a search mean nothing here."""
    table: Fingerprint
    target: Target
    notes: tuple[str, ...]
    excluded: tuple[LeftOut, ...]
    """For a run, the columns that its model never saw. For a score, those that could not be the baseline."""
    importance: dict[str, float] = {}  # noqa: RUF012
    findings: tuple[Finding, ...]
    verdict: Verdict
    versions: dict[str, str]
    commentary: Commentary | None = None
    usage: Usage | None = None

    def projection(self) -> dict[str, Any]:
        """The object that `--json` prints."""
        return {
            "format": self.format,
            **self.verdict.projection(),
            "metric": self.contract.metric,
            **self.model_dump(
                mode="json", include={"score", "run", "notes", "findings", "commentary"}, exclude_none=True
            ),
            "excluded": [item.column for item in self.excluded],
            "excluded_because": {item.column: item.reason for item in self.excluded},
            **spent(self.usage),
        }
