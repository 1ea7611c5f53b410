"""A draft skips a shard only when the store confirms that sending it would change nothing.

Resume state alone cannot show that: the store may have been put back from a backup, or published to since.
"""

from collections.abc import Iterable

import msgspec
from blake3 import blake3
from msgspec import Struct

from ...cas.refs import Ref
from ..decide.decision import decide_campaign
from ..model.records import ProblemState
from ..model.reports import Report
from ..package.compile import Package
from ..package.plan import PlannedCampaign
from ..publish.receipt import PublishedCampaign, PublishedProblem, Receipt, published_campaign, published_problem
from ..state.implementations import ImplementationLookup, choice_name, contract_of
from ..state.session import Session


class ShardCheckpoint(Struct):
    """What a publication left behind. `state_hash` covers each Problem's revision id and metadata."""

    campaign: PlannedCampaign | None
    slugs: list[str]
    state_hash: str
    mechanism_ids: list[str]


class Confirmation(Report):
    held: bool = False
    campaign: PublishedCampaign | None = None
    problems: list[PublishedProblem] = []


def state_hash_of(package: Package, receipt: Receipt) -> str:
    return _state_hash(
        (published.problem_revision_id, problem.title, problem.summary, problem.priority_weight)
        for problem, published in zip(package.problems, receipt.problems, strict=True)
    )


def confirm(session: Session, checkpoint: ShardCheckpoint) -> Confirmation:
    tables = session.tables
    with session.store.reading():
        caller, found = session.caller(), tables.problems.get_many(checkpoint.slugs)
        states = [found[slug].value for slug in checkpoint.slugs if slug in found]
        if len(states) < len(checkpoint.slugs) or not all(caller.manages(state.owner) for state in states):
            return Confirmation()
        rows = ((each.revision.id, each.title, each.summary, each.priority_weight) for each in states)
        slug = checkpoint.campaign.slug if checkpoint.campaign else next((state.campaign for state in states), None)
        campaign = tables.campaigns.value(slug) if slug else None
        owner = campaign.owner if campaign else next((state.owner for state in states), caller.name)
        if (
            _state_hash(rows) != checkpoint.state_hash
            or (slug and decide_campaign(checkpoint.campaign, campaign, caller).action != "noop")
            or not _has_mechanisms(session, checkpoint.mechanism_ids, owner)
            or not _pins_are_current(session, found.values())
            # Sending the shard may heal the store.
            or session.store.objects.known_damaged()
        ):
            return Confirmation()
    return Confirmation(
        held=True,
        campaign=published_campaign(slug, "reuse", campaign) if slug and campaign else None,
        problems=[published_problem(name, "noop", found[name].value, campaign) for name in checkpoint.slugs],
    )


def _has_mechanisms(session: Session, ids: list[str], owner: str) -> bool:
    """Each is stored, and each Implementation is still the one that `owner` uses."""
    stored = session.tables.mechanisms.get_many(ids)
    return stored.keys() == set(ids) and all(
        name in (session.tables.implementations.value(choice_name(ref.value.uses[0], owner)) or {}).values()
        for name, ref in stored.items()
        if ref.value.kind == "verifier_implementation"
    )


def _pins_are_current(session: Session, problems: Iterable[Ref[ProblemState]]) -> bool:
    """Publishing them again would give none of them a newer checker of another user's Contract."""
    lookup = ImplementationLookup(session)
    return all(
        lookup.of(ref).stages == lookup.for_new(contract, ref.value.owner).stages
        for ref in problems
        if (contract := contract_of(ref.value.revision.task))
    )


def _state_hash(rows: Iterable[tuple[str, str, str, float]]) -> str:
    return blake3(msgspec.json.encode(list(rows))).hexdigest()
