"""One run of a command: its shared options, and the store that they lead to."""

import os
import sys
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import TypeVar

from ..cas.store import is_store
from ..reconcile import Registry
from .output import JsonOutput, reader_may_leave
from .progress import ProgressBar

DEFAULT_STORE = ".tfp-cas"

T = TypeVar("T")


class Invocation(ExitStack):
    def __init__(self, json: bool, store: str | None, user: str, now: str | None) -> None:
        super().__init__()
        self.json, self.user, self.now = json, user, now
        self.named_store = store
        self.output = JsonOutput()
        self.progress = ProgressBar() if sys.stderr.isatty() else None
        # For a command that succeeds and still has something to signal.
        self.exit_code = 0
        self.opened: Registry | None = None

    def find_store(self, near: Path | None = None) -> str | Path | None:
        """The named store, or the nearest at or above the current folder, and then at or above `near`."""
        if self.named_store is not None:
            return self.named_store
        for start in filter(None, (Path.cwd(), near and Path(os.path.abspath(near)))):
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
        self.opened = self.enter_context(Registry(store, user=self.user, now=self.now, progress=self.progress))
        return self.opened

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
        return self.opened.store_name if self.opened else None

    def end_progress(self) -> None:
        if self.progress:
            self.progress.close()
