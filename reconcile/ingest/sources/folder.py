"""A folder: a record for each file, in path order."""

from codecs import BOM_UTF8
from collections.abc import Iterator
from pathlib import Path
from posixpath import splitext
from typing import Any

from ...package.file_tree import FILE, FOLDER, Kind, TooLarge
from ...package.folder_tree import FolderTree
from ...package.limits import NESTING_MAX_LEVELS
from ...package.reader import Reader
from .json_records import BadRecord, parse_value
from .source import PAST_THE_LIMIT, RECORD_MAX_BYTES, CountedSource, Entry


class Folder(CountedSource):
    """It passes over what a package does: dot-files, stores, and the litter of editors and operating systems."""

    unit = "file"

    def __init__(self, name: str, folder: Path) -> None:
        super().__init__(name)
        self._tree = FolderTree(folder.resolve())

    def read(self) -> Iterator[Entry]:
        for number, (path, kind) in enumerate(self._walk(""), 1):
            entry = Entry(number, path.encode(), path=path)
            try:
                self._fill(entry, path, kind)
            except BadRecord as error:
                entry.fault = error.reason
            yield entry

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

    def _fill(self, entry: Entry, path: str, kind: Kind) -> None:
        if kind is not FILE:
            raise BadRecord(f"This is {kind.value}. Put an ordinary file in its place.")
        reader = Reader(self._tree)
        try:
            blob = reader.blob(path, RECORD_MAX_BYTES, whole=True)
        except TooLarge:
            raise BadRecord(f"The file {PAST_THE_LIMIT} Bind so large a file by link.") from None
        if blob is None or blob.data is None or reader.errors:
            raise BadRecord(reader.errors[0].message)
        entry.data += f" {blob.address}".encode()
        parent, _, name = path.rpartition("/")
        (stem, suffix), content = splitext(name), blob.data.removeprefix(BOM_UTF8)
        file: dict[str, Any] = {"path": path, "parent": parent, "stem": stem, "suffix": suffix, "bytes": blob.data}
        if (text := reader.text(path, content)) is not None:
            file["text"] = text
        value = parse_value(content) if suffix.lower() == ".json" else None
        entry.file, entry.fields = file, value if isinstance(value, dict) else {}
