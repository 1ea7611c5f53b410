"""What a publication did, in the spec's shapes."""

from typing import Literal

from msgspec import Struct

from ..checkers.conformance import FixtureResult, ImageState
from ..decide.decision import Action, CampaignAction
from ..decide.reconciliation import PossibleDuplicate
from ..model.findings import Finding
from ..model.records import CampaignState, ProblemState, Visibility, is_in_explore
from ..model.reports import Report


class PublishedProblem(Struct, gc=False):
    slug: str
    action: Action
    problem_id: str
    problem_revision_id: str
    revision_number: int
    visibility: Visibility
    listed_in_explore: bool


class PublishedCampaign(Struct):
    slug: str
    action: CampaignAction
    campaign_id: str
    visibility: Visibility
    listed_in_explore: bool


def published_problem(
    slug: str, action: Action, state: ProblemState, campaign: CampaignState | None
) -> PublishedProblem:
    revision, visibility = state.revision, state.effective_visibility(campaign)
    listed = is_in_explore(visibility, state.status)
    return PublishedProblem(slug, action, state.id, revision.id, revision.number, visibility, listed)


def published_campaign(slug: str, action: CampaignAction, state: CampaignState) -> PublishedCampaign:
    return PublishedCampaign(slug, action, state.id, state.visibility, is_in_explore(state.visibility, state.status))


class Receipt(Report):
    campaign_id: str | None
    campaign: PublishedCampaign | None
    problems: list[PublishedProblem]
    counts: dict[Action, int]
    skill_version_ids: list[str]
    review_protocol_ids: list[str]
    verifier_contract_ids: list[str]
    verifier_implementation_ids: list[str]
    warnings: list[PossibleDuplicate]
    notes: list[Finding]
    plan_hash: str
    published_at: str


class ShardResult(Struct):
    id: str
    status: Literal["published", "skipped"]
    problems: int
    attempts: int
    upload_id: str | None
    plan_hash: str
    counts: dict[Action, int]


class DraftReport(Receipt):
    problems_total: int
    planned_shards: int
    published_shards: int
    skipped_shards: int
    shards: list[ShardResult]
    conformance: list[FixtureResult] = []
    images: list[ImageState] = []
