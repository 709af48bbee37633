"""From a finished draft to the text of its file."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from tunecourt.core.contract import LLM_TERMS, READING_TERMS
from tunecourt.core.draft import Draft, Objection
from tunecourt.report.contract_file import commented_contract
from tunecourt.report.wording import left_out_of
from tunecourt.workflows.plan.bench import Checked, Terms
from tunecourt.workflows.plan.reasons import UNSET, reason

_REMARKS = {"suggested": " (As suggested.)", "inferred": " (Inferred.)", "llm": " (Proposed by the LLM.)"}


def _seen_from(folder: Path, value: Any) -> Any:
    """A path near the file is relative, so that the two can move together."""
    if not isinstance(value, str):
        return [_seen_from(folder, each) for each in value] if isinstance(value, list) else value
    near = any(Path(value).is_relative_to(above) for above in (folder, *folder.parents[:2]) if above.name)
    return Path(os.path.relpath(value, folder)).as_posix() if near else value


def facts(checked: Checked) -> list[str]:
    split, left_out = checked.split, left_out_of(checked.left_out, 8)
    return [
        *(note for note in checked.notes if not note.startswith("The metric")),
        f"{split.development_rows:,} development rows; {split.holdout_rows:,} in the holdout: {split.description}.",
        *([f"Left out: {left_out}."] if left_out else []),
    ]


def contract_text(draft: Draft, fixed: Terms, checked: Checked, cautions: Sequence[Objection], folder: Path) -> str:
    files = {
        name: value if name in LLM_TERMS + READING_TERMS else _seen_from(folder.resolve(), value)
        for name, value in fixed.items()
    }
    terms = files | draft.terms
    reasons = {name: reason(name, draft) + _REMARKS.get(draft.sources.get(name, ""), "") for name in terms}
    unset = UNSET | {"data": 'The table was a DataFrame. To run this file, add data = "FILE".'}
    if checked.split.kind == "file":
        del unset["time"]
        unset["holdout"] = 'The holdout was a DataFrame. To judge on it, add holdout = "FILE".'
    if "time" in terms and "outcome_time" not in terms:
        unset["horizon"] = "Each outcome is taken to be known at once. If it takes time, the score is flattered."
    return commented_contract(terms, unset | reasons, facts(checked), [each.message for each in cautions])
