"""Which objects each record needs. gc keeps them, and fsck looks for them."""

from collections.abc import Iterator
from datetime import datetime, timedelta

from ...cas.objects import Objects
from ...cas.trees import read_tree
from ..model.clock import parse_time
from ..model.records import MechanismState, Upload
from ..model.task import Task

_UNVALIDATED_LIFE = timedelta(days=7)


def task_needs(task: Task) -> list[str]:
    """A link's bytes are not the store's to hold."""
    return [task.statement, *[binding.content_hash for binding in task.bindings if binding.url is None]]


def task_pins(task: Task) -> list[str]:
    return [*task.skills, task.verifier_contract] if task.verifier_contract else task.skills


def mechanism_needs(mechanism: MechanismState) -> list[str]:
    return [mechanism.content_hash, *mechanism.files.values()]


def upload_needs(objects: Objects, upload: Upload) -> Iterator[str]:
    """Its tree is read last, and raises if it is damaged or missing."""
    yield from filter(None, (upload.tree, upload.archive, upload.inventory, upload.observed, upload.receipt))
    if upload.tree:
        yield from (entry.content_hash for entry in read_tree(objects.read(upload.tree)))


def has_expired(upload: Upload, real_time: datetime) -> bool:
    return upload.status in ("uploaded", "invalid") and real_time - parse_time(upload.saved_at) >= _UNVALIDATED_LIFE
