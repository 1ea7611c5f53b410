"""`cat`: an object's bytes, if the caller may read them."""

from typing import IO

from ...cas.blob import PREFIX, is_address
from ...cas.errors import TfpCasError
from ..model.findings import quoted
from ..state.access import Access
from ..state.session import Session


def open_object(session: Session, address: str, *, include_sealed: bool) -> IO[bytes]:
    address = address if address.startswith(PREFIX) else PREFIX + address
    if not is_address(address):
        raise TfpCasError("usage", f"{quoted(address)} is not an address. Write sha256: and 64 lower-case hex digits.")
    Access(session).require_object(address, include_sealed=include_sealed)
    return session.store.objects.open(address)
