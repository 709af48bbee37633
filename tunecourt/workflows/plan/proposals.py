"""What the LLM may ask for. A change that passes here is then checked like anyone's."""

from collections.abc import Sequence

from tunecourt.agent.answers import tidy
from tunecourt.agent.plan import MOST_CHANGES, PROPOSABLE, Proposed
from tunecourt.core.draft import Change, Draft, Rejection, spelt
from tunecourt.workflows.plan import phrases
from tunecourt.workflows.plan.bench import Bench
from tunecourt.workflows.plan.editing import revise
from tunecourt.workflows.plan.interview import screened

_MOST_TRIALS = 200
_KEEPING = ("rule", "groups", "margin", "cost")


def take(bench: Bench, draft: Draft, proposed: Sequence[Proposed], said: str) -> tuple[Draft, list[Rejection]]:
    """`said` is the user's message: the only thing that can speak for a change to what the user has settled."""
    values: dict[str, list[str]] = {}
    for each in proposed[: 2 * MOST_CHANGES]:
        values.setdefault(phrases.term_named(tidy(each.name, 40)), []).append(tidy(each.value))
    listed = ("exclude", "categorical", "missing", "rule", "groups", "treated", "order")
    changes = [
        Change(name=name, value=", ".join(filter(None, given)) if name in listed else given[-1])
        for name, given in values.items()
    ]
    changes = [each for each in changes if not _is_no_news(draft, each)]
    rejections: list[Rejection] = []
    # The columns that would be kept go last, since whether they leak depends on the target and the split.
    for late in (False, True):
        allowed = []
        for change in (each for each in changes if (each.name in _KEEPING) == late):
            if why := _forbidden(bench, draft, change, said):
                rejections.append(Rejection(**change.model_dump(), reason=why, public_reason=why))
            elif change.name == "exclude" and _is_none(change):  # "no others" takes nothing off the list
                draft = draft.model_copy(update={"sources": {"exclude": "llm"} | draft.sources})
            else:
                allowed.append(change)
        draft, refused = revise(bench, draft, allowed, "llm")
        rejections += refused
    return draft, rejections


def _is_none(change: Change) -> bool:
    return not change.value or phrases.bare(change.value) in phrases.NONE


def _is_no_news(draft: Draft, change: Change) -> bool:
    """Models repeat the draft, and that must not pass a term of the user's off as theirs."""
    settled = draft.sources.get(change.name, "inferred") != "inferred"
    return settled and change.name in PROPOSABLE and change.value == spelt(draft.terms.get(change.name))


def _forbidden(bench: Bench, draft: Draft, change: Change, said: str) -> str | None:
    name, source = change.name, draft.sources.get(change.name, "inferred")
    yourself = f"If you want it, type {name}={change.value}"
    if name not in PROPOSABLE:
        return f"The LLM may not set this.{f' {yourself}' * (name == 'keep')}"
    if not said and (_is_none(change) or (source != "inferred" and name != "exclude")):
        return f"You did not ask for it. {yourself}"
    asked_for = bool(phrases.mentioned(said, [change.value.partition("@")[0].partition(":")[0]]))
    spoken_of = asked_for or bool(phrases.mentioned(said, [name]))
    if source in ("flag", "user") and name not in ("exclude", "categorical", "missing") and not spoken_of:
        return f"You had settled this yourself. {yourself}"
    if name == "budget" and not asked_for and not (change.value.isdecimal() and int(change.value) <= _MOST_TRIALS):
        return f"The LLM may choose a whole number of trials, up to {_MOST_TRIALS}. {yourself}"
    if name == "exclude" and phrases.mentioned(change.value, draft.terms.get("keep", ())):
        return f"You vouched for it. {yourself}"
    if name in _KEEPING and not _is_none(change):
        found = screened(bench, draft)
        out = [*draft.terms.get("exclude", ()), *(found.leaks if found else ())]
        named = phrases.mentioned(change.value, out if found else bench.outline.columns)
        if set(named) - set(phrases.mentioned(said, named)):
            return f"That would keep a column that {'is left out' if found else 'is not screened yet'}. {yourself}"
    return None
