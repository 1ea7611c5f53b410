"""Loads a server's pages as one person's browser does, with its cookies."""

import time
from urllib.parse import parse_qs, urlencode, urlsplit
from urllib.request import HTTPCookieProcessor, ProxyHandler, build_opener


class Visitor:
    def __init__(self, mcp_url: str) -> None:
        self._base, self._opener = mcp_url.removesuffix("/mcp"), build_opener(ProxyHandler({}), HTTPCookieProcessor())

    def sign_in(self, invitation: str) -> None:
        [code] = parse_qs(urlsplit(invitation).query)["code"]
        self._opener.open(f"{self._base}/sign-in", urlencode({"do": "sign_in", "code": code}).encode()).close()

    def seconds_to_load(self, address: str) -> float:
        started = time.perf_counter()
        try:
            with self._opener.open(self._base + address) as response:
                response.read()
        except OSError as error:
            error.add_note(address)
            raise
        return time.perf_counter() - started
