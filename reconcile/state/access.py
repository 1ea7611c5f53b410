"""Who may see what. Every reading command asks here, whether it came from the CLI, Python or a server.

What a caller may not see does not exist for them: they get the same answer as if the store lacked it.
Skills, protocols, Contracts and checkers are public from their first publication, as the spec says.
"""

from collections.abc import Iterator
from functools import cache

import msgspec
from msgspec import Struct

from ...cas.errors import TfpCasError, damaged
from ...cas.operations import Operation
from ...cas.refs import Ref
from ...cas.trees import read_tree
from ..model.clone_records import NOBODY
from ..model.records import CampaignState, ProblemState, Upload, Visibility
from ..model.task import decode_task
from .caller import LOCAL_USER
from .seals import evaluation_of, evaluations_of, under_seal, unsealed_at
from .session import Session


class _Inventory(Struct):
    """The part of an upload's inventory that lists its sealed files."""

    sealed: list[str]


class Access:
    """The answers for one caller. Make one for each command, since it remembers abilities and Campaigns.

    `listing` is true where work turns up without having been named. Other people's unlisted work is left out there.
    """

    def __init__(self, session: Session) -> None:
        self._session, self.caller = session, session.caller()
        self._campaign = cache(lambda slug: session.tables.campaigns.value(slug))

    @property
    def sees_whole_store(self) -> bool:
        return self.caller.is_operator or self.caller.is_admin

    def require_whole_store(self, deed: str) -> None:
        """For a command that copies, changes or reports on everyone's work. `deed` completes "may ..."."""
        # A clone holds only what its user may see.
        if not self.sees_whole_store and (self.caller.has_token or not self._session.origin):
            cure = "" if self.caller.has_token else " Run this without --as."
            raise TfpCasError("forbidden", f"Only {LOCAL_USER} or an administrator may {deed}.{cure}")

    def campaign_of(self, problem: ProblemState) -> CampaignState | None:
        if problem.campaign is None:
            return None
        # Without its Campaign's record, nobody can tell how private the Problem is.
        if (campaign := self._campaign(problem.campaign)) is None:
            raise damaged(f"The record of campaign {problem.campaign}")
        return campaign

    def visibility_of(self, problem: ProblemState) -> Visibility:
        return problem.effective_visibility(self.campaign_of(problem))

    def sees_problem(self, problem: ProblemState, *, listing: bool = False) -> bool:
        """Give the Problem's latest state. Whoever sees a Problem sees all of its revisions."""
        return self._sees(problem.owner, self.visibility_of(problem), listing)

    def sees_campaign(self, campaign: CampaignState, *, listing: bool = False) -> bool:
        return self._sees(campaign.owner, campaign.visibility, listing)

    def sees_operation(self, operation: Operation) -> bool:
        # A clone's log has blanks, which are nobody's.
        return operation.user != NOBODY and self.caller.sees(operation.user)

    def sees_upload(self, upload: Upload) -> bool:
        return self.caller.sees(upload.owner)

    def problems(self, *, listing: bool, campaign: str | None = None, after: str = "") -> Iterator[Ref[ProblemState]]:
        """The Problems that the caller sees, in slug order, as they stood when the scan began."""
        refs = self._session.tables.problems.scan(scope=campaign, after=after)
        return (ref for ref in refs if self.sees_problem(ref.value, listing=listing))

    def revisions(self, *, listing: bool) -> Iterator[Ref[ProblemState]]:
        """Every revision of those Problems."""
        return (ref for latest in self.problems(listing=listing) for ref in revisions_of(self._session, latest))

    def hidden_keys(self, problem: ProblemState) -> tuple[str, ...]:
        """The slots of this revision whose content the caller may neither read nor search by."""
        revision = problem.revision
        if not revision.sealed_keys or (self.caller.manages(problem.owner) and not self._lacks_sealed_files):
            return ()
        evaluation = evaluation_of(self._session, revision)
        return () if unsealed_at(evaluation, self._session.clock()) else revision.sealed_keys

    def require_sealed(self, name: str, owners: set[str], *, include_sealed: bool) -> None:
        """Raise unless the caller manages one of the users who hold these bytes back, and has asked for them."""
        if not any(map(self.caller.manages, owners)):
            raise TfpCasError("forbidden", f"{name} is sealed. Only its owner or an administrator may read it.")
        if self._lacks_sealed_files:
            message = f"{name} is sealed, and this clone has only its hash. Run `tfp-cas pull --include-sealed`."
            raise TfpCasError("forbidden", message)
        if not include_sealed:
            message = f"{name} is sealed, or may hold sealed bytes. Add --include-sealed to read it."
            raise TfpCasError("forbidden", message)

    def require_object(self, address: str, *, include_sealed: bool) -> None:
        """Raise unless the caller may read this object's bytes."""
        if evaluation := under_seal(self._session, [address]).get(address):
            self.require_sealed(address, {evaluation.owner}, include_sealed=include_sealed)
        elif not self.sees_object(address):
            raise TfpCasError("not_found", f"The store has no object {address}.")
        elif owners := self._held_back_by(address):
            self.require_sealed(address, owners, include_sealed=include_sealed)

    def sees_object(self, address: str) -> bool:
        """Whether the store has this object in a place that the caller may look at."""
        if not self._session.store.objects.find([address]):
            return False
        if self.sees_whole_store or self._in_mechanism(address) or any(self._uploads_holding(address)):
            return True
        return any(self._in_revision(address, ref.value) for ref in self.revisions(listing=False))

    @property
    def _lacks_sealed_files(self) -> bool:
        origin = self._session.origin
        return origin is not None and not origin.state.include_sealed

    def _sees(self, owner: str, visibility: Visibility, listing: bool) -> bool:
        return self.caller.sees(owner, "private" if listing and visibility == "unlisted" else visibility)

    def _in_mechanism(self, address: str) -> bool:
        mechanisms = (ref.value for ref in self._session.tables.mechanisms.scan())
        return any(address == each.content_hash or address in each.files.values() for each in mechanisms)

    def _in_revision(self, address: str, problem: ProblemState) -> bool:
        task = decode_task(problem.revision.task)
        # A link only states a hash, and anyone can state the hash of someone else's private file.
        keys = {each.key for each in task.bindings if each.content_hash == address and not each.url}
        return address == task.statement or bool(keys and keys.difference(self.hidden_keys(problem)))

    def _uploads_holding(self, address: str) -> Iterator[tuple[Upload, bool]]:
        """The caller's view of the uploads that hold this object, and whether each holds it back."""
        objects = self._session.store.objects
        for upload in filter(self.sees_upload, (ref.value for ref in self._session.tables.uploads.scan())):
            sealed = []
            if upload.inventory:
                sealed = msgspec.json.decode(objects.read(upload.inventory), type=_Inventory).sealed
            if address == upload.archive or address in sealed:
                yield upload, True
            elif upload.tree and any(each.content_hash == address for each in read_tree(objects.read(upload.tree))):
                # Until it has been compiled, nobody knows which of its files are sealed.
                yield upload, upload.inventory is None

    def _held_back_by(self, address: str) -> set[str]:
        """The users who are holding back an object that the caller sees, and that `under_seal` leaves out."""
        session = self._session
        if (stored := session.store.objects.find([address]).get(address)) and stored.public:
            return set()
        if evaluation := evaluations_of(session, [address]).get(address):
            if unsealed_at(evaluation, session.clock()):
                return set()
            # It is someone else's tiny file. Any other caller sees it only as a file of their own upload.
            if self.sees_whole_store:
                return {evaluation.owner}
        uploads = list(self._uploads_holding(address))
        # If nothing accounts for the bytes, the record of their seal may have been lost. The operator can look.
        return {upload.owner for upload, holds_back in uploads if holds_back} if uploads else {LOCAL_USER}


def revisions_of(session: Session, ref: Ref[ProblemState]) -> Iterator[Ref[ProblemState]]:
    """The Problem's last state under each of its revisions, newest first."""
    number = None
    for earlier in session.tables.problems.history(ref):
        if earlier.value.revision.number != number:
            number = earlier.value.revision.number
            yield earlier
