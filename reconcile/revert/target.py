"""Work out which earlier state a revert goes back to."""

from collections import defaultdict
from collections.abc import Collection

from msgspec import Struct

from ...cas.errors import TfpCasError, usage_error
from ...cas.refs import Ref
from ..decide.changes import metadata_changes
from ..decide.contract_users import possible_users, problems_using
from ..decide.decision import FOREIGN
from ..decide.reconciliation import CampaignEntry, ProblemEntry
from ..history.operation_log import CAMPAIGN_FIELDS
from ..history.operation_writes import OperationWrites, find_operation
from ..model.findings import Finding, counted, quoted
from ..model.records import CampaignState, ProblemState
from ..state.implementations import ImplementationLookup, Stages, contract_of
from ..state.lookup import find_revision
from ..state.publications import is_publication
from ..state.session import Session


class Restored(Struct, gc=False):
    """A Problem's record of today, the record to go back to, and the checkers that it is to have."""

    current: Ref[ProblemState]
    earlier: ProblemState
    checkers: Stages


class Target(Struct):
    # Such as `sum@1` or `operation 7`.
    name: str
    owner: str
    problems: list[Restored] = []
    # With a Campaign, the package is a Campaign folder. Otherwise it is one Problem's.
    campaign: tuple[str, CampaignState] | None = None
    # The slugs whose checkers the revert may replace without being told to.
    speaks_for: set[str] = set()
    kept: list[str] = []
    notes: list[Finding] = []
    changed_since: list[ProblemEntry | CampaignEntry] = []


def revision_target(session: Session, name: str, *, replace_checker: bool) -> Target:
    """The Problem as it last stood while that revision was current."""
    if "@" not in name:
        raise usage_error(f"{quoted(name)} names no revision. Write SLUG@N. `tfp-cas log SLUG` lists the numbers.")
    found, then = find_revision(session, name)
    current, lookup = found.ref, ImplementationLookup(session)
    target = Target(f"{current.name}@{then.value.revision.number}", current.value.owner, speaks_for={current.name})
    _require_manager(session, target)
    later = [ref for ref in session.tables.problems.history(current) if ref.previous == then.version]
    ended = session.store.operations.get(later[0].operation).after_version if later else None
    checkers, contract = lookup.of(then, ended).stages, contract_of(then.value.revision.task)
    choice = lookup.choice(contract, target.owner) if contract else None
    if contract and choice and choice.value != checkers and not replace_checker:
        others = sum(ref.name != current.name for ref in _judged(session, [contract], target.owner)[contract])
        if others:
            message = (
                f"Today's checker stays, since it also judges {counted(others, 'other Problem')}. "
                "To bring back the earlier one for all of them, pass --replace-checker."
            )
            target.notes.append(Finding(target.name, "", "checker_kept", message))
            checkers = choice.value
    target.problems.append(Restored(current, then.value, checkers))
    return target


def operation_target(session: Session, number: int) -> Target:
    """All that the operation changed, as it stood just before."""
    writes, tables = find_operation(session, number), session.tables
    if not is_publication(writes.operation):
        cure = "Undo an archive with restore, and a visibility by setting it again."
        message = f"Operation {number} ({writes.operation.command}) is no publication, so it cannot be reverted."
        raise usage_error(f"{message} {cure}")
    target = Target(f"operation {number}", min(writes.owners, default=session.user))
    _require_manager(session, target)
    target.kept = [each.after.name for each in writes.problems if each.before is None]
    changed = [(each.before, each.after) for each in writes.problems if each.before]
    latest, lookup = tables.problems.get_many(after.name for _, after in changed), ImplementationLookup(session)
    for before, after in changed:
        current, contract = latest[after.name], contract_of(before.value.revision.task)
        if _differ(current.value, after.value):
            last = next(ref for ref in tables.problems.history(current) if _was_published(session, ref))
            revision = f"{after.name}@{before.value.revision.number}"
            cure = f"Revert the later operation first, or go back past both with `tfp-cas revert {revision}`."
            target.changed_since.append(_conflict(session, ProblemEntry(after.name, "conflict"), last.operation, cure))
        # A checker of the owner's own is put back only if this very operation replaced it.
        choice = lookup.choice(contract, target.owner) if contract else None
        checkers = choice.value if choice else lookup.of(before, writes.operation.after_version).stages
        target.problems.append(Restored(current, before.value, checkers))
    target.speaks_for = set(latest)
    _restore_campaign(session, writes, target)
    _restore_checkers(session, writes, target)
    return target


