"""A document of blocks, written once and rendered as HTML and as Markdown.

Every string is plain text. No block takes markup, so nothing from a table or an LLM can become any.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

Tone = Literal["", "good", "bad", "warn", "quiet"]


@dataclass(frozen=True)
class Figure:
    """A number to take in at a glance."""

    value: str
    label: str
    note: str = ""


@dataclass(frozen=True)
class Headline:
    title: str
    lines: Sequence[str] = ()
    tone: Tone = ""
    figures: Sequence[Figure] = ()


@dataclass(frozen=True)
class Paragraph:
    """`lead` goes first, in bold. A `quiet` paragraph is small print; the other tones make it a notice."""

    text: str
    lead: str = ""
    tone: Tone = ""


@dataclass(frozen=True)
class Bullets:
    items: Sequence[str]


@dataclass(frozen=True)
class Code:
    text: str


@dataclass(frozen=True)
class Cell:
    """`note` goes below the text, in small print."""

    text: str
    note: str = ""
    tone: Tone = ""


@dataclass(frozen=True)
class Gauge:
    """A cell that draws its row's figures, on one scale with the rest of its column. Markdown drops the column.

    With `interval` it is a dot and a line, else a bar from zero. `reference` is marked by a dashed line.
    """

    value: float
    interval: tuple[float, float] | None = None
    reference: float | None = None
    tone: Tone = ""


Row: TypeAlias = Sequence[str | Cell | Gauge]


@dataclass(frozen=True)
class Table:
    """With no `header`, each row is a name and its value. With no rows, nothing is shown.

    `folded` is a label that a reader on a screen opens to see the table. Paper and Markdown always show it.
    """

    header: Sequence[str]
    rows: Sequence[Row]
    folded: str = ""


@dataclass(frozen=True)
class Axis:
    """With `names`, the positions 0, 1, 2... stand for them."""

    label: str
    names: Sequence[str] = ()
    log: bool = False
    whole: bool = False
    percent: bool = False


@dataclass(frozen=True)
class Series:
    """Points whose y is None are skipped. `low` and `high` are a band about a line, or whiskers on dots.

    `crosses` and `ticks` have no y, and sit along the bottom. Series that share a name share an entry in the legend.
    """

    name: str
    mark: Literal["line", "steps", "dashes", "dots", "rings", "bars", "crosses", "ticks"]
    x: Sequence[float]
    y: Sequence[float | None] = ()
    low: Sequence[float] = ()
    high: Sequence[float] = ()
    colour: int | Literal["grey", "red"] = 0


@dataclass(frozen=True)
class Plot:
    x: Axis
    y: Axis
    series: Sequence[Series]


@dataclass(frozen=True)
class Chart:
    """Several plots are small panels on one y scale.

    Markdown shows `figures` in the chart's place. Give None where a table beside the chart already holds them.
    """

    caption: str
    plots: Sequence[Plot]
    figures: Table | None


@dataclass(frozen=True)
class Section:
    """`answer` answers the title in a sentence. The HTML page also gathers the answers below the headline."""

    title: str
    blocks: Sequence["Block"]
    answer: str = ""
    tone: Tone = ""


Block: TypeAlias = Headline | Section | Paragraph | Bullets | Table | Chart | Code


@dataclass(frozen=True)
class Document:
    title: str
    blocks: Sequence[Block]
    subtitle: str = ""
