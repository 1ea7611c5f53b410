"""Where a JSON pointer leads in a document's text, which the json module does not tell."""

import json
import re
from collections.abc import Collection
from typing import Any

from ..model.findings import pointer

_TOKEN = re.compile(r'"(?:[^"\\]++|\\.)*+"|[\[\]{},\n]|[^\s\[\]{},:"]++')


def lines_of(data: bytes, pointers: Collection[str]) -> dict[str, int]:
    """The line of each pointer in a document that parses. One that leads nowhere gets its nearest parent's."""
    wanted = {path[:end] for path in pointers for end in range(len(path) + 1) if path[end : end + 1] in ("/", "")}
    found = _scan(text_of(data), wanted)
    return {path: found[max((each for each in _parents(path) if each in found), key=len)] for path in pointers}


class _Undecoded(json.JSONDecoder):
    def decode(self, s: str, _w: Any = None) -> str:
        return s


def text_of(data: bytes) -> str:
    """The text that json.loads sees in these bytes."""
    return str(json.loads(data, cls=_Undecoded))


def _parents(path: str) -> list[str]:
    steps = path.split("/")
    return ["/".join(steps[:depth]) for depth in range(1, len(steps) + 1)]


def _scan(text: str, wanted: set[str]) -> dict[str, int]:
    found, line = {"": 1}, 1
    # For each open container: its pointer (None once no wanted pointer lies within), and an array's next index.
    containers: list[tuple[str | None, int | None]] = []
    here: str | None = ""
    member_starts = False
    for match in _TOKEN.finditer(text):
        token = match[0]
        if token == "\n":
            line += 1
        elif token in ("}", "]"):
            containers.pop()
            member_starts = False
        elif token == ",":
            member_starts = True
        else:
            if member_starts:
                parent, index = containers[-1]
                here = None if parent is None else parent + pointer(json.loads(token) if index is None else index)
                if index is not None:
                    containers[-1] = (parent, index + 1)
                if here is not None and here in wanted:
                    found[here] = line
                else:
                    here = None
            member_starts = token in ("{", "[")
            if member_starts:
                containers.append((here, 0 if token == "[" else None))
    return found
