"""Tell the rows that a spreadsheet's author adds for readers, such as units and totals, from the records."""

import re
from collections.abc import Sequence

from .table_layout import Row

_NUMBER = re.compile(r"\s*[-+]?[$€£]?\d[\d.,' ]*(e[-+]?\d+)?\s*%?\s*", re.IGNORECASE)
_TOTAL = re.compile(r"\s*(grand |sub-?)?totals?:?\s*", re.IGNORECASE)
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
    records = [cells for _, cells in rows[1:] if not is_total(cells)]
    if len(records) < _ROWS_AT_LEAST:
        return None
    line, first = rows[0]
    columns = zip(first, *records, strict=False)
    above_numbers = [top for top, *below in columns if all(map(_NUMBER.fullmatch, below))]
    return line if any(map(str.strip, above_numbers)) and not any(map(_NUMBER.fullmatch, above_numbers)) else None
