"""`ls`: the current Problems, in slug order."""

from collections.abc import Iterator
from itertools import islice
from typing import Literal

from msgspec import Struct

from ...cas.errors import TfpCasError
from ..model.records import Visibility
from ..model.reports import Report
from ..state.access import Access
from ..state.lookup import find_campaign
from ..state.session import Session


class ListedProblem(Struct, gc=False):
    slug: str
    revision_number: int
    title: str
    campaign: str | None
    owner: str
    status: Literal["open", "archived"]
    visibility: Visibility
    problem_id: str
    problem_revision_id: str


class ListReport(Report):
    """If a limit cut the list short, `next` is the slug to go on after."""

    problems: list[ListedProblem]
    next: str | None = None


def stream_problems(session: Session, campaign: str | None, after: str) -> Iterator[ListedProblem]:
    """Other people's unlisted Problems show only to those who name their Campaign."""
    access = Access(session)
    if campaign is not None:
        find_campaign(session, campaign)
    for ref in access.problems(listing=campaign is None, campaign=campaign, after=after):
        state, revision = ref.value, ref.value.revision
        yield ListedProblem(
            ref.name,
            revision.number,
            state.title,
            state.campaign,
            state.owner,
            state.status,
            access.visibility_of(state),
            state.id,
            revision.id,
        )


def list_problems(session: Session, campaign: str | None, after: str, limit: int | None) -> ListReport:
    if limit is not None and limit < 1:
        raise TfpCasError("usage", "A limit must be at least 1.")
    stream = stream_problems(session, campaign, after)
    page = list(islice(stream, limit))
    return ListReport(page, page[-1].slug if next(stream, None) else None)
