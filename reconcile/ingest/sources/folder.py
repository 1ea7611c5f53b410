"""A folder: a record for each file, in path order."""

from codecs import BOM_UTF8
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ...package.file_tree import FILE, FOLDER, Kind, TooLarge
from ...package.folder_tree import FolderTree
from ...package.limits import NESTING_MAX_LEVELS
from ...package.reader import Reader
from ..batching import in_batches
from .json_records import BadRecord, parse_value
from .source import PAST_THE_LIMIT, RECORD_MAX_BYTES, CountedSource, Entry

_TOGETHER, _TOGETHER_MAX_BYTES = 64, 256 << 10


class Folder(CountedSource):
    """It passes over what a package does: dot-files, stores, and the litter of editors and operating systems."""

    unit = "file"

    def __init__(self, name: str, folder: Path) -> None:
        super().__init__(name)
        self._tree = FolderTree(folder.resolve())

    def read(self) -> Iterator[Entry]:
        entries = (self._read_file(number, path, kind) for number, (path, kind) in enumerate(self._walk(""), 1))
        # System calls cost far less in one run than amid other work.
        for group in in_batches(entries, _TOGETHER, _TOGETHER_MAX_BYTES):
            for entry in group:
                try:
                    entry.fields = _fields_of(entry.file) if entry.file else None
                except BadRecord as error:
                    entry.fault, entry.file = error.reason, None
            yield from group

    def _walk(self, folder: str) -> Iterator[tuple[str, Kind]]:
        # A Reader remembers every listing, so each folder has its own.
        reader = Reader(self._tree)
        listing = reader.list(folder)
        if reader.errors or folder.count("/") > NESTING_MAX_LEVELS:
            cause = reader.errors[0].message if reader.errors else "It is nested too deep."
            raise self.unreadable(f"has a folder that cannot be listed, {folder or '.'}. {cause}")
        for name in sorted(listing):
            if listing[name] is FOLDER:
                yield from self._walk(f"{folder}{name}/")
            else:
                yield folder + name, listing[name]

    def _read_file(self, number: int, path: str, kind: Kind) -> Entry:
        """An Entry with only the file's bytes, or else with a fault."""
        entry, reader = Entry(number, path.encode(), path=path), Reader(self._tree)
        if kind is not FILE:
            entry.fault = f"This is {kind.value}. Put an ordinary file in its place."
            return entry
        try:
            blob = reader.blob(path, RECORD_MAX_BYTES, whole=True)
        except TooLarge:
            entry.fault = f"The file {PAST_THE_LIMIT} Bind so large a file by link."
        else:
            if blob is None:
                entry.fault = reader.errors[0].message
            else:
                entry.data, entry.file = f"{path} {blob.address}".encode(), {"path": path, "bytes": blob.data}
        return entry


def _fields_of(file: dict[str, Any]) -> dict[str, Any]:
    """Fill in the rest of `file`, and give the fields of the JSON object that it holds, if any. Raises BadRecord."""
    file["parent"], _, name = file["path"].rpartition("/")
    # No name starts with a dot.
    stem, dot, extension = name.rpartition(".")
    file["stem"], file["suffix"] = (stem, dot + extension) if dot else (name, "")
    content = file["bytes"].removeprefix(BOM_UTF8)
    try:
        # UTF-16 with no byte order mark decodes as UTF-8, with many a NUL.
        if b"\0" not in content:
            file["text"] = content.decode()
    except UnicodeDecodeError:
        pass
    value = parse_value(content.rstrip()) if file["suffix"].lower() == ".json" else None
    return value if isinstance(value, dict) else {}
