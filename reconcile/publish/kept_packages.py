"""Compiled packages, kept by a server from one step of an upload to the next."""

from threading import Lock

from ...cas.objects import Objects
from ..model.records import Upload
from ..package.compile import Package
from .saved_files import saved_tree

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
        size = sum([len(blob.data or b"") for blob in package.files.values()])
        size += sum([_PROBLEM_BYTES + len(problem.plan) for problem in package.problems])
        if size <= _MOST_BYTES:
            with self._lock:
                self._kept[upload_id] = package, size
                while sum(size for _, size in self._kept.values()) > _MOST_BYTES:
                    del self._kept[next(iter(self._kept))]

    def take(self, objects: Objects, upload_id: str, upload: Upload) -> Package | None:
        with self._lock:
            package, _ = self._kept.pop(upload_id, (None, 0))
        if package:
            # Its tree read through the connection of the call that compiled it, which has ended.
            package.tree = saved_tree(objects, upload)
        return package
