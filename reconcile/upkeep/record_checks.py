"""Check that refs agree with each other, and that the objects which they need are there."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import msgspec

from ...cas.audit import Audit
from ...cas.errors import TfpCasError
from ...cas.ref_versions import Version
from ...cas.refs import Ref, Refs
from ..model.records import ProblemState, Revision
from ..model.task import decode_task, fingerprint_of
from ..state.kinds import KINDS, PROBLEM, WITHHELD, Kind, Needs
from ..state.session import Session
from .totals import PublishedTotals


class RecordChecks:
    """What a page of versions names is gathered, and then looked up in one go."""

    def __init__(self, session: Session, audit: Audit, totals: PublishedTotals) -> None:
        self._store, self._tables, self._audit = session.store, session.tables, audit
        self._known: dict[str, Refs[Any]] = {name: kind.refs(session.store) for name, kind in KINDS.items()}
        self._public: set[str] = set()
        self._hidden: set[str] = set()
        # By kind and name, one ref that names it.
        self._named: dict[tuple[str, str], Version] = {}
        # By version, the Problems' records that come just before those of the page.
        self._earlier: dict[int, Ref[ProblemState]] = {}
        self._totals = totals
        self.revisions = 0

    def check(self, page: Sequence[Version]) -> None:
        self._earlier = self._problems_at(
            [each.previous for each in page if each.previous and each.kind == PROBLEM.name]
        )
        for each in page:
            if table := self._known.get(each.kind):
                try:
                    self._check_value(each, table.decoder.decode(each.value))
                except msgspec.DecodeError as error:
                    self._audit.add("bad_record", each.subject, f"Version {each.version} cannot be read: {error}.")
        sizes = self._look_for_objects(self._public, public=True)
        self._look_for_objects(self._hidden, public=False)
        self._look_for_refs()
        self._totals.end_page(sizes)
        for gathered in (self._public, self._hidden, self._named):
            gathered.clear()

    def _problems_at(self, versions: list[int]) -> dict[int, Ref[ProblemState]]:
        """One that cannot be read is left out."""
        try:
            return self._tables.problems.at_versions(versions)
        except (TfpCasError, msgspec.DecodeError):
            if len(versions) == 1:
                return {}
            return {number: ref for each in versions for number, ref in self._problems_at([each]).items()}

    def _check_value(self, ref: Version, value: Any) -> None:
        kind, is_current = KINDS[ref.kind], ref.current == ref.version
        if is_current and ref.scope != (kind.scope(value) if kind.scope else None):
            self._audit.add("damaged_ref", ref.subject, "It is listed under the wrong Campaign or image.")
        if kind is PROBLEM and not self._check_revision(ref, value.revision):
            return
        if kind.keeps_history:
            self._gather(ref, kind.needs(value))
        elif is_current:
            self._check_current(kind, ref.name)

    def _gather(self, ref: Version, needs: Needs) -> None:
        self._public.update(needs.public)
        self._hidden.update(needs.private)
        if needs.trees:
            # A damaged tree has a fault of its own, and a missing one is about to.
            with suppress(TfpCasError):
                self._hidden.update(needs.addresses(self._store.objects))
        for named in needs.refs:
            self._named[named] = ref

    def _check_revision(self, ref: Version, revision: Revision) -> bool:
        """Returns whether this version begins a revision. Any other needs only what an earlier one did."""
        if not self._is_new(ref, revision):
            return False
        self.revisions += 1
        self._totals.add(ref.version, decode_task(revision.task))
        if fingerprint_of(bytes(revision.task)) != revision.fingerprint:
            self._audit.add("bad_revision", ref.subject, f"Revision {revision.number} has the wrong fingerprint.")
        return True

    def _is_new(self, ref: Version, revision: Revision) -> bool:
        """Whether this version begins a revision. One that does must have the next number."""
        expected = revision.number if revision.adopted else 1
        if ref.previous is not None:
            if (earlier := self._earlier.get(ref.previous)) is None:
                # That version has a fault of its own.
                return True
            if earlier.value.revision == revision:
                return False
            expected = earlier.value.revision.number + 1
        if revision.number != expected:
            self._audit.add("bad_revision", ref.subject, f"Revision {revision.number} should be number {expected}.")
        return True

    def _check_current(self, kind: Kind[Any], name: str) -> None:
        needs: list[str] = []
        # In one state of the store, since gc may remove the ref and its objects at any moment.
        with self._store.reading():
            # A damaged ref or tree has a fault of its own, and a missing tree is about to.
            with suppress(TfpCasError):
                if (value := self._known[kind.name].value(name)) is not None:
                    needs.extend(kind.needs(value).addresses(self._store.objects))
            self._look_for_objects(set(needs), public=False)

    def _look_for_objects(self, addresses: set[str], *, public: bool) -> dict[str, int]:
        """Returns the sizes of those that are there."""
        found = self._store.objects.locate(addresses)
        if (missing := addresses - found.keys()) and not public:
            # A clone lacks sealed bytes on purpose, and has a record of each that it lacks.
            missing.difference_update(self._known[WITHHELD.name].existing(missing))
        for address in missing:
            self._audit.add("missing_object", address, "It is needed, and the store cannot find it.")
        for address in [address for address, each in found.items() if public and not each.public]:
            self._audit.add("damaged_object", address, "It was published, and is no longer marked as public.")
        return {address: each.size for address, each in found.items()}

    def _look_for_refs(self) -> None:
        missing = set(self._named)
        for kind in {kind for kind, _ in missing}:
            names = [name for each, name in missing if each == kind]
            # An alias stands in for a hosted mechanism.
            for table in [self._known[kind], *([self._tables.aliases] if kind == "mechanism" else [])]:
                missing -= {(kind, name) for name in table.existing(names)}
        for kind, name in sorted(missing):
            self._audit.add("missing_ref", self._named[kind, name].subject, f"It needs the {kind} {name}.")
