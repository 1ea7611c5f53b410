"""What a revision hands to a solver beside its statement: its inputs, its Skills and its Contract."""

from typing import IO

from ...cas.errors import TfpCasError
from ..model.findings import quoted
from ..model.records import ProblemState
from ..model.reports import Report
from ..model.task import decode_task
from ..package.contract_document import ContractFile
from ..state.access import Access
from ..state.implementations import implementations_of
from ..state.lookup import find_revision
from ..state.seals import evaluation_of, unsealed_at
from ..state.session import Session
from .exploring import ProblemSummary, problem_summary
from .mechanisms import NamedMechanism, contract_terms, named_mechanisms


class MaterialsReport(Report):
    """`under_seal` holds the keys of the inputs that are sealed now. `checkers` has each stage's Implementation id."""

    summary: ProblemSummary
    campaign_title: str | None
    under_seal: list[str]
    skills: list[NamedMechanism]
    contract: ContractFile | None
    checkers: dict[str, str]


def materials(session: Session, name: str) -> MaterialsReport:
    found, then = find_revision(session, name)
    task = decode_task(then.value.revision.task)
    return MaterialsReport(
        summary=problem_summary(session, Access(session), found.ref),
        campaign_title=found.campaign.title if found.campaign else None,
        under_seal=_under_seal(session, then.value),
        skills=named_mechanisms(session, task.skills),
        contract=contract_terms(session, task.verifier_contract),
        checkers=implementations_of(session, then).stages,
    )


def open_input(session: Session, name: str, key: str) -> IO[bytes]:
    """A stored reference input of a revision. One that is under seal is refused to everyone, its owner too."""
    state = find_revision(session, name)[1].value
    binding = next((each for each in decode_task(state.revision.task).bindings if each.key == key), None)
    if binding is None or binding.url:
        raise TfpCasError("not_found", f"{name} has no stored input {quoted(key)}.")
    if key in _under_seal(session, state):
        Access(session).require_sealed(f"The input {key}", {state.owner}, include_sealed=False)
    return session.store.objects.open(binding.content_hash)


def _under_seal(session: Session, state: ProblemState) -> list[str]:
    revision = state.revision
    if not revision.sealed_keys or unsealed_at(evaluation_of(session, revision), session.clock()):
        return []
    return list(revision.sealed_keys)
