"""Which rows of a sheet or a text file are the table: not its title, blank rows, units, repeated header or totals."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import islice, pairwise

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from tunecourt.core.errors import InputError
from tunecourt.core.limits import MOST_COLUMNS, check_limit
from tunecourt.data.cells import MISSING, cells_of
from tunecourt.data.numerals import LONGEST_NUMBER, Numerals
from tunecourt.data.plain import plain_numbers

HEAD_ROWS = 200  # how many rows the layout is judged by
PIECE_CELLS = 500_000
_SUMMED_COLUMNS, _LEAST_TERMS, _RECENT_ROWS = 6, 5, 5000

Piece = Sequence[pa.Array]
"""Some rows, as an array of untrimmed strings for each column."""
Pieces = Callable[[], Iterator[Piece]]


def reach(row: Sequence[str]) -> int:
    """A row's length without its trailing blank cells."""
    return next((position for position in range(len(row), 0, -1) if row[position - 1].strip()), 0)


def header_position(head: Sequence[Sequence[str]]) -> int:
    """Where the header is among the first rows: after those that are blank, comments, or short like a title."""
    reaches = sorted(length for row in head if (length := reach(row)))
    if not reaches:
        raise InputError("it is empty. Give a table with a header row and rows of data.")
    width = reaches[int(0.9 * len(reaches))]
    margin = min(next(place for place, cell in enumerate(row) if cell.strip()) for row in head if reach(row))
    for position, row in enumerate(head):
        filled = sum(bool(cell.strip()) for cell in row)
        set_apart = "".join(row).startswith("#") or not any(map(reach, head[position + 1 : position + 2]))
        title = reach(row) < width and (filled <= (width - margin) / 2 or set_apart)
        if filled and not title:
            _refuse_numbers(row)
            return position
    raise InputError("no row looks like a header. Put a name above each column.")


def first_row_position(head: Sequence[Sequence[str]], header: int) -> int:
    """Where the data starts: below the header, or below a row that has only dashes, and units above numbers."""
    rows = [[cell.strip() for cell in row] for row in head[header + 1 :] if reach(row)]
    if len(rows) <= _LEAST_TERMS or len(rows[0]) < 3 or not reach(head[header + 1]):
        return header + 1
    filled = [(first, rest) for first, *rest in zip(*rows, strict=False) if first not in MISSING]
    return header + 1 + bool(filled and all(not first.strip("-=:") or _is_unit(first, rest) for first, rest in filled))


def _is_unit(text: str, below: list[str]) -> bool:
    numbers = [re.fullmatch(r"-?\d[\d.,]*", cell) for cell in below if cell not in MISSING]
    return bool(numbers and all(numbers) and re.fullmatch(r"[^\d?]{1,12}", text))


def _refuse_numbers(header: Sequence[str]) -> None:
    cells = [cell.strip() for cell in header if cell.strip()]
    # Positions or years, rising one by one, do serve as names.
    counting = all(map(str.isdecimal, cells)) and all(int(b) - int(a) == 1 for a, b in pairwise(cells))
    if not counting and all(re.fullmatch(r"-?\d+([.,]\d+)?", cell) for cell in cells):
        raise InputError(f"its first row ({', '.join(cells[:3])}...) holds numbers. Add a header row of column names.")


def column_names(labels: Iterable[str]) -> list[str]:
    """Trimmed names, with "column N" for a blank one. Repeats are refused, as a flag could not tell them apart."""
    names = [label.strip() or f"column {position}" for position, label in enumerate(labels, 1)]
    check_limit("it", len(names), "columns", MOST_COLUMNS, "Drop some, or check that it has a row for each case.")
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(f"more than one column is named {', '.join(map(repr, repeated[:5]))}. Give each its own name.")
    return names


