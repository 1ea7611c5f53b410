"""Check that refs agree with each other, and that the objects which they need are there."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from typing import Any

import msgspec

from ...cas.audit import Audit
from ...cas.errors import TfpCasError
from ...cas.ref_versions import Version
from ...cas.refs import Refs
from ..model.records import ProblemState, Revision
from ..model.task import decode_task, fingerprint_of
from ..state.session import Session
from .needs import mechanism_needs, task_needs, task_pins, upload_needs


class RecordChecks:
    """What a page of versions names is gathered, and then looked up in one go."""

    def __init__(self, session: Session, audit: Audit) -> None:
        self._store, self._tables, self._audit = session.store, session.tables, audit
        self._known: dict[str, Refs[Any]] = {each.kind: each for each in vars(session.tables).values()}
        self._public: set[str] = set()
        self._hidden: set[str] = set()
        # By kind and name, one ref that names it.
        self._named: dict[tuple[str, str], Version] = {}
        self.revisions = 0

    def check(self, page: Sequence[Version]) -> None:
        for each in page:
            if table := self._known.get(each.kind):
                try:
                    self._check_value(each, table.decoder.decode(each.value))
                except msgspec.DecodeError as error:
                    self._audit.add("bad_record", each.subject, f"Version {each.version} cannot be read: {error}.")
        self._look_for_objects(self._public, public=True)
        self._look_for_objects(self._hidden, public=False)
        self._look_for_refs()
        for gathered in (self._public, self._hidden, self._named):
            gathered.clear()

    def _check_value(self, ref: Version, value: Any) -> None:
        if ref.kind == "problem":
            self._check_problem(ref, value)
        elif ref.kind == "mechanism":
            self._public.update(mechanism_needs(value))
            self._named.update({("mechanism", name): ref for name in value.uses})
        elif ref.kind == "evaluation":
            self._named.update({("sealed", address): ref for address in value.hashes})
        elif ref.kind == "sealed":
            self._named["evaluation", value] = ref
        elif ref.kind == "alias" and value.target:
            self._named["mechanism", value.target] = ref
        elif ref.kind == "upload" and ref.current == ref.version:
            self._check_upload(ref.name)

    def _check_problem(self, ref: Version, state: ProblemState) -> None:
        revision = state.revision
        if ref.current == ref.version and ref.scope != state.campaign:
            self._audit.add("damaged_ref", ref.subject, "It is not listed under its own Campaign.")
        if not self._is_new(ref, revision):
            return
        self.revisions += 1
        if fingerprint_of(bytes(revision.task)) != revision.fingerprint:
            self._audit.add("bad_revision", ref.subject, f"Revision {revision.number} has the wrong fingerprint.")
        task = decode_task(revision.task)
        needs = task_needs(task)
        if revision.sealed_keys:
            sealed = {each.content_hash for each in task.bindings if each.key in revision.sealed_keys}
            self._hidden |= sealed
            self._named["evaluation", revision.evaluation_id or ""] = ref
            needs = [address for address in needs if address not in sealed]
        self._public.update(needs)
        for name in task_pins(task):
            self._named["mechanism", name] = ref
        if state.campaign:
            self._named["campaign", state.campaign] = ref

    def _is_new(self, ref: Version, revision: Revision) -> bool:
        """Whether this version begins a revision. One that does must have the next number."""
        expected = revision.number if revision.adopted else 1
        if ref.previous is not None:
            try:
                earlier = self._tables.problems.at_version(ref.previous)
            except (TfpCasError, msgspec.DecodeError):
                earlier = None
            if earlier is None:
                # That version has a fault of its own.
                return True
            if earlier.value.revision == revision:
                return False
            expected = earlier.value.revision.number + 1
        if revision.number != expected:
            self._audit.add("bad_revision", ref.subject, f"Revision {revision.number} should be number {expected}.")
        return True

    def _check_upload(self, name: str) -> None:
        needs: list[str] = []
        # In one state of the store, since gc may remove the upload and its objects at any moment.
        with self._store.reading():
            # A damaged ref or tree has a fault of its own, and a missing tree is about to.
            with suppress(TfpCasError):
                if upload := self._tables.uploads.value(name):
                    needs.extend(upload_needs(self._store.objects, upload))
            self._look_for_objects(set(needs), public=False)

    def _look_for_objects(self, addresses: Collection[str], *, public: bool) -> None:
        found = self._store.objects.find(addresses)
        for address in addresses:
            if (stored := found.get(address)) is None:
                self._audit.add("missing_object", address, "It is needed, and the store cannot find it.")
            elif public and not stored.public:
                self._audit.add("damaged_object", address, "It was published, and is no longer marked as public.")

    def _look_for_refs(self) -> None:
        missing = set(self._named)
        for kind in {kind for kind, _ in missing}:
            names = [name for each, name in missing if each == kind]
            # An alias stands in for a hosted mechanism.
            for table in [self._known[kind], *([self._tables.aliases] if kind == "mechanism" else [])]:
                missing -= {(kind, name) for name in table.existing(names)}
        for kind, name in sorted(missing):
            self._audit.add("missing_ref", self._named[kind, name].subject, f"It needs the {kind} {name}.")
