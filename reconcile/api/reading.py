from __future__ import annotations

from collections.abc import Iterator
from typing import IO, TYPE_CHECKING

from .base import RegistryBase

if TYPE_CHECKING:
    from ..history.listing import ListedProblem, ListReport
    from ..history.log import LoggedOperation, LogReport
    from ..history.showing import ShowReport
    from ..history.status import StatusReport


class ReadingMethods(RegistryBase):
    def show(self, name: str) -> ShowReport:
        """A Problem and one revision. `name` is `SLUG` or `SLUG@N`."""
        from ..history.showing import show

        return self._run(show, name)

    def ls(self, *, campaign: str | None = None, after: str = "", limit: int | None = None) -> ListReport:
        """Current Problems in slug order, or a page of them."""
        from ..history.listing import list_problems

        return self._run(list_problems, campaign, after, limit)

    def iter_problems(self, *, campaign: str | None = None, after: str = "") -> Iterator[ListedProblem]:
        """`ls` as a stream."""
        from ..history.listing import stream_problems

        return self._run(stream_problems, campaign, after)

    def log(self, slug: str | None = None) -> LogReport:
        """A Problem's revisions and replaced checkers or, with no slug, the store's operations. Newest first."""
        from ..history.log import log

        return self._run(log, slug)

    def iter_operations(self) -> Iterator[LoggedOperation]:
        """The operation log as a stream, newest first."""
        from ..history.log import stream_operations

        return self._run(stream_operations)

    def status(self) -> StatusReport:
        """A summary of the store, or of the part that the user may list."""
        from ..history.status import status

        return self._run(status)

    def cat(self, address: str, *, include_sealed: bool = False) -> bytes:
        """An object's bytes, checked against their hash."""
        with self.open_object(address, include_sealed=include_sealed) as stream:
            return stream.read()

    def open_object(self, address: str, *, include_sealed: bool = False) -> IO[bytes]:
        """`cat` as a binary file, for a large object."""
        from ..history.contents import open_object

        return self._run(open_object, address, include_sealed=include_sealed)
