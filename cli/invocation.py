"""One run of a command: its shared options, and the store that they lead to."""

import os
import sys
from collections.abc import Callable, Collection, Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import TypeVar

from ..reconcile import Registry, is_store, usage_error
from .connecting import connect
from .output import JsonOutput, reader_may_leave
from .progress import ProgressBar

DEFAULT_STORE = ".tfp-cas"

T = TypeVar("T")


class Invocation(ExitStack):
    def __init__(
        self,
        json: bool,
        store: str | None,
        user: str,
        now: str | None,
        remote: str | None = None,
        typed: Collection[str] = (),
    ) -> None:
        """`typed` has "store" and "remote" if they were on the command line, and not only in the environment."""
        super().__init__()
        self.json, self.user, self.now = json, user, now
        self.named_store, self._remote, self._typed = store, remote, typed
        self.output = JsonOutput()
        self.progress = ProgressBar() if sys.stderr.isatty() else None
        # For a command that succeeds and still has something to signal.
        self.exit_code = 0
        self.opened: Registry | None = None

    @property
    def typed_remote(self) -> str | None:
        return self._remote if "remote" in self._typed else None

    @property
    def remote(self) -> str | None:
        """The server to use in place of a store. An option wins over a variable, and two of a kind are refused."""
        if self._remote is None or self.named_store is None:
            return self._remote
        if ("remote" in self._typed) != ("store" in self._typed):
            return self.typed_remote
        if self.typed_remote:
            raise usage_error("--store and --remote each name a store. Give one of them.")
        raise usage_error("TFP_CAS_STORE and TFP_CAS_REMOTE each name a store. Unset one, or add --store or --remote.")

    def find_store(self, near: Path | None = None) -> str | Path | None:
        """The named store, or the nearest at or above the current folder, and then at or above `near`."""
        if self.named_store is not None:
            if self.named_store.startswith(("http://", "https://")) and self.remote is None:
                raise usage_error("A server is named with --remote or TFP_CAS_REMOTE, and not as a store.")
            return self.named_store
        try:
            here = Path.cwd()
        except FileNotFoundError:
            raise usage_error("The current folder has been deleted. Change to one that exists.") from None
        for start in filter(None, (here, near and Path(os.path.abspath(near)))):
            for folder in (start, *start.parents):
                for candidate in (folder, folder / DEFAULT_STORE):
                    if is_store(candidate):
                        return candidate
        return None

    def registry(self, near: Path | None = None) -> Registry:
        """Nothing is opened yet. A write that needs a missing store makes it; a read reports it."""
        found = self.find_store(near)
        return self.registry_at(DEFAULT_STORE if found is None else found)

    def registry_at(self, store: str | Path | None) -> Registry:
        """The server, if one is named, and otherwise this store."""
        if (url := self.remote) is None:
            return self.open_store(store)
        return connect(self, url, None if self.typed_remote else lambda: self._require_no_other_store(store, url))

    def open_store(self, store: str | Path | None) -> Registry:
        self.opened = self.enter_context(Registry(store, user=self.user, now=self.now, progress=self.progress))
        return self.opened

    def _require_no_other_store(self, store: str | Path | None, url: str) -> None:
        """A change cannot be undone, so a variable alone does not send it past a store that could have taken it."""
        if isinstance(store, Path):
            with Registry(store) as nearby:
                if nearby.cloned_from is None:
                    cause = f"TFP_CAS_REMOTE names {url}, and there is also a store at {store}."
                    raise usage_error(f"{cause} Say which one to change, with --remote or --store.")

    def stream(self, key: str, items: Iterable[T], render: Callable[[T], None]) -> None:
        """Write a report's long list as it is read. The command then returns the report without it."""
        with reader_may_leave():
            if self.json:
                self.output.stream(key, items)
            else:
                for item in items:
                    render(item)

    @property
    def store_name(self) -> str | None:
        is_used = self.opened and not getattr(self.opened, "ran_without_store", False)
        return self.opened.store_name if self.opened and is_used else None

    def end_progress(self) -> None:
        if self.progress:
            self.progress.close()
