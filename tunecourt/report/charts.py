"""Charts as SVG text."""

import io
import warnings
from collections.abc import Callable, Sequence
from functools import wraps
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from tunecourt.core.record import RunRecord
from tunecourt.core.reviews import Comparison
from tunecourt.core.verdict import Estimate, Slice, Verdict

_INK, _GREY, _RED = "#1f5fa8", "#8b929a", "#b3261e"
_STYLE: Any = {
    "svg.fonttype": "none",
    "svg.hashsalt": "tunecourt",
    "text.parse_math": False,  # a dollar sign in a label is a dollar sign
    "text.usetex": False,
    "font.size": 9.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.useoffset": False,
    "legend.frameon": False,
}
_MOST_ROWS, _LONGEST_LABEL = 24, 42


def _chart(draw: Callable[..., None]) -> Callable[..., str]:
    @wraps(draw)
    def svg(*arguments: Any) -> str:
        with matplotlib.rc_context(_STYLE), warnings.catch_warnings(action="ignore"):  # the browser has the glyphs
            figure, text = Figure(figsize=(8.6, 2.8)), io.StringIO()
            figure.subplots_adjust(left=0.09, right=0.98, bottom=0.18, top=0.95)
            draw(figure.add_subplot(), *arguments)
            figure.savefig(text, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")))
        return text.getvalue()[text.getvalue().index("<svg") :]

    return svg


def _name_rows(axes: Axes, labels: Sequence[str]) -> None:
    """One row for each label, from the top. Margins are set by hand: automatic layout draws a chart twice."""
    short = [label if len(label) <= _LONGEST_LABEL else label[: _LONGEST_LABEL - 1] + "…" for label in labels]
    axes.set_yticks(range(len(short)), ["".join(filter(str.isprintable, label)) for label in short])
    axes.set_ylim(len(short) - 0.5, -0.5)
    height, figure = 0.75 + 0.26 * len(short), axes.get_figure(root=True)
    assert figure is not None
    figure.set_figheight(height)
    figure.subplots_adjust(left=0.04 + 0.0088 * max(map(len, short)), bottom=0.5 / height, top=1 - 0.25 / height)


def _intervals(axes: Axes, estimates: Sequence[Estimate], colours: Sequence[str]) -> None:
    rows = range(len(estimates))
    axes.hlines(rows, [e.low for e in estimates], [e.high for e in estimates], colors=colours, linewidth=2)
    axes.scatter([e.value for e in estimates], rows, c=colours, zorder=3)


@_chart
def scores(axes: Axes, named: Sequence[tuple[str, Estimate]], metric: str, leading: int) -> None:
    _name_rows(axes, [name for name, _ in named])
    _intervals(axes, [estimate for _, estimate in named], [_INK] * leading + [_GREY] * (len(named) - leading))
    axes.set_xlabel(f"holdout {metric}")


@_chart
def slices(axes: Axes, tested: Sequence[Slice], metric: str) -> None:
    shown = sorted(tested, key=lambda item: item.status != "below")[:_MOST_ROWS] if len(tested) > _MOST_ROWS else tested
    _name_rows(axes, [item.label if item.column == "period" else f"{item.column}: {item.label}" for item in shown])
    _intervals(axes, [i.score for i in shown if i.score], [_RED if i.status == "below" else _INK for i in shown])
    axes.plot(np.array([item.baseline for item in shown]), range(len(shown)), "x", color=_GREY, label="baseline")
    axes.set_xlabel(f"holdout {metric}")
    axes.legend(loc="lower right", bbox_to_anchor=(1, 1), borderpad=0, borderaxespad=0.2)


@_chart
def deciles(axes: Axes, verdict: Verdict, quantity: str) -> None:
    for (name, means), shift, colour in zip(verdict.deciles.items(), (-0.2, 0.2), (_INK, _GREY), strict=True):
        axes.bar(np.arange(1, 11) + shift, np.array(means, dtype=float), 0.4, color=colour, label=name)
    axes.set(xticks=range(1, 11), xlabel="tenth of the ranking (1 is the top)", ylabel=quantity)
    axes.legend()


@_chart
def importance(axes: Axes, record: RunRecord) -> None:
    leading = dict(list(record.importance.items())[:12])
    _name_rows(axes, list(leading))
    axes.barh(range(len(leading)), list(leading.values()), 0.7, color=_INK)
    axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.set_xlabel("share of the trees' gain")


@_chart
def trials(axes: Axes, record: RunRecord) -> None:
    goal, complete = record.plan.goal, [trial for trial in record.trials if trial.state == "complete"]
    axes.plot([t.number for t in complete], [t.steps[-1].value for t in complete], "o", color=_INK, label="complete")
    shipped = [record.trials[member.trial] for member in record.champion]
    ring = {"markersize": 12, "fillstyle": "none", "color": _INK, "label": "in the champion"}
    axes.plot([t.number for t in shipped], [t.steps[-1].value for t in shipped], "o", **ring)  # type: ignore[arg-type]
    for state, marker, colour in (("stopped", "|", _GREY), ("failed", "x", _RED)):
        if numbers := [trial.number for trial in record.trials if trial.state == state]:
            along = axes.get_xaxis_transform()
            axes.plot(numbers, [0.03] * len(numbers), marker, color=colour, label=state, transform=along)
    axes.set(xlabel="trial", ylabel=f"validation ({'higher' if goal.maximize else 'lower'} is better)")
    axes.margins(y=0.2)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.legend(ncols=4, loc="upper center", bbox_to_anchor=(0.5, 1.1))


@_chart
def front(axes: Axes, record: RunRecord, measure: str) -> None:
    for on_front, colour, label in ((False, _GREY, "dominated"), (True, _INK, "Pareto front")):
        group = [t for t in record.trials if t.state == "complete" and (t.number in record.front) == on_front]
        axes.scatter([t.measures[measure] for t in group], [t.steps[-1].value for t in group], c=colour, label=label)
    axes.set(xlabel=measure, ylabel=f"validation {record.plan.contract.metric}")
    axes.legend()


@_chart
def learning(axes: Axes, comparison: Comparison, by_second: bool) -> None:
    for index, arm in enumerate(arm for arm in comparison.arms if arm.curves):
        for seed, curve in enumerate(arm.curves):
            spent = curve.seconds if by_second else range(1, len(curve.best) + 1)
            best = np.array(curve.best, dtype=float)
            axes.step(spent, best, where="post", color=f"C{index}", alpha=0.8, label=None if seed else arm.name)
    axes.set(xlabel="seconds" if by_second else "trials", ylabel=f"best validation {comparison.plan.contract.metric}")
    axes.xaxis.set_major_locator(MaxNLocator(integer=not by_second))
    axes.legend()
