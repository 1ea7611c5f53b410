"""Check all that can be checked without knowing what refs mean. It takes no turn among the writers."""

import re
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from itertools import islice
from typing import Literal

from msgspec import Struct

from .blob import PACKED_MAX_BYTES
from .database import PAGE_ROWS
from .errors import TfpCasError
from .objects import StoredObject
from .ref_versions import DELETED, Version, last_version, version_pages
from .store import Store

FaultCode = Literal[
    "damaged_object",
    "missing_object",
    "damaged_ref",
    "missing_ref",
    "bad_record",
    "bad_revision",
    "damaged_log",
    "damaged_database",
]

_READERS = 4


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

    def check_database(self) -> None:
        with self.surviving("pages"), closing(Store.empty()) as new:
            schema = "SELECT CAST(sql AS BLOB) FROM sqlite_master"
            if not set(new.database.rows(schema)) <= set(self._store.database.rows(schema)):
                self.add("damaged_database", "schema", "The tables are not those of this format.")
            self._store.counters.totals()
            if not re.fullmatch("[0-9a-f]{32}", self._store.id):
                self.add("damaged_database", "id", "The store's id is not 32 hex digits.")
            for (line,) in self._store.database.rows("PRAGMA integrity_check(10)"):
                if line != "ok":
                    self.add("damaged_database", "pages", f"SQLite reports: {' '.join(line.split())}")

    def check_objects(self, advance: Callable[[int], None]) -> None:
        from concurrent.futures import ThreadPoolExecutor

        objects = self._store.objects
        with self.surviving("objects"), ThreadPoolExecutor(_READERS) as pool:
            scan = objects.scan()
            while page := list(islice(scan, PAGE_ROWS)):
                large = [each for each in page if each.size > PACKED_MAX_BYTES]
                verdicts = pool.map(self._file_is_sound, large)
                packed = objects.packed([each for each in page if each.size <= PACKED_MAX_BYTES])
                suspects = [each for each, data in packed if data is None or len(data) != each.size]
                suspects += [each for each, is_sound in zip(large, verdicts, strict=True) if not is_sound]
                # One that gc has taken since the scan is not damaged.
                for each in filter(objects.still_has, suspects):
                    self.add("damaged_object", each.address, "Its bytes are missing, or do not match its hash.")
                advance(len(page))

    def check_operations(self) -> None:
        store = self._store
        with self.surviving("operations", "damaged_log"):
            with store.reading():
                last, newest = store.operations.last_id(), last_version(store.database)
                by_refs = store.database.value("SELECT operation FROM ref_versions WHERE version = ?", newest) or 0
            if by_refs != last:
                self.add("damaged_log", "operations", f"The log ends at operation {last}, and the refs at {by_refs}.")
            if (count := sum(each.id <= last for each in store.operations.newest_first())) != last:
                self.add("damaged_log", "operations", f"The log holds {count} of its {last} operations.")

    def sound_versions(self) -> Iterator[list[Version]]:
        """Pages of the versions that pass their checksums. Those that do not, and refs that are astray, are faults."""
        expected = 1
        undeleted: set[str] = set()
        with self.surviving("refs"):
            for page in version_pages(self._store.database):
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
            self._check_targets()

    def _check_targets(self) -> None:
        for (subject,) in self._store.database.rows(
            "SELECT CAST(r.kind || ' ' || r.name AS BLOB) FROM refs r LEFT JOIN ref_versions v USING (version) "
            "WHERE v.kind IS NOT r.kind OR v.name IS NOT r.name OR v.value = ?",
            DELETED,
        ):
            self.add("damaged_ref", (subject or b"").decode(errors="replace"), "It names no value of its own.")

    def _file_is_sound(self, stored: StoredObject) -> bool:
        return self._store.objects.large.is_sound(stored.address, stored.size)
