"""Where a store is: a folder, or a PostgreSQL database."""

import os
import re
from pathlib import Path
from urllib.parse import parse_qsl, urlencode

from .errors import usage_error

_EXAMPLE = "postgresql://USER:PASSWORD@HOST:PORT/DATABASE"
# Also an address that has been through Path, which drops a slash, and PostgreSQL's `key=value` form.
_MEANT_AS_ADDRESS = r"(?i)^\W*[a-z][\w+]+://|^\W*postgres(ql)?:/|(^|\s)(password|dbname)="
# Strict, since a stray @ or / would turn a part of the password into the host or the database, which are shown.
_ADDRESS = r"postgres(?:ql)?://(?:(?P<user>[^:@/?]*)(?::[^@/]*)?@)?(?P<place>[^@?]*)(?:\?(?P<query>[^@]*))?"
_SHOWN_SETTINGS = ("host", "hostaddr", "port", "dbname", "user", "service")


class DatabaseAddress:
    """A `postgresql://` URL. Printed, it has no password: only `secret_url` does."""

    def __init__(self, url: str) -> None:
        if not (parts := re.fullmatch(_ADDRESS, url)):
            raise unreadable_address()
        self.secret_url = url
        user = f"{parts['user']}@" if parts["user"] else ""
        query = urlencode([each for each in parse_qsl(parts["query"] or "") if each[0] in _SHOWN_SETTINGS], safe="/")
        self._name = f"postgresql://{user}{parts['place']}{'?' if query else ''}{query}"

    def __repr__(self) -> str:
        return self._name


Location = Path | DatabaseAddress


def location_of(name: str | os.PathLike[str] | DatabaseAddress) -> Location:
    """The place that a user named. A leading `~` is expanded."""
    if isinstance(name, DatabaseAddress):
        return name
    text = os.fspath(name)
    # An empty name is usually an unset shell variable. As a Path it would mean the current folder.
    if not text.strip():
        raise usage_error("The store's name is empty. Name a folder, such as .tfp-cas.")
    return DatabaseAddress(text.strip()) if is_meant_as_address(text) else Path(os.path.expanduser(text))


def is_meant_as_address(text: str) -> bool:
    """Whether a user meant this as a database's address, even if it is not a valid one."""
    # The first test saves most commands from compiling the pattern.
    return (":" in text or "=" in text) and re.search(_MEANT_AS_ADDRESS, text) is not None


def unreadable_address() -> Exception:
    """It never quotes the address, which may hold a password."""
    return usage_error(
        f"The store's address cannot be read. Name a folder, or write {_EXAMPLE}. "
        "In the password, write @ as %40, / as %2F, % as %25 and a space as %20."
    )
