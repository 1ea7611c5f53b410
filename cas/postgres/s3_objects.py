"""Large objects in S3, under BUCKET/PREFIX/STORE-ID/."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from functools import cache, cached_property
from typing import IO, NamedTuple

from obstore.exceptions import BaseError
from obstore.store import S3Store

from ..backend import Opener
from ..blob import CHUNK_BYTES, PREFIX, Blob, is_address
from ..errors import TfpCasError, usage_error
from .remote_objects import RemoteObjects
from .s3_client import client_for

# Names the one database whose objects these are. A restored dump has the same store id, and must not share them.
_OWNER = "database"
# gc leaves a notice here while it deletes an object. It lasts far longer than a delete can, with all its retries.
_NOTICES, _NOTICE_LIFE = "removing", timedelta(minutes=15)
# S3 takes an object in at most this many parts.
_MOST_PARTS, _PART_BYTES = 10_000, 8 << 20


class Claim(NamedTuple):
    """Names a database. The `timeline` tells it from its physical copies, and is empty if several have written."""

    database: str
    timeline: str

    def encoded(self) -> bytes:
        return "\n".join(self).encode()


class S3Objects(RemoteObjects):
    def __init__(
        self, url: str, endpoint: str | None, own_claim: Callable[[], Claim], confirm_turn: Callable[[], None]
    ) -> None:
        super().__init__()
        self._url, self._endpoint, self._own_claim = url, endpoint, own_claim
        self._confirm_turn = confirm_turn

    def close(self) -> None:
        """The client's connections end with it."""

    def claim(self) -> None:
        with self._clear_errors():
            self._client.put(_OWNER, self._own_claim().encoded())

    def write_ahead(self, blobs: Sequence[Blob], opener: Opener) -> None:
        self._require_claim()
        super().write_ahead(blobs, opener)

    def write(self, blobs: Sequence[Blob], opener: Opener) -> None:
        if blobs:
            self._require_claim()
            self._require_no_notice(blobs)
            super().write(blobs, opener)

    def addresses(self) -> list[str]:
        self._owner()
        with self._clear_errors():
            keys = {
                PREFIX + each["path"].rpartition("/")[2]: each["path"] for page in self._client.list() for each in page
            }
        return [address for address, key in keys.items() if is_address(address) and key == _key(address)]

    def describe(self, address: str) -> tuple[str, int]:
        return _key(address), self._size(address) or 0

    def remove(self, addresses: Iterable[str]) -> None:
        """The turn may be lost while a delete is on its way. The next writer then finds the notice."""
        self._require_claim(to_remove=True)
        for address in addresses:
            with self._clear_errors():
                self._client.put(_notice(address), b"")
            self._confirm_turn()
            self._delete(_key(address))
            self._delete(_notice(address))

    def remove_all(self) -> None:
        """Only for a store that was never finished, and so has no other writer."""
        for address in self.addresses():
            self._delete(_key(address))

    def _delete(self, key: str) -> None:
        with self._clear_errors(), suppress(FileNotFoundError):
            self._client.delete(key)

    def _require_no_notice(self, blobs: Sequence[Blob]) -> None:
        """A notice that a writer finds during its own turn is from a gc that lost its turn."""
        with self._clear_errors():
            ends = {
                each["path"]: each["last_modified"] + _NOTICE_LIFE
                for page in self._client.list(_NOTICES)
                for each in page
            }
        for blob in blobs:
            if (end := ends.get(_notice(blob.address))) and datetime.now(UTC) < end:
                raise TfpCasError(
                    "store_busy",
                    f"A gc that was interrupted may still be deleting {blob.address}, so nothing was stored. "
                    f"Run the command again after {end:%H:%M:%S} UTC.",
                )

    def _size(self, address: str) -> int | None:
        with self._clear_errors(), suppress(FileNotFoundError):
            return self._client.head(_key(address))["size"]
        return None

    def _download(self, address: str) -> Iterator[bytes]:
        with self._clear_errors():
            try:
                yield from self._client.get(_key(address)).stream(CHUNK_BYTES)
            except FileNotFoundError:
                # The object is missing only if this is the right bucket.
                self._owner()

    def _upload(self, address: str, checked: IO[bytes]) -> None:
        part = max(_PART_BYTES, os.fstat(checked.fileno()).st_size // _MOST_PARTS + 1)
        with self._clear_errors():
            self._client.put(_key(address), checked, chunk_size=part, max_concurrency=2)

    def _owner(self) -> Claim:
        with self._clear_errors(), suppress(FileNotFoundError):
            database, _, timeline = bytes(self._client.get(_OWNER).bytes()).decode(errors="replace").partition("\n")
            return Claim(database, timeline)
        cure = "Check AWS_ENDPOINT_URL. If it is right, copy them back from a backup."
        raise TfpCasError("io_error", f"This S3 server does not have the store's objects, {self._url}. {cure}")

    def _require_claim(self, *, to_remove: bool = False) -> None:
        """A physical copy may add objects, so that work goes on after a failover. Neither may then remove any."""
        owner, own = self._owner(), self._own_claim()
        if owner.database != own.database:
            raise TfpCasError(
                "forbidden",
                f"This database is a copy, and the objects in {self._url} belong to another. Use `tfp-cas fork` to get "
                "a store with objects of its own. If the other is gone for good, run `tfp-cas fsck --claim-objects`.",
            )
        if owner != own and to_remove:
            raise TfpCasError(
                "forbidden",
                f"No file was removed from {self._url}, since a standby or a restored backup of this database may "
                "need it. Once this is the only one in use, run `tfp-cas fsck --claim-objects`, and then gc again.",
            )
        if owner != own and owner.timeline:
            with self._clear_errors():
                self._client.put(_OWNER, Claim(own.database, "").encoded())

    @cached_property
    def _client(self) -> S3Store:
        return client_for(self._url, self._endpoint)

    @contextmanager
    def _clear_errors(self) -> Iterator[None]:
        # The client's threads do not survive a fork, and it would wait for them for ever.
        if _first_process() != os.getpid():
            cure = 'Start it with multiprocessing\'s "spawn" or "forkserver" method.'
            raise usage_error(f"A process that was forked from one that has used S3 cannot use S3. {cure}")
        try:
            yield
        except (BaseError, FileNotFoundError) as error:
            # The rest may be the server's whole answer, which quotes the signed request.
            cause = re.split(r"[\n<]", str(error))[0].rstrip(": .")
            cure = "Check the S3 server, the bucket and the keys, and run the command again."
            raise TfpCasError("io_error", f"{self._url} cannot be used ({cause}). {cure}") from None


@cache
def _first_process() -> int:
    return os.getpid()


def _notice(address: str) -> str:
    return f"{_NOTICES}/{address.removeprefix(PREFIX)}"


def _key(address: str) -> str:
    """As in a store's folder."""
    digits = address.removeprefix(PREFIX)
    return f"objects/{digits[:2]}/{digits}"
