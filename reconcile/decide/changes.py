"""The fields in which two states of a Problem differ."""

from operator import attrgetter
from typing import TYPE_CHECKING, Any, Literal, Protocol

import msgspec
from msgspec import Raw, Struct

from ..model.task import Task, decode_task

# `show` uses this module, and must not load the package reader.
if TYPE_CHECKING:
    from ..package.compiled import CompiledProblem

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
    pairs = zip(TASK_FIELDS, _task_values(before), _task_values(after), strict=True)
    return [Change(field, True, old, new) for field, old, new in pairs if old != new]


class _EncodedTask(Struct, gc=False, forbid_unknown_fields=True):
    """A Task whose fields are left encoded. Their encoding is canonical, so they compare as their values do."""

    benchmark: Raw
    bindings: Raw
    sealing: Raw
    skills: Raw
    statement: Raw
    verifier_contract: Raw


_decode_fields = msgspec.json.Decoder(_EncodedTask).decode


class RootChanges:
    """An edit to a Campaign's root changes its Problems alike, so they share one list, which is explained once."""

    def __init__(self) -> None:
        self._ids: tuple[Raw, ...] = ()
        self._changes: list[Change] = []

    def between(self, before: Raw, after: bytes) -> list[Change] | None:
        """The changes from one encoded task to another, or None unless only the Skills and the Contract differ."""
        old, new = _decode_fields(before), _decode_fields(after)
        if (
            old.statement != new.statement
            or old.bindings != new.bindings
            or old.benchmark != new.benchmark
            or old.sealing != new.sealing
        ):
            return None
        if (ids := (old.skills, new.skills, old.verifier_contract, new.verifier_contract)) != self._ids:
            self._ids, self._changes = ids, task_changes(decode_task(before), decode_task(after))
        return self._changes


class _Statement(Struct):
    statement_md: str


def statement_of(problem: "CompiledProblem") -> str:
    """The text that would be published. It is taken from the plan, so no file is read."""
    return msgspec.json.decode(problem.plan, type=_Statement).statement_md


def metadata_changes(before: Metadata, after: Metadata) -> list[Change]:
    olds, news = _metadata_values(before), _metadata_values(after)
    if olds == news:
        return []
    pairs = zip(METADATA_FIELDS, olds, news, strict=True)
    return [Change(field, False, old, new) for field, old, new in pairs if old != new]
