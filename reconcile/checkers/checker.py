"""A sandbox stage with its Implementation: all that is needed to run it, from a package or from the store."""

from collections.abc import Iterator, Mapping
from io import BytesIO
from typing import IO

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from ...cas.blob import Blob
from ...cas.large_objects import Opener
from ..package.compile import Package
from ..package.compiled import CompiledProblem
from ..package.contract_document import ContractFile, Fixture, Limits, Stage
from ..package.implementations import BUILTINS, Implementation
from ..package.plan import PlannedProblem
from ..state.session import Session
from .contracts import stored_contract

# Authors choose their own limits, and a server is shared.
CEILING = Limits(memory_mb=4096, timeout_seconds=300)


class Checker(Struct):
    id: str
    implementation: Implementation
    contract: ContractFile
    # The Contract's file, as a report names it.
    file: str
    fixture_files: Mapping[str, Blob]
    script: Blob | None
    open: Opener
    # The users who answer for a checker from the store. One from a package has none yet.
    publishers: frozenset[str] = frozenset()

    @property
    def is_builtin(self) -> bool:
        return self.implementation.image_ref in BUILTINS

    @property
    def stage(self) -> Stage:
        return next(each for each in self.contract.stages if each.key == self.implementation.stage_key)

    @property
    def fixtures(self) -> list[Fixture]:
        return [each for each in self.contract.conformance_fixtures if each.stage_key == self.implementation.stage_key]

    def read(self, blob: Blob) -> IO[bytes]:
        return self.open(blob) if blob.data is None else BytesIO(blob.data)


def within_ceiling(checker: Checker) -> Checker:
    """The checker as a server runs it."""
    asked = checker.implementation.limits
    limits = Limits(
        min(asked.memory_mb, CEILING.memory_mb), asked.vcpu, min(asked.timeout_seconds, CEILING.timeout_seconds)
    )
    return replace(checker, implementation=replace(checker.implementation, limits=limits))


def checkers_of(package: Package) -> Iterator[Checker]:
    contracts: dict[str, ContractFile] = {}
    for name, each in package.mechanisms.items():
        if each.kind == "verifier_implementation":
            contract = package.mechanisms[each.uses[0]]
            if contract.id not in contracts:
                contracts[contract.id] = msgspec.json.decode(contract.document.data or b"", type=ContractFile)
            document = msgspec.json.decode(each.document.data or b"", type=Implementation)
            script = next(iter(each.files.values()), None)
            yield Checker(
                name, document, contracts[contract.id], each.source, contract.files, script, package.tree.open
            )


def stored_checker(session: Session, implementation_id: str, publisher: str | None = None) -> Checker | None:
    """`publisher` is the user whose choice of checker this is. It defaults to the first who published it."""
    mechanisms, objects = session.tables.mechanisms, session.store.objects
    state = mechanisms.value(implementation_id)
    contract = mechanisms.value(state.uses[0]) if state else None
    if state is None or contract is None:
        return None
    document = msgspec.json.decode(objects.read(state.content_hash), type=Implementation)
    sizes = {address: stored.size for address, stored in objects.find(set(contract.files.values())).items()}
    files = {name: Blob(address, sizes.get(address, 0), name) for name, address in contract.files.items()}
    program = document.program
    script = Blob(program.content_hash, program.size_bytes, program.file) if program else None
    terms = stored_contract(session, state.uses[0])
    publishers = {publisher or state.created_by}
    # An administrator may have published it on that user's behalf.
    if "admin" in session.abilities_of(state.created_by):
        publishers.add(state.created_by)
    return Checker(
        implementation_id,
        document,
        terms,
        state.source,
        files,
        script,
        lambda blob: objects.open(blob.address),
        frozenset(publishers),
    )


def planned(problem: CompiledProblem) -> PlannedProblem:
    return msgspec.json.decode(problem.plan, type=PlannedProblem)


def checkers_for(package: Package, problem: CompiledProblem) -> list[Checker]:
    own = planned(problem).verifier_implementations
    return [each for each in checkers_of(package) if package.mechanisms[each.id].document.address in own]
