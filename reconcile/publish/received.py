"""A ZIP that a server has received. It is unpacked on arrival, so that a file sent many times is stored once."""

from ...cas.blob import Blob, blob_of
from ...cas.errors import TfpCasError
from ...cas.trees import tree_of
from ..package.archive import check_archive_size, unpack
from ..package.file_tree import FILE, FOLDER, FileTree
from ..state.quotas import require_room
from ..state.session import Session
from .upload_records import charge_upload, counting_added_bytes, new_upload, new_upload_id


def reserve_upload(session: Session, size_bytes: int) -> str:
    """Give the id for a ZIP of this size, if the caller may send one. Nothing is recorded until it arrives."""
    check_archive_size(size_bytes)
    require_room(session, size_bytes)
    return new_upload_id()


def receive_archive(session: Session, upload_id: str, archive: bytes) -> None:
    """Record a ZIP as an upload. Receiving it again changes nothing."""
    saved, zipped = new_upload(session), blob_of(archive)
    saved.archive_hash = zipped.address
    tree, files = _unpacked(archive)
    if tree:
        blobs = [*files.values(), tree_of(files)]
        saved.tree = blobs[-1].address
    else:
        # Validation will say what is wrong with it.
        blobs, saved.archive = [zipped], zipped.address
    with session.transaction("upload") as operation:
        if session.tables.uploads.get(upload_id) is None:
            charge_upload(session, operation, upload_id, blobs)
            with counting_added_bytes(session, saved):
                session.store.objects.put(blobs, tree.open if tree else None)
            operation.details["upload_id"] = upload_id
            session.tables.uploads.set(operation, upload_id, None, saved)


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
