"""The one way in which a draft changes, whoever asks: typed values are read, checked, and taken or rejected."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from tunecourt.core.contract import LLM_TERMS, READING_TERMS, Contract, flag_of, shown
from tunecourt.core.draft import Change, Draft, Rejection, Source
from tunecourt.core.errors import InputError, suggest
from tunecourt.data.values import label_of
from tunecourt.metrics.metric import Metric
from tunecourt.workflows.plan import phrases
from tunecourt.workflows.plan.bench import Bench, Terms

FIXED = (
    *LLM_TERMS,
    *READING_TERMS,
    *(name for name in Contract.model_fields if shown(name).get("metavar", "FILE") in ("FILE", "RUN", "RUN*")),
)
"""Files, how they are read, and the LLM come from the command alone."""
LEVEL_TERMS = {"positive": "target", "order": "target", "control": "treatment", "treated": "treatment"}
WORDS = ("unit", "decision", "moment")
_ADDED_TO = ("exclude", "keep", "categorical")
_FOLLOWERS = {
    "target": ("positive", "order", "first", "metric"),
    "time": ("horizon", "outcome_time"),
    "treatment": ("control", "treated"),
}
_MOST_COMMAS = 12
_RIVALS = {"positive": "order", "order": "positive"}


class _Unfit(InputError):
    """A fault that the table's values show, and whose message may quote them."""


def revise(bench: Bench, draft: Draft, changes: Sequence[Change], source: Source) -> tuple[Draft, list[Rejection]]:
    """Changes may need each other, so they are tried together before they are tried in turn."""
    order = list(Contract.model_fields)
    changes = sorted(changes, key=lambda change: order.index(change.name) if change.name in order else 0)
    with suppress(InputError):
        return _revised(bench, draft, changes, source), []
    rejections = []
    for change in changes:
        try:
            draft = _revised(bench, draft, [change], source)
        except InputError as error:
            public = "It does not fit the table's values." if isinstance(error, _Unfit) else str(error)
            rejections.append(Rejection(**change.model_dump(), reason=as_typed(str(error)), public_reason=public))
    return draft, rejections


def with_terms(bench: Bench, draft: Draft, terms: Terms, source: Source) -> Draft:
    """For terms that are typed already, as flags are. Raises for one that does not fit."""
    for name in Contract.model_fields:
        if name in terms:
            draft = _set(draft, name, terms[name], source)
    return _checked(bench, draft)


def as_typed(message: str) -> str:
    """A message about flags, in the chat's spelling."""
    message = re.sub(r"^--[a-z-]+: (.)", lambda match: match[1].upper(), message)
    names = {flag_of(name): name for name in Contract.model_fields if name not in FIXED}
    message = re.sub(
        r"(--[a-z-]+) (?=low\b|high\b|VALUE|'?\S+=)", lambda m: f"{names[m[1]]}=" if m[1] in names else m[0], message
    )
    return re.sub(
        r"(?<![\w-])--[a-z-]+", lambda match: f"`{names[match[0]]}`" if match[0] in names else match[0], message
    )


def _revised(bench: Bench, draft: Draft, changes: Sequence[Change], source: Source) -> Draft:
    for change in changes:
        if change.name not in Contract.model_fields:
            raise InputError(f"There is no such term. {suggest(change.name, Contract.model_fields)}")
        if change.name in FIXED:
            raise InputError(f"Files and the LLM are named in the command only, as {flag_of(change.name)}.")
        draft = _set(draft, change.name, _read(bench, draft.terms, change), source)
    return _checked(bench, draft)


def _read(bench: Bench, terms: Terms, change: Change) -> Any:
    name, text, metavar = change.name, change.value.strip(), shown(change.name)["metavar"]
    known = list(bench.outline.columns) if "COL" in metavar else []
    if column := terms.get(LEVEL_TERMS.get(name, "")):
        known = bench.levels(column)
    if name in WORDS:
        return None if phrases.bare(text) in phrases.NONE else " ".join(text.split())[:300] or None
    spellings = {phrases.folded(each): each for each in known}

    def matched(part: str) -> str:
        part = part.strip()
        if part not in known and len(part) > 1 and part[0] == part[-1] and part[0] in "\"'`":
            part = part[1:-1]
        stem, colon, end = part.rpartition(":")
        if name == "rule" and part not in known and end in ("low", "high"):
            return matched(stem) + colon + end
        part = label_of(part) if name in LEVEL_TERMS else part
        return part if part in known else spellings.get(phrases.folded(part), part)

    whole = change.value if change.value in known else matched(text)
    if not text or (whole not in known and name not in LEVEL_TERMS and phrases.bare(text) in phrases.NONE):
        return None
    if not metavar.endswith("*"):
        return whole.casefold() if name in ("metric", "first", "horizon") else whole
    items, parts = list[str](), (whole if whole in known else text.removeprefix("[").removesuffix("]")).split(",")
    while parts:  # a name may hold commas, so the longest one that is known is taken
        runs = range(min(len(parts), _MOST_COMMAS), 1, -1)
        count = next((count for count in runs if matched(",".join(parts[:count])) in known), 1)
        items += filter(None, [matched(",".join(parts[:count]))])
        parts = parts[count:]
    if name == "missing":
        earlier = [f"{column}={code}" for column, codes in terms.get(name, {}).items() for code in codes]
        return list(dict.fromkeys([*earlier, *items]))
    return list(dict.fromkeys([*(terms.get(name, ()) if name in _ADDED_TO else ()), *items]))


