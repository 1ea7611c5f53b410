"""What the proposal commands report."""

from msgspec import Struct

from ...cas.trees import TreeEntry
from ..decide.reconciliation import Reconciliation
from ..model.findings import Finding
from ..model.proposal_records import ProposalStatus
from ..model.reports import Report


class ShownProposal(Struct):
    """A proposal as one caller sees it. `stale` is true of a pending one whose Problem has changed since."""

    id: str
    slug: str | None
    status: ProposalStatus
    title: str | None
    proposer: str
    created_at: str
    owner: str | None
    stale: bool
    may_decide: bool
    decided_by: str | None
    decided_at: str | None
    reason: str | None
    revision_number: int | None


class ProposalReport(Report):
    """`reconciliation` is what was published, or what accepting would publish. `files` is filled only for a look-up."""

    proposal: ShownProposal
    errors: list[Finding] = []
    notes: list[Finding] = []
    reconciliation: Reconciliation | None = None
    files: list[TreeEntry] = []


class ProposalsReport(Report):
    """`errors` and `files` are filled only when one proposal was asked for."""

    proposals: list[ShownProposal]
    errors: list[Finding] = []
    files: list[TreeEntry] = []
