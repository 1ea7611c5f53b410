"""Send one HTTP request, and tell a failure that may pass from one that will not. Redirects are never followed."""

import ssl
from urllib.parse import urlsplit

import httpx2

from ...cas.errors import TfpCasError, usage_error
from .retrying import Transient

_TRY_AGAIN_STATUSES = (408, 429)


class Unreachable(Transient):
    """No connection was made."""


class Transport:
    def __init__(self) -> None:
        # By scheme: a server that is called on loopback may still give upload URLs at its public address.
        self._clients: dict[str, httpx2.Client] = {}

    def send(self, method: str, url: str, body: bytes, headers: dict[str, str], seconds: int) -> httpx2.Response:
        parts = urlsplit(url)
        if parts.scheme not in self._clients:
            self._clients[parts.scheme] = _secure_client() if parts.scheme == "https" else _plain_client()
        try:
            response = self._clients[parts.scheme].request(method, url, content=body, headers=headers, timeout=seconds)
        except httpx2.InvalidURL as error:
            raise usage_error(f"That is not a server's URL: {error}") from None
        except httpx2.ConnectError as error:
            if fault := _certificate_fault(error):
                cure = "Check the host's name. If your team signs its own certificates, name its CA in SSL_CERT_FILE."
                message = f"The certificate of {parts.netloc} is not trusted ({fault.rstrip('.')}). {cure}"
                raise TfpCasError("io_error", message) from None
            raise Unreachable(f"No connection could be made ({error}).") from None
        except httpx2.RequestError as error:
            raise Transient(f"The connection failed ({str(error).rstrip('.') or type(error).__name__}).") from None
        if response.is_server_error or response.status_code in _TRY_AGAIN_STATUSES:
            raise Transient(f"The server answered HTTP {response.status_code}.")
        return response

    def close(self) -> None:
        for client in self._clients.values():
            client.close()


def _plain_client() -> httpx2.Client:
    # A proxy named by the environment must not see what is sent in the clear. An empty context loads no certificates.
    return httpx2.Client(trust_env=False, verify=ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT))


def _secure_client() -> httpx2.Client:
    try:
        return httpx2.Client()
    except OSError as error:
        raise usage_error(f"The certificates in SSL_CERT_FILE cannot be read ({error}). Name a PEM file.") from None
    except (ImportError, ValueError, httpx2.InvalidURL):
        # The error may quote the proxy's password.
        raise usage_error("The proxy in HTTPS_PROXY or ALL_PROXY cannot be used. Name an http:// one.") from None


def _certificate_fault(error: BaseException | None) -> str | None:
    while error and not isinstance(error, ssl.SSLCertVerificationError):
        error = error.__cause__ or error.__context__
    return str(getattr(error, "verify_message", error)) if error else None
