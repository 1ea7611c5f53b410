"""Go through the Problems that a caller may list, a batch at a time, from any place.

Problems outside Campaigns come first, oldest first, and then each Campaign's by slug. A Campaign that the caller may
not list is never opened. A place never names work that is hidden from the caller.
"""

from collections.abc import Callable, Iterator
from itertools import takewhile

from ...cas.ref_pages import names_in_scope, with_tag
from ...cas.refs import Ref
from ..model.records import CampaignState, ProblemState
from ..state.access import Access
from ..state.lookup import find_campaign
from ..state.session import Session
from ..state.standalone import ANY_TAG, LISTED_TAG, owner_tag
from .paging import Batch, changed_refs, in_batches, in_parts
from .places import Place

Problem = Ref[ProblemState]

_STANDALONE, _IN_CAMPAIGNS = "s", "c"
# In records read.
_WORK_TO_OPEN_A_CAMPAIGN = 30


class Walk:
    """`work_each` is what the caller's own look at one Problem costs, with reading it, in records read."""

    def __init__(self, session: Session, access: Access, work_each: int = 1) -> None:
        self._session, self._access, self._work_each = session, access, work_each
        self._table = session.tables.problems

    def problems(
        self, campaign: str | None, after: Place, may_match: Callable[[CampaignState], bool] = lambda _: True
    ) -> Iterator[Batch[Problem]]:
        """Those of one Campaign, or of all that pass `may_match` and of none."""
        if campaign is not None:
            find_campaign(self._session, campaign)
        if self._session.store.format_version == 1:
            # It has neither the tags nor the index by Campaign until its first write.
            refs = self._access.problems(listing=campaign is None, campaign=campaign, after=after.slug)
            yield from (self._by_slug(Place(), batch) for batch in in_batches(refs))
        elif campaign is not None:
            yield from self._in_campaign(campaign, Place(slug=after.slug), listing=False)
        elif after.part == _IN_CAMPAIGNS:
            yield from self._in_campaigns(after, may_match)
        else:
            yield from self._standalone(after.version)
            yield from self._in_campaigns(Place(), may_match)

    def _in_campaigns(self, after: Place, may_match: Callable[[CampaignState], bool]) -> Iterator[Batch[Problem]]:
        """A place has the version of a Campaign's record, and a slug unless that Campaign is finished."""
        past = after.version - bool(after.slug)
        # A Campaign that changes meanwhile moves to the end of this order, so it cannot be missed.
        for batch in changed_refs(self._session, self._session.tables.campaigns, past, newest_first=False):
            for place, ref in batch.records.items():
                if self._access.sees_campaign(ref.value, listing=True) and may_match(ref.value):
                    finished = Place(_IN_CAMPAIGNS, place.version)
                    yield from self._in_campaign(
                        ref.name, after if place.version == after.version else finished, listing=True
                    )
                    yield Batch({}, finished, _WORK_TO_OPEN_A_CAMPAIGN)
            yield Batch({}, Place(_IN_CAMPAIGNS, batch.end.version), batch.work)

    def _in_campaign(self, campaign: str, after: Place, *, listing: bool) -> Iterator[Batch[Problem]]:
        def fetch(last: str | None, limit: int) -> list[str]:
            return names_in_scope(self._session.store, self._table.kind, campaign, last or after.slug, limit)

        for slugs in in_batches(in_parts(fetch)):
            found = self._table.get_many(slugs)
            refs = [found[slug] for slug in slugs if slug in found]
            if seen := [ref for ref in refs if self._access.sees_problem(ref.value, listing=listing)]:
                yield self._by_slug(after, seen)

    def _by_slug(self, within: Place, refs: list[Problem]) -> Batch[Problem]:
        records = {Place(within.part, within.version, ref.name): ref for ref in refs}
        return Batch(records, next(reversed(records)), len(refs) * self._work_each)

    def _standalone(self, after: int) -> Iterator[Batch[Problem]]:
        access = self._access
        tags = [ANY_TAG] if access.sees_whole_store else [LISTED_TAG, owner_tag(self._session.user)]

        def fetch(last: tuple[int, str, str] | None, limit: int) -> list[tuple[int, str, str]]:
            start = last[0] if last else after
            return sorted((*each, tag) for tag in tags for each in with_tag(self._session.store, tag, start, limit))[
                :limit
            ]

        for batch in in_batches(in_parts(fetch)):
            refs = self._table.get_many({slug for _, slug, _ in batch})
            records = {
                Place(_STANDALONE, version): ref
                for version, slug, tag in batch
                if (ref := refs.get(slug)) and ref.value.campaign is None
                if access.sees_problem(ref.value, listing=True) and (tag != LISTED_TAG or self._listed_by(ref, version))
            }
            yield Batch(records, Place(_STANDALONE, batch[-1][0]), len(batch) * self._work_each)

    def _listed_by(self, ref: Problem, version: int) -> bool:
        """Whether this is another user's Problem, and has been listed ever since that version. So it comes once."""
        listed = takewhile(lambda each: each.value.visibility == "listed", self._table.history(ref))
        return ref.value.owner != self._session.user and any(each.version == version for each in listed)
