"""Match a receipt's mechanism ids with a folder's mechanisms. The receipt does not say which id is which."""

from ..model.records import MechanismKind
from ..package.compile import Package
from ..state.session import Session
from .hosted_receipt import HostedReceipt
from .receipt_checks import SAME_FOLDER, Fault

_FIELDS: dict[MechanismKind, str] = {
    "skill": "skill_version_ids",
    "review_protocol": "review_protocol_ids",
    "verifier_contract": "verifier_contract_ids",
    "verifier_implementation": "verifier_implementation_ids",
}


class HostedMechanisms:
    def __init__(self, session: Session, receipt: HostedReceipt, package: Package) -> None:
        self.faults: list[Fault] = []
        # From a hosted id to the only mechanism that it can stand for.
        self.aliases: dict[str, str] = {}
        # Hosted ids that could stand for any of several, by the receipt's field.
        self.unmatched: dict[str, list[str]] = {}
        self._tables, self._package = session.tables, package
        self._pinned = {pin.id for each in package.problems for pin in each.pins}
        self._pinned |= {pin.id for each in package.mechanisms.values() for pin in each.pins}
        for kind, field in _FIELDS.items():
            if (ids := getattr(receipt, field)) is not None:
                self._match(kind, field, set(ids))

    def _match(self, kind: MechanismKind, field: str, ids: set[str]) -> None:
        authored = {name for name, each in self._package.mechanisms.items() if each.kind == kind}
        aliases = self._tables.aliases.get_many(ids)
        known = {name: name for name in (*(ids & authored), *self._tables.mechanisms.get_many(ids))}
        known |= {name: ref.value.target for name, ref in aliases.items() if ref.value.target}
        for name, target in sorted(known.items()):
            if target not in authored and name not in self._pinned:
                message = f"The store knows {name} as content that the folder lacks. {SAME_FOLDER}"
                self.faults.append((f"/{field}", message))
        unknown, left = ids - known.keys(), authored - set(known.values())
        # A pinned id may be listed for the pin alone, or also for an authored copy of the same content.
        theirs = sorted(unknown - self._pinned)
        if not len(theirs) <= len(left) <= len(unknown):
            message = f"The receipt lists {len(ids):,} of these, and the folder has {len(authored):,}. {SAME_FOLDER}"
            self.faults.append((f"/{field}", message))
        elif theirs and kind != "verifier_implementation":
            if len(left) == 1 and theirs[0] not in aliases:
                self.aliases[theirs[0]] = left.pop()
            else:
                self.unmatched[field] = theirs
