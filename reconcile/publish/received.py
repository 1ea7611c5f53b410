"""A ZIP that a server has received. It is unpacked on arrival, so that a file sent many times is stored once."""

from collections.abc import Iterator
from contextlib import suppress
from io import BytesIO

from msgspec.structs import replace

from ...cas.backend import Opener
from ...cas.blob import Blob, blob_of
from ...cas.errors import TfpCasError
from ...cas.refs import Ref
from ...cas.trees import tree_of
from ..model.records import Upload
from ..package.archive import check_archive_size, unpack
from ..package.file_tree import FILE, FOLDER, FileTree
from ..state.kinds import UPLOAD, Needs
from ..state.quotas import add_charge, require_room
from ..state.session import Session
from .upload_records import counting_added_bytes, new_upload, new_upload_id, upload_bytes


def reserve_upload(session: Session, size_bytes: int) -> str:
    """Give the id for a ZIP of this size, if the caller may send one. Nothing is recorded until it arrives."""
    check_archive_size(size_bytes)
    require_room(session, size_bytes)
    return new_upload_id()


def receive_archive(session: Session, upload_id: str, archive: bytes) -> None:
    """Record a ZIP as an upload. Receiving it again changes nothing."""
    saved = new_upload(session)
    blobs, opener = _contents(saved, archive)
    if session.tables.uploads.get(upload_id):
        return
    require_room(session, upload_bytes(blobs))
    session.store.objects.write_ahead(blobs, opener)
    with session.transaction("upload") as operation:
        if session.tables.uploads.get(upload_id) is None:
            add_charge(session, operation, upload_id, upload_bytes(blobs))
            with counting_added_bytes(session, saved):
                session.store.objects.put(blobs, opener)
            operation.details["upload_id"] = upload_id
            session.tables.uploads.set(operation, upload_id, None, saved)


def unpack_kept_archives(session: Session) -> None:
    """For gc: replace the ZIPs that earlier releases kept with their files, which the store mostly has already."""
    for ref, saved, blobs, opener in _kept_archives(session):
        # A full disk must not stop gc from freeing what it can.
        with suppress(TfpCasError), session.transaction("gc") as operation:
            session.store.objects.put(blobs, opener)
            session.tables.uploads.set(operation, ref.name, ref, saved)


def needs_once_unpacked(session: Session) -> dict[str, Needs]:
    """For a dry run of gc: by the id of each upload that it would unpack, the objects that it would then need."""
    return {
        ref.name: Needs(private=[*UPLOAD.needs(saved).private, *(each.address for each in blobs)])
        for ref, saved, blobs, _ in _kept_archives(session)
    }


def _kept_archives(session: Session) -> Iterator[tuple[Ref[Upload], Upload, list[Blob], Opener]]:
    """Each upload whose ZIP can give way to its files, with its record afterwards and the objects to store."""
    refs = session.tables.uploads.scan()
    for ref in [each for each in refs if each.value.archive and each.value.status in ("validated", "applied")]:
        saved = replace(ref.value)
        try:
            blobs, opener = _contents(saved, session.store.objects.read(saved.archive or ""))
        except TfpCasError:
            # A damaged ZIP stays as it is.
            continue
        if saved.tree:
            yield ref, saved, blobs, opener


def _contents(upload: Upload, archive: bytes) -> tuple[list[Blob], Opener]:
    """The objects to store for a ZIP, and how to read them. `upload` is made to name them."""
    zipped, (tree, files) = blob_of(archive), _unpacked(archive)
    upload.archive_hash = zipped.address
    if tree is None:
        # Validation will say what is wrong with it.
        upload.archive = zipped.address
        return [zipped], lambda _: BytesIO(archive)
    listing = tree_of(files)
    upload.archive, upload.tree = None, listing.address
    return [*files.values(), listing], tree.open


def _unpacked(archive: bytes) -> tuple[FileTree | None, dict[str, Blob]]:
    """No tree, if the archive is unsound or has a name that a list of paths cannot hold."""
    try:
        tree = unpack(archive)
    except TfpCasError:
        return None, {}
    files, folders = {}, [""]
    for folder in folders:
        for name, kind in tree.list(folder).items():
            if kind is FOLDER:
                folders.append(f"{folder}{name}/")
            elif kind is FILE:
                files[folder + name] = tree.read(folder + name, None, whole=False)
            else:
                return None, {}
    return tree, files
