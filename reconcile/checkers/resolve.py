"""Find the Contract that judges a Problem, whether the package authors it or pins it."""

import msgspec

from ...cas.errors import TfpCasError
from ..model.task import decode_task
from ..package.compile import Package
from ..package.compiled import CompiledProblem
from ..package.contract_document import ContractFile
from ..state.session import Session
from .checker import Checker, checkers_for, checkers_of, stored_checker, stored_contract


def resolve_checkers(
    session: Session, package: Package, problem: CompiledProblem
) -> tuple[ContractFile, dict[str, Checker]]:
    """The Contract, and a checker by stage. `problem` has its aliases followed."""
    contract_id = decode_task(problem.task).verifier_contract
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
        contract, chosen = stored_contract(session, stored), session.tables.implementations
        ids = chosen.value(f"{contract_id}/{session.user}") or chosen.value(f"{contract_id}/{stored.created_by}") or {}
        checkers = [checker for each in ids.values() if (checker := stored_checker(session, each))]
    else:
        cure = f"Run `tfp-cas alias {contract_id} PATH` with the Contract's files."
        raise TfpCasError("not_found", f"The store lacks the content of {contract_id}. {cure}")
    by_stage = {each.implementation.stage_key: each for each in checkers}
    for stage in contract.stages:
        if stage.kind == "sandbox" and stage.key not in by_stage:
            cure = "Publish the package that authors the Contract."
            raise TfpCasError("not_found", f"The store has no Implementation of the stage {stage.key!r}. {cure}")
    return contract, by_stage
