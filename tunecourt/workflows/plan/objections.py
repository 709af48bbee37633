"""Where a draft asks the wrong question, as far as its terms, the user's words and the table can show."""

from collections.abc import Iterator

from tunecourt.core.draft import Draft, Objection
from tunecourt.core.text import some
from tunecourt.workflows.plan import phrases
from tunecourt.workflows.plan.bench import Bench, Checked
from tunecourt.workflows.plan.editing import as_typed
from tunecourt.workflows.plan.interview import rule_columns, vouched_for


def objections(bench: Bench, draft: Draft, screen: Checked | None, said: str = "") -> list[Objection]:
    """`said` is the user's latest message, which may show an aim that no term records yet."""
    posed = _of_the_question(bench, draft, f"{draft.terms.get('decision', '')} {said}")
    found = [Objection(code=code, message=message, public_message=message) for code, message in posed]
    return found + ([] if screen is None else list(_of_the_screen(bench, draft, screen)))


def _of_the_question(bench: Bench, draft: Draft, words: str) -> Iterator[tuple[str, str]]:
    terms, target = draft.terms, draft.terms.get("target", "the outcome")
    if "treatment" not in terms and phrases.EFFECT.search(words):
        yield (
            "plan-propensity",
            f"Without a randomised treatment, the model ranks rows by how likely {target} is anyway (propensity), not "
            "by how much an action changes it (uplift). Name the experiment with treatment=COLUMN, or claim no effect.",
        )
    elif "treatment" not in terms and ("margin" in terms or "cost" in terms):
        yield (
            "plan-profit",
            "Without a randomised treatment, profit counts what the chosen rows would have earned anyway. It is not "
            "the profit that acting on them causes.",
        )
    if "target" in terms and phrases.NEED.search(words):
        graded = bench.probe(terms).target.kind != "two-valued" and terms.get("first", "high") == "high"
        yield (
            "plan-proxy",
            f"The model will rank {target}, not need. If that measures income, it misses the vulnerable whose income "
            "is fair, and every column computed from income must be left out: where those are known, no model is "
            f"needed.{' High values come first now; first=low turns that around.' * graded}",
        )
    if late := [
        name for name in rule_columns(bench, draft) if name in draft.screened and name in terms.get("exclude", ())
    ]:
        yield (
            "plan-rule-leaks",
            f"Today's rule sorts by {some(late)}, which gives {target} away. If that is known when rows are ranked, no "
            "model is needed; if it is not, the rule cannot be today's, and no honest model will beat it.",
        )
    times = [time for time in bench.outline.times if time != terms.get("target")]
    if times and "time" in draft.sources and "time" not in terms and bench.holdout is None:
        yield (
            "plan-random-split",
            f"The rows span time ({some(times)}), and a random split trains on the future: the score will flatter a "
            f"model that is used on later rows. time={times[0]} judges it on the latest period.",
        )


def _of_the_screen(bench: Bench, draft: Draft, screen: Checked) -> Iterator[Objection]:
    terms, vouched = draft.terms, vouched_for(bench, draft)
    for finding in screen.findings:
        columns = tuple(name for name in finding.columns if name not in terms.get("exclude", ()))
        if (finding.columns and not columns) or finding.code in ("leak-identifier", "data-generated"):
            continue
        code, message = finding.code, finding.message.partition(" Left out ")[0].partition(" Kept ")[0]
        if used := [name for name in columns if name in vouched and finding.code != "leak-entity"]:
            cost = "no pass is possible" if finding.status == "failed" else "be sure that it is known in time"
            code, message = "plan-kept-leak", f"{message} Keep, rule or groups puts {some(used)} back in: {cost}."
        # A finding's own words can quote a cell.
        public = f"The leakage screen raised {finding.code} ({finding.status}) on {some(columns) or 'the rows'}."
        yield Objection(code=code, message=as_typed(message), public_message=public, columns=columns)
