"""`--problem`: all that was compared for one Problem, and the differences that do not count."""

from collections.abc import Iterator, Sequence

from ..decide.changes import METADATA_FIELDS, TASK_FIELDS, Change, metadata_changes, task_changes
from ..decide.reconciliation import NewMechanism
from ..model.task import Task, decode_task
from ..package.compiled import CompiledProblem
from .report import ComparedField, Explanation
from .sides import Version


def task_of(version: Version) -> Task:
    return decode_task(version.task if isinstance(version, CompiledProblem) else version.revision.task)


def changes_between(old: Version, new: Version) -> list[Change]:
    return task_changes(task_of(old), task_of(new)) + metadata_changes(old, new)


def explanation(slug: str, old: Version, new: Version, new_mechanisms: Sequence[NewMechanism]) -> Explanation:
    changed, task = {change.field for change in changes_between(old, new)}, task_of(new)
    compared = [
        ComparedField(field, True, field not in changed, getattr(task, name)) for field, name in TASK_FIELDS.items()
    ]
    compared += [ComparedField(field, False, field not in changed, getattr(new, field)) for field in METADATA_FIELDS]
    revises = not changed.isdisjoint(TASK_FIELDS)
    return Explanation(slug, compared, list(_ignored(old, new, revises, new_mechanisms)))


def _ignored(old: Version, new: Version, revises: bool, new_mechanisms: Sequence[NewMechanism]) -> Iterator[str]:
    if not isinstance(new, CompiledProblem):
        return
    if new.files[new.statement.location].address != new.statement.address:
        yield f"{new.statement.location} has a BOM or CRLF line ends, which are dropped."
    old_note = old.revision_note if isinstance(old, CompiledProblem) else old.revision.note
    if new.revision_note != old_note and not revises:
        yield "revision_note differs, but is published only with a revision."
    owns_contract = any(each.kind == "verifier_contract" for each in new.mechanisms)
    contract_file = f"{new.folder if owns_contract else ''}verifier-contract.json"
    for each in () if new.pins_contract else new_mechanisms:
        if each.kind == "verifier_implementation" and each.file == contract_file:
            yield f"Stage {each.title} has a new checker or new limits. That can change results, but is no revision."
    if new.folder not in ("", f"problems/{new.slug}/"):
        yield f"The folder is {new.folder[:-1]}, but only the slug identifies a Problem."
    yield "In problem.json, the Contract and the protocol: key order, spacing, 5.0 for 5, and defaults written out."
