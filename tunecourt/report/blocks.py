"""Blocks that several pages share: findings, a search's trials, and parameter effects."""

from collections.abc import Collection, Iterable, Sequence

from tunecourt.core.effect import Effect
from tunecourt.core.finding import Finding
from tunecourt.core.space import is_number
from tunecourt.core.trial import Goal, Trial
from tunecourt.report import glossary, wording
from tunecourt.report.document import Axis, Block, Cell, Chart, Paragraph, Plot, Series, Table, Tone
from tunecourt.report.wording import figure

_STATUS_TONES: dict[str, Tone] = {"failed": "bad", "suspect": "warn", "not-run": "quiet", "passed": "good"}
_STATE_TONES: dict[str, Tone] = {"failed": "bad", "stopped": "quiet", "running": "quiet", "complete": ""}
_MOST_UNFOLDED, _MOST_PANELS, _POINTS_IN_A_TABLE = 12, 12, 5


def findings_table(findings: Iterable[Finding], folded: str = "") -> Table:
    """The most urgent first."""
    rows = [
        (
            Cell(finding.status, tone=_STATUS_TONES[finding.status]),
            Cell(finding.code, tone="quiet"),
            finding.message + " This rules out a pass." * finding.blocks,
        )
        for finding in wording.by_urgency(tuple(findings))
    ]
    return Table(("Status", "Check", "What it found"), rows, folded)


def _final_value(trial: Trial) -> float | None:
    return trial.steps[-1].value if trial.steps and trial.state == "complete" else trial.value


def _best_so_far(trials: Sequence[Trial], goal: Goal) -> list[float | None]:
    """Only a trial that was fully evaluated, and keeps the goal's limits, can lead."""
    best, leaders = None, []
    for trial in trials:
        value = _final_value(trial) if trial.state == "complete" and goal.allows(trial.measures) else None
        if value is not None and (best is None or goal.sign * value > goal.sign * best):
            best = value
        leaders.append(best)
    return leaders


def learning_curve(trials: Sequence[Trial], goal: Goal, quantity: str, chosen: Collection[int] = ()) -> list[Block]:
    """A chart and a table of every trial. `quantity` names their value; the trials numbered in `chosen` are ringed."""

    def numbers(state: str) -> list[int]:
        return [trial.number for trial in trials if trial.state == state]

    best = _best_so_far(trials, goal)
    values = {trial.number: _final_value(trial) for trial in trials}
    series = [
        Series("best so far", "steps", list(values), best),
        Series("complete", "dots", numbers("complete"), [values[number] for number in numbers("complete")]),
        Series("chosen", "rings", list(chosen), [values[number] for number in chosen], colour=1),
        Series("stopped early", "ticks", numbers("stopped"), colour="grey"),
        Series("failed", "crosses", numbers("failed"), colour="red"),
    ]
    plot = Plot(Axis("trial", whole=True), Axis(f"{quantity} ({glossary.direction(goal.maximize)})"), series)
    rows = [
        (
            Cell(str(trial.number), trial.origin),
            Cell(
                trial.state,
                "chosen" if trial.number in chosen else "part-way" * (trial.state == "stopped"),
                _STATE_TONES[trial.state],
            ),
            figure(values[trial.number]),
            figure(leader),
            Cell(f"{trial.seconds:,.2f}", wording.count(trial.fits, "fit") if trial.fits else ""),
            Cell(wording.configuration(trial.params), trial.error or ""),
        )
        for trial, leader in zip(trials, best, strict=True)
    ]
    header = ("Trial", "State", "Value", "Best so far", "Seconds", "Settings")
    stopped = " A stopped trial was given up part-way, so its value covers only the part that it reached."
    chart = Chart("Each trial's value, in the order tried." + stopped * bool(numbers("stopped")), [plot], None)
    return [chart, Table(header, rows, f"All {len(trials):,} trials" * (len(trials) > _MOST_UNFOLDED))]


def _effect_plot(effect: Effect, quantity: str) -> Plot:
    low, high = ([m + sign * d for m, d in zip(effect.mean, effect.deviation, strict=True)] for sign in (-2, 2))
    label = f"{effect.parameter} ({effect.share:.0%})"
    x = [float(value) for value in effect.values if is_number(value)]  # type: ignore[arg-type]
    if len(x) < len(effect.values) or len(x) < 3 or x != sorted(x):
        axis = Axis(label, names=[wording.setting(value) for value in effect.values])
        return Plot(axis, Axis(quantity), [Series("", "dots", range(len(low)), effect.mean, low, high)])
    # Values spread on a log scale have their median far below the middle of their range.
    log = x[0] > 0 and x[len(x) // 2] < x[0] + 0.35 * (x[-1] - x[0])
    axis = Axis(label, log=log, whole=all(isinstance(value, int) for value in effect.values))
    return Plot(axis, Axis(quantity), [Series("", "line", x, effect.mean, low, high)])


def _effect_row(effect: Effect) -> tuple[str, str, str]:
    points, last = list(zip(effect.values, effect.mean, effect.deviation, strict=True)), len(effect.values) - 1
    if all(map(is_number, effect.values)):
        points = [
            points[i] for i in sorted({round(last * k / (_POINTS_IN_A_TABLE - 1)) for k in range(_POINTS_IN_A_TABLE)})
        ]
    curve = "; ".join(f"{wording.setting(v)}: {figure(mean)} ± {2 * deviation:.2g}" for v, mean, deviation in points)
    return effect.parameter, f"{effect.share:.0%}", curve


def effect_charts(effects: Sequence[Effect], quantity: str) -> list[Block]:
    """A panel for each parameter, the one that matters most first."""
    if not effects:
        return [Paragraph("There were too few complete trials to tell what each parameter does.")]
    ranked = sorted(effects, key=lambda effect: -effect.share)
    explanation = (
        f"A statistical model of the trials (the surrogate) estimates the {quantity} along each parameter, averaged "
        "over the others, give or take two standard deviations. The percentage is the parameter's share of the "
        "variation. Where the uncertainty is larger than the rise or fall, the trials do not show that it matters."
    )
    rest = ", ".join(f"{effect.parameter} ({effect.share:.0%})" for effect in ranked[_MOST_PANELS:])
    figures = Table(("Parameter", "Share", f"Estimated {quantity} at each value"), [*map(_effect_row, ranked)])
    plots = [_effect_plot(effect, f"estimated {quantity}") for effect in ranked[:_MOST_PANELS]]
    return [Paragraph(explanation), Chart(f"Not drawn: {rest}." if rest else "", plots, figures)]
