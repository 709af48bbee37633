"""A document as one HTML page: no script, and nothing fetched."""

import re
from collections.abc import Iterable, Sequence
from html import escape
from importlib.resources import files

from tunecourt.core.text import printable
from tunecourt.report import svg
from tunecourt.report.document import (
    Block,
    Bullets,
    Cell,
    Chart,
    Code,
    Document,
    Gauge,
    Headline,
    Paragraph,
    Section,
    Table,
)

_POLICY = "default-src 'none'; style-src 'unsafe-inline'"
_LONGEST_WORD, _LONGEST_UNBROKEN, _MOST_ON_A_PHONE, _MOST_ROOMY = 24, 16, 2, 6
_FIGURES = re.compile(r"(?=.{,32}$)\S+ \(\S+ to \S+\)|[a-z]+(-[a-z]+)+")  # an estimate, or a check's code
_UNBROKEN = re.compile(r"\d{4}-\d\d-\d\d|--[a-z][a-z-]{1,20}|(?<!\S)\(?-\d[\d.,]{0,12}")


def text(value: str) -> str:
    """Browsers break lines at hyphens, which would split a date, a flag or a negative number."""
    return _UNBROKEN.sub(r'<span class="whole">\g<0></span>', svg.text(value))


def _tag(name: str, content: str, *classes: str) -> str:
    """`content` is HTML. An element with nothing in it is left out."""
    attribute = f' class="{" ".join(filter(None, classes))}"' * any(classes)
    return f"<{name}{attribute}>{content}</{name}>" if content else ""


def _each(name: str, texts: Iterable[str]) -> str:
    return "".join(_tag(name, text(each)) for each in texts)


def _headline(headline: Headline) -> str:
    figures = "".join(
        _tag("div", _tag("b", text(figure.value)) + _tag("span", text(figure.label)) + _each("small", [figure.note]))
        for figure in headline.figures
    )
    content = _tag("strong", text(headline.title)) + _each("p", headline.lines) + _tag("div", figures, "figures")
    return _tag("div", content, "headline", headline.tone)


def _answers(sections: Sequence[Section]) -> str:
    rows = "".join(
        f'<li class="{section.tone}"><a href="#part-{number}">{text(section.title)}</a>'
        f"<span>{text(section.answer)}</span></li>"
        for number, section in enumerate(sections, 1)
        if section.answer
    )
    return _tag("nav", _tag("ul", rows))


def _has_a_long_word(value: str) -> bool:
    return any(len(word) > _LONGEST_WORD for word in value.split())


def _column_class(column: Sequence[str | Cell | Gauge]) -> str:
    """Short figures never wrap, and a word too long for a column may break anywhere."""
    if gauges := [cell for cell in column if isinstance(cell, Gauge)]:
        return "drawn" if gauges[0].interval else "drawn bar"
    cells = [cell if isinstance(cell, Cell) else Cell(str(cell)) for cell in column]
    texts = [part for cell in cells for part in (cell.text, cell.note)]
    if any(map(_has_a_long_word, texts)):
        return "long"
    is_figures = all(len(each) <= _LONGEST_UNBROKEN or _FIGURES.fullmatch(each) for each in texts)
    return "short" if is_figures else "words"


def _table(table: Table) -> str:
    if not table.rows:
        return ""
    columns = list(zip(*table.rows, strict=True))
    kinds = [_column_class(column) for column in columns]
    scales = [svg.gauge_scale([cell for cell in column if isinstance(cell, Gauge)]) for column in columns]
    # On a phone, each row of a wide table becomes a card, whose cells bring their own headings.
    wide = sum(not kind.startswith("drawn") for kind in kinds) > _MOST_ON_A_PHONE
    labels = [f' data-label="{svg.text(name)}"' * wide for name in table.header] or [""] * len(columns)

    def cell(index: int, content: str | Cell | Gauge) -> str:
        if isinstance(content, Gauge):
            inside = svg.gauge(content, scales[index])
        elif isinstance(content, Cell):
            inside = _tag("span", text(content.text), content.tone) + _tag("small", text(content.note))
        else:
            inside = text(content)
        return f'<td class="{kinds[index]}"{labels[index]}>{inside}</td>'

    headings = (_tag("th", text(name), "long" * _has_a_long_word(name)) or "<th></th>" for name in table.header)
    head = _tag("thead", _tag("tr", "".join(headings)))
    body = "\n".join(_tag("tr", "".join(cell(*each) for each in enumerate(row))) for row in table.rows)
    # The table follows <details> and is not inside it: browsers do not print what a closed one holds.
    fold = _tag("details", _tag("summary", text(table.folded)))
    return fold + _tag(
        "table",
        head + _tag("tbody", body),
        "wide" * wide,
        "dense" * (len(columns) > _MOST_ROOMY),
        "" if table.header else "facts",
    )


def _chart(chart: Chart) -> str:
    if not chart.plots:
        return ""
    scale, small = svg.y_scale(chart.plots), len(chart.plots) > 1
    key = _tag("div", _tag("b", text(chart.plots[0].y.label)) + svg.legend(chart.plots), "legend")
    plots = _tag("div", "\n".join(svg.plot(plot, scale, small) for plot in chart.plots), "panels" * small)
    return _tag("figure", key + plots + _tag("figcaption", text(chart.caption)))


def _inside(section: Section, depth: int) -> str:
    heading = _tag(f"h{depth}", text(section.title)) + _tag("p", text(section.answer), "answer")
    return "\n".join([heading, *(_block(block, depth + 1) for block in section.blocks)])


def _block(block: Block, depth: int) -> str:
    match block:
        case Headline():
            return _headline(block)
        case Section():
            return _tag("section", _inside(block, depth))
        case Paragraph():
            return _tag("p", f"{_tag('strong', text(block.lead))} {text(block.text)}".strip(), block.tone)
        case Bullets():
            return _tag("ul", _each("li", block.items))
        case Table():
            return _table(block)
        case Chart():
            return _chart(block)
        case Code():
            return _tag("pre", escape("\n".join(map(printable, block.text.split("\n")))))


def html(document: Document) -> str:
    sections = [block for block in document.blocks if isinstance(block, Section)]
    body = [_tag("header", _tag("h1", text(document.title)) + _tag("p", text(document.subtitle)))]
    answers, number = _answers(sections), 0
    for block in document.blocks:
        if not isinstance(block, Section):
            body.append(_block(block, 2))
            continue
        if block.answer:  # the answers go before the first section that has one
            body.append(answers)
            answers = ""
        body.append(f'<section id="part-{(number := number + 1)}">{_inside(block, 2)}</section>')
    style = files(__package__).joinpath("page.css").read_text(encoding="utf-8")
    head = [
        '<meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">',
        f"<title>{svg.text(document.title)}: Tunecourt</title>",
        f"<style>\n{style}</style>",
    ]
    lines = ["<!doctype html>", '<html lang="en">', "<head>", *head, "</head>", "<body>", *body, "</body>", "</html>"]
    return "\n".join(filter(None, lines)) + "\n"


def framed(page: str) -> str:
    """For a notebook, whose own styles and the page's must not mix."""
    # Links within the page would otherwise resolve against the notebook's address.
    page = page.replace("<head>", '<head><base href="about:srcdoc">', 1)
    return f'<iframe sandbox srcdoc="{escape(page)}" style="width:100%;height:720px;border:0"></iframe>'
