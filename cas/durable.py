"""File operations that survive a power cut."""

import errno
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

TEMPORARY_PREFIX = ".tmp-"


def sync_file(descriptor: int) -> None:
    # On macOS, fsync stops at the drive's own cache.
    if sys.platform == "darwin":
        import fcntl

        try:
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
        except OSError as error:
            # Only where the file system lacks the call, as SMB does. A sync that really failed must not be retried.
            if error.errno not in (errno.ENOTSUP, errno.EOPNOTSUPP, errno.EINVAL, errno.ENOTTY):
                raise
        else:
            return
    os.fsync(descriptor)


def sync_folder(folder: Path) -> None:
    if sys.platform == "win32":
        return  # A folder cannot be opened there, and NTFS journals its entries.
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        sync_file(descriptor)
    finally:
        os.close(descriptor)


def sync_path(folder: Path) -> None:
    """Sync a folder and those above it. Any of them may be new, or made by a process that died before this step."""
    folder = folder.resolve()
    for each in (folder, *folder.parents):
        if each.stat().st_dev == folder.stat().st_dev and os.access(each, os.R_OK | os.W_OK):
            sync_folder(each)


@contextmanager
def replacing(target: Path, scratch: Path | None = None, *, sync: bool = True) -> Iterator[IO[bytes]]:
    """Write a file that takes `target`'s place whole or not at all. The caller syncs `target`'s folder."""
    temporary = (scratch or target.parent) / f"{TEMPORARY_PREFIX}{os.urandom(8).hex()}"
    try:
        with temporary.open("xb") as stream:
            yield stream
            stream.flush()
            if sync:
                sync_file(stream.fileno())
        os.replace(temporary, target)
    finally:
        temporary.unlink(missing_ok=True)
