"""Call a served store's tools.

This speaks the little of MCP that a tfp-cas server needs. Importing the SDK takes as long as a large local draft,
and its client does not say whether a failure is one to retry.
"""

import os
from contextlib import suppress
from itertools import count
from typing import Any, Self, TypeVar
from urllib.parse import urlsplit

import httpx2
import msgspec

from ...cas.blob import address_of
from ...cas.errors import TfpCasError, usage_error
from .addresses import checked_url
from .messages import Answer, Refusal, Result, UploadTicket
from .retrying import Transient
from .transport import Transport

_PROTOCOL_VERSION = "2025-11-25"
_CALL_SECONDS, _PUT_SECONDS = 180, 300
_ZIP_HEADERS = {"Content-Type": "application/zip"}

T = TypeVar("T")


class Connection:
    def __init__(self, url: str) -> None:
        parts = urlsplit(checked_url(url.strip()))
        self.url = parts._replace(path=parts.path.rstrip("/") or "/mcp").geturl()
        self._headers = {
            "Authorization": f"Bearer {_token()}",
            "Accept": "application/json, text/event-stream",
            "Content-Type": "application/json",
        }
        self._transport = Transport()
        self._ids = count(1)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _: object, error: object, __: object) -> None:
        if isinstance(error, TfpCasError):
            # A failure names its store, as every report does.
            error.details["store"] = self.url
        self._transport.close()

    def initialize(self) -> None:
        client = {"name": "tfp-cas", "version": "1"}
        offer = {"protocolVersion": _PROTOCOL_VERSION, "capabilities": {}, "clientInfo": client}
        self._headers["MCP-Protocol-Version"] = self._request("initialize", offer).protocol_version or _PROTOCOL_VERSION
        self._post({"method": "notifications/initialized"})

    def call(self, tool: str, result_type: type[T], **arguments: Any) -> T:
        result = self._request("tools/call", {"name": tool, "arguments": arguments})
        text = "".join(each.text for each in result.content)
        if not result.is_error:
            return _decoded(text, result_type)
        error = error_of(_decoded(text, Refusal))
        raise Transient(error.message) if error.code == "store_busy" else error

    def upload(self, archive: bytes) -> str:
        """Gives the upload's id."""
        ticket = self.call(
            "request_authoring_upload", UploadTicket, size_bytes=len(archive), content_hash=address_of(archive)
        )
        if self.url.startswith("https:") and not ticket.upload_url.startswith("https://"):
            raise usage_error("The server's upload URL is not https://. Its operator must set --public-url.")
        checked_url(ticket.upload_url)
        response = self._transport.send("PUT", ticket.upload_url, archive, _ZIP_HEADERS, _PUT_SECONDS)
        # A body spoiled on the way, or a URL that a restart has ended: a new request cures either.
        if response.status_code in (400, 403):
            raise Transient(_refusal_in(response).message)
        if not response.is_success:
            raise _refusal_in(response)
        return ticket.upload_id

    def _request(self, method: str, params: dict[str, Any]) -> Result:
        answer = _decoded(self._post({"id": next(self._ids), "method": method, "params": params}), Answer)
        if answer.error:
            raise TfpCasError("io_error", f"{self.url} refused {method}: {answer.error.message[:300]}")
        if answer.result is None:
            raise Transient("The answer was empty.")
        return answer.result

    def _post(self, message: dict[str, Any]) -> bytes:
        body = msgspec.json.encode({"jsonrpc": "2.0", **message})
        response = self._transport.send("POST", self.url, body, self._headers, _CALL_SECONDS)
        if not response.is_success:
            raise _refusal_in(response)
        return response.content


def error_of(refusal: Refusal) -> TfpCasError:
    details = {"errors": refusal.errors, "reconciliation": refusal.reconciliation}
    return TfpCasError(
        refusal.error.code, refusal.error.message, **{key: each for key, each in details.items() if each}
    )


def _token() -> str:
    token = os.environ.get("TFP_CAS_TOKEN", "").strip()
    if not (token and token.isascii() and token.isprintable()):
        raise TfpCasError("forbidden", "--remote needs a token in TFP_CAS_TOKEN. `tfp-cas user token NAME` makes one.")
    return token


def _decoded(text: str | bytes, result_type: type[T]) -> T:
    try:
        return msgspec.json.decode(text, type=result_type)
    except (ValueError, RecursionError) as error:
        raise Transient(f"The answer could not be read ({error}).") from None


def _refusal_in(response: httpx2.Response) -> TfpCasError:
    with suppress(Transient):
        return error_of(_decoded(response.content, Refusal))
    # The query may hold a signature.
    place = response.url.copy_with(query=None)
    message = f"{place} answered HTTP {response.status_code}. Check the URL: a tfp-cas server's ends in /mcp."
    return TfpCasError("forbidden" if response.status_code in (401, 403) else "io_error", message)
