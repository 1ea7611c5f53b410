"""The fields in which two states of a Problem differ."""

import sys
from operator import attrgetter
from typing import Any, Literal, Protocol

from msgspec import Struct

from ..model.task import Task

Field = Literal[
    "statement_md",
    "benchmark",
    "skills",
    "verifier_contract",
    "reference_inputs",
    "sealing",
    "title",
    "summary",
    "priority_weight",
    "description_md",
    "structure",
]

TASK_FIELDS: dict[Field, str] = {
    "statement_md": "statement",
    "benchmark": "benchmark",
    "skills": "skills",
    "verifier_contract": "verifier_contract",
    "reference_inputs": "bindings",
    "sealing": "sealing",
}
_INHERITED = ("skills", "verifier_contract")
METADATA_FIELDS: tuple[Field, ...] = ("title", "summary", "priority_weight")
_task_values, _metadata_values = attrgetter(*TASK_FIELDS.values()), attrgetter(*METADATA_FIELDS)


class Metadata(Protocol):
    title: str
    summary: str
    priority_weight: float


class Change(Struct, omit_defaults=True, gc=False):
    """Content stands here by hash or id. `revises` marks a field that forces a new revision."""

    field: Field
    revises: bool
    before: Any
    after: Any
    # The ids of the causes that explain it, in a report that has them.
    causes: list[str] | None = None


def task_changes(before: Task, after: Task) -> list[Change]:
    changes = []
    for field, old, new in zip(TASK_FIELDS, _task_values(before), _task_values(after), strict=False):
        if old != new:
            if field in _INHERITED:
                old, new = _shared(old), _shared(new)
            changes.append(Change(field, True, old, new))
    return changes


def _shared(ids: list[str] | str | None) -> list[str] | str | None:
    """An edit to a Campaign's root gives every Problem the same change, so they all use one copy of each id."""
    return list(map(sys.intern, ids)) if isinstance(ids, list) else ids and sys.intern(ids)


def metadata_changes(before: Metadata, after: Metadata) -> list[Change]:
    olds, news = _metadata_values(before), _metadata_values(after)
    if olds == news:
        return []
    pairs = zip(METADATA_FIELDS, olds, news, strict=True)
    return [Change(field, False, old, new) for field, old, new in pairs if old != new]
