"""`diff --absent`: the Campaign's open Problems that a package leaves out. Publishing never removes them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from fnmatch import fnmatchcase

from ...cas.errors import usage_error
from ..decide.preparation import PlanOptions
from ..package.file_tree import Source
from ..state.access import Access
from ..state.session import Session
from .diffing import diff
from .narrowing import EVERYTHING, View
from .report import DiffReport


def with_absent(
    make_diff: Callable[[View], DiffReport],
    view: View,
    select: Sequence[str] | None,
    open_slugs: Callable[[str], Iterable[str]],
) -> DiffReport:
    """Make a diff, and add `absent`. `open_slugs` lists a Campaign. With `select`, only the slugs it matches count."""
    if view.problem is not None:
        raise usage_error("--absent is about a whole Campaign, and --problem about one Problem. Choose one.")
    report = make_diff(EVERYTHING)
    if whole := report.reconciliation:
        report.absent = []
        if whole.campaign and whole.campaign.campaign_id:
            present, globs = {each.slug for each in whole.problems}, [select] if isinstance(select, str) else select
            left_out = (slug for slug in open_slugs(whole.campaign.slug) if slug not in present)
            report.absent = [slug for slug in left_out if not globs or any(fnmatchcase(slug, each) for each in globs)]
    return view.narrow(report)


def diff_with_absent(session: Session, source: Source, view: View, options: PlanOptions) -> DiffReport:
    def open_slugs(campaign: str) -> Iterator[str]:
        problems = Access(session).problems(listing=False, campaign=campaign)
        return (ref.name for ref in problems if ref.value.status == "open")

    return with_absent(lambda whole: diff(session, source, whole, options), view, options.select, open_slugs)
