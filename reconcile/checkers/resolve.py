"""Find the Contract and the checkers that judge a package's Problem, whether the package authors them or pins them."""

import msgspec

from ...cas.errors import TfpCasError
from ..package.compile import Package
from ..package.compiled import CompiledProblem
from ..package.contract_document import ContractFile
from ..state.access import Access
from ..state.implementations import ImplementationLookup, InForce, contract_of
from ..state.session import Session
from .checker import Checker, checkers_for, checkers_of, stored_checker, stored_contract


def resolve_checkers(
    session: Session, package: Package, problem: CompiledProblem
) -> tuple[ContractFile, dict[str, Checker]]:
    """The Contract, and a checker by stage. `problem` has its aliases followed."""
    contract_id = contract_of(problem.task)
    if contract_id is None:
        raise TfpCasError(
            "not_found", f"{problem.slug} has no Contract to verify against. Add a verifier-contract.json."
        )
    if authored := package.mechanisms.get(contract_id):
        contract = msgspec.json.decode(authored.document.data or b"", type=ContractFile)
        checkers = checkers_for(package, problem) or [
            each for each in checkers_of(package) if each.implementation.contract_id == contract_id
        ]
    elif stored := session.tables.mechanisms.value(contract_id):
        contract, in_force = stored_contract(session, stored), _in_force(session, package, problem, contract_id)
        checkers = [checker for each in in_force.stages.values() if (checker := stored_checker(session, each, in_force.user))]
    else:
        cure = f"Run `tfp-cas alias {contract_id} PATH` with the Contract's files."
        raise TfpCasError("not_found", f"The store lacks the content of {contract_id}. {cure}")
    by_stage = {each.implementation.stage_key: each for each in checkers}
    for stage in contract.stages:
        if stage.kind == "sandbox" and stage.key not in by_stage:
            cure = "Publish the package that authors the Contract."
            raise TfpCasError("not_found", f"The store has no Implementation of the stage {stage.key!r}. {cure}")
    return contract, by_stage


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
