"""Check all that can be checked without knowing what refs mean. It takes no turn among the writers."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from typing import Literal

from msgspec import Struct

from .blob import PACKED_MAX_BYTES
from .errors import TfpCasError
from .objects import StoredObject
from .rebuild import count_tallies, count_totals, is_counted_here
from .ref_versions import DELETED, Version, last_operation, refs_astray
from .schema import has_its_schema
from .store import Store

FaultCode = Literal[
    "damaged_object",
    "missing_object",
    "damaged_ref",
    "missing_ref",
    "bad_record",
    "bad_revision",
    "damaged_index",
    "damaged_log",
    "damaged_database",
]

_READERS = 4
_VERSIONS_WORTH_A_THREAD = 2000


class Fault(Struct, frozen=True, order=True):
    """`subject` is an address, or a ref's kind and name."""

    code: FaultCode
    subject: str
    message: str


class Audit:
    def __init__(self, store: Store) -> None:
        self._store = store
        self.faults: set[Fault] = set()

    def add(self, code: FaultCode, subject: str, message: str) -> None:
        self.faults.add(Fault(code, subject, message))

    @contextmanager
    def surviving(self, subject: str, code: FaultCode = "damaged_database") -> Iterator[None]:
        """Damage that stops one check does not stop the others."""
        try:
            yield
        except TfpCasError as error:
            if error.code != "corrupt_object":
                raise
            cause = error.__cause__ or error.message.partition(". ")[0]
            self.add(code, subject, f"These cannot all be read: {cause}.")

    @contextmanager
    def checking_tables(self) -> Iterator[None]:
        """Check the database and its indexes. In a large store a second thread does that while the block runs."""
        from concurrent.futures import ThreadPoolExecutor

        def on_own_connection() -> set[Fault]:
            with closing(Store.open(self._store.location)) as store:
                audit = Audit(store)
                audit._check_tables()
                return audit.faults

        is_large = False
        with self.surviving("refs"):
            is_large = self._store.last_version() > _VERSIONS_WORTH_A_THREAD
        if is_large:
            with ThreadPoolExecutor(1) as pool:
                checked = pool.submit(on_own_connection)
                yield
                self.faults |= checked.result()
        else:
            self._check_tables()
            yield

    def _check_tables(self) -> None:
        self._check_database()
        self._check_indexes()

    def _check_database(self) -> None:
        with self.surviving("pages"):
            if not has_its_schema(self._store):
                self.add("damaged_database", "schema", "The tables are not those of this format.")
            if not re.fullmatch("[0-9a-f]{32}", self._store.id):
                self.add("damaged_database", "id", "The store's id is not 32 hex digits.")
            for line in self._store.index.structural_faults():
                self.add("damaged_database", "pages", line)

    def _check_indexes(self) -> None:
        """The totals, checksums and copies that are kept beside the refs and objects."""
        store, index = self._store, self._store.index
        with self.surviving("totals", "damaged_index"), index.reading():
            kept = {name: total for name, total in store.counters.totals().items() if is_counted_here(name)}
            if Counter(kept) != count_totals(store):
                self.add("damaged_index", "totals", "The totals that `status` shows are wrong.")
        if index.format() == 1:
            return
        with self.surviving("keys", "damaged_index"), index.reading():
            has_sound_buckets = store.objects.keys.has_sound_buckets() and store.tags.has_sound_buckets()
            if not has_sound_buckets or store.tallies.totals() != count_tallies(store):
                self.add("damaged_index", "keys", "An index has lost or changed an entry.")
        with self.surviving("refs", "damaged_index"):
            for one, other in (("refs", "ref_copies"), ("ref_copies", "refs")):
                for (subject,) in index.rows(
                    f"SELECT CAST(a.kind || ' ' || a.name AS BLOB) FROM {one} a LEFT JOIN {other} b USING (kind, name) "
                    "WHERE a.version IS NOT b.version"
                ):
                    self.add("damaged_ref", (subject or b"").decode(errors="replace"), "Its two copies differ.")

    def check_objects(self, advance: Callable[[int], None]) -> None:
        from concurrent.futures import ThreadPoolExecutor

        objects = self._store.objects
        with self.surviving("objects"), ThreadPoolExecutor(_READERS) as pool:
            for page, mismatched in objects.checked_pages():
                large = [each for each in mismatched if each.size > PACKED_MAX_BYTES]
                suspects = [each for each in mismatched if each.size <= PACKED_MAX_BYTES]
                verdicts = pool.map(self._file_is_sound, large)
                suspects += [each for each, is_sound in zip(large, verdicts, strict=True) if not is_sound]
                # One that gc has taken since the scan is not damaged.
                for each in filter(objects.still_has, suspects):
                    self.add("damaged_object", each.address, "Its bytes are missing, or do not match its hash.")
                self._check_marks(page)
                advance(len(page))

    def check_operations(self) -> None:
        store = self._store
        with self.surviving("operations", "damaged_log"):
            with store.reading():
                last, by_refs = store.operations.last_id(), last_operation(store.index)
            if by_refs != last:
                self.add("damaged_log", "operations", f"The log ends at operation {last}, and the refs at {by_refs}.")
            # Reading an operation checks it.
            for _ in store.operations.newest_first():
                pass

    def sound_versions(self) -> Iterator[list[Version]]:
        """Pages of the versions that pass their checksums. Those that do not, and refs that are astray, are faults."""
        expected = 1
        undeleted: set[str] = set()
        with self.surviving("refs"):
            for page in self._store.version_pages():
                for each in page:
                    if each.version != expected:
                        self.add("damaged_ref", "refs", f"Versions {expected} to {each.version - 1} are missing.")
                    expected = each.version + 1
                    if not each.is_sound:
                        self.add("damaged_ref", each.subject, f"Version {each.version} does not match its checksum.")
                    elif each.value == DELETED:
                        undeleted.discard(each.subject)
                    elif each.current is None:
                        undeleted.add(each.subject)
                    elif each.current < each.version:
                        self.add("damaged_ref", each.subject, f"It has fallen back from version {each.version}.")
                yield [each for each in page if each.is_sound and each.value != DELETED]
            for subject in sorted(undeleted):
                self.add("damaged_ref", subject, "It has versions and was never deleted, but no ref names it.")
            for subject in refs_astray(self._store.index):
                self.add("damaged_ref", subject, "It names no value of its own.")

    def _check_marks(self, page: list[StoredObject]) -> None:
        objects = self._store.objects
        if self._store.index.format() > 1 and (suspects := objects.mismarked(page)):
            # Once more in one state of the store, since a writer may have published or removed them meanwhile.
            with self._store.reading():
                for address in objects.mismarked(objects.locate(suspects).values()):
                    self.add("damaged_object", address, "Its two records of whether it is public differ.")

    def _file_is_sound(self, stored: StoredObject) -> bool:
        return self._store.objects.large.size_if_sound(stored.address) == stored.size
