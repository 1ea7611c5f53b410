"""The clone's side of a clone or a pull: write the source's pages, inside one transaction."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import IO, Any

import msgspec
from msgspec import Raw

from ...cas.blob import PACKED_MAX_BYTES, Blob, address_of, is_address
from ...cas.errors import TfpCasError
from ...cas.operations import Operation
from ...cas.ref_versions import DELETED
from ...cas.refs import Swap
from ...cas.rewind import Undone, rewind
from ...cas.store import Store
from ..model.clone_records import NOBODY, CloneState, Origin
from ..model.progress import Progress
from ..state import kinds
from ..state.kinds import KINDS
from .messages import Changes, CopiedObject, CopiedOperation, CopiedVersion, Source, Start
from .tally import Tally

_BEFORE_ANY_OPERATION = "1970-01-01T00:00:00Z"


class Receiver:
    def __init__(self, store: Store, source: Source, include_sealed: bool, progress: Progress | None) -> None:
        self._store, self._source, self._include_sealed, self._progress = store, source, include_sealed, progress
        self.tally = Tally(store)
        self._operation = Operation(0, "", NOBODY, _BEFORE_ANY_OPERATION, 0)
        # The objects that have been sent ahead of the versions that need them.
        self._sent: dict[str, CopiedObject] = {}
        # Kept only while a clone is written again from nothing: every object that it still needs.
        self._kept: set[str] | None = None
        self.dropped_files: list[str] = []

    def receive(self, pages: Iterator[Changes], origin: Origin | None) -> CloneState:
        """`origin` is None for a new clone."""
        if (start := next(pages, Changes()).start) is None:
            raise _unsound("It does not begin as a clone's changes do")
        if origin:
            self._rewind(start, origin)
        for page in pages:
            if page.end:
                self._finish(start, page.end)
                return page.end
            try:
                self._write(page)
            except msgspec.DecodeError as error:
                raise _unsound(f"A record cannot be read: {error}") from None
        raise _unsound("It was cut short")

    def _rewind(self, start: Start, origin: Origin) -> None:
        store, after = self._store, start.after_operation
        if not 0 <= after <= origin.state.operation:
            raise _unsound("It starts after an operation that the clone lacks")

        def undo(page: list[Undone]) -> None:
            self.tally.undo([(each, earlier) for each, earlier in page if each.kind == kinds.PROBLEM.name])

        is_last = after == origin.state.operation
        version = origin.last_copied_version if is_last else store.operations.get(after + 1).after_version
        rewind(store, after, version, undo)
        if after:
            self._operation = store.operations.get(after)
        else:
            self._kept = set()

    def _write(self, page: Changes) -> None:
        self._take_objects(page.objects)
        beginning = {each.id: each for each in page.operations}
        public: set[str] = set()
        private: set[str] = set()
        for (number, kind), group in groupby(page.versions, lambda each: (each.operation, each.kind)):
            if number in beginning:
                self._begin(beginning.pop(number))
            if number != self._operation.id:
                raise _unsound("Its operations are out of order")
            for versions in _without_repeats(list(group)):
                for record in self._write_versions(kind, versions):
                    needs = KINDS[kind].needs(record)
                    public.update(needs.public)
                    private.update(needs.private)
        if page.versions:
            self._place_objects(public, private - public)
            self.tally.add_up({address: each.size for address, each in self._sent.items()})
            self._sent.clear()
            if self._progress:
                self._progress(f"Copying: operation {self._operation.id:,}", 0, 0)

    def _write_versions(self, kind_name: str, versions: Sequence[CopiedVersion]) -> list[Any]:
        """Returns their records."""
        if (kind := KINDS.get(kind_name)) is None or (kind.cloned == "never" and kind is not kinds.WITHHELD):
            message = f"The source sends records of the kind {kind_name[:40]!r}, which this tfp-cas does not clone."
            raise TfpCasError("newer_format", f"{message} Upgrade tfp-cas.")
        table, swaps, records = kind.refs(self._store), [], []
        known = table.get_many(names) if (names := [each.name for each in versions if not each.is_first]) else {}
        for each in versions:
            ref = known.get(each.name)
            if ref is None and not each.is_first:
                raise _unsound(f"It changes a {kind_name} that the clone lacks")
            if ref and bytes(each.value) == DELETED:
                table.delete(self._operation, ref)
                continue
            record, earlier = table.decoder.decode(each.value), ref.value if ref else None
            tags = kind.tags(record, earlier) if kind.tags else ()
            swaps.append(Swap(each.name, ref, each.value, kind.scope(record) if kind.scope else None, tags))
            records.append(record)
            if kind is kinds.PROBLEM and not self.tally.add(each.name, each.value, record, earlier):
                raise _unsound("A revision does not match its fingerprint")
        self._store.refs(kind_name, Raw).swap(self._operation, swaps)
        return records

    def _take_objects(self, objects: list[CopiedObject]) -> None:
        for each in objects:
            if each.data is None:
                is_sound = is_address(each.address) and each.size > PACKED_MAX_BYTES and each.needed_by is not None
            else:
                is_sound = (address_of(each.data), len(each.data)) == (each.address, each.size)
            if not is_sound:
                raise _unsound(f"The object {each.address[:71]!r} does not match its hash")
        # So that memory holds one page. They are marked as public once a record has said that they are.
        if waiting := [each for each in self._sent.values() if each.data is not None]:
            self._store.objects.put(Blob(each.address, each.size, data=each.data) for each in waiting)
        for each in waiting:
            each.data = None
        self._sent.update((each.address, each) for each in objects)

    def _place_objects(self, public: set[str], private: set[str]) -> None:
        objects = self._store.objects
        if private:
            private = private.difference(kinds.WITHHELD.refs(self._store).get_many(private))
        if absent := (public | private) - self._sent.keys():
            raise _unsound(f"It lacks the object {min(absent)[:71]!r}")
        for addresses in filter(None, (public, private)):
            sent = (each for address, each in self._sent.items() if address in addresses)
            blobs = [Blob(each.address, each.size, f"The source's object {each.address}", each.data) for each in sent]
            # A large object that the clone has is checked where it is, and not fetched again.
            objects.put(blobs, self._open, public=addresses is public)
        if self._kept is not None:
            self._kept |= public | private

    def _open(self, blob: Blob) -> IO[bytes]:
        if (needed_by := self._sent[blob.address].needed_by) is None:
            return self._store.objects.open(blob.address)
        return self._source.open_needed(*needed_by, blob.address, include_sealed=self._include_sealed)

    def _begin(self, copied: CopiedOperation) -> None:
        if copied.id <= self._operation.id:
            raise _unsound("Its operations are out of order")
        self._fill_log(copied.id - 1)
        self._log(
            Operation(copied.id, copied.command, copied.user, copied.at, self._store.last_version(), copied.details)
        )

    def _fill_log(self, last: int) -> None:
        """The log has no gaps, so a blank stands for each operation that was left out."""
        version = self._store.last_version()
        for number in range(self._operation.id + 1, last + 1):
            self._log(Operation(number, "", NOBODY, self._operation.at, version))

    def _log(self, operation: Operation) -> None:
        self._store.operations.append(operation)
        self._operation = operation

    def _finish(self, start: Start, state: CloneState) -> None:
        store = self._store
        self._fill_log(max(state.operation, 1))
        origin, users = Origin(self._source.store_name or "", state, store.last_version()), kinds.USER.refs(store)
        users.set(self._operation, state.user, users.get(state.user), start.abilities)
        kinds.ORIGIN.refs(store).set(self._operation, kinds.ORIGIN.name, None, origin)
        if self._kept is not None:
            unneeded = [each for each in store.objects.scan() if each.address not in self._kept]
            store.objects.remove(unneeded)
            self.dropped_files = [each.address for each in unneeded if each.size > PACKED_MAX_BYTES]


def _without_repeats(versions: list[CopiedVersion]) -> list[list[CopiedVersion]]:
    """One swap changes each ref once."""
    return [versions] if len({each.name for each in versions}) == len(versions) else [[each] for each in versions]


def _unsound(cause: str) -> TfpCasError:
    cure = "Nothing was changed. Try again, and if that fails, have `tfp-cas fsck` run on the source."
    return TfpCasError("corrupt_object", f"What the source sent cannot be used. {cause}. {cure}")
