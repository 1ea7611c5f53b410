"""Which Problems and Campaigns an export holds."""

import re
from collections.abc import Iterator
from itertools import islice, takewhile
from typing import TypeVar

from ...cas.database import PAGE_ROWS
from ...cas.errors import TfpCasError, damaged
from ...cas.refs import Ref, Refs
from ..model.findings import quoted
from ..model.records import CampaignState, ProblemState
from ..state.access import Access
from ..state.lookup import find_campaign, find_problem
from ..state.session import Session

T = TypeVar("T")


class Selection:
    """Fixed at one operation, so that it can be read twice, with no lock, while others publish.

    Changes are ordered by ref version. A Problem stands at its latest one, so batches neither lose nor repeat it.
    """

    def __init__(
        self, session: Session, campaign: str | None, problem: str | None, since: int | str | None, limit: int | None
    ) -> None:
        if campaign is not None and problem is not None:
            raise TfpCasError("usage", "Give --campaign or --problem, not both.")
        if limit is not None and limit < 1:
            raise TfpCasError("usage", "A limit must be at least 1.")
        self._session, self._tables, self._limit = session, session.tables, limit
        self.campaign, self.problem = campaign, problem
        with session.store.reading():
            self._access, self.operation = Access(session), session.store.operations.last_id()
            self._named_problem = None if problem is None else find_problem(session, problem).ref
            self._named_campaign = None if campaign is None else find_campaign(session, campaign)
        self._after = 0 if since is None else self._version_at(str(since))
        self._listing = campaign is None and problem is None
        # The last Problem of a batch that the limit cut short. It is known once `problems` has been read.
        self._cut_at: Ref[ProblemState] | None = None

    def problems(self) -> Iterator[Ref[ProblemState]]:
        last = None
        for number, ref in enumerate(filter(self._is_wanted, self._candidates())):
            if number == self._limit:
                self._cut_at = last
                return
            yield (last := ref)

    def changed_campaigns(self) -> Iterator[str]:
        """Those that belong in the export even with none of their Problems."""
        if self._named_campaign:
            yield self._named_campaign.name
        elif self.problem is None:
            for ref in filter(None, (self._then(self._tables.campaigns, r) for r in self._tables.campaigns.scan())):
                in_batch = self._is_new(ref) and (self._cut_at is None or ref.version < self._cut_at.version)
                if in_batch and self._access.sees_campaign(ref.value, listing=True):
                    yield ref.name

    def campaign_state(self, slug: str) -> CampaignState:
        latest = self._tables.campaigns.get(slug)
        ref = latest and self._then(self._tables.campaigns, latest)
        if ref is None:
            raise damaged(f"The record of campaign {slug}")
        return ref.value

    @property
    def next(self) -> str | None:
        if self._cut_at is None:
            return None
        operation = self._session.store.operations.get(self._cut_at.operation)
        return f"{operation.id}:{self._cut_at.version - operation.after_version}"

    def _candidates(self) -> Iterator[Ref[ProblemState]]:
        table = self._tables.problems
        if self._named_problem:
            yield self._named_problem
        elif self._after == 0 and self._limit is None:
            yield from filter(None, (self._then(table, ref) for ref in table.scan(scope=self.campaign)))
        elif self._after is not None:
            versions = takewhile(lambda ref: ref.operation <= self.operation, table.versions_after(self._after))
            while page := list(islice(versions, PAGE_ROWS)):
                latest = table.get_many({ref.name for ref in page})
                for ref in page:
                    if (then := self._then(table, latest[ref.name])) and then.version == ref.version:
                        yield ref

    def _is_wanted(self, ref: Ref[ProblemState]) -> bool:
        state = ref.value
        if not self._is_new(ref) or self.campaign not in (None, state.campaign):
            return False
        return self._access.sees_problem(state, listing=self._listing)

    def _is_new(self, ref: Ref[T]) -> bool:
        return self._after is not None and ref.version > self._after

    def _then(self, table: Refs[T], ref: Ref[T]) -> Ref[T] | None:
        if ref.operation <= self.operation:
            return ref
        return next((each for each in table.history(ref) if each.operation <= self.operation), None)

    def _version_at(self, since: str) -> int | None:
        """`OP` is the end of that operation, and `OP:K` is K changes into it. None is the end of the log."""
        match = re.fullmatch(r"(0|[1-9][0-9]{0,14})(?::([0-9]{1,15}))?", since.strip())
        if match is None or (match[2] and match[1] == "0"):
            cure = "Give an operation's number from `tfp-cas log`, 0 for all, or the `next` of the last batch."
            raise TfpCasError("usage", f"{quoted(since)} is no place in the log. {cure}")
        number, operations = int(match[1]), self._session.store.operations
        if number > self.operation:
            raise TfpCasError("not_found", f"The store has no operation {number}. Its last is {self.operation}.")
        end = operations.get(number + 1).after_version if number < self.operation else None
        if match[2] is None:
            return end
        within = operations.get(number).after_version + int(match[2])
        return within if end is None else min(within, end)
