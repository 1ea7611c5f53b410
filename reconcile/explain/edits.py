"""One file's or one value's edit. This is the only place that decides whether content may be quoted."""

from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from typing import Any

import msgspec
from blake3 import blake3
from msgspec import Struct

from ..package.limits import DOCUMENT_MAX_BYTES
from ..state.seals import under_seal
from .deltas import DeltaWriter, ValueChange, diff_contents
from .report import Carrier, Delta, Status, in_any_folder
from .sides import Content, Side


class Edit(Struct):
    """A change to one file. The same change in different Problems' folders has the same id."""

    id: str
    file: str
    status: Status
    before: Any
    after: Any
    delta: Delta
    through: tuple[Carrier, ...] = ()


class EditFinder:
    """Compares the files and values of two sides, and gives each difference as an Edit."""

    def __init__(self, before: Side, after: Side, most_lines: int) -> None:
        self.before, self.after, self._most_lines = before, after, most_lines
        self._written: dict[Hashable, DeltaWriter | None] = {}
        self._known_open: set[str] = set()

    @contextmanager
    def reading_ahead(self, befores: set[str], afters: set[str]) -> Iterator[None]:
        """Ask the store about many files at once, which is far quicker than about each."""
        self._known_open = (befores | afters).difference(under_seal(self.after.session, befores | afters))
        if self.before.package is None:
            self.before.read_ahead(befores & self._known_open)
        if self.after.package is None and self.after is not self.before:
            self.after.read_ahead(afters & self._known_open)
        try:
            yield
        finally:
            self._known_open = set()

    def of_file(self, file: str, old: Content | None, new: Content | None) -> Edit:
        before, after = old and old.blob.address, new and new.blob.address
        contents, signature = [each for each in (old, new) if each], None
        if self._is_sealed(contents):
            delta = Delta("sealed")
        elif any(each.blob.size > DOCUMENT_MAX_BYTES for each in contents):
            delta = Delta("large")
        elif writer := self._write(old, new, file.lower().endswith(".json")):
            delta, signature = writer.delta, writer.signature
        else:
            delta = Delta("binary")
        delta.before_bytes, delta.after_bytes = old.blob.size if old else None, new.blob.size if new else None
        return _edit(file, before, after, delta, signature)

    def of_values(self, file: str, before: Any, after: Any, changes: Iterator[ValueChange]) -> Edit:
        writer = DeltaWriter("json", self._most_lines)
        writer.write_values(changes)
        return _edit(file, before, after, writer.delta, writer.signature, "changed")

    def of_whole(self, file: str, before: str | None, after: str | None) -> Edit:
        """A Skill, a Contract or a link that was removed."""
        return _edit(file, before, after, Delta("unread"), None)

    def _is_sealed(self, contents: list[Content]) -> bool:
        addresses = {address for each in contents for address in (each.blob.address, each.saved_as) if address}
        return (
            any(each.sealed for each in contents)
            or any(not addresses.isdisjoint(side.sealed_addresses) for side in (self.before, self.after))
            or bool(not addresses <= self._known_open and under_seal(self.after.session, addresses))
        )

    def _write(self, old: Content | None, new: Content | None, as_json: bool) -> DeltaWriter | None:
        key = (old and old.blob.address, new and new.blob.address, as_json)
        if key not in self._written:
            contents = self.before.read(old.blob) if old else None, self.after.read(new.blob) if new else None
            self._written[key] = diff_contents(*contents, self._most_lines, as_json=as_json)
        return self._written[key]


def _edit(
    file: str, before: Any, after: Any, delta: Delta, signature: list[Hashable] | None, status: Status | None = None
) -> Edit:
    status = status or ("added" if before is None else "removed" if after is None else "changed")
    identity = (in_any_folder(file), status, delta.kind, signature or (before, after))
    return Edit(blake3(msgspec.json.encode(identity)).hexdigest(8), file, status, before, after, delta)
