"""The rows of a workbook's sheet."""

from functools import partial
from pathlib import Path

from python_calamine import CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from tunecourt.core.errors import InputError, suggest
from tunecourt.core.schema import Reading
from tunecourt.data.cells import text_of
from tunecourt.data.grid import Grid
from tunecourt.data.layout import HEAD_ROWS, first_row_position, header_position, in_pieces


def open_workbook(path: Path, name: object, reading: Reading) -> Grid:
    """By default the largest visible sheet: the others are taken for covers and notes, unless one has its header."""
    with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
        visible = [sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
        titles = visible if reading.sheet is None else [_named(reading.sheet, book.sheet_names, visible)]
        sheets = [book.get_sheet_by_name(title, load_merged_cells=False) for title in titles]
    if not sheets:
        raise InputError("it has no visible sheet. Name the one that holds the table with --sheet.")
    largest, *others = sorted(sheets, key=lambda sheet: -sheet.height * sheet.width)
    rows = _texts(largest)
    start = header_position(rows[:HEAD_ROWS])
    if twin := next((other for other in others if rows[start] in _texts(other, HEAD_ROWS)), None):
        raise InputError(
            f"sheets {largest.name!r} and {twin.name!r} have the same columns. Choose one with --sheet, or join them."
        )
    pieces = list(in_pieces(rows[first_row_position(rows[:HEAD_ROWS], start) :], len(rows[start])))
    return Grid(name, rows[start], partial(iter, pieces), reading)


def _named(wanted: str, titles: list[str], visible: list[str]) -> str:
    by_place = {str(place): title for place, title in enumerate(visible, 1)}
    known = by_place | {title.strip().casefold(): title for title in titles}
    if (title := known.get(wanted.strip().casefold())) is None:
        raise InputError(f"it has no sheet {wanted!r}. {suggest(wanted, titles)}")
    return title


def _texts(sheet: CalamineSheet, rows: int | None = None) -> list[list[str]]:
    return [list(map(text_of, row)) for row in sheet.to_python(nrows=rows)]
