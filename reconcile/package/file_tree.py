"""A package's files, wherever they are kept."""

import os
import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from enum import Enum
from io import BytesIO
from typing import IO
from unicodedata import normalize

from ...cas.blob import Blob, blob_of
from ...cas.errors import TfpCasError
from ..model.findings import Finding, counted, quoted
from .limits import NAME_MAX_BYTES

# What every Problem's folder holds, and all that a usual one does.
PROBLEM_FILES = ("problem.json", "statement.md")
USUAL_NAMES = frozenset((*PROBLEM_FILES, "reference"))

Source = str | os.PathLike[str] | Mapping[str, bytes | str]

_is_usual = re.compile("(?:[A-Za-z0-9_-]++/)*+[A-Za-z0-9_-][A-Za-z0-9_.-]*+").fullmatch


class Kind(Enum):
    FILE = "a file"
    FOLDER = "a folder"
    SPECIAL = "a symlink or special file"
    COLLISION = "one of two names that are the same once Unicode is normalised"
    MISNAMED = "named with a backslash, or with bytes that are not UTF-8"
    LONG_NAME = f"named with more than {NAME_MAX_BYTES} bytes, which most file systems cannot hold"


FILE, FOLDER = Kind.FILE, Kind.FOLDER
Listing = dict[str, Kind]


class TooLarge(Exception):
    def __init__(self, size: int) -> None:
        self.size = size


class FileTree(ABC):
    """Paths are relative, POSIX and NFC. The root is "", and a folder's path ends with a slash."""

    @abstractmethod
    def list(self, folder: str) -> Listing:
        """A folder's entries, without dot-files, in no particular order."""

    @abstractmethod
    def read(self, path: str, limit: int | None, *, whole: bool) -> Blob:
        """Hash a file, or raise TooLarge. Its bytes come too if `whole`, and may if it is small."""

    @abstractmethod
    def open(self, blob: Blob) -> IO[bytes]:
        """The file that a blob was read from, as it is now."""

    def reading_ahead(self, folders: Sequence[str]) -> AbstractContextManager[None]:
        """Within this block these Problem folders will be read, so a tree may fetch their files together."""
        return nullcontext()

    def release(self, blobs: Iterable[Blob]) -> None:  # noqa: B027
        """Let go of the bytes of blobs that can be read again, if memory calls for it."""


def normal_name(name: str) -> tuple[str, bool]:
    """A name in NFC, and whether it is one that every system can hold."""
    printable = name.encode(errors="backslashreplace").decode()
    return normalize("NFC", printable), "\\" not in printable


def usual_folder(slug: str) -> str:
    return f"problems/{slug}/"


def problem_folder_of(path: str) -> str:
    """The folder under problems/ that holds this path, or "" if none does."""
    return path[: path.find("/", len("problems/")) + 1] if path.startswith("problems/") else ""


def is_relative_path(path: str) -> bool:
    return "\\" not in path and "\0" not in path and path[1:3] != ":/" and {"", ".", ".."}.isdisjoint(path.split("/"))


def refusal(errors: list[Finding]) -> TfpCasError:
    first = errors[0]
    message = f"The package has {counted(len(errors), 'error')}. {first.file}: {first.message}"
    return TfpCasError("invalid_package", message, errors=errors)


class MappingTree(FileTree):
    """A package held in memory, as a mapping from each path to its bytes, or to text that is stored as UTF-8."""

    def __init__(self, files: Mapping[str, bytes | str]) -> None:
        self.files: dict[str, bytes] = {}
        self._folders: dict[str, Listing] = {"": {}}
        self._errors: list[Finding] = []
        for path, data in files.items():
            # Nearly every entry is of this kind, which needs no other check.
            if type(path) is str and type(data) is bytes and _is_usual(path) and self._enter(path, FILE):
                self.files[path] = data
                continue
            if not isinstance(path, str) or not isinstance(data, bytes | str):
                raise TfpCasError("usage", f"Files must map a str path to bytes or str, and {quoted(path)} does not.")
            try:
                self._add(path, data.encode() if isinstance(data, str) else data)
            except UnicodeEncodeError:
                message = (
                    "This text holds half of a surrogate pair, which UTF-8 cannot store. Remove it, or give bytes."
                )
                self._errors.append(Finding(normal_name(path)[0], "", "rule_violation", message))
        if self._errors:
            raise refusal(self._errors)

    def list(self, folder: str) -> Listing:
        return self._folders[folder]

    def read(self, path: str, limit: int | None, *, whole: bool) -> Blob:
        data = self.files[path]
        if limit is not None and len(data) > limit:
            raise TooLarge(len(data))
        return blob_of(data, path)

    def open(self, blob: Blob) -> IO[bytes]:
        return BytesIO(self.files[blob.location])

    def _add(self, path: str, data: bytes) -> None:
        is_relative = is_relative_path(path)
        if not path.isascii():
            path = normal_name(path)[0]
        if not is_relative:
            self._refuse(path, "This is not a plain relative path. Write it with forward slashes and no '.' or '..'.")
        elif path[0] != "." and "/." not in path:
            # Here a backslash is the escape of a byte that is not UTF-8. The name that holds the first one is marked.
            if (escape := path.find("\\")) >= 0:
                self._enter(path[:escape] + path[escape:].partition("/")[0], Kind.MISNAMED)
            elif self._enter(path, FILE):
                self.files[path] = data
            else:
                self._refuse(path, "Two entries have this name, at least once Unicode is normalised. Rename one.")

    def _enter(self, path: str, kind: Kind) -> bool:
        while True:
            parent, slash, name = path.rpartition("/")
            if (listing := self._folders.get(folder := parent + slash)) is None:
                self._folders[folder] = {name: kind}
                path, kind = parent, FOLDER
            elif name in listing:
                return False
            else:
                listing[name] = kind
                return True

    def _refuse(self, path: str, message: str) -> None:
        self._errors.append(Finding(path, "", "unsafe_path", message))
