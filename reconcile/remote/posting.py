"""Send one remote call over HTTP. This is the standard library's client, since the SDK takes a second to import."""

import ssl
from collections.abc import Iterator
from contextlib import suppress
from http.client import HTTPException
from typing import IO, Any
from urllib import request
from urllib.error import HTTPError, URLError

import msgspec

from ...cas.errors import TfpCasError
from .frames import ERROR, MEDIA_TYPE, Frame, Garbled, read_frames

# A dry run of a large ingest says nothing for minutes.
_SILENCE_SECONDS = 3600
_REFUSAL_MAX_BYTES = 1 << 20


def post(url: str, method: str, token: str, body: IO[bytes], *, changes: bool) -> Iterator[Frame]:
    """The answer's frames. `url` is the server's MCP address, and `changes` says that the method writes."""
    size = body.seek(0, 2)
    body.seek(0)
    headers = {"Authorization": f"Bearer {token}", "Content-Type": MEDIA_TYPE, "Content-Length": str(size)}
    call = request.Request(f"{url.removesuffix('/mcp')}/remote/{method}", body, headers, method="POST")
    try:
        with _opener(url).open(call, timeout=_SILENCE_SECONDS) as response:
            if response.status != 200 or response.headers.get_content_type() != MEDIA_TYPE:
                raise _refusal(url, response.status, response.read(_REFUSAL_MAX_BYTES))
            for kind, payload in read_frames(response):
                if kind == ERROR:
                    raise _refusal(url, response.status, payload)
                yield kind, payload
    except (OSError, HTTPException, Garbled, ValueError) as error:
        raise _failure(url, error, changes) from None


def _opener(url: str) -> request.OpenerDirector:
    """It follows no redirect. A proxy named by the environment must not see what is sent in the clear."""
    opener = request.OpenerDirector()
    is_secure = url.startswith("https:")
    for handler in [request.ProxyHandler(), request.HTTPSHandler()] if is_secure else [request.HTTPHandler()]:
        opener.add_handler(handler)
    return opener


def _refusal(url: str, status: int, document: bytes) -> TfpCasError:
    from .messages import Refusal

    with suppress(ValueError, RecursionError):
        return msgspec.json.decode(document, type=Refusal).as_error()
    if status in (401, 403):
        return TfpCasError("forbidden", f"{url} answered HTTP {status}. Check the token in TFP_CAS_TOKEN.")
    if status >= 500:
        raise HTTPException(f"HTTP {status}")
    cure = "Check the URL. Only `draft` works with a server that does not run this version of tfp-cas."
    return TfpCasError("io_error", f"{url} answered HTTP {status}, and not as a tfp-cas server does. {cure}")


def _failure(url: str, error: Exception, changes: bool) -> TfpCasError:
    cause: Any = error.reason if isinstance(error, URLError) and not isinstance(error, HTTPError) else error
    if isinstance(cause, ssl.SSLCertVerificationError):
        cure = "Check the host's name. If your team signs its own certificates, name its CA in SSL_CERT_FILE."
        return TfpCasError("io_error", f"The certificate of {url} is not trusted ({cause.verify_message}). {cure}")
    said = (cause.message if isinstance(cause, Garbled) else str(cause) or type(cause).__name__).rstrip(".")
    # urllib raises a URLError only while it is still sending.
    if changes and not isinstance(error, URLError):
        cure = "The server may or may not have made the change, so look at `tfp-cas log --remote` before you repeat it."
    else:
        cure = "Check the URL and the server, and run this again."
    return TfpCasError("io_error", f"The call to {url} failed ({said}). {cure}")
