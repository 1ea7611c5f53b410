"""What the servers of one store share, so that any of them can finish what another began."""

import os

from ...cas.errors import TfpCasError
from ..model.token_records import ServerRecord
from ..state.session import Session
from .credentials import new_secret
from .users import require_operator

_NAME = "server"


def register_server(session: Session, url: str, new_key: bool) -> bytes:
    """Record the address that invitations lead to, and give the key that signs URLs.

    The first server makes that key, and one that is told to make a `new_key` replaces it.
    """
    require_operator(session)
    servers = session.tables.servers
    if (record := servers.value(_NAME)) is None or record.url != url or new_key:
        try:
            with session.transaction("serve") as operation:
                ref = servers.get(_NAME)
                record = ServerRecord(ref.value.signing_key if ref and not new_key else new_secret(), url)
                operation.details["url"] = url
                servers.set(operation, _NAME, ref, record)
        except TfpCasError as error:
            # A clone, or a store in a read-only folder, can still be served for reading.
            is_read_only = error.code == "forbidden" or (session.folder and not os.access(session.folder, os.W_OK))
            if new_key or not is_read_only:
                raise
            record = record or ServerRecord(new_secret(), url)
    return bytes.fromhex(record.signing_key)


def last_server_url(session: Session) -> str | None:
    record = session.tables.servers.value(_NAME) if session.has_store else None
    return record.url if record else None
