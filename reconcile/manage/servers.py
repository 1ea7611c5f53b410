"""What the servers of one store share, so that any of them can finish what another began."""

import os

from ...cas.errors import TfpCasError
from ..model.token_records import ServerRecord
from ..state.session import Session
from .credentials import new_secret
from .users import require_operator

_NAME = "server"


def register_server(session: Session, url: str) -> bytes:
    """Record the address that invitations lead to. Gives the key that signs URLs, which the first server makes."""
    require_operator(session)
    servers = session.tables.servers
    if (record := servers.value(_NAME)) is None or record.url != url:
        try:
            with session.transaction("serve") as operation:
                ref = servers.get(_NAME)
                record = ServerRecord(ref.value.signing_key if ref else new_secret(), url)
                operation.details["url"] = url
                servers.set(operation, _NAME, ref, record)
        except TfpCasError as error:
            # A clone, or a store in a read-only folder, can still be served for reading.
            if error.code != "forbidden" and (session.folder is None or os.access(session.folder, os.W_OK)):
                raise
            record = record or ServerRecord(new_secret(), url)
    return bytes.fromhex(record.signing_key)


def last_server_url(session: Session) -> str | None:
    record = session.tables.servers.value(_NAME) if session.has_store else None
    return record.url if record else None
