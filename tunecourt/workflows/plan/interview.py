"""What is still to be asked, with a suggestion for each, and what an answer means."""

import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain

from tunecourt.core.draft import Change, Draft, Question, Rejection, Source
from tunecourt.core.errors import InputError
from tunecourt.core.text import some
from tunecourt.data.roles import directed
from tunecourt.workflows.plan import phrases
from tunecourt.workflows.plan.bench import Bench, Checked
from tunecourt.workflows.plan.editing import LEVEL_TERMS, WORDS, revise

SAVE = Question(term="save", text="Save the contract? Or change a term first, as in metric=lift@10%.", suggestion="yes")
_DECISIONS = {
    "1": "use the whole order",
    "2": "act on the top 10%",
    "3": "use the predicted values themselves",
    "4": "choose whom an action would change (uplift)",
}
AFTER_THE_SCREEN = ("exclude", "rule", "groups", "budget", "save")
_SPLIT = ("time", "entity")
_NAMING = ("target", "treatment", "time", "entity", "exclude", "rule", "groups")


def questions(bench: Bench, draft: Draft) -> Iterator[Question]:
    """The open ones, in order. Those at the end need the leakage screen, which runs only once they are reached."""
    if "target" not in draft.terms:
        yield _target(bench)
        return
    needed = bench.lacking(draft.terms)
    for question in _about_the_aim(bench, draft):
        if question.term in needed or draft.sources.get(question.term, "inferred") == "inferred":
            yield question
    if needed:
        return
    later = chain(_about_the_split(bench, draft), _after_the_screen(bench, draft))
    yield from (question for question in later if question.term not in draft.sources)


def screened(bench: Bench, draft: Draft) -> Checked | None:
    """On the split that is suggested, until one is settled: the likely holdout stays out of it. None if it fails."""
    if "target" not in draft.terms or bench.lacking(draft.terms):
        return None
    open_ = [each for each in _about_the_split(bench, draft) if each.term in _SPLIT and each.term not in draft.sources]
    likely, _ = revise(bench, draft, [Change(name=q.term, value=q.suggestion or "") for q in open_], "suggested")
    with suppress(InputError):  # saving reports it
        return bench.screen(likely.terms)
    return None


def _target(bench: Bench) -> Question:
    columns = list(bench.outline.columns.values())
    two_valued = [column.name for column in reversed(columns) if column.distinct == 2]
    last = columns[-1].name if columns[-1].distinct == 2 else None
    hints: tuple[str, ...] = (f"Columns: {some([column.name for column in columns], 30)}.",)
    hints += (f"With two values: {some(two_valued)}.",) if two_valued and len(columns) > 30 else ()
    return Question(term="target", text="Which column is the outcome to rank by?", suggestion=last, hints=hints)


def _about_the_aim(bench: Bench, draft: Draft) -> Iterator[Question]:
    terms, target, found = draft.terms, draft.terms["target"], bench.probe(draft.terms)
    for finding in found.findings:
        if finding.code == "leak-no-answer":
            flags = finding.message[finding.message.index(" --missing ") :].removesuffix(".")
            codes = ", ".join(shlex.split(flags)[1::2])
            text = f'Does a value of {target} mean "no answer"? Its rows would be dropped.'
            yield Question(term="missing", text=text, suggestion=codes, hints=(finding.message.split(". If")[0],))
    if found.target.kind != "two-valued":
        yield Question(term="first", text=f"Do high or low values of {target} come first?", suggestion="high")
    elif "order" not in terms and not _speaks_for_itself(bench.levels(target)):
        hints: tuple[str, ...] = (f"Values: {some(bench.levels(target), 12)}.",)
        hints += ("If they have an order, list them from lowest to highest.",) * (len(bench.levels(target)) > 2)
        text = f"Which value of {target} should come first?"
        yield Question(term="positive", text=text, suggestion=terms.get("positive"), hints=hints)
    yield Question(term="unit", text="What is one row? Say it in a few words.", suggestion="")
    if "metric" not in terms or draft.sources["metric"] not in ("flag", "file"):
        menu = (*(f"{number}  {text}" for number, text in _DECISIONS.items()), "Or say it: call the top 5% each week.")
        usual = _DECISIONS["4" if "treatment" in terms else "1"]
        yield Question(term="decision", text="What will be done with the ranking?", suggestion=usual, hints=menu)
    yield from _about_the_experiment(bench, draft)
    yield Question(term="moment", text="When is a row ranked?", suggestion=f"before {target} is known")


def _speaks_for_itself(classes: list[str]) -> bool:
    yes, no = phrases.YES | {"1", "true"}, phrases.NO | {"0", "false"}
    return sorted((each.casefold() in yes, each.casefold() in no) for each in classes) == [(False, True), (True, False)]


