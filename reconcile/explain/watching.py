"""`diff --watch`: a new report whenever the folder or the store changes."""

import os
import time
from collections.abc import Iterable, Iterator
from contextlib import closing
from pathlib import Path

import watchfiles
from watchfiles._rust_notify import WatchfilesRustInternalError

from ...cas.database import io_error
from ...cas.errors import TfpCasError
from ...cas.location import Location
from ...cas.store import DATABASE_NAME, is_store
from ..decide.preparation import DEFAULT_OPTIONS, PlanOptions
from ..package.file_tree import normal_name
from ..state.session import Session
from .live import LiveDiff
from .narrowing import View
from .report import DiffReport

# An editor's save is a few events in quick succession. A report waits for one quiet step, or at most a burst.
_STEP_MILLISECONDS = 3
_BURST_MILLISECONDS = 1000
# The store is looked at on every tick.
_TICK_MILLISECONDS = 100
# The kernel drops events when its queue is full, and watchfiles does not say so.
_MOST_EVENTS_BELIEVED = 2000


def watch(
    session: Session, folder: Path, view: View, awaited_store: Path | None, options: PlanOptions = DEFAULT_OPTIONS
) -> Iterator[DiffReport]:
    """Without a store, `session` compares with an empty one until there is one at `awaited_store`."""
    if not folder.is_dir():
        raise TfpCasError("not_found", f"There is no folder {folder} to watch. Name a package's folder.")
    if session.location:
        _ = session.store
    last = None
    with closing(_Watch(session, folder.absolute(), view, session.location or awaited_store, options)) as watching:
        for report in watching.reports():
            if report != last:
                yield (last := report)


class _Watch:
    """Follows the paths that were given, whichever folder and store they lead to. Its sessions copy `like`'s user."""

    def __init__(self, like: Session, path: Path, view: View, store: Location | None, options: PlanOptions) -> None:
        self._options = options
        self._like, self._path, self._view = like, path, view
        self._store = store.absolute() if isinstance(store, Path) else store
        # Where `path` leads at present.
        self._folder = path
        self._session = self._new_session()
        self._live: LiveDiff | None = None
        self._store_state: object = None

    def close(self) -> None:
        self._session.close()

    def reports(self) -> Iterator[DiffReport]:
        while True:
            try:
                yield from self._until_the_folder_is_replaced()
            except (FileNotFoundError, NotADirectoryError, WatchfilesRustInternalError):
                # A generator removed the folder to write it again, or an event named a file that is not UTF-8.
                time.sleep(_TICK_MILLISECONDS / 1000)
            except (OSError, UnicodeEncodeError) as error:
                cure = "Set WATCHFILES_FORCE_POLLING=1 if the system's limit on watches is too low."
                raise TfpCasError("io_error", f"{self._folder} cannot be watched ({error}). {cure}") from error
            while not os.path.isdir(self._path):
                yield self._failed(TfpCasError("not_found", f"{self._path} is gone. Waiting for it to come back."))
                time.sleep(_TICK_MILLISECONDS / 1000)

    def _until_the_folder_is_replaced(self) -> Iterator[DiffReport]:
        if not os.path.isdir(self._path):
            return
        self._folder, identity = Path(os.path.realpath(self._path)), _identity(self._path)
        # The first tick comes once the watch is in place, so no edit falls between the first read and the watch.
        next_time = {""}
        for events in watchfiles.watch(
            self._folder,
            watch_filter=None,
            debounce=_BURST_MILLISECONDS,
            step=_STEP_MILLISECONDS,
            rust_timeout=_TICK_MILLISECONDS,
            yield_on_timeout=True,
            ignore_permission_denied=True,
        ):
            # No event tells of a parent that was swapped, or of a link that points elsewhere now.
            if _identity(self._path) != identity or os.path.realpath(self._path) != str(self._folder):
                return
            if any(Path(path) == self._folder and change != watchfiles.Change.modified for change, path in events):
                return
            touched = self._touched(path for _, path in events) if len(events) <= _MOST_EVENTS_BELIEVED else {""}
            touched |= next_time
            # A new folder is watched only from a moment after it is made, so it is read once more.
            added = (path for change, path in events if change == watchfiles.Change.added)
            next_time = self._touched(filter(os.path.isdir, added))
            try:
                if self._follow_store() or touched:
                    yield self._report(touched)
            except (TfpCasError, OSError) as error:
                self._live, failure = None, io_error(error, self._folder) if isinstance(error, OSError) else error
                if failure.code == "store_busy":
                    next_time.add("")
                yield self._failed(failure)

    def _report(self, touched: set[str]) -> DiffReport:
        if self._live is None or "" in touched or not self._live.is_campaign:
            self._live, touched = LiveDiff(self._folder, self._view, self._options), set()
        report = self._live.report(self._session, touched)
        report.store = self._session.store_name
        return report

    def _failed(self, error: TfpCasError) -> DiffReport:
        """A failure does not end the watch: the next edit may well mend it."""
        report = DiffReport([], [], store=self._session.store_name)
        report.fail(error)
        return report

    def _touched(self, paths: Iterable[str]) -> set[str]:
        """The Problem folders that these paths are in, "/" for the package's root, and "" for all of it."""
        touched, store = set(), Path(os.path.realpath(self._store)) if isinstance(self._store, Path) else None
        store = store if store and self._folder in store.parents else None
        for path in map(Path, paths):
            names = path.relative_to(self._folder).parts
            if not names or any(name[0] == "." for name in names) or (store and path.is_relative_to(store)):
                continue
            if names[0] != "problems":
                touched.add("/")
            else:
                touched.add(f"problems/{normal_name(names[1])[0]}/" if names[1:] else "")
        return touched

    def _follow_store(self) -> bool:
        """Whether it has changed. It is opened anew for each look, since it may have been made or replaced."""
        with closing(self._new_session()) as look:
            state: object = look.location and (look.store.id, look.store.operations.last_id())
            if look.folder:
                # A copy has the same id, and may have as many operations, so the database file counts too.
                file = os.stat(look.folder / DATABASE_NAME)
                state = look.folder, file.st_ino, file.st_ctime_ns, state
        if state == self._store_state:
            return False
        self._session.close()
        self._session, self._store_state = self._new_session(), state
        return True

    def _new_session(self) -> Session:
        store = self._store
        if isinstance(store, Path):
            store = store.resolve() if is_store(store) else None
        return Session(store, self._like.user, self._like.now, self._like.token_abilities)


def _identity(folder: Path) -> tuple[int, int]:
    status = os.stat(folder)
    return status.st_dev, status.st_ino
