"""Compiled packages, kept by a server from one step of an upload to the next."""

from itertools import chain
from threading import Lock

from ...cas.objects import Objects
from ..model.records import Upload
from ..package.compile import Package, compile_package
from .saved_files import Inventory, SavedTree, load_record, saved_tree

_MOST_BYTES = 96 << 20
# Roughly what a compiled Problem takes beside its files.
_PROBLEM_BYTES = 4096


class KeptPackages:
    """An upload's files never change, so neither does what they compile to. The oldest go when room runs out.

    This only saves time. A server that lacks a package, as when another one validated it, compiles it again.
    """

    def __init__(self) -> None:
        self._lock = Lock()
        self._kept: dict[str, tuple[Package, int]] = {}

    def keep(self, upload_id: str, package: Package) -> None:
        # An archive's tree holds all of its files in memory, and a package on disk holds a file open.
        if not isinstance(package.tree, SavedTree) or package.problems.is_on_disk:
            return
        # This reads files when it is first used, which it can do only while the present call lasts.
        _ = package.notes
        held = chain(package.root.files, *(each.blobs for each in package.mechanisms.values()))
        size = sum([len(blob.data or b"") for blob in held])
        # A plan holds its Problem's statement, and so may the tree.
        size += sum([_PROBLEM_BYTES + 2 * len(problem.plan) for problem in package.problems])
        if size <= _MOST_BYTES:
            with self._lock:
                self._kept[upload_id] = package, size
                while sum(size for _, size in self._kept.values()) > _MOST_BYTES:
                    del self._kept[next(iter(self._kept))]

    def take(self, upload_id: str) -> Package | None:
        with self._lock:
            return self._kept.pop(upload_id, (None, 0))[0]


def saved_package(objects: Objects, upload_id: str, upload: Upload, kept: KeptPackages | None) -> Package:
    """What an upload compiles to. A package is taken out of `kept`, so that no two calls use it at once."""
    tree = saved_tree(objects, upload)
    if package := kept and kept.take(upload_id):
        # Its own tree read through the connection of the call that compiled it, which has ended.
        package.tree = tree
    else:
        package = compile_package(tree)
    if upload.inventory:
        package.notes = load_record(objects, upload.inventory, Inventory).notes
    return package
