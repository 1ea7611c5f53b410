"""What a publication did, in the spec's shapes."""

from collections.abc import Iterable
from typing import Any, Literal

from msgspec import Struct
from msgspec.structs import asdict

from ..checkers.conformance import FixtureResult, ImageState
from ..decide.decision import Action, CampaignAction, count_actions
from ..decide.reconciliation import CheckerChange, NewEvaluation, PlanWarning
from ..model.findings import Finding
from ..model.records import CampaignState, MechanismKind, ProblemState, Visibility, is_in_explore
from ..model.reports import Report
from ..package.compile import Package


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


class Receipt(Report, kw_only=True):
    campaign_id: str | None
    campaign: PublishedCampaign | None
    problems: list[PublishedProblem]
    counts: dict[Action, int]
    skill_version_ids: list[str]
    review_protocol_ids: list[str]
    verifier_contract_ids: list[str]
    verifier_implementation_ids: list[str]
    warnings: list[PlanWarning]
    notes: list[Finding]
    plan_hash: str
    published_at: str
    checker_changes: list[CheckerChange] = []
    new_evaluations: list[NewEvaluation] = []


def receipt_of(
    package: Package | None,
    campaign: PublishedCampaign | None,
    problems: list[PublishedProblem],
    published_at: str,
    *,
    notes: Iterable[Finding] = (),
    warnings: Iterable[PlanWarning] = (),
    checker_changes: Iterable[CheckerChange] = (),
    new_evaluations: Iterable[NewEvaluation] = (),
) -> Receipt:
    """`package` is None where there was nothing to publish, and only a cursor moved."""

    def ids(kind: MechanismKind) -> list[str]:
        return package.mechanism_ids(kind) if package else []

    return Receipt(
        campaign_id=campaign.campaign_id if campaign else None,
        campaign=campaign,
        problems=problems,
        counts=count_actions([problem.action for problem in problems]),
        skill_version_ids=ids("skill"),
        review_protocol_ids=ids("review_protocol"),
        verifier_contract_ids=ids("verifier_contract"),
        verifier_implementation_ids=ids("verifier_implementation"),
        warnings=list(warnings),
        notes=list(notes),
        plan_hash=package.plan_hash if package else "",
        published_at=published_at,
        checker_changes=list(checker_changes),
        new_evaluations=list(new_evaluations),
    )


class ShardResult(Struct):
    id: str
    status: Literal["published", "skipped"]
    problems: int
    attempts: int
    upload_id: str | None
    plan_hash: str
    counts: dict[Action, int]


class DraftReport(Receipt, kw_only=True):
    problems_total: int
    planned_shards: int
    published_shards: int
    skipped_shards: int
    shards: list[ShardResult]
    conformance: list[FixtureResult] = []
    images: list[ImageState] = []


def draft_report(receipt: Receipt, shards: list[ShardResult] | None = None) -> DraftReport:
    """With no `shards`, the package was published in one piece."""
    total = len(receipt.problems)
    if shards is None:
        shards = [ShardResult("shard-1", "published", total, 1, None, receipt.plan_hash, receipt.counts)]
    return DraftReport(**asdict(receipt), **shard_counts(shards, len(shards)), problems_total=total, shards=shards)


def shard_counts(finished: list[ShardResult], planned: int) -> dict[str, Any]:
    skipped = sum(shard.status == "skipped" for shard in finished)
    return {"planned_shards": planned, "published_shards": len(finished) - skipped, "skipped_shards": skipped}
