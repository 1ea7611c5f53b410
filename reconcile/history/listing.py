"""`ls`: the current Problems, in slug order."""

from collections.abc import Iterator
from functools import cache
from itertools import islice
from typing import Literal

from msgspec import Struct

from ...cas.errors import TfpCasError
from ...cas.refs import Ref
from ..model.records import ProblemState, Visibility
from ..model.reports import Report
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


def visible_problems(
    session: Session, campaign: str | None = None, after: str = ""
) -> Iterator[tuple[Ref[ProblemState], Visibility]]:
    """A stream, as things stood when it began. Unlisted work shows only to those who name its Campaign."""
    caller, campaign_of = session.caller(), cache(session.tables.campaigns.value)
    if campaign is not None:
        find_campaign(session, campaign)
    for ref in session.tables.problems.scan(scope=campaign, after=after):
        state = ref.value
        visibility = state.effective_visibility(campaign_of(state.campaign) if state.campaign else None)
        if caller.sees(state.owner, "private" if visibility == "unlisted" and campaign is None else visibility):
            yield ref, visibility


def stream_problems(session: Session, campaign: str | None, after: str) -> Iterator[ListedProblem]:
    for ref, visibility in visible_problems(session, campaign, after):
        state, revision = ref.value, ref.value.revision
        yield ListedProblem(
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


def list_problems(session: Session, campaign: str | None, after: str, limit: int | None) -> ListReport:
    if limit is not None and limit < 1:
        raise TfpCasError("usage", "A limit must be at least 1.")
    stream = stream_problems(session, campaign, after)
    page = list(islice(stream, limit))
    return ListReport(page, page[-1].slug if next(stream, None) else None)
