"""One page of the operation log, newest first."""

from itertools import islice

from ..model.reports import Report
from ..state.access import Access
from ..state.lookup import find_campaign
from ..state.session import Session
from .log_report import LoggedOperation, logged
from .walking import PAGE_LENGTH, READ_AT_MOST


class ActivityPage(Report):
    """`next` is the number to go on before. One page reads only so many operations, so a short page may have one."""

    operations: list[LoggedOperation]
    next: int | None


def activity_page(session: Session, campaign: str | None, before: int | None) -> ActivityPage:
    access = Access(session)
    if campaign is not None:
        find_campaign(session, campaign)
    found: list[LoggedOperation] = []
    last = 1
    for each in islice(session.store.operations.newest_first(before), READ_AT_MOST):
        if access.sees_operation(each) and campaign in (None, each.details.get("campaign")):
            if len(found) == PAGE_LENGTH:
                return ActivityPage(found, found[-1].id)
            found.append(logged(each))
        last = each.id
    return ActivityPage(found, last if last > 1 else None)
