"""Fill a folder for the user, so that its files appear together, survive a power cut, and replace nothing."""

import os
import sys
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

from . import durable
from .errors import usage_error

# Past this many files and folders, it is quicker to sync their whole file system than each of them.
_SYNCED_ONE_BY_ONE = 50


@contextmanager
def staged_folder(folder: Path, store: Path | None = None) -> Iterator[Path]:
    """Gives a hidden folder to write in. If the block succeeds, what it wrote is synced and moved to `folder`.

    `folder` must be outside the `store`, and must be new or hold only dot-files such as `.git`.
    """
    target = Path(os.path.realpath(folder))
    if store and target.is_relative_to(os.path.realpath(store)):
        raise usage_error(f"{folder} is inside the store, where gc may remove it. Name a folder outside.")
    _require_room(folder)
    nearest = next(each for each in (target, *target.parents) if each.exists())
    with TemporaryDirectory(prefix=".tfp-cas-", dir=nearest) as hidden:
        # If this process is killed, what it leaves must not be committed by accident: it may hold sealed files.
        Path(hidden, ".gitignore").write_text("*\n")
        (staging := Path(hidden, "files")).mkdir()
        yield staging
        _sync_tree(staging)
        # A folder is a package only once it has its problem.json or campaign.json, so those come last.
        names = sorted(os.listdir(staging), key=lambda name: name.endswith(".json"))
        _require_room(folder, names)
        with ExitStack() as on_failure:
            target.parent.mkdir(parents=True, exist_ok=True)
            for old, new in (
                [(staging / name, target / name) for name in names] if target.exists() else [(staging, target)]
            ):
                old.rename(new)
                on_failure.callback(new.rename, old)
            durable.sync_path(target)
            on_failure.pop_all()


def _require_room(folder: Path, names: Collection[str] = ()) -> None:
    if not os.path.lexists(folder):
        return
    cure = "and nothing is overwritten. Name a new or empty folder."
    if not folder.is_dir():
        raise usage_error(f"{folder} is not a folder, {cure}")
    if taken := min((name for name in os.listdir(folder) if name[0] != "." or name in names), default=None):
        raise usage_error(f"{folder} already holds {taken}, {cure}")


def _sync_tree(folder: Path) -> None:
    if sys.platform == "linux" and any(islice(folder.rglob("*"), _SYNCED_ONE_BY_ONE, None)):
        _sync_file_system(folder)
        return
    for path in folder.rglob("*"):
        # Windows can sync no folder, and a file only if it is open for writing.
        if sys.platform != "win32" or path.is_file():
            descriptor = os.open(path, os.O_RDWR if sys.platform == "win32" else os.O_RDONLY)
            try:
                os.fsync(descriptor)
            finally:
                os.close(descriptor)
    # On macOS this also empties the drive's cache, once for all the files.
    durable.sync_folder(folder)


def _sync_file_system(folder: Path) -> None:
    import ctypes

    descriptor = os.open(folder, os.O_RDONLY)
    try:
        if ctypes.CDLL(None, use_errno=True).syncfs(descriptor):
            raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()), str(folder))
    finally:
        os.close(descriptor)
