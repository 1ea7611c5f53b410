"""The methods of `Registry` that suggest a Problem, and decide what others suggest."""

from __future__ import annotations

import os
from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING

from ..model.paths import typed_path
from .opening import Opening

if TYPE_CHECKING:
    from ..explain.report import DiffReport
    from ..package.file_tree import Source
    from ..propose.reports import ProposalReport, ProposalsReport


class Proposing(Opening):
    """Proposals."""

    def propose(self, files: Source, *, select: Sequence[str] | None = None, prepare: bool = True) -> ProposalReport:
        """Suggest one unsealed Problem, with no need of the author ability. Errors are reported, and conflicts raised.

        A new or private Problem becomes your private work, and a change to shared work waits for a decision.
        One with errors is kept as incomplete, and so is any without `prepare`.
        """
        from ..propose.proposing import propose

        return self._run(propose, files, select, prepare=prepare)

    def preview_proposal(self, proposal_id: str) -> DiffReport:
        """Say what your incomplete proposal would change. It has a `diff_id` if it would be published at once."""
        from ..propose.previewing import preview_proposal

        return self._run(preview_proposal, proposal_id)

    def prepare_proposal(self, proposal_id: str, *, expect: str | None = None) -> ProposalReport:
        """Check an incomplete proposal again and, if it is valid, go on as `propose` does.

        `expect` is the `diff_id` of its preview or, where that had none, "pending". Any other effect is then refused.
        """
        from ..propose.proposing import prepare_proposal

        return self._run(prepare_proposal, proposal_id, expect)

    def proposals(self) -> ProposalsReport:
        """List the proposals that you made or may decide, the last changed first."""
        from ..propose.listing import list_proposals

        return self._run(list_proposals)

    def proposal(self, proposal_id: str, *, save_to: str | os.PathLike[str] | None = None) -> ProposalReport:
        """Show one proposal, with its errors and a list of its files. `save_to` is a new folder to write them to."""
        from ..propose.listing import show_proposal

        return self._run(show_proposal, proposal_id, None if save_to is None else typed_path(save_to))

    def diff_proposal(
        self, proposal_id: str, *, problem: str | None = None, only: Collection[str] = (), exclude: Collection[str] = ()
    ) -> DiffReport:
        """Say what accepting a pending proposal would change. Only someone who may decide it gets a `diff_id`."""
        from ..explain.narrowing import View
        from ..propose.deciding import diff_proposal

        return self._run(diff_proposal, proposal_id, View(problem, only, exclude))

    def accept(self, proposal_id: str, *, expect: str | None = None) -> ProposalReport:
        """Publish a pending proposal. The Problem keeps its owner and visibility. `expect` is as in `draft`."""
        from ..propose.deciding import accept

        return self._run(accept, proposal_id, expect)

    def decline(self, proposal_id: str, reason: str) -> ProposalReport:
        """Turn a pending proposal down, with a reason that its proposer can read."""
        from ..propose.deciding import decline

        return self._run(decline, proposal_id, reason)

    def withdraw_proposal(self, proposal_id: str) -> ProposalReport:
        """Take back your own incomplete or pending proposal."""
        from ..propose.deciding import withdraw_proposal

        return self._run(withdraw_proposal, proposal_id)
