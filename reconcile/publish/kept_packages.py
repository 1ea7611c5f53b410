"""Compiled packages, kept by a server between an upload's validation and its publication."""

from threading import Lock

from ..package.archive_tree import ArchiveTree
from ..package.compile import Package

_MOST_BYTES = 64 << 20
# Roughly what a compiled Problem takes beside its files.
_PROBLEM_BYTES = 4096


class KeptPackages:
    """An upload's files never change, so neither does what they compile to. The oldest go when room runs out."""

    def __init__(self) -> None:
        self._lock = Lock()
        self._kept: dict[str, tuple[Package, int]] = {}

    def keep(self, upload_id: str, package: Package) -> None:
        # Any other tree reads through the connection of the call that validated it, which ends with that call.
        if not isinstance(package.tree, ArchiveTree):
            return
        size = package.tree.held_bytes + sum([_PROBLEM_BYTES + len(problem.plan) for problem in package.problems])
        if size <= _MOST_BYTES:
            with self._lock:
                self._kept[upload_id] = package, size
                while sum(size for _, size in self._kept.values()) > _MOST_BYTES:
                    del self._kept[next(iter(self._kept))]

    def take(self, upload_id: str) -> Package | None:
        with self._lock:
            kept = self._kept.pop(upload_id, None)
        return kept[0] if kept else None
