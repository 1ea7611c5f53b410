"""Find a merge conflict that was saved before anyone had resolved it."""

import re

from .reader import Reader

# Git writes seven of each sign, or more if it is told to. A label follows the first marker and the last.
_MARKER = re.compile(r"(<{7,}|>{7,})(?: .*)?|={7,}")
_START = b"<<<<<<<"


def check_resolved(reader: Reader, path: str, data: bytes) -> None:
    """Give `reader` an error if the file has a conflict's three markers, in order, outside a fenced block."""
    if data.find(_START) >= 0 and (line := _first_conflict(data.decode("utf-8-sig", "replace"))):
        message = (
            f"line {line}: A merge conflict starts here, and was never resolved. Keep one side and delete the markers. "
            "To show a conflict on purpose, put it in a fenced block, between two lines of ```."
        )
        reader.error(path, "", "rule_violation", message)


def _first_conflict(text: str) -> int | None:
    from markdown_it import MarkdownIt

    blocks = MarkdownIt().disable("inline").parse(text)
    fenced = {number for each in blocks if each.type == "fence" and each.map for number in range(*each.map)}
    start, is_divided = None, False
    for number, line in enumerate(re.split(r"\r\n?|\n", text)):
        if not _MARKER.fullmatch(line):
            continue
        # Only the first marker must be outside a block, since either side may open one that it does not close.
        if line[0] == "<" and start is None and number not in fenced:
            start = number + 1
        elif line[0] == "=":
            is_divided = start is not None
        elif line[0] == ">" and is_divided:
            return start
    return None
