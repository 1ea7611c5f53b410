"""The value of each kind of ref. These records are part of the store format."""

from typing import Literal

from msgspec import Raw, Struct

from .task import Sealing, Structure

Visibility = Literal["private", "unlisted", "listed"]
Ability = Literal["author", "custom_verifier", "trusted", "admin", "reviewer"]
MechanismKind = Literal["skill", "review_protocol", "verifier_contract", "verifier_implementation"]
UploadStatus = Literal["uploaded", "validated", "invalid", "applied"]

_NARROWEST_FIRST: tuple[Visibility, ...] = ("private", "unlisted", "listed")


class Revision(Struct, omit_defaults=True, gc=False):
    id: str
    number: int
    fingerprint: str
    # An encoded Task, decoded only by those who look inside.
    task: Raw
    created_by: str
    created_at: str
    note: str | None = None
    sealed_keys: tuple[str, ...] = ()
    evaluation_id: str | None = None
    # Taken from a hosted receipt, so its content is the author's word.
    adopted: bool = False
    # Who suggested it, if `created_by` published it by accepting their proposal.
    proposed_by: str | None = None


class CampaignState(Struct, omit_defaults=True):
    id: str
    owner: str
    title: str
    summary: str
    description_md: str
    status: Literal["active", "archived"] = "active"
    visibility: Visibility = "private"


class ProblemState(Struct, omit_defaults=True, gc=False):
    id: str
    owner: str
    structure: Structure
    campaign: str | None
    title: str
    summary: str
    priority_weight: float
    revision: Revision
    status: Literal["open", "archived"] = "open"
    # None follows the Campaign.
    visibility: Visibility | None = None
    # If it pins another user's Contract: for each stage, the Implementation that it was last published with.
    pinned_checkers: dict[str, str] | None = None

    def effective_visibility(self, campaign: CampaignState | None) -> Visibility:
        """A Problem may restrict its Campaign's visibility, but never widen it."""
        if campaign is None:
            return self.visibility or "private"
        if self.visibility is None:
            return campaign.visibility
        return min(self.visibility, campaign.visibility, key=_NARROWEST_FIRST.index)


def is_in_explore(visibility: Visibility, status: str) -> bool:
    return visibility == "listed" and status != "archived"


class MechanismState(Struct, omit_defaults=True):
    kind: MechanismKind
    # The address of its canonical document, or of a Skill's tree.
    content_hash: str
    title: str
    # Where its first author kept it.
    source: str
    size_bytes: int
    created_by: str
    # Addresses, by a Skill's paths, a Contract's fixture names or a script's path.
    files: dict[str, str] = {}
    uses: list[str] = []


class Alias(Struct):
    """A hosted id. With no `target`, the store lacks its content."""

    target: str | None
    created_by: str
    # Set by the first publication that pins it, even as a noop.
    used: bool = False


class ReleaseEvent(Struct):
    unsealed_at: str
    user_id: str
    reason_md: str


class Evaluation(Struct, omit_defaults=True):
    """One owner's complete sealed dataset, and the policy that every revision of it shares."""

    owner: str
    hashes: list[str]
    policy: Sealing
    release_event: ReleaseEvent | None = None


class Upload(Struct, omit_defaults=True):
    """A saved package. Its files are a `tree` or an `archive`; those and its last three fields name objects."""

    owner: str
    status: UploadStatus
    created_at: str
    # By the real clock, whatever date was being simulated.
    saved_at: str
    tree: str | None = None
    archive: str | None = None
    # The hash of the ZIP that it came in. The ZIP itself is kept, as `archive`, only if it could not be unpacked.
    archive_hash: str | None = None
    # The bytes that saving it added to the store, which stay there after its removal until gc runs.
    added_bytes: int = 0
    plan_hash: str | None = None
    counts: dict[str, int] = {}
    # Its author has allowed it to replace the checker of Problems that it does not speak for.
    replace_checker: bool = False
    inventory: str | None = None
    observed: str | None = None
    receipt: str | None = None
