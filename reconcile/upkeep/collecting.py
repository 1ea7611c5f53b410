"""`gc`: plan beside the writers, then take a turn among them to confirm the plan and carry it out."""

from datetime import datetime, timedelta
from typing import Any, Literal

from msgspec import Struct

from ...cas.collect import Garbage, remove_temporary_files, shrink, size_on_disk
from ...cas.errors import TfpCasError, damaged
from ...cas.ref_versions import DELETED
from ...cas.refs import Ref
from ..model.clock import parse_time
from ..model.records import Upload
from ..model.reports import Report
from ..model.solving_records import UploadedArtifact
from ..publish.received import needs_once_unpacked, unpack_kept_archives
from ..state.access import Access
from ..state.kinds import KINDS, Needs, needs_nothing
from ..state.quotas import drop_charge, forget_removed
from ..state.session import Session

# For an upload that was never validated, and for an Artifact. A Submission keeps its own files.
_UPLOAD_LIFE = timedelta(days=7)


class Removed(Struct):
    """`name` is an upload's or an uploaded Artifact's id, an object's address, or a file's path in the store."""

    kind: Literal["upload", "object", "file"]
    name: str
    size_bytes: int = 0


class GcReport(Report):
    """In a dry run `removed` is what would go. `freed_bytes` is what the disk got back, in whole pages and files.

    For a store in PostgreSQL it is the size of what was removed.
    """

    dry_run: bool
    removed: list[Removed]
    freed_bytes: int = 0


def gc(session: Session, *, dry_run: bool) -> GcReport:
    Access(session).require_whole_store("collect garbage")
    store = session.store
    if not dry_run:
        unpack_kept_archives(session)
    garbage = Garbage(store)
    planned_to = _keep_history(session, garbage, after=0)
    if dry_run:
        return GcReport(True, _removed(garbage, _keep_current(session, garbage, needs_once_unpacked(session))))
    with store.locked():
        # The plan may have been overtaken while it waited for its turn.
        _keep_history(session, garbage, after=planned_to)
        expired = _keep_current(session, garbage, {})
        report = GcReport(False, _removed(garbage, expired))
        size_before = size_on_disk([store.folder])
        # First, since a full disk has no room for the journal.
        remove_temporary_files(store)
        # Together: an upload's record is all that holds back its sealed bytes.
        with session.transaction("gc") as operation:
            for ref in expired:
                table = session.tables.uploads if isinstance(ref.value, Upload) else session.tables.artifacts
                table.delete(operation, ref)
                drop_charge(session, operation, ref.value.owner, ref.name)
            forget_removed(session, operation)
            garbage.remove_rows()
            operation.details["expired_uploads"] = len(expired)
        garbage.remove_files()
        shrink(store)
        if store.location == store.folder:
            report.freed_bytes = max(0, size_before - size_on_disk([store.folder]))
        else:
            report.freed_bytes = sum(each.size_bytes for each in report.removed)
    return report


def _keep_history(session: Session, garbage: Garbage, after: int) -> int:
    """Keep what the records since version `after` need for good. Returns the last version that this covers."""
    store = session.store
    if unknown := set(store.kinds()) - KINDS.keys():
        raise _unknown_kind(min(unknown))
    if not garbage:
        return store.last_version()
    decoders = {name: kind.refs(store).decoder for name, kind in KINDS.items()}
    for page in store.version_pages(after):
        for each in page:
            after += 1
            if each.version != after or not each.is_sound:
                raise damaged(f"Nothing was removed, since ref version {after}")
            if (kind := KINDS.get(each.kind)) is None:
                raise _unknown_kind(each.kind)
            if kind.needs is not needs_nothing and kind.keeps_history and each.value != DELETED:
                _keep(session, garbage, each.subject, kind.needs(decoders[each.kind].decode(each.value)))
    return after


def _keep_current(session: Session, garbage: Garbage, of_uploads: dict[str, Needs]) -> list[Ref[Any]]:
    """Keep what is needed only while a record is current. Returns the uploads and Artifacts that have expired.

    `of_uploads` gives the needs of some uploads, in place of what their records say.
    """
    expired, real_time = [], session.clock().real
    for kind in KINDS.values():
        if not kind.keeps_history:
            for ref in kind.refs(session.store).scan():
                if _has_expired(ref.value, real_time):
                    expired.append(ref)
                elif garbage:
                    needs = of_uploads.get(ref.name) if isinstance(ref.value, Upload) else None
                    _keep(session, garbage, f"{kind.name} {ref.name}", needs or kind.needs(ref.value))
    return expired


def _keep(session: Session, garbage: Garbage, subject: str, needs: Needs) -> None:
    try:
        garbage.keep(needs.addresses(session.store.objects))
    except TfpCasError as error:
        if error.code in ("not_found", "corrupt_object"):
            raise damaged(f"Nothing was removed, since the tree of {subject}") from error
        raise


def _has_expired(record: object, real_time: datetime) -> bool:
    if isinstance(record, UploadedArtifact) or (
        isinstance(record, Upload) and record.status in ("uploaded", "invalid")
    ):
        return real_time - parse_time(record.saved_at) >= _UPLOAD_LIFE
    return False


def _unknown_kind(name: str) -> TfpCasError:
    return TfpCasError(
        "newer_format",
        f"Nothing was removed: the store has records of the kind {name!r}, and this tfp-cas cannot tell which objects "
        "they need. Upgrade tfp-cas. If it is the newest, run `tfp-cas fsck`.",
    )


def _removed(garbage: Garbage, expired: list[Ref[Any]]) -> list[Removed]:
    return [
        *(Removed("upload", ref.name) for ref in expired),
        *(Removed("object", each.address, each.size) for each in garbage.objects),
        *(Removed("file", path, size) for path, size in garbage.leftovers()),
    ]
