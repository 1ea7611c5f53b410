"""Users' files: a preview of the start of one, and its download."""

import codecs
import csv
import io
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from typing import IO, Literal
from urllib.parse import quote

import msgspec
from starlette.responses import Response, StreamingResponse

from .cross_site import protective_headers
from .markdown import front_matter_as_code

# Opening a file checks all of it against its hash, which a page must not wait for.
_OPENED_MAX_BYTES = 8 << 20
_PREVIEW_BYTES = 64 << 10
_ROWS, _COLUMNS, _LINES = 50, 30, 400
_IMAGE_TYPES = ("image/gif", "image/jpeg", "image/png", "image/svg+xml", "image/webp")
_DELIMITERS = {"text/csv": ",", "text/tab-separated-values": "\t"}


@dataclass
class Preview:
    """`partial` says that the file goes on."""

    kind: Literal["image", "table", "markdown", "text", "binary", "large"]
    text: str = ""
    rows: list[list[str]] = field(default_factory=list)
    partial: bool = False


def preview_of(open_file: Callable[[], IO[bytes]], media_type: str, size: int) -> Preview:
    if size > _OPENED_MAX_BYTES:
        return Preview("large")
    if media_type in _IMAGE_TYPES:
        return Preview("image")
    with open_file() as stream:
        start = stream.read(_PREVIEW_BYTES)
        partial = bool(stream.read(1))
    try:
        # It keeps back a character that the limit cut in two.
        text = codecs.getincrementaldecoder("utf-8-sig")().decode(start, final=not partial)
    except UnicodeDecodeError:
        return Preview("binary")
    if "\0" in text:
        return Preview("binary")
    if media_type in _DELIMITERS:
        with suppress(csv.Error):
            return _table(text, _DELIMITERS[media_type], partial)
    if media_type == "text/markdown":
        return Preview("markdown", front_matter_as_code(text), partial=partial)
    if media_type == "application/json" and not partial:
        text = _indented(text)
    lines = text.split("\n")
    return Preview("text", "\n".join(lines[:_LINES]), partial=partial or any(lines[_LINES:]))


def _table(text: str, delimiter: str, partial: bool) -> Preview:
    rows = list(islice(filter(None, csv.reader(io.StringIO(text, newline=""), delimiter=delimiter)), _ROWS + 2))
    # The last row that was read may have been cut short.
    shown = rows[: min(_ROWS + 1, max(1, len(rows) - partial))]
    partial = partial or len(rows) > len(shown) or any(len(row) > _COLUMNS for row in shown)
    return Preview("table", rows=[row[:_COLUMNS] for row in shown], partial=partial) if rows else Preview("text")


def _indented(text: str) -> str:
    """JSON that was saved on one line, over many. Its numbers and escapes stay as they were written."""
    with suppress(msgspec.DecodeError, RecursionError):
        return text if "\n" in text.strip() else msgspec.json.format(text)
    return text


def download(stream: IO[bytes], filename: str, media_type: str) -> Response:
    """A browser saves it, and never opens it as a page of ours. An image can still be drawn by an <img>."""

    def chunks() -> Iterator[bytes]:
        with stream:
            yield from iter(lambda: stream.read(1 << 18), b"")

    headers = protective_headers() | {
        "Content-Security-Policy": "default-src 'none'; sandbox",
        "Content-Disposition": f"attachment; filename*=UTF-8''{quote(filename, safe='')}",
    }
    shown_as = media_type if media_type in _IMAGE_TYPES else "application/octet-stream"
    return StreamingResponse(chunks(), headers=headers, media_type=shown_as)
