"""The report of a comparison."""

from statistics import fmean

from tunecourt.core.reviews import Arm, Comparison
from tunecourt.report import glossary, wording
from tunecourt.report.checks import unchecked
from tunecourt.report.columns import left_out
from tunecourt.report.document import (
    Axis,
    Block,
    Chart,
    Document,
    Gauge,
    Headline,
    Paragraph,
    Plot,
    Section,
    Series,
    Table,
)
from tunecourt.report.gains import standing
from tunecourt.report.reproduction import reproduce_plan
from tunecourt.report.search import advice_section, space_table
from tunecourt.report.ties import ties_of_arms
from tunecourt.report.wording import figure

_CHECKPOINTS = 4


def comparison_document(comparison: Comparison) -> Document:
    plan, seeds = comparison.plan, len(comparison.seeds)
    searched = [arm for arm in comparison.arms if arm.curves]
    # An arm's name ends in that of its strategy. Random search always takes part.
    strategies = dict.fromkeys(arm.name.split()[-1].lower() for arm in searched if arm.name != "random")
    flags = [*(["--strategy", name] for name in strategies), ["--repeats", str(seeds)]]
    searches: list[Block] = [*_curves(comparison, searched), space_table(plan)]
    searches += [advice_section(plan.advice)] if plan.advice else []
    times = [f"{fmean(curve.seconds[-1] for curve in arm.curves):.1f} s for {arm.name}" for arm in searched]
    sections = [
        _outcome(comparison),
        Section("How fast did each one learn?", searches, f"On average a search took {wording.listed(times)}."),
        left_out(plan.excluded, wording.raised(comparison.findings, "leak-")),
        unchecked(comparison.findings),
        reproduce_plan(plan, "compare", flags, {}),
    ]
    title = f"Ways to tune a model that ranks {wording.purpose(plan.contract, plan.target)}"
    effort = f"Each search had {wording.count(plan.contract.budget, 'trial')}, under each of {seeds} seeds."
    return Document(title, sections, f"{wording.provenance(plan, judged=True)} {effort}")


def _outcome(comparison: Comparison) -> Section:
    metric = comparison.plan.contract.metric or ""
    ahead = [c.arm for c in comparison.contrasts if c.against == "random" and c.gain.low > 0]
    title = f"{wording.listed(ahead)} beat random search" if ahead else "No strategy is shown to beat random search"
    arms = [
        (
            wording.capital(arm.name),
            f"{arm.score}",
            Gauge(arm.score.value, (arm.score.low, arm.score.high), tone="" if arm.curves else "quiet"),
            ", ".join(map(figure, arm.by_seed)) if arm.curves else "",
        )
        for arm in reversed(comparison.arms)
    ]
    gains = [
        (f"{c.arm} over {c.against}", f"{c.gain:+}", Gauge(c.gain.value, (c.gain.low, c.gain.high), 0.0, tone))
        for c in comparison.contrasts
        for _, tone in [standing(c.gain)]
    ]
    has_bo = any(arm.name.endswith("BO") for arm in comparison.arms)
    shared = (
        "BO is Bayesian optimisation, which picks each trial from the results of the earlier ones. "
        * has_bo
        + "Every model was fixed before the holdout was opened. All were scored on the same rows, so read the gains "
        "below, not the overlap of these ranges. A gain is shown when its range is clear of zero."
    )
    blocks: list[Block] = [
        *(Paragraph(f.message, tone="warn") for f in wording.raised(comparison.findings, "data-generated")),
        Headline(title, [contrast.sentence for contrast in comparison.contrasts], "good" if ahead else "warn"),
        Paragraph(f"{glossary.meaning(metric)} {wording.ranges(comparison.look, comparison.level)}", tone="quiet"),
        Table(("Arm", f"{glossary.name(metric)} on {comparison.rows:,} holdout rows", "", "By seed"), arms),
        Paragraph(f"{shared} {ties_of_arms(comparison.arms)}".rstrip(), tone="quiet"),
        Table(("Comparison", f"Gain in {glossary.name(metric)}", "Dashed: no gain"), gains),
    ]
    return Section("Which way of tuning did best?", blocks)


def _curves(comparison: Comparison, arms: list[Arm]) -> list[Block]:
    contract = comparison.plan.contract
    direction = glossary.direction(comparison.plan.goal.maximize)
    quantity = f"best validation {glossary.name(wording.objective(contract))} ({direction})"
    curves = [(index, arm, curve) for index, arm in enumerate(arms) for curve in arm.curves]
    by_trial = [Series(arm.name, "steps", range(1, len(c.best) + 1), c.best, colour=i) for i, arm, c in curves]
    by_second = [Series(arm.name, "steps", c.seconds, c.best, colour=i) for i, arm, c in curves]
    counts = sorted({max(1, round(contract.budget * k / _CHECKPOINTS)) for k in range(1, _CHECKPOINTS + 1)})
    rows = [
        (arm.name, str(seed), *(figure(curve.best[:count][-1]) for count in counts), f"{curve.seconds[-1]:.1f}")
        for arm in arms
        for seed, curve in zip(comparison.seeds, arm.curves, strict=True)
    ]
    figures = Table(("Arm", "Seed", *(f"After {wording.count(count, 'trial')}" for count in counts), "Seconds"), rows)
    return [
        Paragraph("Each seed has its own curve. Validation scores chose the trials, so they flatter every arm."),
        Chart("By the trials spent.", [Plot(Axis("trials", whole=True), Axis(quantity), by_trial)], figures),
        Chart("By the time spent.", [Plot(Axis("seconds"), Axis(quantity), by_second)], None),
    ]
