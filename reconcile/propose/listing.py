"""List proposals, and look at one."""

from pathlib import Path

from ..publish.saved_files import load_record
from ..state.session import Session
from .files import entries_of, write_files
from .proposing import KeptErrors
from .records import shown
from .reports import ProposalReport, ProposalsReport
from .standing import find_proposal, sees_proposal


def list_proposals(session: Session) -> ProposalsReport:
    with session.store.reading():
        caller = session.caller()
        seen = [ref for ref in session.tables.proposals.scan() if sees_proposal(caller, ref.value)]
        seen.sort(key=lambda ref: ref.version, reverse=True)
        return ProposalsReport([shown(session, ref.name, ref.value) for ref in seen])


def show_proposal(session: Session, proposal_id: str, save_to: Path | None) -> ProposalReport:
    ref = find_proposal(session, proposal_id)
    proposal = ref.value
    if save_to:
        write_files(session, proposal, save_to)
    errors = load_record(session.store.objects, proposal.errors, KeptErrors).errors if proposal.errors else []
    return ProposalReport(shown(session, ref.name, proposal), errors, files=entries_of(session, proposal))
