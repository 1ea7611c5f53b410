"""A store: objects, refs and transactions, in a folder or in a PostgreSQL database."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import Self, TypeVar

from . import folder, objects, ref_versions, refs, schema
from .backend import Parts
from .counters import Counters
from .errors import TfpCasError
from .folder import DATABASE_NAME as DATABASE_NAME
from .folder import is_store as is_store
from .key_index import KeyIndex
from .location import Location
from .operations import Operation, Operations
from .records import Records
from .ref_versions import last_version
from .schema import FORMAT_VERSION as FORMAT_VERSION

T = TypeVar("T")


class Store:
    """`folder` is for files that can be made again: the store's own folder, or one in the user's cache folder.

    Only this package uses `index`, `tallies` and `tags`.
    """

    def __init__(self, parts: Parts, records: Records | None = None) -> None:
        self.location, self.folder = parts.location, parts.folder
        self.scratch = self.folder / folder.SCRATCH
        self.cache = self.folder / "cache"
        self.index = index = parts.index
        self.records = records or Records()
        self.counters, self.tallies = Counters(index, "counters"), Counters(index, "tallies")
        self.tags = KeyIndex(index, self.tallies, refs.TAG_INDEX)
        keys = KeyIndex(index, self.tallies, objects.KEY_INDEX)
        self.objects = objects.Objects(index, parts.large, self.counters, keys, self._never_published)
        self.operations = Operations(index)
        self._lock = parts.lock
        self._is_locked = False

    @classmethod
    def find(cls, location: Location, records: Records | None = None) -> Self | None:
        """Open the store that is there, if there is one."""
        if isinstance(location, Path):
            parts = folder.open_parts(location)
        else:
            from .postgres import opening

            parts = opening.open_parts(location)
        return cls(parts, records) if parts else None

    @classmethod
    def open(cls, location: Location, records: Records | None = None) -> Self:
        if store := cls.find(location, records):
            return store
        raise TfpCasError("not_found", f"There is no store at {location}. A writing command, such as draft, makes one.")

    @classmethod
    def empty(cls) -> Self:
        """A store with nothing in it and nothing on disk, to compare with."""
        return cls(folder.empty_parts())

    @classmethod
    def create(
        cls, location: Location, fill: Callable[[Self], None] | None = None, version: int = FORMAT_VERSION
    ) -> bool:
        """Make a store unless there is one, and say whether this call made it. Safe beside others doing the same.

        `fill` gives the store its contents before anyone else can see it. Only a folder can have an older `version`.
        """

        def fill_parts(parts: Parts) -> None:
            if fill:
                fill(cls(parts))

        if isinstance(location, Path):
            return folder.create(location, fill_parts, version)
        from .postgres import opening

        return opening.create(location, fill_parts)

    @property
    def format_version(self) -> int:
        return self.index.format()

    @property
    def id(self) -> str:
        return str(self.index.value("SELECT id FROM store"))

    def close(self) -> None:
        self.objects.large.close()
        self.index.close()

    def refs(self, kind: str, value_type: type[T], scope_of: Callable[[T], str | None] | None = None) -> refs.Refs[T]:
        """`scope_of` gives the scope that writers list a value under."""
        return refs.Refs(self.index, self.counters, self.tallies, self.tags, kind, value_type, scope_of)

    def kinds(self) -> Iterator[str]:
        """Each kind that has a ref."""
        kind = ""
        while kind := self.index.value("SELECT min(kind) FROM refs WHERE kind > ?", kind):
            yield kind

    def last_version(self) -> int:
        return last_version(self.index)

    def version_pages(self, after: int = 0) -> Iterator[list[ref_versions.Version]]:
        """The versions of every kind of ref, oldest first. Damage is marked, not raised."""
        return ref_versions.version_pages(self.index, after)

    def reading(self) -> AbstractContextManager[None]:
        return self.index.reading()

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Take this process's turn among the writers, or go on with the turn that it has."""
        if self._is_locked:
            yield
            return
        with self.index.clear_errors(), self._lock.turn():
            # A copy made by a tool that drops empty folders is still a whole store.
            with suppress(OSError):
                self.scratch.mkdir(exist_ok=True)
            try:
                self._is_locked = True
                yield
            finally:
                self._is_locked = False

    def confirm_turn(self) -> None:
        self._lock.confirm_turn()

    @contextmanager
    def transaction(self, command: str, user: str, at: str) -> Iterator[Operation]:
        """Commit all of the block or none of it. The operation is logged if the block changed a ref.

        A store of an older format is migrated in the same transaction.
        """
        with self.locked(), self.index.writing():
            schema.migrate(self)
            operation = Operation(self.operations.last_id() + 1, command, user, at, last_version(self.index))
            yield operation
            if last_version(self.index) > operation.after_version:
                self.operations.append(operation)

    def _never_published(self, addresses: set[str]) -> set[str]:
        left, pages = set(addresses), self.version_pages()
        while left and (page := next(pages, None)):
            # Most calls ask about one address, and then most values need not be decoded.
            sought = min(left).encode() if len(left) == 1 else b""
            for each in page:
                if (
                    each.is_sound
                    and sought in each.value
                    and (found := self.records.derive(each.kind, each.value, None))
                ):
                    left.difference_update(found.public)
        return left
