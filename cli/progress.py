"""A progress bar on stderr, drawn only once the work has shown itself to be long."""

from time import monotonic
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.progress import Progress

_QUIET_SECONDS = 0.7
_REDRAW_SECONDS = 0.1


class ProgressBar:
    def __init__(self) -> None:
        self._due = monotonic() + _QUIET_SECONDS
        self._bar: Progress | None = None

    def __call__(self, doing: str, done: int, total: int) -> None:
        """A `total` of 0 is one that is not known."""
        if monotonic() < self._due:
            return
        self._due = monotonic() + _REDRAW_SECONDS
        self._bar = self._bar or _started_bar()
        task = self._bar.tasks[0]
        if not total:
            # `update` takes a total of None to mean that the total has not changed.
            task.total = None
        self._bar.update(task.id, description=doing, completed=done, total=total or None, refresh=True)

    def close(self) -> None:
        if self._bar:
            self._bar.stop()
        self._bar, self._due = None, monotonic() + _QUIET_SECONDS


def _started_bar() -> "Progress":
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

    columns = TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn(), TimeRemainingColumn()
    # With no thread of its own, since one would keep the compiler from forking.
    bar = Progress(*columns, console=Console(stderr=True), transient=True, auto_refresh=False, redirect_stdout=False)
    bar.add_task("")
    bar.start()
    return bar
