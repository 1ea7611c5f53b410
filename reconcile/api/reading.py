"""The methods of `Registry` that read what is published, and its history."""

from __future__ import annotations

from collections.abc import Iterator
from typing import IO, TYPE_CHECKING

from .opening import Opening

if TYPE_CHECKING:
    from ..history.blame import BlameReport
    from ..history.listing import ListedProblem, ListReport, Status
    from ..history.log_report import LoggedOperation, LogReport
    from ..history.moments import Moment
    from ..history.search import SearchReport
    from ..history.showing import ShowReport
    from ..history.status import StatusReport
    from ..history.where_used import UsingRevision, WhereUsedReport
    from ..model.records import Visibility


class Reading(Opening):
    """Reading what is published."""

    def show(self, name: str, *, at: Moment | None = None) -> ShowReport:
        """A Problem and one revision. `name` is `SLUG` or `SLUG@N`, and `at` an operation's number or a time."""
        from ..history.showing import show

        return self._run(show, name, at)

    def ls(
        self,
        *,
        campaign: str | None = None,
        status: Status | None = None,
        visibility: Visibility | None = None,
        owner: str | None = None,
        at: Moment | None = None,
        after: str = "",
        limit: int | None = None,
    ) -> ListReport:
        """Problems in slug order, or a page of them. `at` is as in `show`."""
        from ..history.listing import Filters, list_problems

        return self._run(list_problems, Filters(campaign, status, visibility, owner), after, at, limit)

    def iter_problems(
        self,
        *,
        campaign: str | None = None,
        status: Status | None = None,
        visibility: Visibility | None = None,
        owner: str | None = None,
        at: Moment | None = None,
        after: str = "",
    ) -> Iterator[ListedProblem]:
        """`ls` as a stream."""
        from ..history.listing import Filters, stream_problems

        return self._run(stream_problems, Filters(campaign, status, visibility, owner), after, at)

    def slugs(self, prefix: str = "", *, campaign: bool = False) -> list[str]:
        """The first 1,000 slugs of Problems, or of Campaigns, that start with `prefix`."""
        from ..history.listing import slugs_starting

        return self._run(slugs_starting, prefix, campaign=campaign)

    def search(
        self, text: str, *, campaign: str | None = None, after: str = "", limit: int | None = None
    ) -> SearchReport:
        """The Problems whose slug, title, summary or statement holds `text`, in slug order, each with an excerpt."""
        from ..history.search import search

        return self._run(search, text, campaign, after, limit)

    def log(self, slug: str | None = None, *, operation: int | None = None, limit: int | None = None) -> LogReport:
        """Every change to a Problem, or what one `operation` did or, with neither, the operations. Newest first."""
        from ..history.log import log

        return self._run(log, slug, operation, limit)

    def iter_operations(self) -> Iterator[LoggedOperation]:
        """The operation log as a stream, newest first."""
        from ..history.log import stream_operations

        return self._run(stream_operations)

    def blame(self, name: str) -> BlameReport:
        """Who last changed each field of `SLUG` or `SLUG@N`, and each line of its statement."""
        from ..history.blame import blame

        return self._run(blame, name)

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

    def where_used(self, name: str) -> WhereUsedReport:
        """The mechanisms and revisions that hold an object or pin a mechanism. `name` is a hash or an id."""
        from ..history.where_used import where_used

        return self._run(where_used, name)

    def iter_where_used(self, name: str) -> tuple[WhereUsedReport, Iterator[UsingRevision]]:
        """`where_used` with its revisions as a stream. The report's totals are whole once that has been read."""
        from ..history.where_used import using_mechanisms, using_revisions

        report = self._run(using_mechanisms, name)
        return report, using_revisions(self.session, report)
