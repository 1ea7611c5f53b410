"""Read `statement.md`, so that how an editor saved it never causes a revision."""

import re
from codecs import BOM_UTF8

from ...cas.blob import Blob, blob_of
from .conflict_markers import check_resolved
from .reader import Reader

# Repeats go too, so that a normalised statement is left alone when it is read again.
_EDITOR_MARKS = re.compile(rb"\A(?:\xef\xbb\xbf)+|(?<!\r)\r+(?=\n)")
_CR = ord("\r")


def read_statement(reader: Reader, file: str) -> tuple[str, Blob] | None:
    data = reader.whole(file)
    if data is None:
        return None
    blob = reader.files[file]
    # One byte is far quicker to look for than two.
    if (_CR in data and b"\r\n" in data) or data.startswith(BOM_UTF8):
        data = _EDITOR_MARKS.sub(b"", data)
        blob = blob_of(data, file)
        message = "A statement's BOM and CRLF line ends are dropped here. The hosted service may count them as changes."
        reader.note(file, "", "line_ends", message)
    text = reader.text(file, data)
    if text is None:
        return None
    if not text or text.isspace():
        reader.error(file, "", "schema_violation", "The statement is empty. Say what a solver must do.")
        return None
    check_resolved(reader, file, data)
    return text, blob
