"""Plots and gauges as SVG text.

Positions are percentages of the drawing, and sizes are pixels: a plot fits a phone or a page and its labels keep
their size. Drawing by hand also takes milliseconds, where a plotting library takes most of a second to load.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from html import escape

from tunecourt.core.text import printable
from tunecourt.core.trial import HUGE
from tunecourt.report.document import Axis, Gauge, Plot, Series

_COLOURS = 7
_MOST_NAMES, _ROOM_FOR_NAMES = 12, 36


def text(value: str) -> str:
    return escape(printable(value))


def _within_reach(value: float) -> float:
    """An objective may return the largest float for "bad"; a scale's arithmetic must not overflow on it."""
    return min(max(value, -HUGE), HUGE) if abs(value) > 1 / HUGE else 0.0


@dataclass(frozen=True)
class Scale:
    low: float
    high: float
    log: bool = False

    @classmethod
    def over(cls, values: Iterable[float | None], log: bool = False, margin: float = 0.06) -> "Scale":
        known = [_within_reach(value) for value in values if value is not None and math.isfinite(value)] or [0.0]
        if log := log and min(known) > 0:
            known = [math.log10(value) for value in known]
        low, high = min(known), max(known)
        flat = math.isclose(low, high, rel_tol=1e-9)
        pad = (abs(low) * 0.05 or 1) if flat else (high - low) * margin
        return cls(low - pad, high + pad, log)

    def __call__(self, value: float) -> float:
        """From 0 to 100."""
        value = math.log10(max(1 / HUGE, value)) if self.log else _within_reach(value)
        position = 100 * (value - self.low) / (self.high - self.low)
        return round(min(max(position, 0), 100), 2)

    def ticks(self, most: int, whole: bool = False) -> list[float]:
        low, high = (10**self.low, 10**self.high) if self.log else (self.low, self.high)
        if self.log and self.high - self.low > 0.8:
            powers = range(math.floor(self.low), math.ceil(self.high) + 1)
            for multiples in ((1, 2, 5), (1, 3), (1,)):
                ticks = [t for power in powers for m in multiples if low <= (t := m * 10.0**power) <= high]
                if len(ticks) <= most:
                    break
            return ticks[:: math.ceil(len(ticks) / most) or 1]
        rough = max((high - low) / most, 1 if whole else 0)
        unit = 10.0 ** math.floor(math.log10(rough))
        step = next(multiple * unit for multiple in (1, 2, 5, 10) if multiple * unit >= rough)
        return [count * step for count in range(math.ceil(low / step), math.floor(high / step) + 1)]


def _labels(axis: Axis, scale: Scale, most: int) -> list[tuple[float, str]]:
    if axis.names:
        shown = list(enumerate(axis.names))[:: math.ceil(len(axis.names) / _MOST_NAMES)]
        room = _ROOM_FOR_NAMES // len(shown)
        return [(scale(at), name if len(name) <= room else name[: room - 1] + "…") for at, name in shown]
    ticks = scale.ticks(most, axis.whole)
    labels = [f"{tick * (100 if axis.percent else 1):,.8g}" for tick in ticks]
    if not scale.log and not any("e" in label for label in labels):  # as many places in each
        places = max((len(label.partition(".")[2]) for label in labels), default=0)
        labels = [f"{float(label.replace(',', '')):,.{places}f}" for label in labels]
    return [(scale(tick), label + "%" * axis.percent) for tick, label in zip(ticks, labels, strict=True)]


def _colour(series: Series) -> str:
    return series.colour if isinstance(series.colour, str) else f"c{series.colour % _COLOURS}"


def y_scale(plots: Sequence[Plot]) -> Scale:
    series = [each for plot in plots for each in plot.series]
    values = [value for each in series for value in (*each.y, *each.low, *each.high)]
    along_the_bottom = any(each.mark in ("crosses", "ticks") for each in series)
    zero = [0.0] * any(each.mark == "bars" for each in series)
    return Scale.over(values + zero, margin=0.16 if along_the_bottom else 0.06)


def _stretched(shape: str) -> str:
    """A path takes no percentages, so it is drawn on a square that is stretched over the plot."""
    return f'<svg viewBox="0 0 100 100" preserveAspectRatio="none">{shape}</svg>'