def _few_levelled(bench: Bench, draft: Draft, most: int) -> list[str]:
    taken = {draft.terms["target"], draft.terms.get("treatment"), *draft.terms.get("exclude", ())}
    filled = (column for column in bench.outline.columns.values() if column.missing_share < 0.5)
    columns = sorted(filled, key=lambda column: (column.kind == "number", column.distinct == 2))
    return [column.name for column in columns if 2 <= column.distinct <= most and column.name not in taken]


def _about_the_experiment(bench: Bench, draft: Draft) -> Iterator[Question]:
    if not (treatment := draft.terms.get("treatment")):
        if phrases.EFFECT.search(draft.terms.get("decision", "")):
            hints = tuple(f"With few values: {some(names)}." for names in [_few_levelled(bench, draft, 5)] if names)
            text = "Which column says who got the action, at random?"
            yield Question(term="treatment", text=text, suggestion="", hints=hints)
        return
    arms, untreated = bench.levels(treatment), phrases.NONE | {"0", "false", "control", "placebo", "holdout"}
    idle = [arm for arm in arms if re.split(r"[\s_]", arm.casefold())[0] in untreated]
    text, hints = f"Which arm of {treatment} was left alone?", (f"Arms: {some(arms, 12)}.",)
    yield Question(term="control", text=text, suggestion=idle[0] if len(idle) == 1 else None, hints=hints)
    if others := bench.lacking(draft.terms).get("treated"):
        yield Question(term="treated", text="Which arms count as treated?", suggestion=", ".join(others), hints=hints)


def _about_the_split(bench: Bench, draft: Draft) -> Iterator[Question]:
    terms, outline = draft.terms, bench.outline
    taken = {terms["target"], terms.get("outcome_time"), *terms.get("exclude", ())}
    if (times := [time for time in outline.times if time not in taken]) and bench.holdout is None:
        hints: tuple[str, ...] = ("The latest period then judges the model, as the future will.",)
        hints += (f"Also dated: {some(times[1:])}.",) if times[1:] else ()
        yield Question(term="time", text="Which column says when a row is ranked?", suggestion=times[0], hints=hints)
    if "time" in terms and "outcome_time" not in terms:
        text = f"How long after that is {terms['target']} known? Say 30d, 2w or 12h; none means at once."
        yield Question(term="horizon", text=text, suggestion="")
    if keys := [key for key in outline.keys if key not in taken]:
        yield _entity(keys[0], f"Rows share values of {some(keys)}.")


def _entity(key: str, evidence: str) -> Question:
    text = "Which column says who a row is about, where one has several rows?"
    return Question(term="entity", text=text, suggestion=key, hints=(evidence,))


def unsettled_leaks(bench: Bench, found: Checked | None, draft: Draft) -> list[str]:
    """Those that the user has neither left out nor given a role."""
    if found is None:
        return []
    settled = {*vouched_for(bench, draft), *draft.terms.get("exclude", ()), *draft.terms.get("feature", ())}
    # An identifier is no feature as it is, and its finding is about the order of the file.
    settled |= {name for finding in found.findings if finding.code == "leak-identifier" for name in finding.columns}
    return [name for name in found.leaks if name not in settled]


def vouched_for(bench: Bench, draft: Draft) -> list[str]:
    """The columns that a run keeps whatever the screen says of them."""
    return [*draft.terms.get("keep", ()), *draft.terms.get("groups", ()), *rule_columns(bench, draft)]


def rule_columns(bench: Bench, draft: Draft) -> list[str]:
    return [directed(name, bench.frame)[0] for name in draft.terms.get("rule", ())]


def _after_the_screen(bench: Bench, draft: Draft) -> Iterator[Question]:
    if "exclude" not in draft.sources:
        found = screened(bench, draft)
        for finding in found.findings if found else ():
            if finding.code == "leak-entity" and finding.blocks and not bench.outline.keys:
                yield _entity(finding.columns[0], f"Rows that share {finding.columns[0]} flatter a random split.")
        leaks = unsettled_leaks(bench, found, draft)
        hint = "Name any others: some leaks show in no statistic." if leaks else "Some leaks show in no statistic."
        hint += " keep=COLUMN vouches for one." if leaks else " The screen found none." if found else ""
        text = "Which columns are not yet known when a row is ranked?"
        yield Question(term="exclude", text=text, suggestion=", ".join(leaks), hints=(hint,))
    if "treatment" not in draft.terms:
        hints = ("Name its columns; COLUMN:low puts low values first. With none, the best single column is the rival.",)
        yield Question(term="rule", text="How are rows chosen today?", suggestion="", hints=hints)
    if names := _few_levelled(bench, draft, 12):
        text, hints = "Must it work within the groups of some column?", (f"Such as: {some(names)}.",)
        yield Question(term="groups", text=text, suggestion="", hints=hints)
    yield Question(term="budget", text="How many trials may the search spend?", suggestion="30")


