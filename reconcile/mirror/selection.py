"""Decide what one pull must send: where in the source's log it starts, and which refs it holds."""

from collections.abc import Iterator
from typing import Any

from ...cas.errors import damaged
from ...cas.ref_versions import DELETED, Version, sound_version_pages
from ..model.clone_records import CloneState
from ..state import kinds
from ..state.cloning import Holdings, Key
from ..state.kinds import KINDS
from ..state.session import Session

_VISIBILITY_KINDS = (kinds.PROBLEM.name, kinds.CAMPAIGN.name)


class Selection:
    """A clone's versions are in the source's order, since a Problem's history is read by that order.

    So when older work becomes visible, the pull starts again from that work's first operation. When work stops being
    visible it starts from nothing, since only the whole shows what is still needed.
    """

    def __init__(self, session: Session, since: CloneState | None) -> None:
        self._session, store = session, session.store
        with store.reading():
            self._last_operation, self.now = store.operations.last_id(), Holdings(session, store.last_version())
        self._decoders = {name: kind.refs(store).decoder for name, kind in KINDS.items() if kind.cloned != "never"}
        self._campaigns: set[str] = set()
        self._then: Holdings | None = None
        self.after_operation = 0
        # The last operation that hid work. A clone must remember that it has seen it, though it gets nothing of it.
        self.last_hiding = 0
        if since and since.operation and since.sees_whole_store == self.now.sees_whole_store:
            self._then = Holdings(session, self.version_after(since.operation))
            self.after_operation = since.operation
        self._survey()
        if self._then and not self.after_operation:
            self._then = None
            self.now.needed.clear()
            self._survey()

    def version_after(self, operation: int) -> int:
        """The store's latest ref version once that operation had ended."""
        if operation >= self._last_operation:
            return self.now.version
        return self._session.store.operations.get(operation + 1).after_version

    def pages(self) -> Iterator[list[tuple[Version, Any]]]:
        """The versions to send, oldest first, each with its record. A deletion has None."""
        for page in self._cloned_versions():
            yield [(each, record) for each, record in page if self._holds(each, record)]

    def _holds(self, version: Version, record: Any) -> bool:
        key = version.kind, version.name
        if self.now.sees_whole_store or key in self.now.needed:
            return True
        if KINDS[version.kind].cloned == "if_listed":
            return self._is_listed(version, record)
        return self._was_needed(key)

    def _is_listed(self, version: Version, record: Any) -> bool:
        latest = record if version.current == version.version else self.now.value((version.kind, version.name))
        return self.now.lists(version.kind, latest)

    def _was_needed(self, key: Key) -> bool:
        then = self._then
        if then is None or key[0] == kinds.USER.name:
            return False
        # Older work can need a new ref only if that ref is about an older mechanism, and is named after it.
        is_possible = then.value(key) is not None or then.value((kinds.MECHANISM.name, key[1].partition("/")[0]))
        return bool(is_possible) and then.is_needed(key, self._campaigns)

    def _survey(self) -> None:
        """Read what has happened since the clone's last pull."""
        now, then = self.now, self._then
        if now.sees_whole_store and not then:
            return
        others: list[tuple[Version, Any]] = []
        for page in self._cloned_versions():
            for version, record in page:
                if record is None:
                    continue
                if version.kind == kinds.EVALUATION.name and record.release_event and self._holds(version, record):
                    self._send_again((version.kind, version.name))
                if now.sees_whole_store:
                    continue
                if version.previous and version.kind in _VISIBILITY_KINDS:
                    self._follow_visibility(version, record)
                if KINDS[version.kind].cloned != "if_listed":
                    others += [(version, record)] if then else []
                elif self._is_listed(version, record):
                    self._add_needs((version.kind, version.name), record, version.operation)
        if then and self.after_operation:
            for version, record in others:
                if self._holds(version, record):
                    now.add_needs((version.kind, version.name), record, version.operation)
            for key in now.needed:
                if then.value(key) is not None and not self._was_needed(key):
                    self._send_again(key)

    def _add_needs(self, key: Key, record: Any, operation: int) -> None:
        self.now.add_needs(key, record, operation)
        if key[0] == kinds.PROBLEM.name and record.campaign:
            self._campaigns.add(record.campaign)

    def _follow_visibility(self, version: Version, record: Any) -> None:
        earlier = KINDS[version.kind].refs(self._session.store).at_version(version.previous or 0)
        if earlier is None or (earlier.value.visibility, earlier.value.owner) == (record.visibility, record.owner):
            return
        if earlier.value.visibility in ("listed", None):
            self.last_hiding = version.operation
        if self._then:
            self._compare((version.kind, version.name), self._then)
            if version.kind == kinds.CAMPAIGN.name:
                for ref in self._session.tables.problems.scan(scope=version.name):
                    self._compare((kinds.PROBLEM.name, ref.name), self._then)

    def _compare(self, key: Key, then: Holdings) -> None:
        if not self.after_operation or (earlier := then.value(key)) is None:
            return
        was_listed, is_listed = then.lists(key[0], earlier), self.now.lists(key[0], self.now.value(key))
        if was_listed and not is_listed:
            self.after_operation = 0
        elif is_listed and not was_listed:
            self._send_again(key)
            for ref in then.history(key):
                self._add_needs(key, ref.value, ref.operation)

    def _send_again(self, key: Key) -> None:
        if first := self.now.first_operation(key):
            self.after_operation = min(self.after_operation, first - 1)

    def _cloned_versions(self) -> Iterator[list[tuple[Version, Any]]]:
        number, last = self.version_after(self.after_operation), self.now.version
        for page in sound_version_pages(self._session.store.index, number):
            wanted = []
            for each in page[: last - number]:
                number += 1
                # A fork leaves nameless blanks for the versions that it did not copy.
                if each.name and (decoder := self._decoders.get(each.kind)):
                    wanted.append((each, None if each.value == DELETED else decoder.decode(each.value)))
            yield wanted
            if number == last:
                return
        raise damaged(f"Ref version {number + 1}")
