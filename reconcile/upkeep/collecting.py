"""`gc`: plan beside the writers, then take a turn among them to confirm the plan and carry it out."""

from typing import Literal

import msgspec
from msgspec import Struct

from ...cas.collect import Garbage, remove_temporary_files, shrink, size_on_disk
from ...cas.errors import TfpCasError, damaged
from ...cas.ref_versions import last_version, version_pages
from ...cas.refs import Ref
from ..model.records import MechanismState, ProblemState, Upload
from ..model.reports import Report
from ..model.task import decode_task
from ..state.session import Session
from .needs import has_expired, mechanism_needs, task_needs, upload_needs


class Removed(Struct):
    """`name` is an upload's id, an object's address, or a file's path in the store."""

    kind: Literal["upload", "object", "file"]
    name: str
    size_bytes: int = 0


class GcReport(Report):
    """In a dry run `removed` is what would go. `freed_bytes` is what the disk got back, in whole pages and files."""

    dry_run: bool
    removed: list[Removed]
    freed_bytes: int = 0


def gc(session: Session, *, dry_run: bool) -> GcReport:
    store = session.store
    garbage = Garbage(store)
    planned_to = _keep_published(session, garbage, after=0)
    if dry_run:
        return GcReport(True, _removed(session, garbage, _keep_uploads(session, garbage)))
    with store.locked():
        # The plan may have been overtaken while it waited for its turn.
        _keep_published(session, garbage, after=planned_to)
        expired = _keep_uploads(session, garbage)
        report = GcReport(False, _removed(session, garbage, expired))
        size_before = size_on_disk([store.folder])
        # First, since a full disk has no room for the journal.
        remove_temporary_files(store)
        # Together: an upload's record is all that holds back its sealed bytes.
        with session.transaction("gc") as operation:
            for ref in expired:
                session.tables.uploads.delete(operation, ref)
            garbage.remove_rows()
            operation.details["expired_uploads"] = len(expired)
        garbage.remove_files()
        shrink(store)
        report.freed_bytes = max(0, size_before - size_on_disk([store.folder]))
    return report


def _keep_published(session: Session, garbage: Garbage, after: int) -> int:
    """Keep what each revision and mechanism since version `after` needs. Returns the last version that this covers."""
    if not garbage:
        return last_version(session.store.database)
    problem, mechanism = msgspec.json.Decoder(ProblemState), msgspec.json.Decoder(MechanismState)
    for page in version_pages(session.store.database, after):
        for each in page:
            after += 1
            if each.version != after or not each.is_sound:
                raise damaged(f"Nothing was removed, since ref version {after}")
            if each.kind == "problem":
                garbage.keep(task_needs(decode_task(problem.decode(each.value).revision.task)))
            elif each.kind == "mechanism":
                garbage.keep(mechanism_needs(mechanism.decode(each.value)))
    return after


def _keep_uploads(session: Session, garbage: Garbage) -> list[Ref[Upload]]:
    """Keep what the live uploads need, and return the others."""
    expired, real_time = [], session.clock().real
    for ref in session.tables.uploads.scan():
        if has_expired(ref.value, real_time):
            expired.append(ref)
        elif garbage:
            try:
                garbage.keep(upload_needs(session.store.objects, ref.value))
            except TfpCasError as error:
                if error.code in ("not_found", "corrupt_object"):
                    raise damaged(f"Nothing was removed, since the tree of upload {ref.name}") from error
                raise
    return expired


def _removed(session: Session, garbage: Garbage, expired: list[Ref[Upload]]) -> list[Removed]:
    folder = session.store.folder
    return [
        *(Removed("upload", ref.name) for ref in expired),
        *(Removed("object", address, each.size) for address, each in sorted(garbage.objects.items())),
        *(Removed("file", path.relative_to(folder).as_posix(), size_on_disk([path])) for path in garbage.leftovers()),
    ]
