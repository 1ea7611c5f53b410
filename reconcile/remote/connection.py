"""Call a server's tools, and upload archives to it."""

from collections.abc import Callable
from functools import cached_property, partial
from threading import Event
from typing import Any, TypeVar

import msgspec

from ...cas.blob import address_of
from ...cas.errors import TfpCasError, usage_error
from .addresses import checked_url
from .logins import bearer_token
from .mcp_client import McpClient
from .messages import UploadTicket, tool_error
from .retrying import Transient, with_retries
from .transport import Unreachable

T = TypeVar("T")


class Connection:
    """Nothing is sent before the first call."""

    def __init__(self, url: str, token: str | None, on_retry: Callable[[str], None]) -> None:
        """With no `token`, it is TFP_CAS_TOKEN or the saved login, which is renewed as it runs out."""
        bearer_token(url, token)
        self.url, self._token, self._on_retry = url, partial(bearer_token, url, token), on_retry
        self._started: McpClient | None = None
        self._closed = Event()

    def close(self) -> None:
        was_open = not self._closed.is_set()
        self._closed.set()
        if was_open and self._started:
            self._started.close()

    def offers(self, tool: str) -> bool:
        return tool in self._tools

    def retrying(self, what: str, attempt: Callable[[], T]) -> tuple[T, int]:
        """The result of `attempt`, and how many times it had to be made."""
        return with_retries(what, attempt, self._on_retry, self._pause)

    def ask(self, tool: str, result_type: type[T], **arguments: Any) -> T:
        """`call`, with retries. It is for tools that change nothing."""
        return self.retrying(tool, partial(self.call, tool, result_type, **arguments))[0]

    def call(self, tool: str, result_type: type[T], **arguments: Any) -> T:
        result = self._client.call(tool, msgspec.to_builtins(arguments))
        text = "".join(each.text for each in result.content if each.type == "text")
        if result.is_error:
            error = tool_error(tool, text)
            raise Transient(error.message) if error.code == "store_busy" else error
        try:
            if result.structured_content is None or text.lstrip().startswith("{"):
                return msgspec.json.decode(text, type=result_type)
            return msgspec.convert(result.structured_content, result_type)
        except (ValueError, RecursionError) as error:
            raise Transient(f"The answer to {tool} could not be read ({error}).") from None

    def upload(self, archive: bytes) -> str:
        """Gives the upload's id."""
        ticket = self.call(
            "request_authoring_upload", UploadTicket, size_bytes=len(archive), content_hash=address_of(archive)
        )
        if self.url.startswith("https:") and not ticket.upload_url.startswith("https://"):
            raise usage_error("The server's upload URL is not https://. Its operator must set --public-url.")
        self._client.put(checked_url(ticket.upload_url), archive)
        return ticket.upload_id

    def _pause(self, seconds: float) -> None:
        """Closing cuts it short, so that no thread keeps an interrupted command alive."""
        self._closed.wait(seconds)

    @property
    def _client(self) -> McpClient:
        if self._closed.is_set():
            raise usage_error(f"The connection to {self.url} is closed. Call Registry.connect again.")
        # Not before it is needed: the compile step forks no workers once the client's thread is running.
        if self._started is None:
            self._started = McpClient(self.url, self._token)
        return self._started

    @cached_property
    def _tools(self) -> set[str]:
        def first_call() -> set[str]:
            try:
                return self._client.tools()
            except Unreachable as fault:
                # Before any answer, this is far more often a wrong address than a passing fault.
                raise TfpCasError("io_error", f"{self.url}: {fault} Check the URL and the server.") from None

        return self.retrying(self.url, first_call)[0]
