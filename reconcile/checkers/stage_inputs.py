"""All that a Problem's stages need in order to run, gathered from a package or from the store."""

from collections.abc import Sequence, Set

from msgspec import Struct

from ...cas.blob import Blob
from ...cas.refs import Ref
from ..model.records import ProblemState
from ..model.task import decode_task
from ..package.compile import Package
from ..package.compiled import CompiledProblem
from ..package.contract_document import ContractFile, Stage
from ..state.seals import evaluation_of, unsealed_at
from ..state.session import Session
from .checker import Checker, planned
from .inputs import Input
from .resolve import resolve_checkers, resolve_stored_checkers
from .secrecy import sealed_addresses


class StageInputs(Struct):
    contract: ContractFile
    # By the key of each sandbox stage.
    checkers: dict[str, Checker]
    # By slot: the stored files, and for each link the place that a report should name.
    reference: dict[str, Input]
    links: dict[str, str]
    # The slots that are sealed now, and the addresses of sealed files that the store may not know of.
    sealed_slots: set[str]
    sealed_files: set[str]

    @property
    def runs_authors_code(self) -> bool:
        return not all(each.is_builtin for each in self.checkers.values())

    @property
    def first_protected(self) -> int:
        return first_protected(self.contract.stages, self.sealed_slots)


def first_protected(stages: Sequence[Stage], sealed_slots: Set[str]) -> int:
    """The index of the first stage that selects a sealed slot. It and all that follow are *protected*.

    If no stage is protected, this is the number of stages.
    """
    selecting = (n for n, each in enumerate(stages) if not sealed_slots.isdisjoint(each.reference_keys or ()))
    return next(selecting, len(stages))


def from_package(
    session: Session, package: Package, problem: CompiledProblem, problems: Sequence[CompiledProblem]
) -> StageInputs:
    """`problem` is one of `problems`, which are the package's with their pinned ids resolved."""
    contract, checkers = resolve_checkers(session, package, problem)
    inputs, files = (
        StageInputs(contract, checkers, {}, {}, set(problem.sealed), sealed_addresses(problems)),
        problem.files,
    )
    for each in planned(problem).reference_inputs:
        if each.url:
            inputs.links[each.key] = each.file
        else:
            inputs.reference[each.key] = Input(each.filename or each.key, files[each.file], package.tree.open)
    return inputs


def from_store(session: Session, ref: Ref[ProblemState]) -> StageInputs:
    """For the revision that `ref` holds, with the checkers that judge it today. It checks no one's access."""
    objects, revision = session.store.objects, ref.value.revision
    task = decode_task(revision.task)
    inputs = StageInputs(*resolve_stored_checkers(session, ref), {}, {}, set(), set())
    for each in task.bindings:
        if each.url:
            inputs.links[each.key] = ref.name
        else:
            blob = Blob(each.content_hash, each.size_bytes, each.key)
            inputs.reference[each.key] = Input(each.filename or each.key, blob, lambda it: objects.open(it.address))
    if revision.sealed_keys and not unsealed_at(evaluation_of(session, revision), session.clock()):
        inputs.sealed_slots = set(revision.sealed_keys)
        inputs.sealed_files = {each.content_hash for each in task.bindings if each.key in inputs.sealed_slots}
    return inputs
