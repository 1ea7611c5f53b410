"""The records of proposals, and of mechanisms that were yanked. They are part of the store format."""

from typing import Literal

from msgspec import Struct

ProposalStatus = Literal["incomplete", "prepared", "pending", "accepted", "declined", "withdrawn", "superseded"]


class Proposal(Struct, omit_defaults=True):
    """One Problem that a user suggests. Once it is pending its files never change, so a decider gets what they read."""

    proposer: str
    status: ProposalStatus
    created_at: str
    # None if problem.json is too incomplete to give them.
    slug: str | None = None
    title: str | None = None
    # The addresses of its files and of the errors found in them. Both are let go once it is published or closed.
    tree: str | None = None
    errors: str | None = None
    # Set when it becomes pending: whose work it would change, and a digest of that work as the proposer found it.
    owner: str | None = None
    campaign: str | None = None
    base: str | None = None
    # The proposer had the custom_verifier ability, on the token that they used if there was one.
    may_use_custom_image: bool = False
    decided_by: str | None = None
    decided_at: str | None = None
    reason: str | None = None
    # The Problem's revision once the proposal was published.
    revision_number: int | None = None


class Yank(Struct):
    """Who stopped a mechanism from being used anew, when and why."""

    user: str
    at: str
    reason: str
