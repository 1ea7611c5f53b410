"""Read one part of a package, gathering every fault instead of stopping at the first."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, TypeVar

import msgspec

from ...cas.blob import Blob
from ...cas.store import DATABASE_NAME
from ..model.findings import Finding
from .clutter import clutter_among
from .file_tree import FILE, FOLDER, USUAL_NAMES, FileTree, Kind, Listing, TooLarge
from .limits import DOCUMENT_MAX_BYTES, LFS_POINTER_MAX_BYTES, NAME_MAX_BYTES, NESTING_MAX_LEVELS, mebibytes
from .strict_json import BadJson, parse_json

# A Campaign may list a million Problem folders, so names of this form are cleared all at once.
_SLUGS = re.compile("[A-Za-z0-9/-]+")
# Git LFS leaves a few lines of text in place of each file that it has not fetched.
_LFS_POINTER = re.compile(
    rb"(\xef\xbb\xbf)?version https://(git-lfs|hawser)\.github\.com/spec/v1\r?\n(ext-.*\n)*oid \w+:"
)
_LFS_FIRST_BYTES = frozenset(b"v\xef")

T = TypeVar("T")


@lru_cache(maxsize=256)
def _is_ordinary(name: str) -> bool:
    """Whether a name that is alone in its folder is published. Every reference/ of a Campaign may hold the same one."""
    return not clutter_among([name]) and len(name.encode()) <= NAME_MAX_BYTES


class Reader:
    __slots__ = ("_listings", "errors", "files", "notes", "tree")

    def __init__(self, tree: FileTree) -> None:
        self.tree = tree
        self.errors: list[Finding] = []
        self.notes: list[Finding] = []
        self.files: dict[str, Blob] = {}
        self._listings: dict[str, Listing] = {}

    def error(self, file: str, path: str, code: str, message: str) -> None:
        self.errors.append(Finding(file, path, code, message))

    def note(self, file: str, path: str, code: str, message: str) -> None:
        self.notes.append(Finding(file, path, code, message))

    def list(self, folder: str, *, keep: bool = True) -> Listing:
        """A folder's package content. A store's folder has none. With `keep`, it is not listed a second time."""
        listing = self._listings.get(folder)
        if listing is None:
            try:
                listing = self.tree.list(folder)
            except OSError as error:
                self._unreadable(folder[:-1] or ".", error)
                listing = {}
            if not USUAL_NAMES.issuperset(listing):
                listing = {} if DATABASE_NAME in listing else self._publishable(folder, listing)
            if keep:
                self._listings[folder] = listing
        return listing

    def expect(self, path: str, found: Kind | None, wanted: Kind) -> bool:
        """Whether `path` is there and of the wanted kind. Being there as another kind is an error."""
        if found is wanted or found is None:
            return found is wanted
        if found in (FILE, FOLDER):
            self.error(path, "", "rule_violation", f"This is {found.value}, but must be {wanted.value}. Replace it.")
        else:
            cure = f"Replace it with {wanted.value}." if found is Kind.SPECIAL else "Rename it."
            if found is Kind.MISNAMED:
                cure += " If it is in a ZIP, zip it again with a tool that writes names in UTF-8, or use the folder."
            self.error(path, "", "unsafe_path", f"This is {found.value}. {cure}")
        return False

    def kind_of(self, folder: str, relative: str) -> Kind | None:
        """What is at `relative`, or the unsafe thing that stands in the way."""
        *parents, name = relative.split("/")
        for parent in parents:
            if (kind := self.list(folder).get(parent)) is not FOLDER:
                return None if kind is FILE else kind
            folder = f"{folder}{parent}/"
        return self.list(folder).get(name)

    def walk(self, folder: str) -> Iterator[tuple[str, Kind]]:
        """Everything but folders below `folder`."""
        if folder.count("/") > NESTING_MAX_LEVELS:
            message = f"Folders are nested past the limit of {NESTING_MAX_LEVELS} levels. Flatten them."
            self.error(folder[:-1], "", "rule_violation", message)
            return
        for name, kind in sorted(self.list(folder).items()):
            if kind is FOLDER:
                yield from self.walk(f"{folder}{name}/")
            else:
                yield folder + name, kind

    def blob(self, path: str, limit: int | None = None, *, whole: bool = False) -> Blob | None:
        """None, with an error, if the file cannot be read or is a Git LFS pointer. Raises TooLarge."""
        try:
            blob = self.files[path] = self.tree.read(path, limit, whole=whole)
        except OSError as error:
            self._unreadable(path, error)
            return None
        data = blob.data
        if data and data[0] in _LFS_FIRST_BYTES and blob.size <= LFS_POINTER_MAX_BYTES and _LFS_POINTER.match(data):
            message = "This is a Git LFS pointer, not the file that it stands for. Run `git lfs pull` to fetch that."
            self.error(path, "", "rule_violation", message)
            return None
        return blob

    def whole(self, path: str, limit: int = DOCUMENT_MAX_BYTES) -> bytes | None:
        try:
            blob = self.blob(path, limit, whole=True)
        except TooLarge as file:
            message = f"The file has {file.size:,} bytes, past the limit of {mebibytes(limit)}. Make it smaller."
            self.error(path, "", "rule_violation", message)
            return None
        return blob.data if blob else None

    def text(self, path: str, data: bytes) -> str | None:
        try:
            text = data.decode()
            # UTF-16 with no BOM decodes, but every other byte is NUL.
            fault = data.find(b"\0")
        except UnicodeDecodeError as error:
            fault = error.start
        if fault < 0:
            return text
        line = data.count(b"\n", 0, fault) + 1
        cause = "This holds a NUL byte, as UTF-16 does" if data[fault] == 0 else "This is not UTF-8 text"
        self.error(path, "", "rule_violation", f"line {line}: {cause}. Save the file as plain UTF-8 text.")
        return None

    def json_object(self, path: str) -> dict[str, Any] | None:
        data = self.whole(path)
        if data is None:
            return None
        try:
            document = parse_json(data)
        except BadJson as error:
            self.error(path, error.path, error.code, error.message)
            return None
        if not isinstance(document, dict):
            self.error(path, "", "schema_violation", "The file must hold one JSON object, in braces.")
            return None
        document.pop("$schema", None)
        return document

    def convert(self, path: str, document: dict[str, Any] | None, document_type: type[T]) -> T | None:
        if document is None:
            return None
        try:
            return msgspec.convert(document, document_type)
        except msgspec.ValidationError as first:
            from .violations import violations

            for place, message in violations(document, document_type) or [("", str(first))]:
                self.error(path, place, "schema_violation", message)
            return None

    def finish(self) -> None:
        """Give each error its line, then let go of bytes that need not stay in memory."""
        if self.errors:
            self._add_lines()
        self.tree.release(self.files.values())

    def _add_lines(self) -> None:
        from .json_positions import lines_of

        by_file = defaultdict(list)
        for error in self.errors:
            if error.path:
                by_file[error.file].append(error)
        for file, errors in by_file.items():
            if (blob := self.files.get(file)) and blob.data:
                lines = lines_of(blob.data, {error.path for error in errors})
                for error in errors:
                    error.message = f"line {lines[error.path]}: {error.message}"

    def _publishable(self, folder: str, listing: Listing) -> Listing:
        """The listing without its clutter, and with the names that are too long marked."""
        if len(listing) == 1 and _is_ordinary(*listing):
            return listing
        if _SLUGS.fullmatch("/".join(listing)) and max(map(len, listing)) <= NAME_MAX_BYTES:
            return listing
        if clutter := clutter_among(listing):
            message = "This is not published, nor is any other file that an editor or an operating system left behind."
            self.note(folder + min(clutter), "", "clutter", message)
        return {
            name: Kind.LONG_NAME if len(name.encode()) > NAME_MAX_BYTES and kind is not Kind.MISNAMED else kind
            for name, kind in listing.items()
            if name not in clutter
        }

    def _unreadable(self, path: str, error: OSError) -> None:
        self.error(path, "", "missing_file", f"This cannot be read ({error.strerror}). Check its permissions.")
