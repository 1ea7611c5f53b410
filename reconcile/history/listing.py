"""`ls`: the Problems that the caller may list, in slug order."""

from collections.abc import Callable, Iterator
from itertools import chain, islice, takewhile
from typing import Any, Literal, get_args

from msgspec import Struct

from ...cas.errors import usage_error
from ...cas.refs import Ref, Refs
from ..model.findings import quoted, suggestion
from ..model.records import ProblemState, Visibility
from ..model.reports import Report
from ..state.access import Access
from ..state.lookup import find_campaign
from ..state.session import Session
from .moments import Moment
from .paging import first_of
from .snapshot import Snapshot

Status = Literal["open", "archived"]

_SLUGS_OFFERED = 1000


class ListedProblem(Struct, gc=False):
    slug: str
    revision_number: int
    title: str
    campaign: str | None
    owner: str
    status: Status
    visibility: Visibility
    problem_id: str
    problem_revision_id: str


class ListReport(Report):
    """If a limit cut the list short, `next` is the slug to go on after."""

    problems: list[ListedProblem]
    next: str | None = None


class Filters(Struct, frozen=True):
    """Which Problems to list. None allows any."""

    campaign: str | None = None
    status: Status | None = None
    visibility: Visibility | None = None
    owner: str | None = None

    def __post_init__(self) -> None:
        for name, value, kind in (("status", self.status, Status), ("visibility", self.visibility, Visibility)):
            if value is not None and value not in get_args(kind):
                raise usage_error(f"{quoted(value)} is no {name}. {suggestion(value, get_args(kind))}")


def listed(ref: Ref[ProblemState], visibility: Visibility) -> ListedProblem:
    state, revision = ref.value, ref.value.revision
    return ListedProblem(
        ref.name,
        revision.number,
        state.title,
        state.campaign,
        state.owner,
        state.status,
        visibility,
        state.id,
        revision.id,
    )


def stream_problems(session: Session, filters: Filters, after: str, at: Moment | None) -> Iterator[ListedProblem]:
    """Other people's unlisted Problems show only to those who name their Campaign. Visibility is always today's."""
    access, campaign = Access(session), filters.campaign
    snapshot = None if at is None else Snapshot(session, at)
    if campaign is not None:
        find_campaign(session, campaign)
    wanted = (
        ref
        for ref in access.problems(listing=campaign is None, campaign=campaign, after=after)
        if filters.visibility in (None, access.visibility_of(ref.value)) and filters.owner in (None, ref.value.owner)
    )
    pairs = snapshot.each_then(session.tables.problems, wanted) if snapshot else ((ref, ref) for ref in wanted)
    for latest, ref in pairs:
        if filters.status in (None, ref.value.status):
            yield listed(ref, access.visibility_of(latest.value))


def list_problems(session: Session, filters: Filters, after: str, at: Moment | None, limit: int | None) -> ListReport:
    page, has_more = first_of(stream_problems(session, filters, after, at), limit)
    return ListReport(page, page[-1].slug if has_more else None)


def slugs_starting(session: Session, prefix: str, *, campaign: bool) -> list[str]:
    """For a shell to offer. It reads only the records whose slugs have this prefix."""
    if not prefix.isascii():
        return []
    access, tables = Access(session), session.tables
    table: Refs[Any] = tables.campaigns if campaign else tables.problems
    sees: Callable[..., bool] = access.sees_campaign if campaign else access.sees_problem
    refs = chain(table.get_many([prefix]).values(), table.scan(after=prefix))
    matching = takewhile(lambda ref: ref.name.startswith(prefix), refs)
    return list(islice((ref.name for ref in matching if sees(ref.value, listing=True)), _SLUGS_OFFERED))
