"""Remove objects, and what crashed writers left. The caller says what is still needed."""

from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from . import durable
from .blob import PACKED_MAX_BYTES, address_of
from .errors import damaged
from .objects import StoredObject
from .ref_versions import refs_astray
from .store import Store


class Garbage:
    """Starts as all that could go, and shrinks as it is told what to keep."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._rows: dict[int, StoredObject] = {}
        # A row is kept for its address, and also for the hash of its bytes, in case it is the address that is damaged.
        self._ids: dict[str, list[int]] = defaultdict(list)
        for stored, data in store.objects.with_data(store.objects.removable()):
            self._rows[stored.id] = stored
            for address in {stored.address, stored.address if data is None else address_of(data)}:
                self._ids[address].append(stored.id)
        self._unlisted_files = self._without_rows(store.objects.large.addresses())
        if self and (astray := refs_astray(store.index)):
            raise damaged(f"Nothing was removed, since the record of {astray[0]}")

    def __bool__(self) -> bool:
        return bool(self._rows or self._unlisted_files)

    @property
    def objects(self) -> list[StoredObject]:
        return sorted(self._rows.values(), key=lambda each: each.address)

    def keep(self, addresses: Iterable[str]) -> None:
        for address in addresses:
            for number in self._ids.pop(address, ()):
                self._rows.pop(number, None)
            self._unlisted_files.discard(address)

    def leftovers(self) -> list[tuple[str, int]]:
        """The path within the store, and the size, of each file that no transaction finished with.

        Only the holder of the writers' lock can be sure of that.
        """
        store = self._store
        files = [(path.relative_to(store.folder).as_posix(), size_on_disk([path])) for path in temporary_files(store)]
        return sorted([*files, *map(store.objects.large.describe, self._without_rows(self._unlisted_files))])

    def remove_rows(self) -> None:
        self._store.objects.remove(self._rows.values())

    def remove_files(self) -> None:
        """Call this once `remove_rows` is committed, and before the writers' lock is given up."""
        large = (each.address for each in self._rows.values() if each.size > PACKED_MAX_BYTES)
        for address in self._without_rows([*self._unlisted_files, *large]):
            # Without its turn, gc could take an object that another writer has just found in place.
            self._store.confirm_turn()
            self._store.objects.large.remove([address])

    def _without_rows(self, addresses: Iterable[str]) -> set[str]:
        # By the table itself: a damaged index must not cost a file.
        unlisted = set(addresses)
        if unlisted:
            unlisted.difference_update(each.address for each in self._store.objects.without_data())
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
    with store.locked():
        store.index.shrink()


def size_on_disk(paths: Iterable[Path]) -> int:
    total = 0
    for path in paths:
        with suppress(FileNotFoundError):
            total += size_on_disk(path.iterdir()) if path.is_dir() and not path.is_symlink() else path.lstat().st_size
    return total
