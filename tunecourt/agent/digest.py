"""What the LLM may read of a finished run or audit: its figures, and no label that only a few rows have."""

import re
from collections import Counter
from collections.abc import Sequence
from string import ascii_uppercase
from typing import Any

from tunecourt.core.audit import Audit
from tunecourt.core.consultation import Dictionary, Task
from tunecourt.core.record import RunRecord
from tunecourt.core.verdict import Slice, Verdict

_NAME_VALUES = ("subgroup-", "time-periods", "time-few-periods", "leak-no-answer")
_QUOTE_OTHERS = ("search-failures", "advice-", "leak-suspicion")
"""An error may quote a cell, and the LLM's earlier words must not vouch for its later figures."""
_MOST_COLUMNS, _MOST_SLICES, _MOST_FINDINGS, _LONGEST_MESSAGE = 10, 10, 12, 400
_FEW_LEVELS, _LONGEST_LABEL = 12, 30
_SLICE_FIELDS = {"column", "rows", "status", "weak", "elsewhere", "baseline", "selection_rate", "miss_rate"}


def _short(content: Any) -> Any:
    if isinstance(content, dict):
        return {key: _short(value) for key, value in content.items() if value not in (None, [], {}, ())}
    if isinstance(content, list | tuple):
        return [_short(each) for each in content]
    if isinstance(content, float):
        return round(content) if abs(content) >= 1000 else float(f"{content:.4g}")
    return content


def _names(question: str, label: str) -> bool:
    return bool(re.search(rf"(?<!\w){re.escape(label)}(?!\w)", question, re.IGNORECASE))


def _label(item: Slice, verdict: Verdict, question: str, aliases: dict[str, str]) -> str:
    """Only a short label of a named group with few levels is sent, or one that the user has typed."""
    levels = sum(group.column == item.column for group in verdict.groups)
    is_plain = 0 < levels <= _FEW_LEVELS and len(item.label) <= _LONGEST_LABEL and len(item.label.split()) <= 4
    if is_plain or item in verdict.entities or _names(question, item.label):
        return item.label
    aliases[alias := f"<label {ascii_uppercase[len(aliases)]}>"] = item.label
    return alias


def _slices(verdict: Verdict, question: str, aliases: dict[str, str]) -> dict[str, Any]:
    """Those that the question names, then those at fault, then the groups and periods."""
    every = (*verdict.groups, *verdict.segments, *verdict.periods, *verdict.entities, *verdict.pairs)
    tested = [item for item in every if item.score]

    def urgency(item: Slice) -> tuple[bool, bool]:
        return not _names(question, item.label), not (item.weak or item.status == "below")

    def described(item: Slice) -> dict[str, Any]:
        figures = {"score": item.score, "gain": item.gain}
        more: dict[str, Any] = {"concordance": item.concordance and item.concordance.value}
        more |= {"label": _label(item, verdict, question, aliases)}
        return item.model_dump(include=_SLICE_FIELDS) | {k: f"{v}" for k, v in figures.items() if v} | more

    return {
        "slices": [described(item) for item in sorted(tested, key=urgency)[:_MOST_SLICES]],
        "slices_not_listed": len(tested[_MOST_SLICES:]),
        "groups_too_small_or_absent_to_test": sum(not group.score for group in verdict.groups),
    }


def _of_verdict(
    verdict: Verdict | None, question: str, quoting: Sequence[str], aliases: dict[str, str]
) -> dict[str, Any]:
    if verdict is None:
        return {"verdict": "none: the holdout is sealed"}
    return {
        "verdict": verdict.outcome,
        "reasons": [reason for reason in verdict.reasons if reason not in quoting],
        "judged_rows": verdict.rows,
        "may_claim": {use.kind: use.earned for use in verdict.claims},
        "top": f"{100 * verdict.top_share:.3g}%",
        **verdict.model_dump(
            include={"look", "score", "baselines", "tuning", "benefit", "top_overlap", "earlier_score"}
        ),
        **_slices(verdict, question, aliases),
    }


def digest(
    record: RunRecord | Audit, dictionary: Dictionary, question: str = ""
) -> tuple[dict[str, Any], dict[str, str]]:
    """The facts, and by alias the labels that were withheld from them."""
    aliases: dict[str, str] = {}
    if isinstance(record, RunRecord):
        contract, findings, excluded = record.plan.contract, record.all_findings, record.plan.excluded
        search = {"trials": dict(Counter(trial.state for trial in record.trials)), "best_params": record.best_params}
        search |= record.plan.split.model_dump(include={"kind", "development_rows"})
    else:
        contract, findings, excluded, search = record.contract, record.findings, record.excluded, {}
    quoting = [f.message for f in findings if f.code.startswith((*_NAME_VALUES, *_QUOTE_OTHERS))]
    raised = sorted((f for f in findings if f.status in ("failed", "suspect")), key=lambda f: not f.blocks)
    rests_on = [
        {"column": column, "share": share, "means": dictionary.columns.get(column)}
        for column, share in list(record.importance.items())[:_MOST_COLUMNS]
    ]
    facts = _short(
        {
            "task": Task.of(contract, dictionary).model_dump(),
            "terms": contract.model_dump(
                include={"metric", "rule", "treatment", "min_gain", "min_score", "group_floor"}
            ),
            **_of_verdict(record.verdict, question, quoting, aliases),
            "rests_on": rests_on,
            "left_out": {item.column: item.reason for item in excluded[: 2 * _MOST_COLUMNS]},
            "findings": [
                f.model_dump(include={"code", "status", "blocks"})
                | ({"columns": f.columns} if f.message in quoting else {"message": f.message[:_LONGEST_MESSAGE]})
                for f in raised[:_MOST_FINDINGS]
            ],
            "checks_not_run": list(dict.fromkeys(f.code for f in findings if f.status == "not-run")),
            "search": search,
        }
    )
    return facts, aliases
