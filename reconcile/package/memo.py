"""One value, remembered in a file for as long as all that it depends on stays the same."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from blake3 import blake3

from ...cas.durable import replacing

DIGEST_BYTES = 32


@contextmanager
def writing_cache(file: Path) -> Iterator[IO[bytes]]:
    file.parent.mkdir(exist_ok=True)
    with replacing(file, sync=False) as stream:
        yield stream


class Memo:
    def __init__(self, file: Path, key: bytes) -> None:
        self._file, self._key = file, key

    def depending_on(self, facts: bytes) -> "Memo":
        return Memo(self._file, blake3(facts, key=self._key).digest())

    def load(self) -> memoryview | None:
        """None if nothing is remembered, or it is damaged, or it depended on something else."""
        with suppress(OSError):
            content = memoryview(self._file.read_bytes())
            if blake3(value := content[DIGEST_BYTES:], key=self._key).digest() == content[:DIGEST_BYTES]:
                return value
        return None

    def save(self, value: bytes) -> None:
        # A read-only or full store only makes the next run slower.
        with suppress(OSError), writing_cache(self._file) as stream:
            stream.writelines((blake3(value, key=self._key).digest(), value))