def _marks(series: Series, x: Scale, y: Scale, bars: Sequence[Series]) -> Iterator[str]:
    def down(value: float) -> float:
        return round(100 - y(value), 2)

    points = [(x(a), down(b)) for a, b in zip(series.x, series.y, strict=False) if b is not None and math.isfinite(b)]
    ranges = [(x(a), down(low), down(high)) for a, low, high in zip(series.x, series.low, series.high, strict=False)]
    if series.mark in ("line", "steps", "dashes") and points:
        if ranges:
            edge = [f"{a},{low}" for a, low, _ in ranges] + [f"{a},{high}" for a, _, high in reversed(ranges)]
            yield _stretched(f'<polygon points="{" ".join(edge)}"/>')
        moves = "".join(f"H{a}V{b}" if series.mark == "steps" else f"L{a},{b}" for a, b in points)
        yield _stretched(f'<path d="M{points[0][0]},{points[0][1]}{moves}"/>')
    elif series.mark in ("dots", "rings"):
        yield from (f'<line x1="{a}%" x2="{a}%" y1="{low}%" y2="{high}%"/>' for a, low, high in ranges)
        yield from (f'<circle cx="{a}%" cy="{b}%" r="{8 if series.mark == "rings" else 3.5}"/>' for a, b in points)
    elif series.mark == "bars":
        width, zero = 80 / (x.high - x.low) / len(bars), down(0)
        shift = (bars.index(series) - len(bars) / 2) * width
        for a, b in points:
            size = f'width="{width * 0.92:.2f}%" height="{abs(b - zero):.2f}%"'
            yield f'<rect x="{a + shift:.2f}%" y="{min(b, zero)}%" {size}/>'
    elif series.mark in ("crosses", "ticks"):
        shape = "M-4,-11l8,8m0,-8l-8,8" if series.mark == "crosses" else "M0,-11v9"
        yield from (f'<svg x="{x(a)}%" y="100%"><path d="{shape}"/></svg>' for a in series.x)


def plot(plot: Plot, y: Scale, small: bool) -> str:
    if plot.x.names:
        x = Scale(-0.5, len(plot.x.names) - 0.5)
    else:
        x = Scale.over((value for series in plot.series for value in series.x), plot.x.log, margin=0.03)
    parts, rungs = [], _labels(plot.y, y, 4 if small else 6)
    for at, label in rungs:
        parts.append(f'<line class="grid" x1="0" x2="100%" y1="{100 - at:.2f}%" y2="{100 - at:.2f}%"/>')
        parts.append(f'<text class="y" x="-6" y="{100 - at:.2f}%" dy="4">{text(label)}</text>')
    parts.append('<line class="axis" x1="0" x2="100%" y1="100%" y2="100%"/>')
    for at, label in _labels(plot.x, x, 4 if small else 7):
        parts.append(f'<text x="{at}%" y="100%" dy="16">{text(label)}</text>')
    bars = [series for series in plot.series if series.mark == "bars"]
    parts += [f'<g class="{s.mark} {_colour(s)}">{"".join(_marks(s, x, y, bars))}</g>' for s in plot.series]
    indent = 10 + 7 * max((len(label) for _, label in rungs), default=0)
    return (
        f'<div class="plot" style="padding-left:{indent}px">'
        f'<svg role="img" aria-label="{text(f"{plot.y.label} by {plot.x.label}")}">{"".join(parts)}</svg>'
        f"<div>{text(plot.x.label)}</div></div>"
    )


def legend(plots: Sequence[Plot]) -> str:
    named = {series.name: series for plot in plots for series in plot.series if series.name and series.x}
    return "".join(f'<span><i class="{s.mark} {_colour(s)}"></i>{text(name)}</span>' for name, s in named.items())


def gauge_scale(gauges: Sequence[Gauge]) -> Scale:
    return Scale.over((v for g in gauges for v in (g.value, g.reference, *(g.interval or (0.0,)))), margin=0.04)


def gauge(gauge: Gauge, scale: Scale) -> str:
    at, parts = scale(gauge.value), []
    if gauge.reference is not None:
        mark = scale(gauge.reference)
        parts.append(f'<line class="reference" x1="{mark}%" x2="{mark}%" y1="-25%" y2="125%"/>')
    if gauge.interval:
        low, high = map(scale, gauge.interval)
        parts.append(f'<line x1="{low}%" x2="{high}%" y1="50%" y2="50%"/><circle cx="{at}%" cy="50%" r="4"/>')
    else:
        parts.append(f'<rect x="{min(at, scale(0))}%" width="{abs(at - scale(0)):.2f}%" y="15%" height="70%"/>')
    return f'<svg class="gauge {gauge.tone}" aria-hidden="true">{"".join(parts)}</svg>'
