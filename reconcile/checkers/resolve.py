"""Find the Contract and the checkers that judge a Problem, whether it is in a package or in the store."""

from collections.abc import Callable, Iterable
from functools import partial

import msgspec

from ...cas.errors import TfpCasError
from ...cas.refs import Ref
from ..model.records import ProblemState
from ..package.compile import Package
from ..package.compiled import CompiledProblem
from ..package.contract_document import ContractFile
from ..state.access import Access
from ..state.implementations import ImplementationLookup, InForce, contract_of, implementations_of
from ..state.session import Session
from .checker import Checker, checkers_for, checkers_of, stored_checker
from .contracts import stored_contract


def resolve_checkers(
    session: Session, package: Package, problem: CompiledProblem
) -> tuple[ContractFile, dict[str, Checker]]:
    """The Contract, and a checker by stage. `problem` has its aliases followed."""
    contract_id = _require_contract(problem.slug, problem.task)
    if authored := package.mechanisms.get(contract_id):
        checkers = checkers_for(package, problem) or [
            each for each in checkers_of(package) if each.implementation.contract_id == contract_id
        ]
        contract = msgspec.json.decode(authored.document.data or b"", type=ContractFile)
        return contract, _by_stage(contract, checkers)
    return _from_store(session, contract_id, partial(_in_force, session, package, problem, contract_id))


def resolve_stored_checkers(session: Session, ref: Ref[ProblemState]) -> tuple[ContractFile, dict[str, Checker]]:
    """The same for the revision that `ref` holds, with the checkers that judge it today."""
    contract_id = _require_contract(ref.name, ref.value.revision.task)
    return _from_store(session, contract_id, partial(implementations_of, session, ref))


def _require_contract(slug: str, task: bytes | msgspec.Raw) -> str:
    if contract_id := contract_of(task):
        return contract_id
    message = f"{slug} has no Contract to verify against. Its author can add a verifier-contract.json."
    raise TfpCasError("not_found", message)


def _from_store(
    session: Session, contract_id: str, look_up: Callable[[], InForce]
) -> tuple[ContractFile, dict[str, Checker]]:
    contract, in_force = stored_contract(session, contract_id), look_up()
    checkers = (stored_checker(session, each, in_force.user) for each in in_force.stages.values())
    return contract, _by_stage(contract, filter(None, checkers))


def _by_stage(contract: ContractFile, checkers: Iterable[Checker]) -> dict[str, Checker]:
    by_stage = {each.implementation.stage_key: each for each in checkers}
    for stage in contract.stages:
        if stage.kind == "sandbox" and stage.key not in by_stage:
            cure = "Publish the package that authors the Contract."
            raise TfpCasError("not_found", f"The store has no checker for the stage {stage.key!r}. {cure}")
    return by_stage


def _in_force(session: Session, package: Package, problem: CompiledProblem, contract_id: str) -> InForce:
    """What judges the Problem if it is published with this Contract, or else what would once it is."""
    lookup, access, tables = ImplementationLookup(session), Access(session), session.tables
    ref = tables.problems.get(problem.slug)
    if ref and access.sees_problem(ref.value):
        is_same = contract_of(ref.value.revision.task) == contract_id
        return lookup.of(ref) if is_same else lookup.for_new(contract_id, ref.value.owner)
    slug = package.campaign.slug if package.campaign else problem.campaign
    campaign = tables.campaigns.value(slug) if slug else None
    return lookup.for_new(contract_id, campaign.owner if campaign and access.sees_campaign(campaign) else session.user)
