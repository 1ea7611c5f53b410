"""Add the shards' results up to one report."""

from collections import Counter

from msgspec.structs import replace

from ...cas.errors import TfpCasError
from ..findings import Finding, counted
from ..package.compile import Package
from ..package.strays import STRAY
from ..publish.receipt import DraftReport, PublishedCampaign, PublishedProblem, Receipt, ShardResult
from ..review.decision import ACTIONS, Action
from ..review.reconciliation import PossibleDuplicate
from .claims import Confirmation


class Tally:
    def __init__(self, package: Package, planned: int) -> None:
        self._package, self._planned = package, planned
        self._shards: list[ShardResult] = []
        self._campaign: PublishedCampaign | None = None
        self._problems: list[PublishedProblem] = []
        self._warnings: list[PossibleDuplicate] = []
        self._notes: list[Finding] = []
        self._published_at = ""

    def add_published(self, shard_id: str, receipt: Receipt, attempts: int, upload_id: str | None) -> ShardResult:
        self._warnings += receipt.warnings
        self._notes += receipt.notes
        size = len(receipt.problems)
        result = ShardResult(shard_id, "published", size, attempts, upload_id, receipt.plan_hash, receipt.counts)
        return self._add(result, receipt.published_at, receipt)

    def add_skipped(self, earlier: ShardResult, published_at: str, confirmation: Confirmation) -> ShardResult:
        result = replace(earlier, status="skipped", attempts=0, counts=_counts(confirmation.problems))
        return self._add(result, published_at, confirmation)

    def stopped_by(self, error: TfpCasError) -> TfpCasError:
        done, message = len(self._shards), error.message
        if self._planned > 1:
            message = f"Shard {done + 1} of {self._planned} stopped the draft. {message}"
        if done:
            message += (
                f" The store keeps the {counted(done, 'shard')} before it, and the same command goes on from there."
            )
        return TfpCasError(error.code, message, **error.details, **self._progress(), shards=self._shards)

    def report(self) -> DraftReport:
        package = self._package

        def ids_of(kind: str) -> list[str]:
            return sorted(name for name, each in package.mechanisms.items() if each.kind == kind)

        return DraftReport(
            campaign_id=self._campaign.campaign_id if self._campaign else None,
            campaign=self._campaign,
            problems=self._problems,
            counts=_counts(self._problems),
            skill_version_ids=ids_of("skill"),
            review_protocol_ids=ids_of("review_protocol"),
            verifier_contract_ids=ids_of("verifier_contract"),
            verifier_implementation_ids=ids_of("verifier_implementation"),
            warnings=self._warnings,
            notes=with_store_notes(package, self._notes),
            plan_hash=package.plan_hash,
            published_at=self._published_at,
            problems_total=len(self._problems),
            shards=self._shards,
            **self._progress(),  # type: ignore[arg-type]
        )

    def _add(self, result: ShardResult, published_at: str, outcome: Receipt | Confirmation) -> ShardResult:
        # One shard creates or updates the Campaign, and the others reuse it.
        if self._campaign is None or self._campaign.action == "reuse":
            self._campaign = outcome.campaign
        self._problems += outcome.problems
        self._published_at = max(self._published_at, published_at)
        self._shards.append(result)
        return result

    def _progress(self) -> dict[str, int]:
        statuses = Counter(shard.status for shard in self._shards)
        return {
            "planned_shards": self._planned,
            "published_shards": statuses["published"],
            "skipped_shards": statuses["skipped"],
        }


def with_store_notes(package: Package, from_shards: list[Finding]) -> list[Finding]:
    """The whole package's notes, then the kinds that only a store can make. A shard repeats or misjudges the rest."""
    known = {note.code for note in package.notes} | {STRAY}
    return package.notes + [note for note in from_shards if note.code not in known]


def _counts(problems: list[PublishedProblem]) -> dict[Action, int]:
    found = Counter([problem.action for problem in problems])
    return {action: found[action] for action in ACTIONS}
