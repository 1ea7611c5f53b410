"""The tools that search the store, read its history and take a publication back. Both transports offer them."""

from typing import Annotated

from msgspec import Meta

from ..reconcile import Report
from .abridging import USUAL_LIMIT, Limit, abridged_diff
from .arguments import Name, Number, PageSize, revision_name
from .tool import Call, Tools

Text = Annotated[str, Meta(max_length=5000)]

tools = Tools()


@tools.add("reads")
def search_problems(
    call: Call, text: Text, campaign: Name | None = None, after: Name = "", limit: PageSize = 100
) -> Report:
    """Problems whose slug, title, summary or statement holds the text. For the next page, pass `next` as `after`."""
    return call.registry.search(text, campaign=campaign, after=after, limit=limit)


@tools.add("reads")
def get_operation(call: Call, operation: Number, limit: PageSize = USUAL_LIMIT) -> Report:
    """What one operation did, explained as a diff. It lists `limit` Problems at most. Counts and causes cover all."""
    report = call.registry.log(operation=operation)
    report.has_more = len(report.events or ()) > limit
    if report.has_more and report.events:
        report.events = report.events[:limit]
    if diff := report.as_diff():
        abridged_diff(diff, limit)
    return report


@tools.add("reads")
def blame_problem(call: Call, slug: Name, revision_number: Number | None = None) -> Report:
    """Who last changed each field of a Problem and each line of its statement, and in which operation."""
    return call.registry.blame(revision_name(slug, revision_number))


@tools.add("reads", compiles=True)
def preview_revert(
    call: Call,
    revision: Name | None = None,
    operation: Number | None = None,
    replace_checker: bool = False,
    note: Text | None = None,
    limit: Limit = USUAL_LIMIT,
) -> Report:
    """The diff of publishing `revision` (SLUG@N) again, or of taking an `operation` back. It changes nothing."""
    report = call.registry.revert(
        revision, operation=operation, dry_run=True, replace_checker=replace_checker, note=note
    )
    return abridged_diff(report, limit)


@tools.add("changes", compiles=True)
def revert_publication(
    call: Call,
    diff_id: Annotated[str, Meta(min_length=1, max_length=100)],
    revision: Name | None = None,
    operation: Number | None = None,
    replace_checker: bool = False,
    note: Text | None = None,
    limit: Limit = USUAL_LIMIT,
) -> Report:
    """Publish what preview_revert showed, as new and permanent revisions. Pass its diff_id and the same arguments."""
    report = call.registry.revert(
        revision, operation=operation, expect=diff_id, replace_checker=replace_checker, note=note
    )
    return abridged_diff(report, limit)
