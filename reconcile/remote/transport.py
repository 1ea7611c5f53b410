"""The HTTP beneath the MCP client. It follows no redirect, and tells a failure that may pass from one that will not."""

import ssl
from contextlib import suppress

import httpx2
import msgspec

from ...cas.errors import TfpCasError, usage_error
from .messages import Refusal
from .retrying import Transient

_TRY_AGAIN_STATUSES = (408, 429)
_MCP_MEDIA_TYPES = ("application/json", "text/event-stream")


class Unreachable(Transient):
    """No connection was made."""


class BadResponse(httpx2.RequestError):
    """Carries `fault` through the SDK, which passes on a network error as it is but hides a response's status."""

    def __init__(self, fault: Transient | TfpCasError) -> None:
        super().__init__(str(fault))
        self.fault = fault


def http_client(scheme: str) -> httpx2.AsyncClient:
    """It has no timeout of its own, since each call has a deadline."""
    if scheme == "http":
        # A proxy named by the environment must not see what is sent in the clear. This context loads no certificates.
        return httpx2.AsyncClient(timeout=None, trust_env=False, verify=ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT))
    try:
        return httpx2.AsyncClient(timeout=None)
    except OSError as error:
        raise usage_error(f"The certificates in SSL_CERT_FILE cannot be read ({error}). Name a PEM file.") from None
    except (ImportError, ValueError, httpx2.InvalidURL):
        # The error may quote the proxy's password.
        raise usage_error("The proxy in HTTPS_PROXY or ALL_PROXY cannot be used. Name an http:// one.") from None


async def require_mcp_answer(response: httpx2.Response) -> None:
    """A hook that sees each response before the SDK, which would follow some redirects."""
    request = response.request
    has_lost_session = response.status_code == 404 and "mcp-session-id" in request.headers
    # A server may decline the GET that asks for its notifications, and the DELETE that ends a session.
    if not response.is_redirect and (request.method != "POST" or has_lost_session):
        return
    if not response.is_success:
        raise BadResponse(await fault_in(response))
    media_type = response.headers.get("content-type", "").lower()
    if response.status_code == 200 and not media_type.startswith(_MCP_MEDIA_TYPES):
        raise BadResponse(Transient("The answer was not an MCP message."))


async def fault_in(response: httpx2.Response) -> Transient | TfpCasError:
    """What an unsuccessful response means."""
    status = response.status_code
    if response.is_server_error or status in _TRY_AGAIN_STATUSES:
        return Transient(f"The server answered HTTP {status}.")
    with suppress(ValueError, RecursionError):
        return msgspec.json.decode(await response.aread(), type=Refusal).as_error()
    # The query may hold a signature.
    answered = f"{response.url.copy_with(query=None)} answered HTTP {status}."
    if status in (401, 403):
        return TfpCasError("forbidden", f"{answered} Check the token in TFP_CAS_TOKEN.")
    if response.is_redirect:
        return TfpCasError("io_error", f"{answered} A redirect is never followed, so give the server's own URL.")
    return TfpCasError("io_error", f"{answered} Check the URL: a tfp-cas server's ends in /mcp.")


def network_fault(error: httpx2.RequestError) -> Transient | TfpCasError:
    if isinstance(error, BadResponse):
        return error.fault
    if not isinstance(error, httpx2.ConnectError):
        return Transient(f"The connection failed ({str(error).rstrip('.') or type(error).__name__}).")
    if fault := _certificate_fault(error):
        cure = "Check the host's name. If your team signs its own certificates, name its CA in SSL_CERT_FILE."
        host = error.request.url.netloc.decode()
        return TfpCasError("io_error", f"The certificate of {host} is not trusted ({fault.rstrip('.')}). {cure}")
    return Unreachable(f"No connection could be made ({error}).")


def _certificate_fault(error: BaseException | None) -> str | None:
    while error and not isinstance(error, ssl.SSLCertVerificationError):
        error = error.__cause__ or error.__context__
    return str(getattr(error, "verify_message", error)) if error else None
