"""The Inbox: one page of each list of things that wait for a user."""

from collections.abc import Callable
from math import inf
from typing import TypeVar

from ...cas.refs import Ref, Refs
from ..history.paging import Page, changed_refs, one_page, those_that
from ..history.places import Place, read_place
from ..model.reports import Report
from ..model.solving_records import SubmissionRecord
from ..publish.upload_records import ListedUpload, listed_upload
from ..solve import viewing
from ..solve.reports import Submission
from ..solve.revisions import Revisions
from ..state.access import Access
from ..state.session import Session
from .records import shown
from .reports import ShownProposal
from .standing import sees_proposal

T = TypeVar("T")

_LENGTH = 20
# A list has this part of one page's work.
_SHARE = 0.25
_OPEN = ("pending", "incomplete")


class InboxReport(Report):
    """Uploads that are not yet published and proposals come last changed first, and `reviews` longest waiting first."""

    uploads: Page[ListedUpload]
    proposals: Page[ShownProposal]
    closed_proposals: Page[ShownProposal]
    reviews: Page[Submission]


def inbox(session: Session, uploads: str, proposals: str, closed: str, reviews: str) -> InboxReport:
    """Each list goes on after the place that is given for it."""
    access = Access(session)

    def proposals_page(after: str, *, are_open: bool) -> Page[ShownProposal]:
        page = _newest(
            session,
            session.tables.proposals,
            after,
            lambda each: (each.status in _OPEN) == are_open and sees_proposal(access.caller, each),
        )
        return Page([shown(session, ref.name, ref.value) for ref in page.items], page.next, page.cut_short)

    saved = _newest(
        session, session.tables.uploads, uploads, lambda each: each.status != "applied" and access.sees_upload(each)
    )
    return InboxReport(
        Page(list(map(listed_upload, saved.items)), saved.next, saved.cut_short),
        proposals_page(proposals, are_open=True),
        proposals_page(closed, are_open=False),
        _reviews(session, reviews),
    )


def _newest(session: Session, table: Refs[T], after: str, is_wanted: Callable[[T], bool]) -> Page[Ref[T]]:
    batches = changed_refs(session, table, read_place(session, after).version, newest_first=True)
    return one_page(session, batches, those_that(lambda ref: is_wanted(ref.value)), length=_LENGTH, share=_SHARE)


def _reviews(session: Session, after: str) -> Page[Submission]:
    revisions = Revisions(session)

    def pick(records: dict[Place, Ref[str]]) -> dict[Place, Ref[SubmissionRecord]]:
        due = {ref.name: ref for ref in viewing.due_among(session, revisions, [ref.name for ref in records.values()])}
        return {place: due[ref.name] for place, ref in records.items() if ref.name in due}

    with session.store.reading():
        batches = changed_refs(session, session.tables.awaiting, read_place(session, after).version, newest_first=False)
        # It never stops early, since where it stopped could tell a solver what a protected stage found.
        page = one_page(session, batches, pick, length=_LENGTH, share=inf)
        return Page(viewing.shown(session, revisions, page.items), page.next, page.cut_short)
