"""Which Problems and Campaigns an export holds."""

import re
from collections.abc import Iterable, Iterator
from functools import cache, partial
from heapq import merge

from ...cas.errors import TfpCasError, damaged
from ...cas.pages import in_pages
from ...cas.refs import Ref
from ..history.moments import Moment
from ..history.snapshot import Snapshot
from ..model.findings import quoted
from ..model.records import CampaignState, ProblemState
from ..state.access import Access
from ..state.implementations import choice_name, contract_of
from ..state.lookup import find_campaign, find_problem
from ..state.session import Session

# A place in the order of changes. A change to a Problem is at (its ref version, ""). One replaced checker can change
# many Problems, so those are at (the last version before that operation, their slug).
Place = tuple[int, str]
_START: Place = (0, "")
READ_TOGETHER = 256


class Selection:
    """The chosen work as of one operation, so that it can be read twice, with no lock, while others publish.

    Each Problem has one place, that of its latest change, so batches neither lose nor repeat it.
    """

    def __init__(
        self,
        session: Session,
        campaign: str | None,
        problem: str | None,
        since: int | str | None,
        limit: int | None,
        at: Moment | None,
    ) -> None:
        if campaign is not None and problem is not None:
            raise TfpCasError("usage", "Give --campaign or --problem, not both.")
        if limit is not None and limit < 1:
            raise TfpCasError("usage", "A limit must be at least 1.")
        self._tables, self._limit = session.tables, limit
        self._version_before = cache(lambda operation: session.store.operations.get(operation).after_version)
        self.campaign, self.problem = campaign, problem
        with session.store.reading():
            self._access, self.snapshot = Access(session), Snapshot(session, at)
            self._named_problem = (
                None
                if problem is None
                else self.snapshot.required(self._tables.problems, find_problem(session, problem).ref)
            )
            self._named_campaign = (
                None
                if campaign is None
                else self.snapshot.required(self._tables.campaigns, find_campaign(session, campaign))
            )
        self._after = _START if since is None else self._parse_place(str(since))
        # The last Problem of a batch that the limit cut short. It is known once `problems` has been read.
        self._cut_at: Ref[ProblemState] | None = None

    def problems(self) -> Iterator[Ref[ProblemState]]:
        last = None
        for number, ref in enumerate(self._candidates()):
            if number == self._limit:
                self._cut_at = last
                return
            yield (last := ref)

    def changed_campaigns(self) -> Iterator[str]:
        """The Campaigns that belong in the export even with none of their Problems."""
        if self._named_campaign:
            yield self._named_campaign.name
        elif self.problem is None and self._after:
            end = self._place_of(self._cut_at) if self._cut_at else None
            for ref in self.snapshot.scan(
                self._tables.campaigns, where=partial(self._access.sees_campaign, listing=True)
            ):
                if self._after < (ref.version, "") and (end is None or (ref.version, "") < end):
                    yield ref.name

    def campaign_state(self, slug: str) -> CampaignState:
        if ref := self.snapshot.then(self._tables.campaigns, self._tables.campaigns.get(slug)):
            return ref.value
        raise damaged(f"The record of campaign {slug}")

    @property
    def next(self) -> str | None:
        """The `since` of the next batch, if there is one."""
        if (last := self._cut_at) is None:
            return None
        if replaced_in := self.snapshot.checkers_replaced_in(last):
            return f"{replaced_in}:0:{last.name}"
        return f"{last.operation}:{last.version - self._version_before(last.operation)}"

    def _place_of(self, ref: Ref[ProblemState]) -> Place:
        replaced_in = self.snapshot.checkers_replaced_in(ref)
        return (self._version_before(replaced_in), ref.name) if replaced_in else (ref.version, "")

    def _candidates(self) -> Iterator[Ref[ProblemState]]:
        snapshot, table = self.snapshot, self._tables.problems
        if self._after is None:
            return
        if self._named_problem:
            if self._place_of(self._named_problem) > self._after:
                yield self._named_problem
        elif self._after == _START and self._limit is None:
            yield from self._with_checkers_read(snapshot.scan(table, self.campaign, where=self._is_wanted))
        else:
            written = self._with_checkers_read(snapshot.changes(table, self._after[0], self._is_wanted))
            changed = (ref for ref in written if not snapshot.checkers_replaced_in(ref))
            yield from merge(changed, self._with_replaced_checkers(self._after), key=self._place_of)

    def _with_replaced_checkers(self, after: Place) -> Iterator[Ref[ProblemState]]:
        for operation in self.snapshot.replacing_operations(after[0]):
            if (version := self._version_before(operation)) >= after[0]:
                start = after[1] if version == after[0] else ""
                refs = self.snapshot.scan(self._tables.problems, self.campaign, start, self._is_wanted)
                yield from (ref for ref in refs if self.snapshot.checkers_replaced_in(ref) == operation)

    def _with_checkers_read(self, problems: Iterable[Ref[ProblemState]]) -> Iterator[Ref[ProblemState]]:
        """The same Problems, with one query for the checkers of many."""
        for page in in_pages(problems, READ_TOGETHER):
            pairs = ((contract_of(ref.value.revision.task), ref.value.owner) for ref in page)
            self.snapshot.lookup.read_ahead({choice_name(contract, owner) for contract, owner in pairs if contract})
            yield from page

    def _is_wanted(self, today: ProblemState) -> bool:
        listing = self.campaign is None
        return self.campaign in (None, today.campaign) and self._access.sees_problem(today, listing=listing)

    def _parse_place(self, since: str) -> Place | None:
        """The place that `--since` names, or None for the end of the log.

        `OP` is the end of that operation, and `OP:K` is K changes into it. `OP:0:SLUG` is part of the way through the
        Problems whose checker it replaced.
        """
        match = re.fullmatch(r"(0|[1-9][0-9]{0,14})(?::([0-9]{1,15})|:(0):([!-~]+))?", since.strip())
        if match is None or (match[1] == "0" and match[0] != "0"):
            cure = "Give an operation's number from `tfp-cas log`, 0 for all, or the `next` of the last batch."
            raise TfpCasError("usage", f"{quoted(since)} is no place in the log. {cure}")
        number, last = int(match[1]), self.snapshot.operation
        if number > last:
            raise TfpCasError("not_found", f"There is no operation {number} to start from. The last is {last}.")
        end = (self._version_before(number + 1), "") if number < last else None
        if match[0] == match[1]:
            return end
        within = (self._version_before(number) + int(match[2] or 0), match[4] or "")
        return within if end is None else min(within, end)
