"""Turn what a caller hands over into a file tree."""

from collections.abc import Mapping
from pathlib import Path

from ...cas.errors import TfpCasError
from .file_tree import FileTree, MappingTree, Source
from .folder_tree import FolderTree

# Enough to store a usual batch without a second read, and small enough to bound memory.
KEEP_FOR_STORING_BYTES = 64 << 20


def open_tree(source: Source | FileTree, *, to_store: bool = False) -> FileTree:
    if isinstance(source, FileTree):
        return source
    if isinstance(source, Mapping):
        return MappingTree(source)
    path = Path(source)
    if (archive := read_archive(path)) is not None:
        from .archive import unpack

        return unpack(archive)
    if not path.is_dir():
        cure = "Name the folder that holds problem.json or campaign.json, or a .zip of it."
        raise TfpCasError("not_found", f"There is no folder {path}. {cure}")
    return FolderTree(path, keep_bytes=KEEP_FOR_STORING_BYTES if to_store else 0)


def read_archive(source: Source) -> bytes | None:
    """The bytes of `source`, if it is a ZIP file."""
    if isinstance(source, Mapping) or (path := Path(source)).suffix.lower() != ".zip" or not path.is_file():
        return None
    from .archive import check_archive_size

    check_archive_size(path.stat().st_size)
    return path.read_bytes()
