"""Follow a changed mechanism id down to the files that were edited."""

from collections.abc import Iterable, Iterator

import msgspec
from msgspec import UNSET
from msgspec.structs import replace

from ..package.mechanism import Mechanism
from .deltas import ValueChange, value_changes
from .edits import Edit, EditFinder
from .report import Carrier
from .sides import Content, Version

_CARRIERS: dict[str, Carrier] = {"skill": "Skill", "review_protocol": "protocol", "verifier_contract": "Contract"}
_NAMES_A_MECHANISM = ("/skill_version_id", "/review_protocol_id")
_STATES_A_FIXTURE = ("/content_hash", "/size_bytes")


class Tracer:
    """Finds the edits behind one Problem's changed Skills or Contract.

    `known` is shared by the Tracers of all Problems, so that each pair of mechanisms is compared once.
    """

    def __init__(
        self,
        finder: EditFinder,
        known: dict[tuple[str, ...], list[Edit]],
        old: Version,
        new: Version,
        problem_file: str,
    ) -> None:
        self._finder, self._known, self._old, self._new, self._problem_file = finder, known, old, new, problem_file

    def skills(self, before: list[str], after: list[str]) -> list[Edit]:
        gone = {name: self._finder.before.mechanism(name, self._old) for name in sorted({*before} - {*after})}
        come = {name: self._finder.after.mechanism(name, self._new) for name in sorted({*after} - {*before})}
        by_title = {each.title: name for name, each in gone.items() if each}
        partners = {name: by_title.pop(each.title, None) if each else None for name, each in come.items()}
        left_over = sorted(gone.keys() - set(partners.values()))
        unmatched = [name for name, partner in partners.items() if partner is None]
        # One out and one in is a Skill that was renamed.
        if len(left_over) == len(unmatched) == 1:
            partners[unmatched[0]] = left_over.pop()
        pairs = [*((old, new) for new, old in partners.items()), *((old, None) for old in left_over)]
        return [edit for old, new in pairs for edit in self.mechanism("/skills", old, new)]

    def mechanism(self, place: str, before: str | None, after: str | None) -> list[Edit]:
        """The edits between two mechanism ids. `place` is the JSON pointer at which problem.json would pin one."""
        finder = self._finder
        old = finder.before.mechanism(before, self._old) if before else None
        new = finder.after.mechanism(after, self._new) if after else None
        if finder.after.pins(new) if after else finder.before.pins(old):
            return [self._pin(place, before, after), *self._between_versions(old, new)]
        if old and new:
            return self._between(old, new)
        if new:
            return self._added(new)
        return [finder.of_whole(old.source, before, None) if old and not after else self._pin(place, before, after)]

    def _added(self, new: Mechanism) -> list[Edit]:
        """All of a mechanism, where the Problem had none to compare it with."""
        key = ("", new.id, new.source)
        if key not in self._known:
            finder = self._finder
            edits = list(self._files(replace(new, files={}), new))
            if new.kind != "skill":
                values = value_changes({}, msgspec.json.decode(finder.after.read(new.document)))
                edits.append(replace(finder.of_values(new.source, None, new.id, values), status="added"))
                edits += self._added_protocols(new.uses)
            self._known[key] = _carried_by(new, edits)
        return self._known[key]

    def _added_protocols(self, names: Iterable[str]) -> Iterator[Edit]:
        """Skills are left out, since a Problem also names them itself, and they are shown from there."""
        after = self._finder.after
        for named in (after.mechanism(name, self._new) for name in names):
            if named and named.kind == "review_protocol" and not after.pins(named):
                yield from self._added(named)

    def _pin(self, place: str, before: str | None, after: str | None) -> Edit:
        change = (place, before or UNSET, after or UNSET)
        return self._finder.of_values(self._problem_file, before, after, iter([change]))

    def _between(self, old: Mechanism, new: Mechanism) -> list[Edit]:
        if self._finder.after.pins(new):
            # The package has no such files, so they are named under the id.
            new = replace(new, source=new.id if new.kind == "skill" else f"{new.id}/{new.source}")
        key = (old.id, new.id, new.source)
        if key not in self._known:
            edits = [*self._files(old, new), *(() if new.kind == "skill" else self._document(old, new))]
            self._known[key] = _carried_by(new, edits)
        return self._known[key]

    def _between_versions(self, old: Mechanism | None, new: Mechanism | None) -> list[Edit]:
        """The edits between two versions of one mechanism. Unknown or unrelated mechanisms give none."""
        if not old or not new or old.kind != new.kind or (new.kind == "skill" and new.title != old.title):
            return []
        return self._between(old, new)

    def _files(self, old: Mechanism, new: Mechanism) -> Iterator[Edit]:
        is_skill = new.kind == "skill"
        fixtures = f"{new.id}/fixtures" if self._finder.after.pins(new) else "fixtures"
        # A fixture that goes shows in the Contract itself.
        for path in sorted(old.files.keys() | new.files.keys() if is_skill else new.files):
            before, after = old.files.get(path), new.files.get(path)
            if not before or not after or before.address != after.address:
                file = (after and after.location) or f"{new.source if is_skill else fixtures}/{path}"
                yield self._finder.of_file(file, *(Content(each) if each else None for each in (before, after)))

    def _document(self, old: Mechanism, new: Mechanism) -> Iterator[Edit]:
        finder = self._finder
        documents = [
            msgspec.json.decode(side.read(each.document)) for side, each in ((finder.before, old), (finder.after, new))
        ]
        # The hash and the size of an edited fixture follow from that edit.
        restated = {
            pair
            for path, after in new.files.items()
            if (before := old.files.get(path))
            for pair in ((before.address, after.address), (before.size, after.size))
        }
        own: list[ValueChange] = []
        gained = [name for name in new.uses if name not in old.uses]
        for place, before, after in value_changes(*documents):
            if isinstance(before, str | int) and isinstance(after, str | int):
                if place.endswith(_STATES_A_FIXTURE) and (before, after) in restated:
                    continue
                if place.endswith(_NAMES_A_MECHANISM):
                    named = finder.after.mechanism(str(after), self._new)
                    inner = self._between_versions(finder.before.mechanism(str(before), self._old), named)
                    yield from inner
                    gained = [name for name in gained if not (inner and name == after)]
                    # The id was merely carried along, unless the author typed it into this file.
                    if inner and (finder.after.pins(new) or not finder.after.pins(named)):
                        continue
            own.append((place, before, after))
        if own:
            yield finder.of_values(new.source, old.document.address, new.document.address, iter(own))
        yield from self._added_protocols(gained)


def _carried_by(mechanism: Mechanism, edits: Iterable[Edit]) -> list[Edit]:
    return [replace(each, through=(*each.through, _CARRIERS[mechanism.kind])) for each in edits]
