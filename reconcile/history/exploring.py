"""One page of Campaigns or of Problems, as Explore, a Campaign's page and Manage show them."""

from typing import Literal

from msgspec import Struct

from ...cas.refs import Ref
from ..model.records import Ability, CampaignState, ProblemState, Visibility
from ..model.reports import Report
from ..state.access import Access
from ..state.caller import GUEST
from ..state.lookup import find_campaign
from ..state.seals import evaluation_of, unsealed_at
from ..state.session import Session
from .folding import folded
from .paging import Page, changed_refs, one_page, those_that
from .places import Place, read_place
from .search import WORK_TO_SEARCH_A_PROBLEM, FoundProblem, found_among
from .search_steps import candidate_batches, is_worth_the_cache, percent_covered
from .walking import Problem, Walk

_CAMPAIGNS_PER_PAGE = 12
# They are shown beside a list of Problems, which has a whole page's work to itself.
_CAMPAIGNS_SHARE = 0.5


class PageFilters(Struct, frozen=True):
    """Which work to list. What is None or empty leaves nothing out."""

    text: str = ""
    archived: bool | None = None
    visibility: Visibility | None = None
    owner: str | None = None
    # Only work that the caller manages.
    managed: bool = False


class ViewerReport(Report):
    """Who is looking. `user` is null for a visitor who has not signed in."""

    user: str | None
    abilities: list[Ability]
    sees_whole_store: bool


class CampaignSummary(Struct):
    """`managed` says that the caller manages it. `problems` is null unless they see every one of its Problems."""

    slug: str
    title: str
    summary: str
    owner: str
    status: Literal["active", "archived"]
    visibility: Visibility
    managed: bool
    problems: int | None


class ProblemSummary(Struct):
    """`visibility` is the effective one, and `setting` the Problem's own. `sealed` says that it is under seal now."""

    slug: str
    title: str
    summary: str
    campaign: str | None
    owner: str
    structure: str
    revision_number: int
    status: Literal["open", "archived"]
    visibility: Visibility
    setting: Visibility | Literal["inherit"]
    sealed: bool
    managed: bool
    # As in the report of `search`, if the filters have a text.
    excerpt: str | None
    mark: tuple[int, int] | None


class CampaignsPage(Report):
    """The last changed come first. `next` and `cut_short` are as in a page of Problems."""

    campaigns: list[CampaignSummary]
    next: str | None
    cut_short: bool


class ProblemsPage(Report):
    """`next` is the place to go on after. With `cut_short`, the page read all that it may before it was full.

    A search that was cut short says how far it has got: as a `percent` of the store, or else by the slug in `next`.
    """

    problems: list[ProblemSummary]
    next: str | None
    cut_short: bool
    percent: int | None = None


class CampaignReport(Report):
    campaign: CampaignSummary
    description_md: str


def viewer(session: Session) -> ViewerReport:
    access = Access(session)
    caller = access.caller
    return ViewerReport(
        None if caller.name == GUEST else caller.name, sorted(caller.abilities), access.sees_whole_store
    )


def show_campaign(session: Session, slug: str) -> CampaignReport:
    ref = find_campaign(session, slug)
    return CampaignReport(_campaign_summary(session, Access(session), ref), ref.value.description_md)


def campaigns_page(session: Session, filters: PageFilters, after: str) -> CampaignsPage:
    access, text = Access(session), folded(filters.text)

    def matches(ref: Ref[CampaignState]) -> bool:
        state = ref.value
        return (
            access.sees_campaign(state, listing=True)
            and _passes(access, filters, state.owner, state.status, state.visibility)
            and any(text in folded(each) for each in (ref.name, state.title, state.summary))
        )

    batches = changed_refs(session, session.tables.campaigns, read_place(session, after).version, newest_first=True)
    page = one_page(session, batches, those_that(matches), length=_CAMPAIGNS_PER_PAGE, share=_CAMPAIGNS_SHARE)
    return CampaignsPage([_campaign_summary(session, access, ref) for ref in page.items], page.next, page.cut_short)


def problems_page(session: Session, campaign: str | None, filters: PageFilters, after: str) -> ProblemsPage:
    access, start, is_search = Access(session), read_place(session, after), bool(folded(filters.text))

    def may_match(state: CampaignState) -> bool:
        # A Campaign's Problems are its owner's, are archived with it, and are never more visible than it is.
        return (
            _has_owner(access, filters, state.owner)
            and not (filters.archived is False and state.status == "archived")
            and not (filters.visibility not in (None, "private") and state.visibility == "private")
        )

    def passes(state: ProblemState) -> bool:
        return _passes(access, filters, state.owner, state.status, access.visibility_of(state))

    def pick(records: dict[Place, Problem]) -> dict[Place, tuple[Problem, FoundProblem | None]]:
        passing = {place: ref for place, ref in records.items() if passes(ref.value)}
        if not is_search:
            return {place: (ref, None) for place, ref in passing.items()}
        found = {each.slug: each for each in found_among(session, access, list(passing.values()), filters.text)}
        return {place: (ref, found[ref.name]) for place, ref in passing.items() if ref.name in found}

    if is_search and is_worth_the_cache(session, campaign):
        batches = candidate_batches(session, access, filters.text, campaign, start, passes)
        report = summarised(session, access, one_page(session, batches, pick))
        if report.cut_short and report.next:
            report.percent = percent_covered(session, read_place(session, report.next))
        return report
    walk = Walk(session, access, WORK_TO_SEARCH_A_PROBLEM if is_search else 1)
    return summarised(session, access, one_page(session, walk.problems(campaign, start, may_match), pick))


def summarised(session: Session, access: Access, page: Page[tuple[Problem, FoundProblem | None]]) -> ProblemsPage:
    problems = [problem_summary(session, access, *each) for each in page.items]
    return ProblemsPage(problems, page.next, page.cut_short)


def problem_summary(
    session: Session, access: Access, ref: Problem, found: FoundProblem | None = None
) -> ProblemSummary:
    state, revision = ref.value, ref.value.revision
    return ProblemSummary(
        slug=ref.name,
        title=state.title,
        summary=state.summary,
        campaign=state.campaign,
        owner=state.owner,
        structure=state.structure,
        revision_number=revision.number,
        status=state.status,
        visibility=access.visibility_of(state),
        setting=state.visibility or ("inherit" if state.campaign else "private"),
        sealed=bool(revision.sealed_keys) and not unsealed_at(evaluation_of(session, revision), session.clock()),
        managed=access.caller.manages(state.owner),
        excerpt=found.excerpt if found else None,
        mark=found.mark if found else None,
    )


def _campaign_summary(session: Session, access: Access, ref: Ref[CampaignState]) -> CampaignSummary:
    state = ref.value
    # The count would tell others how many Problems are hidden from them.
    count = session.tables.problems.count(ref.name) if access.caller.sees(state.owner) else None
    managed = access.caller.manages(state.owner)
    return CampaignSummary(
        ref.name, state.title, state.summary, state.owner, state.status, state.visibility, managed, count
    )


def _passes(access: Access, filters: PageFilters, owner: str, status: str, visibility: Visibility) -> bool:
    return (
        _has_owner(access, filters, owner)
        and filters.archived in (None, status == "archived")
        and filters.visibility in (None, visibility)
    )


def _has_owner(access: Access, filters: PageFilters, owner: str) -> bool:
    return filters.owner in (None, owner) and (not filters.managed or access.caller.manages(owner))
