"""Folder names for slugs, which may differ only in case where file names may not."""

import re
from collections import Counter
from zlib import crc32

_SIEVE_BITS = 1 << 25
_WINDOWS_DEVICE = re.compile(r"con|prn|aux|nul|com[0-9]|lpt[0-9]")


class FolderNames:
    """Call `announce` for every slug before `name` for any. Only slugs that may clash are kept in memory."""

    def __init__(self) -> None:
        self._sieve = bytearray(_SIEVE_BITS // 8)
        self._suspects: Counter[str] = Counter()

    def announce(self, parent: str, slug: str) -> None:
        key = f"{parent}/{slug.lower()}"
        byte, bit = divmod(crc32(key.encode()) % _SIEVE_BITS, 8)
        if self._sieve[byte] >> bit & 1:
            self._suspects[key] = 0
        self._sieve[byte] |= 1 << bit

    def name(self, parent: str, slug: str) -> str:
        """The slug's folder name. One that clashes gets _ and a number, which no slug can have."""
        key, number = f"{parent}/{slug.lower()}", 1
        if key in self._suspects:
            number = self._suspects[key] = self._suspects[key] + 1
        return f"{slug}_{number}" if number > 1 or is_device_name(slug) else slug


def is_device_name(name: str) -> bool:
    return _WINDOWS_DEVICE.fullmatch(name.lower()) is not None
