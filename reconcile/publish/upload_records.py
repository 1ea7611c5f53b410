"""The records of saved uploads: make, find, list and remove them, and count them against their owner's quota."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

from msgspec import Struct

from ...cas.blob import Blob
from ...cas.errors import TfpCasError
from ...cas.refs import Ref
from ..model.clock import format_time
from ..model.findings import quoted
from ..model.records import Upload, UploadStatus
from ..model.reports import Report
from ..state.access import Access
from ..state.quotas import RECORD_BYTES, drop_charge
from ..state.session import Session

# Remembering every smaller file, to count it only once, would take memory for each Problem.
_COUNTED_ONCE_MIN_BYTES = 16 << 10


class ListedUpload(Struct):
    """`archive_hash` is that of the ZIP that it came in, if it came in one."""

    upload_id: str
    owner: str
    status: UploadStatus
    created_at: str
    plan_hash: str | None
    counts: dict[str, int]
    archive_hash: str | None = None


class UploadsReport(Report):
    """The saved uploads or, if `removed`, those that have just been removed."""

    uploads: list[ListedUpload]
    removed: bool = False


def new_upload_id() -> str:
    return f"aup_{os.urandom(13).hex()}"


def new_upload(session: Session) -> Upload:
    clock = session.clock()
    return Upload(session.user, "uploaded", clock.stamp, format_time(clock.real))


def find_upload(session: Session, upload_id: str, *, of_others: bool = False) -> Ref[Upload]:
    """The caller's own upload or, with `of_others`, any that they may see."""
    ref = session.tables.uploads.get(upload_id) if upload_id.isascii() else None
    if ref is None or not (Access(session).sees_upload(ref.value) if of_others else ref.value.owner == session.user):
        raise TfpCasError(
            "not_found", f"{session.user} has no upload {quoted(upload_id)}. `tfp-cas uploads` lists them."
        )
    return ref


def list_uploads(session: Session) -> UploadsReport:
    access = Access(session)
    seen = [ref for ref in session.tables.uploads.scan() if access.sees_upload(ref.value)]
    seen.sort(key=lambda ref: ref.value.saved_at, reverse=True)
    return UploadsReport([listed_upload(ref) for ref in seen])


def remove_uploads(session: Session, upload_ids: Sequence[str]) -> UploadsReport:
    """Remove all of them or none. Their files stay on the disk until gc runs."""
    with session.transaction("uploads rm") as operation:
        refs = [find_upload(session, name, of_others=True) for name in dict.fromkeys(upload_ids)]
        for ref in refs:
            if ref.value.status == "applied":
                reason = "It stays, so that a client that repeats the call gets the same receipt."
                raise TfpCasError("conflict", f"The upload {ref.name} has been published. {reason}")
            session.tables.uploads.delete(operation, ref)
            drop_charge(session, operation, ref.value.owner, ref.name, ref.value.added_bytes + RECORD_BYTES)
        operation.details["upload_ids"] = [ref.name for ref in refs]
    return UploadsReport([listed_upload(ref) for ref in refs], removed=True)


def upload_bytes(blobs: Iterable[Blob]) -> int:
    """Each file counts even if the store has it, or a user could tell from their quota what others have stored."""
    return RECORD_BYTES + counted_bytes(blobs, set())


def counted_bytes(blobs: Iterable[Blob], counted: set[str]) -> int:
    """The size of these files. A large one counts only if it is not yet in `counted`, to which it is added."""
    total = 0
    for blob in blobs:
        if blob.address not in counted:
            total += blob.size
            if blob.size >= _COUNTED_ONCE_MIN_BYTES:
                counted.add(blob.address)
    return total


@contextmanager
def counting_added_bytes(session: Session, upload: Upload) -> Iterator[None]:
    """Note on the upload how much the block adds to the store. Use it inside a transaction."""
    before = session.store.counters.total("object_bytes")
    yield
    upload.added_bytes += session.store.counters.total("object_bytes") - before


def listed_upload(ref: Ref[Upload]) -> ListedUpload:
    each = ref.value
    archive_hash = each.archive_hash or each.archive
    return ListedUpload(ref.name, each.owner, each.status, each.created_at, each.plan_hash, each.counts, archive_hash)
