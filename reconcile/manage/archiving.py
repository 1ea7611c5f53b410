"""Archive and restore Problems and Campaigns, any number in one transaction. No package does either."""

from collections.abc import Iterable
from typing import Literal

from msgspec.structs import replace

from ...cas.database import PAGE_ROWS
from ...cas.errors import TfpCasError
from ...cas.operations import Operation
from ...cas.pages import in_pages
from ...cas.refs import Swap
from ..model.records import Visibility, is_in_explore
from ..model.reports import Report
from ..state.access import Access
from ..state.lookup import find_campaign, find_problem
from ..state.session import Session


class ArchiveReport(Report):
    """`status` is what all of the named work now has. `archived_problems` counts those that went with a Campaign.

    The fields from `slug` on are null unless exactly one slug was named.
    """

    kind: Literal["problem", "campaign"]
    status: str
    changed: bool = False
    changed_slugs: list[str] = []
    unchanged_slugs: list[str] = []
    archived_problems: int = 0
    slug: str | None = None
    id: str | None = None
    visibility: Visibility | None = None
    listed_in_explore: bool | None = None
    limited_by: str | None = None


def set_archived(session: Session, named: str | Iterable[str], *, archived: bool, campaign: bool) -> ArchiveReport:
    """If any slug is refused, nothing changes."""
    slugs = [named] if isinstance(named, str) else list(dict.fromkeys(named))
    report = ArchiveReport(
        "campaign" if campaign else "problem", "archived" if archived else "active" if campaign else "open"
    )
    with session.transaction("archive" if archived else "restore") as operation:
        if campaign:
            for slug in slugs:
                _set_campaign(session, operation, slug, report)
        else:
            access = Access(session)
            for start in range(0, len(slugs), PAGE_ROWS):
                _set_problems(session, access, operation, slugs[start : start + PAGE_ROWS], report)
        report.changed = bool(report.changed_slugs)
        if len(slugs) == 1:
            _describe(session, operation, slugs[0], report)
        else:
            operation.details[f"{report.kind}s"] = len(report.changed_slugs)
    return report


def _set_problems(
    session: Session, access: Access, operation: Operation, slugs: list[str], report: ArchiveReport
) -> None:
    found, swaps = session.tables.problems.get_many(filter(str.isascii, slugs)), []
    status: Literal["open", "archived"] = "archived" if report.status == "archived" else "open"
    for slug in slugs:
        if (ref := found.get(slug)) is None or ref.value.owner != session.user:
            # This raises not_found if the caller may not even see it.
            raise _not_owner(slug, find_problem(session, slug).ref.value.owner)
        if status == "open" and (campaign := access.campaign_of(ref.value)) and campaign.status == "archived":
            cure = f"Run `tfp-cas restore --campaign {ref.value.campaign}` first."
            raise TfpCasError("conflict", f"{slug} is in an archived Campaign. {cure}")
        if ref.value.status == status:
            report.unchanged_slugs.append(slug)
        else:
            report.changed_slugs.append(slug)
            swaps.append(Swap(slug, ref, replace(ref.value, status=status)))
    session.tables.problems.swap(operation, swaps)


def _set_campaign(session: Session, operation: Operation, slug: str, report: ArchiveReport) -> None:
    ref, problems = find_campaign(session, slug), session.tables.problems
    if ref.value.owner != session.user:
        raise _not_owner(slug, ref.value.owner)
    if ref.value.status == report.status:
        report.unchanged_slugs.append(slug)
    else:
        report.changed_slugs.append(slug)
        session.tables.campaigns.set(operation, slug, ref, replace(ref.value, status=report.status))
    if report.status == "archived":
        still_open = (each for each in problems.scan(scope=slug) if each.value.status == "open")
        for page in in_pages(still_open, PAGE_ROWS):
            problems.swap(operation, [Swap(each.name, each, replace(each.value, status="archived")) for each in page])
            report.archived_problems += len(page)


def _describe(session: Session, operation: Operation, slug: str, report: ArchiveReport) -> None:
    if report.kind == "campaign":
        campaign = find_campaign(session, slug).value
        report.id, visibility = campaign.id, campaign.visibility
        operation.details["campaign"] = slug
    else:
        found = find_problem(session, slug)
        report.id, visibility, report.limited_by = found.ref.value.id, found.visibility, found.limited_by
        operation.details.update(problem=slug, campaign=found.ref.value.campaign)
    report.slug, report.visibility = slug, visibility
    report.listed_in_explore = is_in_explore(visibility, report.status)


def _not_owner(slug: str, owner: str) -> TfpCasError:
    return TfpCasError("forbidden", f"Only its owner, {owner}, may archive or restore {slug}.")
