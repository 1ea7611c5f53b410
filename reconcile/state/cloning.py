"""Which refs a caller's clone holds: the work that `Access` lets them list, and whatever that work needs."""

from collections.abc import Iterable, Iterator
from functools import cache
from itertools import chain
from typing import Any

from ...cas.errors import damaged
from ...cas.refs import Ref
from ..model.clone_records import NOBODY
from ..model.records import CampaignState, ProblemState
from . import kinds
from .access import Access
from .implementations import ImplementationLookup, choice_name, contract_of
from .kinds import KINDS
from .session import Session

# A ref's kind and name.
Key = tuple[str, str]


class Holdings(Access):
    """The answers as they stood when the store's latest ref version was `version`, whatever is written meanwhile."""

    def __init__(self, session: Session, version: int) -> None:
        super().__init__(session)
        self.version = version
        self.needed: set[Key] = set()
        self._tables = {name: kind.refs(session.store) for name, kind in KINDS.items() if kind.cloned != "never"}
        self._campaign_then = cache(lambda slug: self.value((kinds.CAMPAIGN.name, slug)))
        self._began = cache(self.first_operation)
        self._lookup = ImplementationLookup(session)
        self._scans: dict[str | None, Iterator[Ref[ProblemState]]] = {}

    def campaign_of(self, problem: ProblemState) -> CampaignState | None:
        if problem.campaign is None:
            return None
        campaign: CampaignState | None = self._campaign_then(problem.campaign)
        if campaign is None:
            raise damaged(f"The record of campaign {problem.campaign}")
        return campaign

    def history(self, key: Key) -> Iterator[Ref[Any]]:
        """A ref's versions, newest first."""
        table = self._tables[key[0]]
        return self._past(key[0], ref) if (ref := table.get(key[1])) else iter(())

    def value(self, key: Key) -> Any:
        return next((ref.value for ref in self.history(key)), None)

    def first_operation(self, key: Key) -> int | None:
        return min((ref.operation for ref in self.history(key)), default=None)

    def lists(self, kind: str, latest: Any) -> bool:
        """For a kind that is cloned `if_listed`. `latest` is the ref's latest record, or None if there is none."""
        if latest is None:
            return False
        if kind == kinds.PROBLEM.name:
            return self.sees_problem(latest, listing=True)
        if kind == kinds.CAMPAIGN.name:
            return self.sees_campaign(latest, listing=True)
        return self.caller.sees(latest.created_by)

    def add_needs(self, key: Key, record: Any, operation: int) -> None:
        """Add to `needed` all that a record needs, directly or through other refs."""
        for each in chain(KINDS[key[0]].needs(record).refs, self._companions(key, record, operation)):
            if each not in self.needed and KINDS[each[0]].cloned == "if_needed":
                self._add(each)

    def is_needed(self, key: Key, likely_campaigns: Iterable[str] = ()) -> bool:
        """Whether any listed work needs this ref. It reads Problems until one does, those of these Campaigns first."""
        table = self._session.tables.problems
        if key[0] in (kinds.EVALUATION.name, kinds.SEALED.name):
            evaluation = key[1] if key[0] == kinds.EVALUATION.name else self.value(key) or ""
            found = (table.get(ref.name) for ref in table.tagged(evaluation.removeprefix("sev_")))
            return self._read_until_needed(key, kinds.PROBLEM.name, filter(None, found))
        for campaign in (*likely_campaigns, None):
            if campaign not in self._scans:
                self._scans[campaign] = table.scan(scope=campaign)
            if self._read_until_needed(key, kinds.PROBLEM.name, self._scans[campaign]):
                return True
        return self._read_until_needed(key, kinds.ALIAS.name, self._session.tables.aliases.scan())

    def _read_until_needed(self, key: Key, kind: str, refs: Iterator[Ref[Any]]) -> bool:
        while key not in self.needed and (ref := next(refs, None)):
            history = list(self._past(kind, ref))
            if history and self.lists(kind, history[0].value):
                for each in history:
                    self.add_needs((kind, each.name), each.value, each.operation)
        return key in self.needed

    def _add(self, key: Key) -> None:
        self.needed.add(key)
        for ref in self.history(key):
            self.add_needs(key, ref.value, ref.operation)
        if key[0] == kinds.MECHANISM.name:
            for kind in KINDS.values():
                if kind.cloned == "with_mechanism":
                    self._add((kind.name, key[1]))
            # An alias stands in for a hosted mechanism.
            self.needed.add((kinds.ALIAS.name, key[1]))

    def _past(self, kind: str, ref: Ref[Any]) -> Iterator[Ref[Any]]:
        return (each for each in self._tables[kind].history(ref) if each.version <= self.version)

    def _companions(self, key: Key, record: Any, operation: int) -> Iterator[Key]:
        """What a record is whole without, and yet is read with: a Problem's checkers, and how their fixtures ran."""
        kind, name = key
        if kind == kinds.PROBLEM.name and (contract := contract_of(record.revision.task)):
            own = kinds.IMPLEMENTATIONS.name, choice_name(contract, record.owner)
            yield own
            yield from ((kinds.MECHANISM.name, each) for each in (record.pinned_checkers or {}).values())
            began = self._began(own)
            if (began is None or began > operation) and (lender := self._lookup.for_new(contract, NOBODY).user):
                yield kinds.IMPLEMENTATIONS.name, choice_name(contract, lender)
        elif kind == kinds.IMPLEMENTATIONS.name:
            for each in record.values():
                yield kinds.MECHANISM.name, each
                for user in (name.partition("/")[2], self.caller.name):
                    yield kinds.FIXTURE_RUN.name, f"{each}/{user}"
        elif kind == kinds.CONFORMANCE.name:
            yield kinds.IMAGE.name, record.image_digest