def is_literal(bench: Bench, draft: Draft, question: Question, text: str) -> bool:
    """Whether the text is a column or a level that the question asks for, and so no command, even if "y" or "exit"."""
    name = question.term
    values = bench.levels(draft.terms[LEVEL_TERMS[name]]) if name in LEVEL_TERMS else []
    columns = set(bench.outline.columns) - {draft.terms.get("target")} if name in _NAMING else ()
    return phrases.folded(text) in {phrases.folded(each) for each in (*columns, *values)}


def answer(bench: Bench, draft: Draft, question: Question, text: str) -> tuple[Draft, list[Rejection]]:
    """Raises where the text is no answer at all. An empty one accepts the suggestion."""
    name, word = question.term, phrases.bare(text)
    literal = is_literal(bench, draft, question, text)
    source: Source = "user"
    if not literal and (not text or word in phrases.YES | phrases.UNSURE):
        if question.suggestion is None:
            raise InputError("There is no suggestion for this one: it needs your answer.")
        if word in phrases.YES and not question.suggestion and name in ("groups", "rule", "treatment"):
            raise InputError("Name the column, or press Enter for none.")
        text, source = question.suggestion, "suggested"
    elif not literal and word in phrases.NONE:
        if question.suggestion is None or name in ("target", "positive", "control", "treated", "first", "budget"):
            raise InputError("This one needs a value. Type the one that you want.")
        text = ""
    elif not literal:
        name, text = _meaning(bench, draft, name, text)
    changes = [Change(name=name, value=text)]
    if name != "exclude":
        return revise(bench, draft, changes, source)
    # A run leaves the screen's leaks out whatever is answered, so the contract says so.
    leaks = unsettled_leaks(bench, screened(bench, draft), draft)
    changes = [Change(name=name, value=leak) for leak in leaks] + changes * bool(text and source == "user")
    if not changes:
        return draft.model_copy(update={"sources": draft.sources | {name: source}}), []
    revised, rejections = revise(bench, draft, changes, source)
    if rejections and source == "user":
        return draft, rejections
    return revised.model_copy(update={"screened": (*draft.screened, *leaks)}), rejections


def _meaning(bench: Bench, draft: Draft, name: str, text: str) -> tuple[str, str]:
    """The term and the value in an answer that is more than the bare value."""
    if name in WORDS:
        if name == "decision" and text.isdigit() and text not in _DECISIONS:
            raise InputError(f"Choose from 1 to {len(_DECISIONS)}, or say it in words, as in: the top {text}.")
        return name, _DECISIONS.get(text, text) if name == "decision" else text
    if name == "first" and bool(low := phrases.LOW.search(text)) != bool(phrases.HIGH.search(text)):
        return name, "low" if low else "high"
    if name == "positive" and "," in text:
        return "order", text
    if name == "missing" and "=" not in text:
        return name, ", ".join(f"{draft.terms['target']}={code.strip()}" for code in text.split(","))
    if name == "horizon" and (span := re.fullmatch(r"(\d+) *(h|d|w|s|mo|me|y|a)[^\W\d]+", text.casefold())):
        days = {"w": 7, "s": 7, "mo": 30, "me": 30, "y": 365, "a": 365}  # English and the Romance languages
        if not text.casefold().rstrip("s").endswith(("second", "segundo", "sec")):
            return name, f"{span[1]}h" if span[2] == "h" else f"{int(span[1]) * days.get(span[2], 1)}d"
    known = set(map(phrases.folded, bench.outline.columns))
    is_a_sentence = any(" " in part and part not in known for part in map(phrases.folded, text.split(",")))
    if name in _NAMING and is_a_sentence and ":" not in text:
        named = phrases.mentioned(text, bench.outline.columns, shortest=3)
        if name == "rule" and len(named) == 1:
            return name, named[0] + ":low" * bool(phrases.LOW.search(text.casefold().replace(named[0].casefold(), "")))
        if len(named) == 1 or (named and name in ("exclude", "groups")):
            return name, ", ".join(named)
    return name, text


def completed(bench: Bench, draft: Draft) -> Draft:
    """With every suggestion taken. Raises, naming it, for a term that only the user can give."""
    while question := next(questions(bench, draft), None):
        name = question.term
        # The last column is worth offering as the target, but not worth assuming.
        if name == "target" or question.suggestion is None:
            raise InputError(f"The contract still lacks its {name}. {question.text} Answer, or give --{name}.")
        draft, rejections = answer(bench, draft, question, "")
        if rejections and name in bench.lacking(draft.terms):
            raise InputError(f"The contract still lacks its {name}. {rejections[0].reason}")
        draft = draft.model_copy(update={"sources": draft.sources | {name: "suggested"}})
    return draft
