"""Open one source with the reader for its format, or say what it is instead."""

import os
import re
import shutil
import sys
from collections.abc import Collection
from contextlib import ExitStack
from io import BufferedRandom, BufferedReader
from pathlib import Path
from tempfile import TemporaryFile

from ....cas.errors import TfpCasError, usage_error
from .byte_stream import ByteStream, is_gzip
from .folder import Folder
from .json_array import JsonArray
from .json_lines import JsonLines
from .options import Format, ReadOptions
from .source import Source
from .table import Table

STDIN = "-"

# Any other name is read as JSON Lines.
_BY_EXTENSION: dict[str, Format] = {
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".json": "json",
    ".csv": "csv",
    ".tsv": "tsv",
    ".tab": "tsv",
    ".parquet": "parquet",
    ".parq": "parquet",
    ".pq": "parquet",
}
_SAVE_AS_CSV, _UNPACK, _CONVERT = "Save it as CSV UTF-8.", "Unpack it first.", "Convert it to JSON Lines or CSV."
_FROM_PYTHON = "Load it in Python, and pass its rows to Registry.ingest."
_BY_FIRST_BYTES = (
    (rb"PK\x03\x04.*(\[Content_Types\]\.xml|xl/|docProps/|_rels/)", f"an Excel or other Office file. {_SAVE_AS_CSV}"),
    (rb"PK\x03\x04.*opendocument", f"an OpenDocument file. {_SAVE_AS_CSV}"),
    (rb"\xd0\xcf\x11\xe0", f"an Excel or other Office file. {_SAVE_AS_CSV}"),
    (rb"PK\x03\x04", f"a ZIP archive. {_UNPACK}"),
    (rb".{257}ustar(  )?\0", f"a tar archive. {_UNPACK}"),
    (rb"7z\xbc\xaf", f"a 7-Zip archive. {_UNPACK}"),
    (rb"\x28\xb5\x2f\xfd", f"compressed with Zstandard. {_UNPACK}"),
    (rb"BZh\d1AY", f"compressed with bzip2. {_UNPACK}"),
    (rb"\xfd7zXZ", f"compressed with xz. {_UNPACK}"),
    (rb"SQLite format 3\0", f"a SQLite database. {_FROM_PYTHON}"),
    (rb"ARROW1|\xff\xff\xff\xff", f"an Arrow file. {_FROM_PYTHON}"),
    (rb"\x89HDF", f"an HDF5 file. {_FROM_PYTHON}"),
    (rb"\x80[\x02-\x05]", f"a Python pickle. {_FROM_PYTHON}"),
    (rb"%PDF-", f"a PDF document. {_CONVERT}"),
    (rb"(?i:\s*<(!doctype html|html))", "a web page. Download the raw file, not the page that shows it."),
    (rb"\s*<\?xml", f"an XML document. {_CONVERT}"),
    (rb"version https://git-lfs", "a Git LFS pointer, not the data. Run `git lfs pull`."),
)
_UNREAD_EXTENSIONS = {
    **dict.fromkeys((".xlsx", ".xlsm", ".xls"), f"an Excel file. {_SAVE_AS_CSV}"),
    **dict.fromkeys((".yaml", ".yml"), f"a YAML file. {_CONVERT}"),
    ".xml": f"an XML document. {_CONVERT}",
}


def display_name(path: str) -> str:
    return "stdin" if path == STDIN else os.fsencode(path).decode(errors="backslashreplace")


def open_source(
    stack: ExitStack, path: str, options: ReadOptions, expected_fields: Collection[str] | None, *, twice: bool
) -> Source:
    """`stack` closes it. A pipe is first copied to a temporary file, unless it is plain JSON Lines to be read once."""
    name, table_options = display_name(path), sorted(options.keys() - {"format"})
    if path != STDIN and os.path.isdir(path):
        if options:
            raise usage_error(f"{name} is a folder, whose files are each one record. Name the files in it instead.")
        return Folder(name, Path(path))
    extension = os.path.splitext(path.lower().removesuffix(".gz"))[1]
    chosen = options.get("format") or _BY_EXTENSION.get(extension, "csv" if table_options else "jsonl")
    raw: BufferedReader | BufferedRandom
    raw = stack.enter_context(open(sys.stdin.fileno() if path == STDIN else path, "rb", closefd=path != STDIN))  # noqa: SIM115
    if not raw.seekable() and (twice or chosen != "jsonl" or is_gzip(raw)):
        pipe, raw = raw, stack.enter_context(TemporaryFile())  # noqa: SIM115
        shutil.copyfileobj(pipe, raw)
        raw.seek(0)
    stream = ByteStream(name, raw)
    head = stream.head()
    kind = None if "format" in options else _UNREAD_EXTENSIONS.get(extension)
    if kind := kind or next((kind for pattern, kind in _BY_FIRST_BYTES if re.match(pattern, head, re.DOTALL)), None):
        raise TfpCasError("invalid_package", f"{name} is {kind}")
    if chosen == "parquet":
        if stream.is_gzip:
            raise TfpCasError("invalid_package", f"{name} is a Parquet file inside a gzip file. {_UNPACK}")
        from .parquet import Parquet

        return Parquet(stream)
    if head.startswith(b"PAR1\x15"):
        raise TfpCasError("invalid_package", f"{name} is a Parquet file. Add --format parquet.")
    if chosen in ("csv", "tsv"):
        return Table(stream, options, expected_fields, is_tsv=chosen == "tsv")
    # Many a file named .json holds JSON Lines.
    is_array = chosen == "json" and not re.match(rb"(\xef\xbb\xbf)?\s*(\{|\Z)", head)
    return JsonArray(stream) if is_array else JsonLines(stream)