def _set(draft: Draft, name: str, value: Any, source: Source) -> Draft:
    """What was settled about the old value of a term goes with it."""
    terms, sources, screened = dict(draft.terms), dict(draft.sources), draft.screened
    stale = [_RIVALS[name]] if name in _RIVALS and value else []
    if name == "treatment" and terms.get(name) != value and sources.get("metric") in ("llm", "file"):
        stale.append("metric")  # no metric but profit suits both an experiment and none
    if name in terms and terms[name] != value:
        stale += _FOLLOWERS.get(name, ())
        if name == "target":
            terms["exclude"] = [column for column in terms.get("exclude", ()) if column not in screened]
            terms["missing"] = {
                column: codes for column, codes in terms.get("missing", {}).items() if column != terms[name]
            }
            sources = {term: origin for term, origin in sources.items() if term not in ("exclude", "missing")}
            screened = ()
    for term in stale:
        terms.pop(term, None)
        sources.pop(term, None)
    if other := {"keep": "exclude", "exclude": "keep"}.get(name):
        terms[other] = [column for column in terms.get(other, ()) if column not in (value or ())]
    terms = {term: each for term, each in (terms | {name: value}).items() if each not in (None, [], {})}
    return Draft(terms=terms, sources=sources | {name: source}, screened=screened)


def _checked(bench: Bench, draft: Draft) -> Draft:
    """With its values in the contract's own types, and the inferred terms worked out again."""
    sources = {name: source for name, source in draft.sources.items() if source != "inferred"}
    terms = {name: value for name, value in draft.terms.items() if draft.sources.get(name) != "inferred"}
    typed = bench.contract(terms).model_dump(mode="json")
    terms = {name: typed[name] for name in terms}
    if "metric" in terms:
        Metric.parse(terms["metric"], bench.outline.rows)
    if "strategy" in terms:
        from tunecourt.optimizer.strategies import STRATEGIES  # late, since Optuna is slow to load

        if terms["strategy"] not in STRATEGIES:
            raise InputError(f"There is no such strategy. {suggest(terms['strategy'], STRATEGIES)}")
    inferred: dict[str, Any] = {}
    if "target" in terms:
        try:
            inferred = _inferred(bench, terms)
        except InputError as error:
            raise _Unfit(str(error)) from None
    marks: dict[str, Source] = dict.fromkeys(inferred, "inferred")
    return Draft(terms=terms | inferred, sources=sources | marks, screened=draft.screened)


def _inferred(bench: Bench, terms: Mapping[str, Any]) -> dict[str, Any]:
    found, inferred = bench.probe(terms), dict[str, Any]()
    if "positive" in bench.lacking(terms):
        return {}
    if found.contract.positive is not None and "positive" not in terms:
        inferred["positive"] = found.contract.positive
    if "metric" not in terms:
        inferred["metric"] = found.contract.metric
        if suited := _metric_for(terms, found.target.kind == "two-valued"):
            with suppress(InputError):  # not every target has a lift, or a loss in its own units
                inferred["metric"] = bench.probe({**terms, "metric": suited}).contract.metric
    return inferred


def _metric_for(terms: Terms, two_valued: bool) -> str | None:
    """The metric that the decision calls for, if that is not the usual one."""
    decision, priced = terms.get("decision", ""), "margin" in terms or "cost" in terms
    if top := phrases.top_of(decision):
        return f"{'profit' if priced else 'uplift' if 'treatment' in terms else 'lift'}@{top}"
    return ("logloss" if two_valued else "rmse") if phrases.VALUES.search(decision) else None
