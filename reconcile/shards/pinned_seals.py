"""Keep an early shard from publishing bytes that a later one seals.

Lint finds such copies unless the sealing Problem pins its Contract: then only the store knows which slots are sealed.
"""

from collections.abc import Callable, Mapping

import msgspec

from ..model.reports import Report
from ..package.bindings import Slots
from ..package.compile import Package
from ..package.compiled import CompiledProblem
from ..package.contract_document import ContractFile
from ..package.file_tree import refusal
from ..package.problem_list import ProblemList
from ..state.implementations import contract_of
from ..state.session import Session


class SealedSlotsReport(Report):
    """The keys of each Contract's sealed slots. A Contract whose content the store lacks is left out."""

    contracts: dict[str, list[str]]


def sealed_slots(session: Session, contract_ids: list[str]) -> SealedSlotsReport:
    tables, contracts = session.tables, {}
    for name in contract_ids:
        alias = tables.aliases.value(name)
        stored = tables.mechanisms.value((alias and alias.target) or name)
        if stored and stored.kind == "verifier_contract":
            contracts[name] = _sealed_keys(session.store.objects.read(stored.content_hash))
    return SealedSlotsReport(contracts)


def with_pinned_seals(package: Package, look_up: Callable[[list[str]], SealedSlotsReport]) -> ProblemList:
    """The Problems, each sealing only what its Contract seals. A copy of sealed bytes is refused."""
    pinned = {_contract_of(each) for each in package.problems.special if each.sealed and each.pins_contract}
    if not pinned:
        return package.problems
    keys = look_up(sorted(pinned)).contracts
    for name in pinned & package.mechanisms.keys():
        keys[name] = _sealed_keys(package.mechanisms[name].document.data or b"")
    problems = package.problems.copy()
    for index in problems.special_indexes:
        if (problem := problems[index]).sealed and problem.pins_contract:
            problems[index] = _narrowed(problem, keys)
    if errors := package.sealed_copies((each for each in problems.special if each.sealed), problems):
        raise refusal(errors)
    return problems


def _narrowed(problem: CompiledProblem, keys: Mapping[str, list[str]]) -> CompiledProblem:
    # With no Contract to say which is which, every stored file stays sealed.
    return problem.sealing_only(keys.get(_contract_of(problem), problem.sealed.keys()))


def _contract_of(problem: CompiledProblem) -> str:
    return contract_of(problem.task) or ""


def _sealed_keys(contract: bytes) -> list[str]:
    return sorted(Slots(msgspec.json.decode(contract, type=ContractFile)).sealed_keys)
