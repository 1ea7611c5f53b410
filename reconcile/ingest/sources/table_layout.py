"""Find a table's delimiter, its header and its columns' names. No message quotes a cell, which might be sealed."""

from collections.abc import Mapping, Sequence

# The line on which a row starts, and its cells.
Row = tuple[int, list[str]]

SAMPLE_ROWS = 100


class AmbiguousLayout(Exception):
    """Its arguments are a line, and a message."""


def choose_layout(samples: Mapping[str, list[Row]], *, may_have_title: bool) -> tuple[str, Row]:
    """The delimiter and the header. `samples` holds the first rows, as each possible delimiter would split them."""
    fits = sorted(
        (header[0], -share, delimiter, header)
        for delimiter, rows in samples.items()
        if rows and (header := _header_in(rows) if may_have_title else rows[0]) and len(header[1]) > 1
        # A title is believed only if the rows bear out the header below it, and so is a delimiter.
        if (share := _share_as_wide(header, rows)) >= 0.5 or (header is rows[0] and len(samples) == 1)
    )
    if not fits:
        # One column, or rows so uneven that each will be rejected with its own message.
        firsts = {delimiter: rows[0] if rows else (0, []) for delimiter, rows in samples.items()}
        return max(firsts.items(), key=lambda each: len(each[1][1]))
    if fits[1:] and fits[0][:2] == fits[1][:2]:
        both = f"{fits[0][2]!r} and {fits[1][2]!r}"
        raise AmbiguousLayout(fits[0][0], f"Both {both} split the rows evenly. Choose one with --delimiter.")
    return fits[0][2:]


def is_misnamed_tsv(samples: Mapping[str, list[Row]]) -> bool:
    """Whether no row has a tab, and another delimiter splits all the rows evenly."""
    widths = {delimiter: {len(cells) for _, cells in rows} for delimiter, rows in samples.items()}
    return widths["\t"] == {1} and any(len(each) == 1 and each != {1} for each in widths.values())


def is_spaced(rows: list[Row]) -> bool:
    """Whether the rows are typed like `a, b`. Below the first, a space may be missing before a quoted cell."""
    wide = [cells for _, cells in rows if len(cells) > 1]
    return bool(wide) and wide[0][1].startswith(" ") and all(_has_a_space(cells[1:]) for cells in wide)


def _has_a_space(cells: list[str]) -> bool:
    return not any(cells) or any(cell.startswith(" ") for cell in cells)


def column_names(header: Row, given: Sequence[str] | None) -> list[str]:
    """A column with no name is called after its number. Those at the end are a spreadsheet's padding."""
    names = [each.strip() for each in given or header[1]]
    while names and not names[-1]:
        names.pop()
    first: dict[str, int] = {}
    for number, name in enumerate(names, 1):
        if (earlier := first.setdefault(name or f"column_{number}", number)) != number:
            cure = f"Rename one, or name every column with --header-line {header[0]} --columns A,B,..."
            raise AmbiguousLayout(header[0], f"Columns {earlier} and {number} of the header have the same name. {cure}")
    return list(first)


def _header_in(rows: list[Row]) -> Row | None:
    # `,text` is no title: it is how pandas heads an index and one column.
    return next(
        (row for row in rows if sum(bool(cell.strip()) for cell in row[1]) > 1 or (len(row[1]) == 2 and not row[1][0])),
        None,
    )


def _share_as_wide(header: Row, rows: list[Row]) -> float:
    """How many of the rows below the header have a cell for each of its names, and no more."""
    width = max(number for number, cell in enumerate(header[1], 1) if cell.strip())
    below = [cells for line, cells in rows if line > header[0]]
    if not below:
        return float(header is rows[0])
    return sum(len(cells) >= max(width, 2) and not "".join(cells[width:]).strip() for cells in below) / len(below)
