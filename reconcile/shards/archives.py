"""Archives that a server has received."""

from collections.abc import Collection
from typing import IO

from ...cas.blob import Blob
from ..decide.preparation import prepare
from ..explain.diffing import DiffReport, ExplainedReview, refused
from ..explain.narrowing import View
from ..publish.saved_files import saved_tree
from ..publish.uploads import find_upload, new_upload
from ..state.session import Session


def receive_archive(session: Session, upload_id: str, archive: Blob, stream: IO[bytes]) -> None:
    """Record `stream`, which has been hashed as `archive`, as an upload. Receiving it again changes nothing."""
    with session.transaction("upload") as operation:
        session.store.objects.put([archive], lambda _: stream)
        if session.tables.uploads.get(upload_id) is None:
            saved = new_upload(session)
            saved.archive = archive.address
            operation.details["upload_id"] = upload_id
            session.tables.uploads.set(operation, upload_id, None, saved)


def diff_upload(session: Session, upload_id: str, problem: str | None, lenders: Collection[str]) -> DiffReport:
    prepared = prepare(session, saved_tree(session.store.objects, find_upload(session, upload_id).value))
    if prepared.errors:
        return refused(prepared)
    package, left_out = prepared.package, set(lenders)
    if package.campaign and left_out:
        package.problems = [each for each in package.problems if each.slug not in left_out]
    return ExplainedReview(session, prepared, View(problem)).report()
