"""Sign in to a server with OAuth, refresh the token and sign out, through the MCP SDK's client."""

import logging
import shutil
from collections.abc import Awaitable, Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeVar
from urllib.parse import urlsplit

import anyio
import httpx2
from mcp.client import oauth
from msgspec import Struct

from ...cas.errors import TfpCasError
from .connection import Connection
from .logins import LoginReport, SavedAccess, login_folder, save_access
from .transport import http_client, network_fault

_CLIENT_NAME = "tfp-cas command line"

T = TypeVar("T")

# The SDK logs what it also raises or returns. With no handler, Python would print that.
logging.getLogger("mcp.client").addHandler(logging.NullHandler())


class _Identity(Struct):
    user: str


def sign_in(url: str, scope: Iterable[str] | None, open_url: Callable[[str], object]) -> LoginReport:
    """`open_url` is given the address to show the user. This then waits up to five minutes for their consent.

    An earlier login is revoked once the new one has succeeded.
    """

    async def show(address: str) -> None:
        open_url(address)

    async def run(auth: oauth.UserAuth) -> oauth.Tokens:
        await oauth.authorize_in_browser(auth, open_url=show)
        return await _save(new_folder, auth)

    folder = login_folder(url)
    folder.parent.mkdir(0o700, parents=True, exist_ok=True)
    # Beside an earlier login, the SDK would ask for its scope too, and reuse a client id that may no longer be known.
    with TemporaryDirectory(dir=folder.parent) as scratch:
        new_folder = Path(scratch, "login")
        tokens = anyio.run(_with_auth, url, new_folder, run, scope)
        with suppress(TfpCasError):
            sign_out(url)
        new_folder.rename(folder)
    with closing(Connection(url, tokens.access_token, lambda _: None)) as connection:
        user = connection.ask("get_identity", _Identity).user
    return LoginReport(str(folder), user, list(tokens.scopes or ()), store=url)


def fresh_token(url: str) -> str:
    async def run(auth: oauth.UserAuth) -> str:
        # The SDK lets only one process at a time use the refresh token.
        await auth.get_access_token()
        return (await _save(login_folder(url), auth)).access_token

    # On a thread of its own, since the caller's may be running an event loop.
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(lambda: anyio.run(_with_auth, url, login_folder(url), run)).result()


def sign_out(url: str) -> LoginReport:
    async def run(auth: oauth.UserAuth) -> bool:
        return await auth.get_tokens() is None or await auth.delete_tokens(revoke=True)

    folder = login_folder(url)
    if not folder.is_dir():
        raise TfpCasError("not_found", f"There is no login for {url} on this machine.")
    is_revoked = False
    # A login whose files are damaged is deleted too.
    with suppress(TfpCasError):
        is_revoked = anyio.run(_with_auth, url, folder, run)
    shutil.rmtree(folder)
    if not is_revoked:
        cure = "An administrator can do so with `tfp-cas user revoke-token`."
        raise TfpCasError("io_error", f"The login is deleted here, but {url} could not be told to revoke it. {cure}")
    return LoginReport(str(folder), store=url)


async def _save(folder: Path, auth: oauth.UserAuth) -> oauth.Tokens:
    if (tokens := await auth.get_tokens()) is None:
        raise oauth.AuthorizationRequiredError
    save_access(folder, SavedAccess(tokens.access_token, tokens.expires_at))
    return tokens


async def _with_auth(
    url: str, folder: Path, action: Callable[[oauth.UserAuth], Awaitable[T]], scope: Iterable[str] | None = None
) -> T:
    app = oauth.OAuthApp(
        _CLIENT_NAME,
        store=oauth.FileOAuthStore(folder, encryption_key=None),
        server_settings={url: oauth.ServerSettings(scopes=None if scope is None else list(scope))},
        http_client_factory=partial(http_client, urlsplit(url).scheme),
    )
    try:
        return await action(app.auth(url, user_id="local"))
    except oauth.OAuthError as error:
        raise _explained(url, error) from None


def _explained(url: str, error: oauth.OAuthError) -> TfpCasError:
    if isinstance(error, oauth.AuthorizationRequiredError):
        return TfpCasError("forbidden", f"Your login has expired or was revoked. Run `tfp-cas login {url}`.")
    if error.reason == "access_denied":
        return TfpCasError("forbidden", "The request was denied in the browser, so nothing was saved.")
    if isinstance(error.__cause__, httpx2.ConnectError):
        return TfpCasError("io_error", f"{url}: {network_fault(error.__cause__)} Check the URL and the server.")
    return TfpCasError(
        "io_error", f"Signing in to {url} failed: {error}. Check the URL, and run `tfp-cas login` again."
    )
