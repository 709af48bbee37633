"""The summary of a review."""

from rich.console import RenderableType

from tunecourt.core.reviews import Review, SpaceReview
from tunecourt.report import wording
from tunecourt.report.terminal import finding_rows, plain, said, table


def space_lines(text: str, file: str | None) -> list[RenderableType]:
    """A space file, ready to be copied."""
    title = f"The better space, in {file}:" if file else "The better space (--out DIR writes it):"
    return ["", plain(title, "bold"), "", *(plain(line, "dim" * line.startswith("#")) for line in text.splitlines())]


def _better_space(review: SpaceReview | None) -> list[RenderableType]:
    return space_lines(review.text, review.file) if review and (review.amendments or review.file) else []


def review_summary(review: Review | SpaceReview) -> list[RenderableType]:
    if isinstance(review, SpaceReview):
        return [table(finding_rows(review.findings)), *_better_space(review)]
    plan = review.plan
    facts = [("Table", " ".join(plan.notes)), ("Split", wording.split(plan)), ("Baseline", review.baseline)]
    facts += [("Features", str(len(plan.features))), ("Left out", wording.left_out(plan) or "nothing")]
    facts.append(("Space", "; ".join(f"{p.name} {p.describe()}" for p in plan.regions[-1].parameters)))
    for ruling in plan.advice.rulings if plan.advice else ():
        if not ruling.accepted:
            facts.append(("rejected", f"{ruling.kind} {ruling.subject}: {ruling.reason}"))
        elif ruling.kind != "suspicion":  # each of those is a finding
            facts.append(("accepted", f'{ruling.kind} {ruling.subject}: "{ruling.rationale}"'))
    lines = wording.arithmetic(review.budget, plan.contract.metric or "", review.baseline)
    facts += [("" if index else "Budget", line) for index, line in enumerate(lines)]
    return [
        table(facts),
        "",
        table(finding_rows(plan.findings)),
        *said(None, review.usage),
        *_better_space(review.space),
    ]
