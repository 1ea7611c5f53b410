"""Remove objects, and what crashed writers left. The caller says what is still needed."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from . import durable
from .blob import PACKED_MAX_BYTES
from .store import Store


class Garbage:
    """Starts as all that could go, and shrinks as it is told what to keep."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self.objects = {each.address: each for each in store.objects.removable()}
        self._unlisted_files = self._without_rows(store.objects.large.addresses())

    def __bool__(self) -> bool:
        return bool(self.objects or self._unlisted_files)

    def keep(self, addresses: Iterable[str]) -> None:
        for address in addresses:
            self.objects.pop(address, None)
            self._unlisted_files.discard(address)

    def leftovers(self) -> list[Path]:
        """Files that no transaction finished with. Only the holder of the writers' lock can be sure of that."""
        large = self._store.objects.large
        return sorted([*temporary_files(self._store), *map(large.path, self._without_rows(self._unlisted_files))])

    def remove_rows(self) -> None:
        self._store.objects.remove(self.objects.values())

    def remove_files(self) -> None:
        """Call this once `remove_rows` is committed, and before the writers' lock is given up."""
        large = (address for address, each in self.objects.items() if each.size > PACKED_MAX_BYTES)
        for path in map(self._store.objects.large.path, self._without_rows([*self._unlisted_files, *large])):
            path.unlink(missing_ok=True)
            with suppress(OSError):
                path.parent.rmdir()

    def _without_rows(self, addresses: Iterable[str]) -> set[str]:
        # By the table itself: a damaged index must not cost a file.
        unlisted = set(addresses)
        if unlisted:
            unlisted.difference_update(each.address for each in self._store.objects.in_files())
        return unlisted


def temporary_files(store: Store) -> list[Path]:
    """Only those named as ours are, whatever else has been put in these folders."""
    pattern = f"{durable.TEMPORARY_PREFIX}*"
    return [path for folder in (store.scratch, store.cache) for path in folder.glob(pattern) if path.is_file()]


def remove_temporary_files(store: Store) -> None:
    for path in temporary_files(store):
        path.unlink(missing_ok=True)


def shrink(store: Store) -> None:
    """Give the database's free pages back to the disk."""
    with store.locked(), store.database.clear_errors():
        if store.database.value("PRAGMA freelist_count"):
            # It frees one page for each step, and only a script is stepped to its end.
            store.database.connection.executescript("PRAGMA incremental_vacuum")


def size_on_disk(paths: Iterable[Path]) -> int:
    total = 0
    for path in paths:
        with suppress(FileNotFoundError):
            total += size_on_disk(path.iterdir()) if path.is_dir() and not path.is_symlink() else path.lstat().st_size
    return total
