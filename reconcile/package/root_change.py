"""Bring compiled Problems up to date with an edit to their Campaign's root, without compiling them again."""

from typing import Any

import msgspec
from msgspec.structs import replace

from ..model.task import fingerprint_of
from .compiled import CompiledProblem
from .inheritance import Mechanisms


class RootChange:
    """For Problems that only inherit, and were all compiled with one earlier root that had the same slots."""

    def __init__(self, root: Mechanisms) -> None:
        self._task = _NewValues(skills=root.skill_ids, verifier_contract=root.contract_id)
        self._plan = _NewValues(
            review_protocol=root.protocol_hash,
            skills=root.skill_hashes,
            verifier_contract=root.contract_hash,
            verifier_implementations=root.implementation_hashes,
        )

    def applied_to(self, problem: CompiledProblem) -> CompiledProblem:
        task = self._task.set_in(problem.task)
        return replace(problem, task=task, fingerprint=fingerprint_of(task), plan=self._plan.set_in(problem.plan))


class _NewValues:
    """Sets fields in encoded records that all have the same old values there. Only the first record is decoded."""

    def __init__(self, **values: Any) -> None:
        self._values = values
        self._edits: list[tuple[bytes, bytes]] | None = None

    def set_in(self, record: bytes) -> bytes:
        if self._edits is None:
            old = msgspec.json.decode(record)
            changed = [name for name, value in self._values.items() if value != old[name]]
            self._edits = [(_member(name, old[name]), _member(name, self._values[name])) for name in changed]
        # A user's text cannot match, since its quotes are escaped.
        for before, after in self._edits:
            head, tail = record.split(before)
            record = head + after + tail
        return record


def _member(name: str, value: Any) -> bytes:
    return msgspec.json.encode({name: value})[1:-1]
