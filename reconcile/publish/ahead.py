"""Upload a publication's large files before its turn, so that other writers do not wait for them."""

from collections.abc import Iterator

from ...cas.blob import PACKED_MAX_BYTES, Blob
from ..package.compile import Package
from ..package.compiled import CompiledProblem
from ..state.session import Session


def upload_ahead(session: Session, package: Package) -> None:
    """This only saves time: in its turn the publication stores whatever is missing, and gc takes what is not used."""
    session.require_writable()
    # A store in a folder has nothing to upload.
    if session.folder is None and (blobs := list(_large_and_new(session, package))):
        session.create_store()
        session.store.objects.write_ahead(blobs, package.tree.open)


def _large_and_new(session: Session, package: Package) -> Iterator[Blob]:
    tables = session.tables if session.has_store else None
    for mechanism in package.mechanisms.values():
        large = [blob for blob in mechanism.blobs if blob.size > PACKED_MAX_BYTES]
        if large and not (tables and tables.mechanisms.get(mechanism.id)):
            yield from large
    for problem in package.problems:
        if large := _large_files(problem):
            current = tables.problems.value(problem.slug) if tables else None
            if current is None or current.revision.fingerprint != problem.fingerprint:
                yield from large


def _large_files(problem: CompiledProblem) -> list[Blob]:
    return [
        blob
        for blob in (problem.statement, *problem.references, *problem.sealed.values())
        if blob.size > PACKED_MAX_BYTES
    ]
