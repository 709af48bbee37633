"""A document as one Markdown file, in GitHub's dialect. Tables stand in for charts."""

import re
from collections.abc import Iterable, Iterator

from tunecourt.core.text import printable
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

_ACTIVE = re.compile(
    r"""
    (?P<address> (?<![\w.+@-]) [\w.+-]* @ [\w+@-]* \. [\w.+@-]* \w )  # GitHub links one even when it is escaped
    | [\\`*\[\]<>|~$#]
    | &(?=\S)
    | (?<![^\W_])_ | _(?![^\W_])                   # within a word it stresses nothing
    | :(?=[^\s\d]) | (?<=/)/ | (?<=www)\. | \.(?=[^\W\d]{2})  # what makes a bare address a link, or an emoji
    """,
    re.VERBOSE | re.IGNORECASE,
)
_OPENS_A_BLOCK = re.compile(r"^(\d+(?=[.)](?: |$))|(?=[-+=](?:[-+= ]|$)))")


def _inline(value: str) -> str:
    return _ACTIVE.sub(lambda found: f"`{found[0]}`" if found["address"] else "\\" + found[0], printable(value).strip())


def _line(value: str) -> str:
    return _OPENS_A_BLOCK.sub(r"\1\\", _inline(value))


def _bold(value: str) -> str:
    return f"**{_inline(value)}**" if _inline(value) else ""


def _list(items: Iterable[str]) -> str:
    return "\n".join(f"- {item}" for item in items)


def _cell(content: str | Cell) -> str:
    if isinstance(content, str):
        return _inline(content)
    return _inline(f"{content.text} ({content.note})" if content.text and content.note else content.text + content.note)


def _table(table: Table) -> Iterator[str]:
    if not table.rows:
        return
    drawn = {index for row in table.rows for index, cell in enumerate(row) if isinstance(cell, Gauge)}
    header, *rows = (
        [_cell(cell) for index, cell in enumerate(row) if index not in drawn and not isinstance(cell, Gauge)]
        for row in (table.header or [""] * len(table.rows[0]), *table.rows)
    )
    yield _bold(table.folded)
    yield "\n".join(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows))


def _parts(block: Block, depth: int) -> Iterator[str]:
    match block:
        case Headline():
            yield _bold(block.title)
            yield from map(_line, block.lines)
            yield _list(f"{_bold(each.value)} {_cell(Cell(each.label, each.note))}" for each in block.figures)
        case Section():
            yield f"{'#' * depth} {_inline(block.title)}"
            yield _bold(block.answer)
            for inner in block.blocks:
                yield from _parts(inner, depth + 1)
        case Paragraph():
            yield f"{_bold(block.lead)} {_line(block.text)}".strip()
        case Bullets():
            yield _list(map(_line, block.items))
        case Table():
            yield from _table(block)
        case Chart() if block.figures:
            yield from _table(block.figures)
        case Code():
            fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", block.text))])
            yield "\n".join([fence, *map(printable, block.text.split("\n")), fence])


def markdown(document: Document) -> str:
    parts = [f"# {_inline(document.title)}", _line(document.subtitle)]
    parts += [part for block in document.blocks for part in _parts(block, 2)]
    return "\n\n".join(filter(None, parts)) + "\n"
