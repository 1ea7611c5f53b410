"""URLs that let their holder do one thing for a short while."""

import hmac
import secrets
import time
from collections.abc import Mapping
from datetime import UTC, datetime
from urllib.parse import quote, urlencode

from ..cas.errors import TfpCasError
from ..reconcile.model.clock import format_time

LIFETIME_SECONDS = 15 * 60


class Signer:
    """Its key lives only in memory, so a restart ends every URL, and no copy of the store can make one."""

    def __init__(self) -> None:
        self._key = secrets.token_bytes(32)

    def sign(self, path: str, terms: Mapping[str, str]) -> tuple[str, str]:
        """The path with its query, and when it expires."""
        expires = int(time.time()) + LIFETIME_SECONDS
        target = _target(path, {**terms, "expires": str(expires)})
        return f"{target}&signature={self._signature(target)}", format_time(datetime.fromtimestamp(expires, UTC))

    def verified(self, path: str, query: Mapping[str, str]) -> dict[str, str]:
        """The terms that were signed."""
        terms = dict(query)
        signature = terms.pop("signature", "")
        if not hmac.compare_digest(signature.encode(), self._signature(_target(path, terms)).encode()):
            raise TfpCasError("forbidden", "This URL was altered, or the server has restarted. Request a new one.")
        if int(terms["expires"]) < time.time():
            raise TfpCasError("forbidden", "This URL has expired. Request a new one.")
        return terms

    def _signature(self, target: str) -> str:
        return hmac.new(self._key, target.encode(), "sha256").hexdigest()


def _target(path: str, terms: Mapping[str, str]) -> str:
    return f"{quote(path)}?{urlencode(sorted(terms.items()))}"
