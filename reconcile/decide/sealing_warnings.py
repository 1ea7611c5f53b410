"""Warn of a seal that would hold back less than its author expects."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice

from ...cas.blob import Blob
from ..model.records import Evaluation
from ..model.sealed_sizes import SEALED_MIN_BYTES, SHARED_WARNING_BYTES
from ..model.task import decode_task
from ..package.file_tree import FileTree
from ..package.text_search import TextSearch
from ..state.seals import evaluations_of, unsealed_at
from ..state.session import Session
from .reconciliation import PlanWarning
from .sealing import SALT_CURE, evaluation_id, sealing_steps
from .step import Step

# How many of an evaluation's stored revisions are read in search of another statement.
_REVISIONS_READ = 100
# A salt, wherever it stands in the file. A long decimal number is an answer, and no salt.
_RANDOM_DIGITS = re.compile(rb"(?i)(?![0-9]{32})[0-9a-f]{32}")


def sealing_warnings(session: Session, tree: FileTree, steps: Sequence[Step]) -> list[PlanWarning]:
    if not (sealing := sealing_steps(steps)):
        return []
    return [*_already_released(session, sealing), *_telling_hashes(session, tree, sealing, steps)]


def _already_released(session: Session, steps: Sequence[Step]) -> Iterator[PlanWarning]:
    """A warning for each Problem that joins an evaluation whose files are no longer sealed."""
    joining = [
        step
        for step in steps
        if step.evaluation_id and not (step.current and step.current.value.revision.evaluation_id == step.evaluation_id)
    ]
    stored = session.tables.evaluations.get_many({step.evaluation_id or "" for step in joining}) if joining else {}
    for step in joining:
        if (ref := stored.get(step.evaluation_id or "")) and (released := unsealed_at(ref.value, session.clock())):
            message = (
                f"{step.slug} seals files that were released on {released}, so whoever sees the Problem can read "
                "them. To hold the answers back, seal new data."
            )
            yield PlanWarning("sealed_files_released", step.slug, step.slug, message)


def _telling_hashes(
    session: Session, tree: FileTree, sealing: Sequence[Step], steps: Sequence[Step]
) -> list[PlanWarning]:
    """A warning for each small sealed file whose public hash says too much, given for one Problem that has it."""
    sharing: dict[str, list[tuple[Step, Blob]]] = {}
    for step in sealing:
        for blob in step.problem.sealed.values():
            if blob.size < SHARED_WARNING_BYTES:
                sharing.setdefault(blob.address, []).append((step, blob))
    stored = evaluations_of(session, sharing) if sharing else {}
    in_package, clock, warnings = {step.slug for step in steps} if stored else set(), session.clock(), []
    for address, holders in sharing.items():
        (first, blob), evaluation = holders[0], stored.get(address)
        if evaluation and unsealed_at(evaluation, clock):
            continue
        slug, statement = first.problem.slug, first.problem.statement.address
        if blob.size < SEALED_MIN_BYTES:
            message = (
                f"{slug} seals {blob.location}, which is so short that anyone who sees the Problem can guess it from "
                "its hash. Treat that answer as known: replace the task, and salt the new answer."
            )
            warnings.append(PlanWarning("sealed_file_guessable", slug, slug, message))
            continue
        other = next((step.problem.slug for step, _ in holders if step.problem.statement.address != statement), None)
        if other is None and evaluation and any(step.decision.action in ("create", "revise") for step, _ in holders):
            other = _stored_with_other_statement(session, evaluation, statement, in_package)
        if other:
            message = (
                f"{slug} and {other} have different statements but seal the same small file, {blob.location}. Its "
                "public hash shows that they have the same answer. Unless they are meant to share one dataset and "
                "one quota, give each a line of 32 random hex digits of its own."
            )
            warnings.append(PlanWarning("shared_sealed_file", slug, other, message))
        elif evaluation is None and not _RANDOM_DIGITS.search(b"".join(TextSearch(tree.open).pieces(blob))):
            message = (
                f"{slug} seals {blob.location}, which is small and has no salt. If it is one of a few billion "
                f"possible answers or fewer, a solver can find it from its public hash. {SALT_CURE}"
            )
            warnings.append(PlanWarning("sealed_file_unsalted", slug, slug, message))
    return warnings


def _stored_with_other_statement(
    session: Session, evaluation: Evaluation, statement: str, ignored: set[str]
) -> str | None:
    name = evaluation_id(evaluation)
    for ref in islice(session.tables.problems.tagged(name.removeprefix("sev_")), _REVISIONS_READ):
        revision = ref.value.revision
        is_other = revision.evaluation_id == name and ref.name not in ignored
        if is_other and decode_task(revision.task).statement != statement:
            return ref.name
    return None