def in_pieces(rows: Iterable[Sequence[str]], width: int) -> Iterator[Piece]:
    remaining = iter(rows)
    while piece := list(islice(remaining, max(1000, PIECE_CELLS // width))):
        yield [pa.array(cells, pa.string()) for cells in zip(*piece, strict=True)]


def data_rows(header: Sequence[str], pieces: Pieces) -> Iterator[Piece]:
    """The rows below a header that hold data. No piece is empty."""

    def tidied() -> Iterator[Piece]:
        return (tidy for piece in pieces() if len((tidy := _without_fillers(piece, header))[0]))

    before = held = None
    for piece in tidied():
        if held is not None:
            yield held
        before, held = held, piece
    if held is not None:
        ending = [held] if before is None else [before, held]
        if rows := len(held[0]) - _ends_in_totals(ending, partial(iter, ending) if before is None else tidied):
            yield [cells[:rows] for cells in held]


def _without_fillers(piece: Piece, header: Sequence[str]) -> Piece:
    """Less blank rows, and the repeated headers of files that were joined end to end."""
    # With one column, a blank cell is a missing value, and a value may equal the name.
    for unwanted in ([""] * len(header), header) if len(header) > 1 else ():
        same = np.arange(len(piece[0]))
        for cells, text in zip(piece, unwanted, strict=True):
            trimmed = pc.utf8_trim(cells.take(same) if len(same) < len(cells) else cells, " \t\xa0\ufeff")
            if not (same := same[pc.equal(trimmed, text.strip()).to_numpy(zero_copy_only=False)]).size:
                break
        # A row may honestly equal a header of positions, such as 0,1.
        if same.size and not "".join(unwanted).isdecimal():
            kept = pa.array(np.delete(np.arange(len(piece[0])), same))
            piece = [cells.take(kept) for cells in piece]
    return piece


def _ends_in_totals(ending: Sequence[Piece], everything: Pieces) -> bool:
    """Whether the last row is the sum of the others, in at least half of its first few numbers."""
    final = pa.concat_arrays([cells[-1:] for cells in ending[-1]])
    wordy = pc.match_substring_regex(final, r"\pL{4}.*\d|^\D*$")  # these are slow to rule out as numbers
    row = _numbers(pc.if_else(wordy, "", final))
    totals = {int(position): row[position] for position in np.flatnonzero(~np.isnan(row))[:_SUMMED_COLUMNS]}
    # The last rows rule out nearly every table, which then need not be read again.
    recent = {at: _terms(pa.concat_arrays([each[at] for each in ending])[-_RECENT_ROWS:-1]) for at in totals}
    totals, needed = {at: total for at, total in totals.items() if total and total not in recent[at]}, len(totals) / 2
    if len(totals) < needed or not any(_may_be_sum(total, recent[at]) for at, total in totals.items()):
        return False
    sums, counts, repeats = np.zeros((3, len(totals)))
    for piece in everything():
        for place, (at, total) in enumerate(totals.items()):
            terms = _terms(piece[at])
            sums[place] += terms.sum()
            counts[place] += terms.size
            repeats[place] += np.count_nonzero(terms == total)
    wanted = np.array(list(totals.values()))
    summed = (counts > _LEAST_TERMS) & (repeats == 1) & np.isclose(sums - wanted, wanted)
    return bool(summed.sum() >= needed)


def _may_be_sum(total: float, recent: np.ndarray) -> bool:
    if (recent > 0).all():
        return bool(total >= 0.99 * recent.sum())
    return bool(recent.size < _RECENT_ROWS / 2 or abs(total) > np.abs(recent).max() or np.isclose(recent.sum(), total))


def _terms(strings: pa.Array) -> np.ndarray:
    values = _numbers(strings)
    return values[np.isfinite(values) & (values != 0)]


def _numbers(strings: pa.Array) -> np.ndarray:
    if plain := plain_numbers(strings, codes=False):
        return plain.values
    numerals = Numerals(cells := cells_of(pd.Series(strings, dtype="str").str[:LONGEST_NUMBER]))
    return cells.spread(numerals.values("," if numerals.shown_marks() == {","} else "."))
