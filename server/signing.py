"""Signatures: for URLs that let their holder do one thing for a short while, and for what a client keeps for us."""

import hmac
import time
from base64 import urlsafe_b64decode, urlsafe_b64encode
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import TypeVar
from urllib.parse import quote, urlencode

import msgspec

from ..reconcile import TfpCasError, format_time

LIFETIME_SECONDS = 15 * 60

T = TypeVar("T")


class Signer:
    """Its key is the store's, so every server of that store accepts what another has signed."""

    def __init__(self, key: bytes) -> None:
        self._key = key

    def sign(self, path: str, terms: Mapping[str, str]) -> tuple[str, str]:
        """The path with its query, and when it expires."""
        expires = int(time.time()) + LIFETIME_SECONDS
        target = _target(path, {**terms, "expires": str(expires)})
        return f"{target}&signature={self.signature('url', target)}", format_time(datetime.fromtimestamp(expires, UTC))

    def verified(self, path: str, query: Mapping[str, str]) -> dict[str, str]:
        """The terms that were signed."""
        terms = dict(query)
        signature = terms.pop("signature", "")
        if not self._matches(signature, "url", _target(path, terms)):
            raise TfpCasError("forbidden", "This URL was altered, or is another store's. Request a new one.")
        if int(terms["expires"]) < time.time():
            raise TfpCasError("forbidden", "This URL has expired. Request a new one.")
        return terms

    def pack(self, record: msgspec.Struct) -> str:
        """A record as text for a URL. Anyone can read it, and nobody can change it."""
        text = urlsafe_b64encode(msgspec.json.encode(record)).decode().rstrip("=")
        return f"{text}.{self.signature(type(record).__name__, text)}"

    def unpack(self, packed: str, record_type: type[T]) -> T | None:
        text, _, signature = packed.partition(".")
        if not self._matches(signature, record_type.__name__, text):
            return None
        return msgspec.json.decode(urlsafe_b64decode(f"{text}=="), type=record_type)

    def signature(self, purpose: str, text: str) -> str:
        """What is signed for one purpose is worthless for any other."""
        return hmac.new(self._key, f"{purpose}\n{text}".encode(errors="replace"), "sha256").hexdigest()

    def _matches(self, signature: str, purpose: str, text: str) -> bool:
        return signature.isascii() and hmac.compare_digest(signature, self.signature(purpose, text))


def _target(path: str, terms: Mapping[str, str]) -> str:
    return f"{quote(path)}?{urlencode(sorted(terms.items()))}"
