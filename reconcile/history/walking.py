"""Go through Problems a page at a time, with a bound on the work that one page takes in a store of any size.

Problems outside Campaigns come first, and then each Campaign's in turn. A Campaign that the caller may not list is
never opened. A place in that order is written `CAMPAIGN/SLUG`, and only ever names work that the caller sees.
"""

from collections.abc import Callable, Iterator
from itertools import islice
from typing import Generic, TypeVar

from msgspec import Struct

from ...cas.refs import Ref
from ..model.records import CampaignState, ProblemState
from ..state.access import Access
from ..state.lookup import find_campaign
from ..state.session import Session
from ..state.standalone import ANY_TAG, LISTED_TAG, owner_tag

T = TypeVar("T")
Problem = Ref[ProblemState]

PAGE_LENGTH = 50
# One page reads at most this many Problems. Opening a Campaign counts as reading `_CAMPAIGN_COST` of them.
READ_AT_MOST = 1900
_CAMPAIGN_COST = 20
_BATCH = 100


class Picked(Struct, Generic[T]):
    """`next` is the place to go on after, or None at the end. `cut_short` says that the bound on work was met."""

    items: list[tuple[Problem, T]]
    next: str | None
    cut_short: bool = False


def visible_problems(
    session: Session,
    access: Access,
    campaign: str | None,
    after: str,
    may_match: Callable[[CampaignState], bool] = lambda _: True,
) -> Iterator[Problem]:
    """The Problems after a place, in one Campaign or in all that the caller may list and that pass `may_match`."""
    in_campaign, _, slug = after.rpartition("/")
    if campaign is not None:
        find_campaign(session, campaign)
        yield from access.problems(listing=False, campaign=campaign, after=slug)
        return
    if not in_campaign:
        yield from _standalone(session, access, slug)
    for ref in session.tables.campaigns.scan():
        if ref.name >= in_campaign and access.sees_campaign(ref.value, listing=True) and may_match(ref.value):
            yield from access.problems(listing=True, campaign=ref.name, after=slug if ref.name == in_campaign else "")


def one_page(problems: Iterator[Problem], pick: Callable[[list[Problem]], list[tuple[Problem, T]]]) -> Picked[T]:
    """`pick` is given a few Problems at a time. It returns those that belong on the page, each with a finding."""
    found: list[tuple[Problem, T]] = []
    spent = 0
    while batch := list(islice(problems, _BATCH)):
        found += pick(batch)
        spent += len(batch) + _CAMPAIGN_COST * (len({ref.value.campaign for ref in batch}) - 1)
        if len(found) > PAGE_LENGTH:
            return Picked(found[:PAGE_LENGTH], _place(found[PAGE_LENGTH - 1][0]))
        if spent >= READ_AT_MOST and next(problems, None):
            return Picked(found, _place(batch[-1]), cut_short=True)
    return Picked(found, None)


def _place(ref: Problem) -> str:
    return f"{ref.value.campaign or ''}/{ref.name}"


def _standalone(session: Session, access: Access, after: str) -> Iterator[Problem]:
    table = session.tables.problems
    if session.store.format_version == 1:
        # It gets these tags when its first write migrates it.
        refs = list(access.problems(listing=True, after=after))
    else:
        tags = [ANY_TAG] if access.sees_whole_store else [LISTED_TAG, owner_tag(session.user)]
        names = {ref.name for tag in tags for ref in table.tagged(tag) if ref.name > after}
        refs = [ref for _, ref in sorted(table.get_many(names).items())]
    return (ref for ref in refs if ref.value.campaign is None and access.sees_problem(ref.value, listing=True))
