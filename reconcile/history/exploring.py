"""One page of Campaigns or of Problems, as Explore, a Campaign's page and Manage show them."""

from itertools import islice
from typing import Literal

from msgspec import Struct

from ...cas.refs import Ref
from ..model.records import Ability, CampaignState, Visibility
from ..model.reports import Report
from ..state.access import Access
from ..state.caller import GUEST
from ..state.lookup import find_campaign
from ..state.seals import evaluation_of, unsealed_at
from ..state.session import Session
from .folding import folded
from .search import FoundProblem, found_among
from .walking import Picked, Problem, one_page, visible_problems

_CAMPAIGNS_PER_PAGE = 12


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
    campaigns: list[CampaignSummary]
    next: str | None


class ProblemsPage(Report):
    """`next` is the place to go on after. With `cut_short`, the page read all that it may before it was full."""

    problems: list[ProblemSummary]
    next: str | None
    cut_short: bool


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
    matching = (
        ref
        for ref in session.tables.campaigns.scan(after=after)
        if access.sees_campaign(state := ref.value, listing=True)
        and _passes(access, filters, state.owner, state.status, state.visibility)
        and any(text in folded(each) for each in (ref.name, state.title, state.summary))
    )
    page = [_campaign_summary(session, access, ref) for ref in islice(matching, _CAMPAIGNS_PER_PAGE)]
    return CampaignsPage(page, page[-1].slug if next(matching, None) else None)


def problems_page(session: Session, campaign: str | None, filters: PageFilters, after: str) -> ProblemsPage:
    access = Access(session)

    def may_match(state: CampaignState) -> bool:
        # A Campaign's Problems are its owner's, are archived with it, and are never more visible than it is.
        return (
            _has_owner(access, filters, state.owner)
            and not (filters.archived is False and state.status == "archived")
            and not (filters.visibility not in (None, "private") and state.visibility == "private")
        )

    def pick(batch: list[Problem]) -> list[tuple[Problem, FoundProblem | None]]:
        passing = {
            ref.name: ref
            for ref in batch
            if _passes(access, filters, ref.value.owner, ref.value.status, access.visibility_of(ref.value))
        }
        if not folded(filters.text):
            return [(ref, None) for ref in passing.values()]
        return [(passing[each.slug], each) for each in found_among(session, access, [*passing.values()], filters.text)]

    return summarised(session, access, one_page(visible_problems(session, access, campaign, after, may_match), pick))


def summarised(session: Session, access: Access, page: Picked[FoundProblem | None]) -> ProblemsPage:
    return ProblemsPage([problem_summary(session, access, *each) for each in page.items], page.next, page.cut_short)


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
