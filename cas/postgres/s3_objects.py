"""Large objects in S3, under BUCKET/PREFIX/STORE-ID/."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from functools import cache, cached_property
from typing import IO, TYPE_CHECKING

from obstore.exceptions import BaseError
from obstore.store import S3Store

from ..backend import Opener
from ..blob import CHUNK_BYTES, PREFIX, Blob, is_address
from ..errors import TfpCasError, usage_error
from ..lock import patience
from .remote_objects import RemoteObjects

if TYPE_CHECKING:
    from obstore.store import S3Config

_BUCKET = re.compile(r"s3://([\w.-]+)((?:/[\w-][\w.-]*)*)/?", re.ASCII)
# Names the one database whose objects these are. A restored dump has the same store id, and must not share them.
_OWNER = "database"
_RETRY_SECONDS = 10.0
# gc leaves a notice here while it deletes an object. It lasts far longer than a delete can, with all its retries.
_NOTICES, _NOTICE_LIFE = "removing", timedelta(minutes=15)
# S3 takes an object in at most this many parts.
_MOST_PARTS, _PART_BYTES = 10_000, 8 << 20


def checked_bucket(url: str) -> str:
    if not _BUCKET.fullmatch(url):
        raise usage_error("TFP_CAS_OBJECTS cannot be read. Write s3://BUCKET or s3://BUCKET/PREFIX, with no password.")
    return url.rstrip("/")


def endpoint_given() -> str | None:
    endpoint = os.environ.get("AWS_ENDPOINT_URL")
    if endpoint and not re.fullmatch(r"https?://[\w.:\[\]-]+(/[\w./-]*)?", endpoint, re.ASCII):
        raise usage_error("AWS_ENDPOINT_URL cannot be read. Write https://HOST or https://HOST:PORT, with no password.")
    return endpoint or None


class S3Objects(RemoteObjects):
    def __init__(
        self, url: str, endpoint: str | None, database: Callable[[], str], confirm_turn: Callable[[], None]
    ) -> None:
        """`database` gives a name that no other database has, not even a copy of this one."""
        super().__init__()
        self._url, self._endpoint, self._database = url, endpoint, database
        self._confirm_turn = confirm_turn

    def close(self) -> None:
        """The client's connections end with it."""

    def claim(self) -> None:
        with self._clear_errors():
            self._client.put(_OWNER, self._database().encode())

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
        self._require_claim()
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

    def _owner(self) -> bytes:
        with self._clear_errors(), suppress(FileNotFoundError):
            return bytes(self._client.get(_OWNER).bytes())
        cure = "Check AWS_ENDPOINT_URL. If it is right, copy them back from a backup."
        raise TfpCasError("io_error", f"This S3 server does not have the store's objects, {self._url}. {cure}")

    def _require_claim(self) -> None:
        if self._owner() != self._database().encode():
            raise TfpCasError(
                "forbidden",
                f"This database is a copy, and the objects in {self._url} belong to another. Use `tfp-cas fork` to get "
                "a store with objects of its own. If the other is gone for good, run `tfp-cas fsck --claim-objects`.",
            )

    @cached_property
    def _client(self) -> S3Store:
        # Without keys the client would ask the network for some, and fail slowly where there are none.
        key, secret = os.environ.get("AWS_ACCESS_KEY_ID"), os.environ.get("AWS_SECRET_ACCESS_KEY")
        if not (key and secret):
            raise usage_error(
                f"The store's large objects are in {self._url}. Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY."
            )
        bucket, _, prefix = self._url.removeprefix("s3://").partition("/")
        endpoint = endpoint_given() or self._endpoint
        config: S3Config = {"access_key_id": key, "secret_access_key": secret}
        if endpoint:
            config["endpoint"] = endpoint
        return S3Store(
            bucket,
            prefix=prefix,
            config=config,
            client_options={
                "allow_http": (endpoint or "").startswith("http:"),
                "timeout": timedelta(hours=6),
                "read_timeout": timedelta(minutes=2),
            },
            retry_config={"retry_timeout": timedelta(seconds=min(patience(), _RETRY_SECONDS))},
        )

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
