"""The token with which to call a server: one that was given, or the one that `login` saved."""

import os
import time
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from tempfile import NamedTemporaryFile

import msgspec
from msgspec import Struct

from ...cas.errors import TfpCasError
from ..model.reports import Report

# So that a token does not run out between here and the server.
_MARGIN_SECONDS = 60
_ACCESS_FILE = "access.json"


class LoginReport(Report):
    """`store` is the server. After signing out there is no `user`, and `folder`, which held the tokens, is gone."""

    folder: str
    user: str | None = None
    scope: list[str] = []


class SavedAccess(Struct):
    """A copy of the present access token, which can be read without loading the OAuth client. That takes a while."""

    token: str
    expires_at: float | None


def bearer_token(url: str, given: str | None = None) -> str:
    """`given`, or else TFP_CAS_TOKEN, or else the saved login for this URL, which is refreshed when it runs out."""
    token = (os.environ.get("TFP_CAS_TOKEN", "") if given is None else given).strip()
    if not token and given is None and login_folder(url).is_dir():
        token = _saved_token(url)
    if not (token and token.isascii() and token.isprintable()):
        cure = f"Run `tfp-cas login {url}`, or put a token from `tfp-cas user token NAME` in TFP_CAS_TOKEN."
        raise TfpCasError("forbidden", f"A server needs to know who you are. {cure}")
    return token


def login_folder(url: str) -> Path:
    """Each server has its own, so that one server's token can never go to another."""
    settings = Path(os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config"))
    return settings / "tfp-cas" / "logins" / sha256(url.encode()).hexdigest()[:32]


def save_access(folder: Path, access: SavedAccess) -> None:
    # A temporary file has mode 0600 from the start.
    with NamedTemporaryFile(dir=folder, delete=False) as file:
        file.write(msgspec.json.encode(access))
    os.replace(file.name, folder / _ACCESS_FILE)


def _saved_token(url: str) -> str:
    with suppress(OSError, ValueError):
        access = msgspec.json.decode((login_folder(url) / _ACCESS_FILE).read_bytes(), type=SavedAccess)
        if access.expires_at is None or time.time() < access.expires_at - _MARGIN_SECONDS:
            return access.token
    from .oauth_client import fresh_token

    return fresh_token(url)
