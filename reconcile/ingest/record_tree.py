"""A Campaign folder as it would be with some records' Problems written out in it."""

import re
from typing import IO

from msgspec.structs import replace

from ...cas.blob import Blob, blob_of
from ..package.file_tree import FileTree, Listing, MappingTree, TooLarge
from .template_files import TEMPLATE, TemplateFiles

_PROBLEMS = "problems/"
_PROBLEM_FOLDER = re.compile(f"^{_PROBLEMS}[^/]+/")


def in_template(path: str) -> str:
    """The template's file that a Problem's file comes from, without `.j2`."""
    return _PROBLEM_FOLDER.sub(TEMPLATE, path)


class TemplateLayout:
    """What is the same for every record."""

    def __init__(self, campaign: FileTree, files: TemplateFiles, root_listing: Listing) -> None:
        self.campaign, self.copied = campaign, files.copied
        self.names = MappingTree(dict.fromkeys([*files.copied, *files.rendered], b""))
        # All that a Problem may borrow from the root by path.
        self.root = {name: kind for name, kind in root_listing.items() if name == "fixtures"}


class RecordTree(FileTree):
    """Each record has a folder of its own, as the rules on several Problems and a diff's causes expect."""

    def __init__(self, layout: TemplateLayout, rendered: dict[str, dict[str, bytes]]) -> None:
        """`rendered` is by a Problem's folder, and then by the path in `template/`."""
        self._layout, self._rendered = layout, rendered

    def list(self, folder: str) -> Listing:
        if folder.startswith(_PROBLEMS):
            return self._layout.names.list(TEMPLATE + folder[folder.index("/", len(_PROBLEMS)) + 1 :])
        return self._layout.campaign.list(folder) if folder else self._layout.root

    def read(self, path: str, limit: int | None, *, whole: bool) -> Blob:
        if not path.startswith(_PROBLEMS):
            return self._layout.campaign.read(path, limit, whole=whole)
        cut = path.index("/", len(_PROBLEMS)) + 1
        origin = TEMPLATE + path[cut:]
        data = self._rendered[path[:cut]].get(origin)
        blob = replace(self._layout.copied[origin], location=path) if data is None else blob_of(data, path)
        if limit is not None and blob.size > limit:
            raise TooLarge(blob.size)
        return blob

    def open(self, blob: Blob) -> IO[bytes]:
        # A rendered file always holds its bytes, so only a copied one is opened.
        return self._layout.campaign.open(replace(blob, location=in_template(blob.location)))
