"""The rules for a request's parameters that the SDK's handlers leave out."""

from collections import Counter
from typing import Self
from urllib.parse import urlencode

from starlette.requests import Request
from starlette.types import Message


class Parameters(dict[str, str]):
    """One that has no value counts as left out, and only `resource` may be repeated (RFC 6749, 3.1; RFC 8707, 2)."""

    def __init__(self, request: Request, pairs: list[tuple[str, str]]) -> None:
        super().__init__(pairs)
        self._request = request
        self.resources = [value for name, value in pairs if name == "resource"]
        counts = Counter(name for name, _ in pairs if name != "resource")
        self.has_repeats = any(count > 1 for count in counts.values())

    @classmethod
    async def of(cls, request: Request) -> Self:
        given = await request.form(max_files=0) if request.method == "POST" else request.query_params
        return cls(request, [(name, str(value)) for name, value in given.multi_items() if value])

    def as_request(self) -> Request:
        """The request again, as a form that holds what these parameters now are."""

        async def receive() -> Message:
            return {"type": "http.request", "body": urlencode(self).encode()}

        headers = self._request.headers.mutablecopy()
        headers["content-type"] = "application/x-www-form-urlencoded"
        return Request({**self._request.scope, "method": "POST", "headers": headers.raw}, receive)