def _restore_campaign(session: Session, writes: OperationWrites, target: Target) -> None:
    slug = writes.operation.details.get("campaign")
    if not slug or (current := session.tables.campaigns.get(slug)) is None:
        return
    target.campaign = slug, current.value
    for write in writes.campaigns:
        if write.before:
            target.campaign = slug, write.before.value
            if any(getattr(current.value, each) != getattr(write.after.value, each) for each in CAMPAIGN_FIELDS):
                entry, cure = CampaignEntry(slug, "conflict"), "Edit campaign.json, and publish that."
                target.changed_since.append(_conflict(session, entry, current.operation, cure))


def _restore_checkers(session: Session, writes: OperationWrites, target: Target) -> None:
    operation, lookup = writes.operation, ImplementationLookup(session)
    campaign = target.campaign[0] if target.campaign else None
    written = {write.after.name.partition("/")[0]: write for write in writes.checkers}
    records = session.tables.mechanisms.get_many(written)
    # A Contract that the operation itself published had no checker before.
    replaced = {
        name: write for name, write in written.items() if name in records and records[name].operation != operation.id
    }
    if not replaced:
        return
    all_judged, by_contract, kept = _judged(session, replaced, target.owner), defaultdict(list), set(target.kept)
    for each in target.problems:
        by_contract[contract_of(each.earlier.revision.task)].append(each)
    for contract, write in replaced.items():
        if (choice := lookup.choice(contract, target.owner)) is None:
            continue
        restored, judged = by_contract[contract], all_judged[contract]
        # With no earlier checker of the owner's own, the Problems had the one that they took with a pin.
        pinned = (lookup.of(ref, operation.after_version).stages for ref in judged if ref.name not in kept)
        earlier = write.before.value if write.before else next(pinned, write.after.value)
        if earlier == write.after.value:
            continue
        inside = [ref for ref in judged if ref.value.campaign == campaign]
        # One Problem must carry the Contract's files, even if it does not change itself.
        carrier = next((ref for ref in inside if ref.name not in target.speaks_for), None)
        if not restored and carrier and (campaign or not target.problems):
            target.problems.append(Restored(carrier, carrier.value, earlier))
            restored = target.problems[-1:]
        if not restored:
            message = f"The checker of {contract} stays, since no Problem of this publication would have that Contract."
            target.notes.append(Finding(target.name, "", "checker_kept", message))
        elif choice.value != write.after.value:
            entry, cure = ProblemEntry(restored[0].current.name, "conflict"), "Revert the later operation first."
            target.changed_since.append(_conflict(session, entry, choice.operation, cure))
        for each in restored:
            each.checkers = earlier
        if campaign or len(inside) == 1:
            target.speaks_for.update(ref.name for ref in inside)


def _judged(session: Session, contracts: Collection[str], owner: str) -> dict[str, list[Ref[ProblemState]]]:
    """For each of these Contracts, the owner's Problems that have it."""
    judged: dict[str, list[Ref[ProblemState]]] = {contract: [] for contract in contracts}
    for contract, ref in problems_using(possible_users(session, owner, contracts), owner, contracts):
        judged[contract].append(ref)
    return judged


def _differ(one: ProblemState, other: ProblemState) -> bool:
    """Whether they differ in anything that a publication sets. A later revision that went back counts as the same."""
    same_task = one.revision.fingerprint == other.revision.fingerprint
    return not same_task or bool(metadata_changes(one, other))


def _was_published(session: Session, ref: Ref[ProblemState]) -> bool:
    return is_publication(session.store.operations.get(ref.operation))


def _conflict(
    session: Session, entry: ProblemEntry | CampaignEntry, number: int, cure: str
) -> ProblemEntry | CampaignEntry:
    later = session.store.operations.get(number)
    entry.code, entry.resolution = "changed_since", cure
    entry.reason = f"{later.user} has changed it since, in operation {number} at {later.at}"
    return entry


def _require_manager(session: Session, target: Target) -> None:
    """The decision would say the same, but only once the Problems' sealed files had been read."""
    if not session.caller().manages(target.owner):
        raise TfpCasError("conflict", f"{target.name} is {FOREIGN.reason}. Ask its owner or an administrator.")
