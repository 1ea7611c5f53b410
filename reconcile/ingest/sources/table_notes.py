"""Tell the rows that a spreadsheet's author adds for readers, such as a header, units and totals, from the records."""

import re
from collections.abc import Sequence

from .table_layout import Row

_NUMBER = re.compile(r"\s*[-+]?[$€£]?\d[\d.,' ]*(e[-+]?\d+)?\s*%?\s*", re.IGNORECASE)
_TOTAL = re.compile(r"\s*(grand |sub-?)?totals?:?\s*", re.IGNORECASE)
_NAME = re.compile(r"[^\W\d][\w.-]*( [\w.()#%/-]+){0,3}")
_USUAL_NAME = re.compile(
    r"(\w+[ _])?(id|question|answer|prompt|text|title|label|input|output|problem|solution|statement"
    r"|name|word|term|sentence|definition|description|category|source|src|target|translation)s?(_.*)?",
    re.IGNORECASE,
)
# Fewer rows than this do not show that a column holds numbers.
_ROWS_AT_LEAST = 3


def is_total(cells: Sequence[str]) -> bool:
    """Whether the row has the word "Total", and after it only numbers."""
    if not _TOTAL.fullmatch(cells[0] or next(filter(None, cells))):
        return False
    _, *rest = filter(str.strip, cells)
    return all(map(_NUMBER.fullmatch, rest))


def units_line(rows: Sequence[Row]) -> int | None:
    """The line of the first row below the header, if it has text, and no number, where all the others have numbers."""
    cells = _first_above_numbers(rows)
    return rows[0][0] if any(map(str.strip, cells)) and not any(map(_NUMBER.fullmatch, cells)) else None


def has_numbers_like_a_record(rows: Sequence[Row]) -> bool:
    """Whether the row taken for the header has a number above every column of numbers, as a record would."""
    cells = _first_above_numbers(rows)
    return bool(cells) and all(map(_NUMBER.fullmatch, cells))


def looks_like_a_header(rows: Sequence[Row]) -> bool:
    """Whether the first row has a usual name of a column, or short names of which one is unlike all cells below it."""
    top = [cell.strip() for cell in rows[0][1]]
    # Files that were joined repeat their header.
    records = [cells for _, cells in rows[1:] if cells != rows[0][1]]
    columns = [(name, [cells[n].strip() for cells in records if cells[n:]]) for n, name in enumerate(top) if name]
    names = [(name, below) for name, below in columns if _NAME.fullmatch(name) and name not in below]
    if any(_USUAL_NAME.fullmatch(name) and not any(map(_USUAL_NAME.fullmatch, below)) for name, below in names):
        return True
    # A header may have a year among its names. A sentence, or a value that comes again below, is a record's.
    if len(names) + sum(name.isdigit() for name, _ in columns) < len(columns):
        return False
    return any(any(below) and _shape(name) not in map(_shape, filter(None, below)) for name, below in names)


def _shape(cell: str) -> tuple[bool, ...]:
    return _NAME.fullmatch(cell) is not None, cell[0].islower(), "_" in cell, " " in cell


def _first_above_numbers(rows: Sequence[Row]) -> list[str]:
    """The first row's cells in those columns where all the other rows have numbers."""
    records = [cells for _, cells in rows[1:] if not is_total(cells)]
    if len(records) < _ROWS_AT_LEAST:
        return []
    return [top for top, *below in zip(rows[0][1], *records, strict=False) if all(map(_NUMBER.fullmatch, below))]
