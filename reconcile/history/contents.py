"""`cat`: an object's bytes, unless they are sealed."""

from typing import IO

from ...cas.blob import PREFIX, is_address
from ...cas.errors import TfpCasError
from ...cas.trees import read_tree
from ..model.findings import quoted
from ..state.caller import LOCAL_USER
from ..state.seals import evaluations_of, unsealed_at
from ..state.session import Session


def open_object(session: Session, address: str, *, include_sealed: bool) -> IO[bytes]:
    address = address if address.startswith(PREFIX) else PREFIX + address
    if not is_address(address):
        raise TfpCasError("usage", f"{quoted(address)} is not an address. Write sha256: and 64 lower-case hex digits.")
    if owners := _sealed_by(session, address):
        require_sealed_access(session, address, owners, include_sealed=include_sealed)
    return session.store.objects.open(address)


def require_sealed_access(session: Session, name: str, owners: set[str], *, include_sealed: bool) -> None:
    if not any(map(session.caller().manages, owners)):
        raise TfpCasError("forbidden", f"{name} is sealed. Only its owner or an administrator may read it.")
    if not include_sealed:
        raise TfpCasError("forbidden", f"{name} is sealed, or may hold sealed bytes. Add --include-sealed to read it.")


def _sealed_by(session: Session, address: str) -> set[str]:
    """The users who are holding these bytes back: by an evaluation, or else by a saved upload."""
    objects = session.store.objects
    with session.store.reading():
        if evaluation := evaluations_of(session, [address]).get(address):
            return set() if unsealed_at(evaluation, session.clock()) else {evaluation.owner}
        stored = objects.find([address]).get(address)
        if stored is None:
            raise TfpCasError("not_found", f"The store has no object {address}.")
        return set() if stored.public else _withheld_by_uploads(session, address)


def _withheld_by_uploads(session: Session, address: str) -> set[str]:
    from ..publish.saved_files import Inventory, load_record

    objects, owners, is_a_file = session.store.objects, set(), False
    for upload in (ref.value for ref in session.tables.uploads.scan()):
        sealed = load_record(objects, upload.inventory, Inventory).sealed if upload.inventory else []
        if address == upload.archive or address in sealed:
            owners.add(upload.owner)
        elif upload.tree and not is_a_file:
            is_a_file = any(entry.content_hash == address for entry in read_tree(objects.read(upload.tree)))
    # Of bytes that nothing accounts for, the record of a seal may have been lost. They are the operator's to look at.
    return owners if owners or is_a_file else {LOCAL_USER}
