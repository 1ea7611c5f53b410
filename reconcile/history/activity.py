"""One page of the operation log, newest first."""

from itertools import islice

from ..model.reports import Report
from ..state.access import Access
from ..state.lookup import find_campaign
from ..state.session import Session
from .log_report import LoggedOperation, logged
from .paging import PAGE_LENGTH, WORK_PER_PAGE


class ActivityPage(Report):
    """`next` is the number to go on before. With `cut_short`, the page read all that it may before it was full."""

    operations: list[LoggedOperation]
    next: int | None
    cut_short: bool


def activity_page(session: Session, campaign: str | None, before: int | None) -> ActivityPage:
    access = Access(session)
    if campaign is not None:
        find_campaign(session, campaign)
    found: list[LoggedOperation] = []
    last = 1
    for each in islice(session.store.operations.newest_first(before), WORK_PER_PAGE):
        if access.sees_operation(each) and campaign in (None, each.details.get("campaign")):
            if len(found) == PAGE_LENGTH:
                return ActivityPage(found, found[-1].id, cut_short=False)
            found.append(logged(each))
        last = each.id
    return ActivityPage(found, last if last > 1 else None, cut_short=last > 1)
